// The kernel that plan/products/product_tiles.hpp describes.
//
// With many columns, a product instruction takes 8 of them. With one, its columns hold the factors of 8 groups, and of
// each group's product only that group's column counts. A thread then loads the factors of one group in 8, and the
// scales of two.
#include <algorithm>
#include <cmath>

#include "base/diagnostic.hpp"
#include "loop/gpu/box_pipeline.hpp"
#include "loop/gpu/box_schedules.hpp"
#include "loop/gpu/levels.hpp"
#include "loop/gpu/nvidia.hpp"
#include "loop/schedules.hpp"
#include "plan/flatten.hpp"
#include "scalar/rewrite.hpp"

namespace matfuse::loop {
namespace {

using plan::kFragmentColumns;
using plan::kFragmentRows;
using plan::kQuad;

constexpr int kHalfRows = kFragmentRows / 2;

/// A thread's four sums of a product instruction, for each sum of the numbers of the parts that were multiplied.
using Sums = std::vector<Values>;

Sums multiply(const Pairs& upper, const Pairs& lower, const Pairs& factors) {
  Sums sums(upper.size() + factors.size() - 1, Values(4, upper[0][0].builder->real(Element::F32, 0)));
  for (std::size_t i = 0; i < upper.size(); ++i) {
    for (std::size_t j = 0; j < factors.size(); ++j) {
      for (std::size_t k = 0; k < upper[i].size(); k += 2) {
        sums[i + j] = nvidia::multiply_fragments({upper[i][k], lower[i][k], upper[i][k + 1], lower[i][k + 1]},
                                                 {factors[j][k], factors[j][k + 1]}, sums[i + j]);
      }
    }
  }
  return sums;
}

// What an offset is multiplied by.
Sums add_up(const Pairs& factors) {
  const Pairs ones{Values(factors[0].size(), factors[0][0].builder->integer(nvidia::kPairOfOnes, Element::U32))};
  return multiply(ones, ones, factors);
}

/// One sum of a thread, kept apart for each scale of the parts.
struct Total {
  std::vector<Variable> orders;

  void add(Value counts, Value scale, const Sums& sums, int which) const {
    for (std::size_t k = 0; k < sums.size(); ++k) {
      const Value before = orders[k].get();
      orders[k].set(select(counts, mul_add(scale, sums[k][which], before), before));
    }
  }

  // Lower parts of what is infinite, and their products with it, mean nothing.
  Value get() const {
    Value sum = orders.back().get();
    for (std::size_t k = orders.size() - 1; k-- > 0;)
      sum = mul_add(sum, like(sum, 1 / view::kPartScale), orders[k].get());
    return orders.size() == 1 ? sum : select(abs(orders[0].get()) < INFINITY, sum, orders[0].get());
  }
};

/// Counters that say which thread of a block this is.
struct Thread {
  Expr term_warp, row_warp, quad, lane;
};

class ProductWriter {
 public:
  ProductWriter(GpuEmitter& emitter, const plan::Product& product, const plan::ProductTiles& tiles,
                const Thread& thread, Expr sum)
      : emitter_(emitter),
        b_(emitter.builder()),
        product_(product),
        tiles_(tiles),
        thread_(thread),
        sum_(sum),
        columns_(tiles.columns.length()) {}

  int bytes_of_sums() const { return tiles_.term_warps * columns_ * pitch() * size_of(Element::F32); }

  void emit(BoxPipeline& pipeline) {
    const Value thread = b_.emit(Opcode::ThreadIndex, {Element::I64});
    const Value warp = quot(thread, kWarpSize);
    emitter_.bind(thread_.term_warp, warp & (tiles_.term_warps - 1));
    emitter_.bind(thread_.row_warp, quot(warp, tiles_.term_warps) & (tiles_.row_warps - 1));
    emitter_.bind(thread_.quad, quot(thread, kQuad) & (kFragmentColumns - 1));
    emitter_.bind(thread_.lane, thread & (kQuad - 1));
    totals_.resize(static_cast<std::size_t>(tiles_.rows_per_warp() / kHalfRows) * own_columns());
    const int orders = view::count_parts(tiles_.level) + view::count_parts(tiles_.factors.element) - 1;
    for (Total& total : totals_) {
      while (std::ssize(total.orders) < orders) total.orders.push_back(b_.variable(b_.real(Element::F32, 0)));
    }
    pipeline.run(tiles_.terms.tile, [&](Value stage) { emit_step(stage); });
    emit_results(thread, pipeline.memory());
  }

 private:
  struct Readers {
    BoxReader weights, factors;
  };

  int own_columns() const { return std::max(columns_ / kQuad, 1); }
  const Total& total(int row, int column) const { return totals_[row / kHalfRows * own_columns() + column]; }
  // Of the partial sums in shared memory, so that a warp stores to all the banks.
  int pitch() const { return tiles_.rows.length() + kQuad; }
  Expr first_of(Expr group) const { return (thread_.term_warp * tiles_.groups_per_warp() + group) * tiles_.group; }
  Expr row_of(int row) const { return thread_.row_warp * tiles_.rows_per_warp() + thread_.quad + row; }
  Expr number(int n) const { return like(thread_.lane, n); }

