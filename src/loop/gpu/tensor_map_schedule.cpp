// The kernel that plan/gpu/tensor_maps.hpp describes. A block takes a short run of tiles.
#include <algorithm>
#include <functional>
#include <numeric>

#include "loop/gpu/box_schedules.hpp"
#include "loop/gpu/encoded_maps.hpp"
#include "loop/gpu/gpu_emitter.hpp"
#include "loop/gpu/nvidia.hpp"
#include "loop/gpu/stage_ring.hpp"
#include "loop/schedules.hpp"
#include "plan/flatten.hpp"
#include "plan/gpu/tensor_maps.hpp"

namespace matfuse::loop {
namespace {

using Layout = abi::TensorLayout;

constexpr int kStages = plan::TensorTiles::kStages;

// The words of an abi::TensorLayout. For im2col, one image follows the image's axes.
Exprs layout_of(const plan::TensorBox& box) {
  graph::Pool& pool = box.array.pool();
  const scalar::Symbol& array = box.array.symbol();
  Exprs words{pool.integer(size_of(box.array.type())), box.swizzle_bytes, pool.integer(box.pixels),
              pool.integer(std::ssize(box.axes) + (box.pixels > 0 ? 1 : 0))};
  for (std::size_t k = 0; k < box.axes.size(); ++k)
    words.insert(words.end(), {array.extents[box.axes[k]], array.strides[box.axes[k]], box.extents[k]});
  if (box.pixels > 0)
    words.insert(words.end(), {pool.integer(1), array.strides[0] * array.extents[0], pool.integer(1)});
  return words;
}

class TileWriter {
 public:
  TileWriter(const Launcher& launcher, const graph::Kernel& kernel, const plan::TensorTiles& tiles,
             const plan::Machine& machine)
      : tiles_(tiles),
        counters_(kernel.counters),
        kernel_(with_boxes(kernel, tiles)),
        owner_(begin_gpu_kernel(launcher, machine)),
        b_(*owner_),
        emitter_(b_, launcher, kernel_),
        items_(std::reduce(kernel.boxing.tile.begin(), kernel.boxing.tile.end(), std::int64_t{1}, std::multiplies())),
        threads_(std::clamp<std::int64_t>(items_ / kItemsPerThread / kWarpSize, 1, kMostWarps) * kWarpSize) {
    for (std::size_t k = 0; k < counters_.size(); ++k)
      counts_.push_back(ceil_quot(kernel.extents[k], tiles.places[k].symbol().bound));
  }

  Value launch(Value launch, const EncodedMaps& maps) {
    constexpr double kManyBlocks = 2048;
    // Longer runs measure slower: the blocks that run together then lie further apart in memory.
    const Expr count = scalar::product(kernel_.work.pool(), counts_);
    const Expr run = min(max(quot(count, kManyBlocks), 1), kStages);
    const Value first = emitter_.block_index() * emitter_.emit(run);
    emit_tiles(first, min(emitter_.emit(count) - first, emitter_.emit(run)));
    const Expr bytes = tiles_.stage_bytes * kStages + StageRing::overhead(plan::TensorTiles::kAlignment);
    return emitter_.launch(launch, ceil_quot(count, run), count.pool().integer(threads_), bytes, maps.pass_to(maps_));
  }

 private:
  static constexpr std::int64_t kItemsPerThread = 8;
  static constexpr std::int64_t kMostWarps = 8;

  static graph::Kernel with_boxes(graph::Kernel kernel, const plan::TensorTiles& tiles) {
    kernel.body = tiles.body;
    plan::use_offsets(kernel.body);
    kernel.counters.insert(kernel.counters.end(), tiles.places.begin(), tiles.places.end());
    return kernel;
  }

  void emit_tiles(Value first, Value count) {
    maps_ = nvidia::tensor_maps(b_);
    StageRing ring(kStages, emitter_.emit(tiles_.stage_bytes), plan::TensorTiles::kAlignment);
    Expr bytes = like(tiles_.stage_bytes, 0);
    for (const plan::TensorBox& box : tiles_.boxes) bytes = bytes + box.copies * box.copy_bytes;
    const auto use = [&](Value tile) {
      ring.wait_for_bulk();
      emit_items(corner_of(first + tile), ring.current());
    };
    ring.run(count, use, [&](Value tile, Value exists) {
      ring.fill_in_bulk(tile, exists, emitter_.emit(bytes), [&](Value barrier) {
        emitter_.scoped([&] { start_copies(corner_of(first + tile), ring.current(), barrier); });
      });
    });
  }