  void emit_step(Value stage) {
    const int count = tiles_.groups_per_warp();
    const Value first = emitter_.emit((tiles_.terms.tile * tiles_.term_warps + thread_.term_warp) * count);
    const Value left = convert(Element::I32, min(emitter_.emit(quot(product_.inner[0], tiles_.group)) - first, count));
    b_.when(left > 0, [&] {
      Readers readers{{emitter_, tiles_.weights, stage, size_of(Element::U32)},
                      {emitter_, tiles_.factors, stage, kWidestAccess}};
      if (product_.column) return times_columns_from(readers, 0, left);
      for (int group = 0; group < count; group += kFragmentColumns) times_vector(readers, group, left);
    });
  }

  Value shared_by(Readers& readers, Expr e, int row, Expr group) const {
    return readers.weights.emit(tiles_.at(e, row_of(row), first_of(group)));
  }

  Pairs levels(Readers& readers, int row, int group) const {
    return levels_of(readers.weights, tiles_, row_of(row), first_of(number(group)), thread_.lane);
  }

  // A scale or an offset that all threads of a quad need. If it is costly, each decodes that of one group in four.
  Value for_quad(Readers& readers, Expr e, int row, int group) const {
    constexpr int kCheap = 9;
    if (!e) return {};
    int cost = 0;
    scalar::walk(e, [&](Expr part) { return part->traits != 0 && ++cost <= kCheap; });
    if (cost <= kCheap) return shared_by(readers, e, row, number(group));
    const Value own =
        shared_by(readers, e, row, min(thread_.lane, tiles_.groups_per_warp() - 1) + (group - group % kQuad));
    const Value owner = convert(Element::I32, emitter_.emit(thread_.quad * kQuad + group % kQuad));
    return b_.emit(Opcode::Exchange, {Element::F32}, {own, owner}, kAtLane);
  }

  // The assembler overlaps groups that have no branch between them. With offsets, that takes too many registers.
  void times_columns_from(Readers& readers, int group, Value left) {
    const Value always = b_.integer(1, Element::Bool);
    times_columns(readers, group, tiles_.offset ? always : group < left);
    if (++group < tiles_.groups_per_warp())
      b_.when(tiles_.offset ? group < left : always, [&] { times_columns_from(readers, group, left); });
  }

  void times_columns(Readers& readers, int group, Value exists) {
    std::vector<Pairs> factors;
    std::vector<Sums> factor_sums;
    for (int column = 0; column < columns_; column += kFragmentColumns) {
      factors.push_back(
          factors_of(readers.factors, tiles_, thread_.quad + column, first_of(number(group)), thread_.lane));
      if (tiles_.offset) factor_sums.push_back(add_up(factors.back()));
    }
    for (int top = 0; top < tiles_.rows_per_warp(); top += kFragmentRows) {
      const Pairs upper = levels(readers, top, group);
      const Pairs lower = levels(readers, top + kHalfRows, group);
      const std::array scales{for_quad(readers, tiles_.scale, top, group),
                              for_quad(readers, tiles_.scale, top + kHalfRows, group)};
      const std::array offsets{for_quad(readers, tiles_.offset, top, group),
                               for_quad(readers, tiles_.offset, top + kHalfRows, group)};
      for (int octet = 0; octet < std::ssize(factors); ++octet) {
        const Sums sums = multiply(upper, lower, factors[octet]);
        for (int k = 0; k < 4; ++k) {
          const Total& into = total(top + k / 2 * kHalfRows, 2 * octet + k % 2);
          into.add(exists, scales[k / 2], sums, k);
          if (tiles_.offset) into.add(exists, offsets[k / 2], factor_sums[octet], k);
        }
      }
    }
  }

  // Up to 8 groups from `first` on, and an even number of them.
  void times_vector(Readers& readers, int first, Value left) {
    const int count = std::min(tiles_.groups_per_warp(), kFragmentColumns);
    const Value lane = convert(Element::I32, emitter_.emit(thread_.lane));
    const auto own_group = [&](int k) { return min(thread_.lane * 2, count - 2) + (first + k % 2); };
    const auto exists = [&](int k) { return lane * 2 + (first + k % 2) < left; };
    const Pairs factors =
        factors_of(readers.factors, tiles_, number(0), first_of(min(thread_.quad, count - 1) + first), thread_.lane);
    const Sums factor_sums = tiles_.offset ? add_up(factors) : Sums();
    for (int top = 0; top < tiles_.rows_per_warp(); top += kFragmentRows) {
      for (int group = 0; group < count; ++group) {
        const Sums sums =
            multiply(levels(readers, top, first + group), levels(readers, top + kHalfRows, first + group), factors);
        for (const int k : {group % 2, 2 + group % 2}) {
          const int row = top + k / 2 * kHalfRows;
          total(row, 0).add(eq(lane, group >> 1) & exists(k), shared_by(readers, tiles_.scale, row, own_group(k)), sums,
                            k);
        }
      }
      for (int k = 0; k < 4 && tiles_.offset; ++k) {
        const int row = top + k / 2 * kHalfRows;
        total(row, 0).add(exists(k), shared_by(readers, tiles_.offset, row, own_group(k)), factor_sums, k);
      }
    }
  }