  Values corner_of(Value tile) {
    Values corner;
    emitter_.scoped([&] { corner = emitter_.digits_of(tile, counts_); });
    for (std::size_t k = 0; k < corner.size(); ++k)
      corner[k] = corner[k] * emitter_.emit(tiles_.places[k].symbol().bound);
    return corner;
  }

  void start_copies(const Values& corner, Value stage, Value barrier) {
    for (std::size_t k = 0; k < corner.size(); ++k) emitter_.bind(counters_[k], corner[k]);
    Value map = maps_;
    for (const plan::TensorBox& box : tiles_.boxes) {
      Values origin = emitter_.emit_all(box.origin);
      const Value to = stage + emitter_.emit(box.offset);
      if (box.pixels == 0) {
        nvidia::copy_tensor(to, barrier, map, origin, {});
      } else {
        origin.push_back(b_.integer(0));
        const Values sizes = emitter_.emit_all({box.extents[1], box.extents[2], box.copy_pitch});
        b_.for_range(b_.integer(0), sizes[1], b_.integer(1), [&](Value across) {
          b_.for_range(b_.integer(0), sizes[0], b_.integer(1), [&](Value down) {
            nvidia::copy_tensor(to + (across * sizes[0] + down) * sizes[2], barrier, map, origin, {down, across});
          });
        });
      }
      map = map + Layout::kEncodedBytes;
    }
  }

  void emit_items(const Values& corner, Value stage) {
    const Value memory = b_.address(b_.emit(Opcode::SharedMemory, {Element::Pointer}), stage, 1);
    emitter_.scoped([&] {
      for (const plan::TensorBox& box : tiles_.boxes)
        emitter_.place(box.shared, b_.address(memory, emitter_.emit(box.offset), 1));
      Values sides;
      for (const Expr place : tiles_.places) sides.push_back(emitter_.emit(place.symbol().bound));
      const Values extents = emitter_.emit_all(kernel_.extents);
      const auto emit_item = [&](Value item) {
        const Values places = digits_of(item, sides);
        Value exists = b_.integer(1, Element::Bool);
        for (std::size_t k = 0; k < places.size(); ++k) exists = exists & (corner[k] + places[k] < extents[k]);
        b_.when(exists, [&] {
          emitter_.scoped([&] {
            for (std::size_t k = 0; k < places.size(); ++k) {
              emitter_.bind(tiles_.places[k], places[k]);
              emitter_.bind(counters_[k], corner[k] + places[k]);
            }
            emitter_.emit_item();
          });
        });
      };
      b_.for_range(b_.emit(Opcode::ThreadIndex, {Element::I64}), b_.integer(items_), b_.integer(threads_), emit_item);
    });
  }

  const plan::TensorTiles& tiles_;
  Exprs counters_;
  graph::Kernel kernel_;
  std::unique_ptr<Builder> owner_;
  Builder& b_;
  GpuEmitter emitter_;
  std::int64_t items_;  ///< Of a tile.
  std::int64_t threads_;
  Exprs counts_;  ///< Of tiles along each counter.
  Value maps_;
};

}  // namespace

Value launch_with_tensor_maps(const Launcher& launcher, Value launch, graph::Kernel& kernel,
                              const plan::Machine& machine) {
  Builder& host = launcher.host.builder();
  const plan::TensorTiles tiles = plan::tensor_tiles_of(kernel);
  EncodedMaps maps(host, launch, tiles.boxes.size());
  Value are_encoded = host.integer(1, Element::Bool);
  for (const plan::TensorBox& box : tiles.boxes) {
    const Value data = launcher.address(box.array, abi::Access::Read);
    are_encoded = are_encoded & maps.add(data, launcher.host.emit_all(layout_of(box)));
  }
  const Variable status = host.variable(host.integer(0, Element::I32));
  const auto with_maps = [&] { status.set(TileWriter(launcher, kernel, tiles, machine).launch(launch, maps)); };
  const auto without = [&] {
    graph::Kernel plain = kernel;
    plain.boxing = {};
    plan::use_offsets(plain.body);
    status.set(launch_on_gpu(launcher, launch, plain, machine));
  };
  host.when(are_encoded, [&] { launcher.host.scoped(with_maps); }, [&] { launcher.host.scoped(without); });
  return status.get();
}

}  // namespace matfuse::loop