  // The warps' sums meet in shared memory, and are added in a fixed order. A thread then finishes each item.
  void emit_results(Value thread, Value memory) {
    for (int row = 0; row < tiles_.rows_per_warp(); row += kHalfRows) {
      for (int k = 0; k < own_columns(); ++k) {
        Value sum = total(row, k).get();
        for (int distance = 1; distance < kQuad && !product_.column; distance *= 2)
          sum = sum + b_.emit(Opcode::Exchange, {Element::F32}, {sum, b_.integer(distance, Element::I32)}, kByXor);
        const Expr column = product_.column ? thread_.lane * 2 + (k - k % 2) * kQuad + k % 2 : number(0);
        const Value place = emitter_.emit((thread_.term_warp * columns_ + column) * pitch() + row_of(row));
        b_.when(emitter_.emit(product_.column ? column >= 0 : eq(thread_.lane, 0)),
                [&] { b_.store(memory, place, sum); });
      }
    }
    b_.effect(Opcode::Barrier);
    const int rows = tiles_.rows.length();
    b_.for_range(thread, b_.integer(std::int64_t{rows} * columns_), b_.integer(tiles_.threads()), [&](Value item) {
      const Values own = digits_of(item, {b_.integer(rows), b_.integer(columns_)});
      Value sum = b_.real(Element::F32, 0);
      for (int warp = 0; warp < tiles_.term_warps; ++warp)
        sum = sum + b_.load(Element::F32, memory, (own[1] + warp * columns_) * pitch() + own[0]);
      finish(emitter_.emit(tiles_.rows.tile) * rows + own[0], emitter_.emit(tiles_.columns.tile) * columns_ + own[1],
             sum);
    });
  }

  void finish(Value row, Value column, Value sum) {
    Value exists = row < emitter_.emit(product_.row.symbol().bound);
    if (product_.column) exists = exists & (column < emitter_.emit(product_.column.symbol().bound));
    b_.when(exists, [&] {
      emitter_.scoped([&] {
        emitter_.bind(product_.row, row);
        if (product_.column) emitter_.bind(product_.column, column);
        emitter_.bind(sum_, sum);
        emitter_.emit_item();
      });
    });
  }

  GpuEmitter& emitter_;
  Builder& b_;
  const plan::Product& product_;
  const plan::ProductTiles& tiles_;
  Thread thread_;
  Expr sum_;
  int columns_;  ///< Of a block.
  std::vector<Total> totals_;
};

}  // namespace

Value launch_product(const Launcher& launcher, Value launch, graph::Kernel& kernel, const plan::Machine& machine) {
  const plan::Product product = plan::product_in(kernel);
  const std::optional<plan::ProductTiles> tiles = plan::tiles_for(product, static_cast<int>(kernel.boxing.tile[0]));
  if (!tiles) throw InternalError("a product has lost its tiles");
  graph::Pool& pool = product.inner.pool();
  const auto counter = [&](int count) { return pool.counter(pool.integer(count)); };
  const Thread thread{counter(tiles->term_warps), counter(tiles->row_warps), counter(kFragmentColumns), counter(kQuad)};
  // What is left of an item once its sum is known. The emitter takes all but the counters to come from the host.
  graph::Kernel rest = kernel;
  const Expr sum = rest.body.front().as<graph::Map>()->outputs[0].result;
  rest.body.pop_front();
  plan::use_offsets(rest.body);
  rest.counters.insert(rest.counters.end(), {sum, thread.term_warp, thread.row_warp, thread.quad, thread.lane,
                                             tiles->rows.tile, tiles->columns.tile, tiles->terms.tile});

  const std::unique_ptr<Builder> b = begin_gpu_kernel(launcher, machine);
  GpuEmitter emitter(*b, launcher, rest);
  ProductWriter writer(emitter, product, *tiles, thread, sum);
  // Blocks that share weights run together.
  const Exprs counts{tiles->columns.tile.symbol().bound, tiles->rows.tile.symbol().bound};
  const Values tile = emitter.digits_of(emitter.block_index(), counts);
  emitter.bind(tiles->columns.tile, tile[0]);
  emitter.bind(tiles->rows.tile, tile[1]);
  std::vector<plan::Box> boxes = tiles->weights.boxes;
  boxes.insert(boxes.end(), tiles->factors.boxes.begin(), tiles->factors.boxes.end());
  BoxPipeline pipeline(launcher, launch, emitter, std::move(boxes), {tiles->stages, tiles->stage_bytes()},
                       tiles->threads());
  writer.emit(pipeline);
  return emitter.launch(launch, counts[0] * counts[1], pool.integer(tiles->threads()),
                        pool.integer(pipeline.shared_bytes(writer.bytes_of_sums())), pipeline.trailing_words());
}

}  // namespace matfuse::loop
