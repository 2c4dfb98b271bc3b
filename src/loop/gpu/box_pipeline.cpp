#include "loop/gpu/box_pipeline.hpp"

#include <algorithm>

#include "loop/gpu/nvidia.hpp"
#include "loop/gpu/shared_boxes.hpp"
#include "scalar/polynomial.hpp"
#include "view/layout.hpp"

namespace matfuse::loop {
namespace {

using plan::Box;

// A map's elements are the widest that there are, since a box has at most 256 along an axis.
constexpr int kUnitBytes = 8;
constexpr std::int64_t kMostLines = 256;
// A word that is put together from its bytes may reach past the last line.
constexpr std::int64_t kSlackBytes = 16;

// By how many of its steps an axis moves from tile to tile.
std::optional<std::int64_t> advance_of(const Box& box, const Box::Axis& axis) {
  const auto line = as_affine(box.origin[axis.axis], axis.tile);
  const auto slope = line ? line->slope.integer() : std::nullopt;
  return slope && *slope >= 0 && *slope % axis.step == 0 ? std::optional(*slope / axis.step) : std::nullopt;
}

// The box of the first tile.
Box first_of(Box box) {
  const Expr zero = box.array.pool().integer(0);
  for (Expr& subscript : box.origin)
    subscript = plan::separated(subscript, {{box.places.tile, zero}, {box.lines.tile, zero}});
  return box;
}

bool has_lines(const Box& box) { return box.places.axis != box.lines.axis; }

bool can_be_mapped(const Box& box) {
  if (box.granule < kWidestAccess || box.pitch > box.pieces * Box::kLongestPiece || box.lines.extent > kMostLines)
    return false;
  const Exprs first = first_of(box).origin;
  Exprs moved = first;
  for (const Box::Axis* axis : {&box.places, &box.lines}) {
    const auto advance = advance_of(box, *axis);
    if (!advance || (axis == &box.lines && !has_lines(box) && (*advance > 0 || axis->extent > 1))) return false;
    moved[axis->axis] = moved[axis->axis] + axis->tile * static_cast<double>(*advance * axis->step);
  }
  return moved == box.origin;
}

// The words of an abi::TensorLayout for what follows the first tile's origin. A stride of 0 is refused.
Exprs layout_of(const Box& first) {
  graph::Pool& pool = first.array.pool();
  const Expr length = room_along(first, first.places) * size_of(first.array.type());
  const Expr line_stride = has_lines(first) ? stride_of(first, first.lines) : pool.integer(0);
  const Expr is_whole = eq(stride_of(first, first.places), size_of(first.array.type())) &
                        eq((length | line_stride) & (kUnitBytes - 1), 0) & (line_stride >= 0);
  Exprs words{pool.integer(kUnitBytes),
              pool.integer(0),
              pool.integer(0),
              pool.integer(has_lines(first) ? 2 : 1),
              quot(max(length, 0), kUnitBytes),
              convert(Element::I64, is_whole),
              pool.integer(first.pitch / first.pieces / kUnitBytes)};
  if (has_lines(first)) {
    words.insert(words.end(), {ceil_quot(max(room_along(first, first.lines), 0), pool.integer(first.lines.step)),
                               quot(max(line_stride, 0), kUnitBytes), pool.integer(first.lines.extent)});
  }
  return words;
}

}  // namespace

BoxPipeline::BoxPipeline(const Launcher& launcher, Value launch, GpuEmitter& emitter, std::vector<Box> boxes,
                         Stages stages, int threads)
    : emitter_(emitter),
      b_(emitter.builder()),
      boxes_(std::move(boxes)),
      stages_(stages),
      threads_(threads),
      uses_maps_(b_.integer(0, Element::Bool)),
      ring_(stages.count, b_.integer(stages.bytes), Box::kAlignment) {
  if (b_.machine().sm < kHopper || !std::ranges::all_of(boxes_, can_be_mapped)) return;
  maps_.emplace(launcher.host.builder(), launch, boxes_.size());
  map_address_ = nvidia::tensor_maps(b_);
  uses_maps_ = ne(emitter.fixed([are_encoded = convert(Element::I64, encode(launcher))] { return are_encoded; }), 0);
}

Value BoxPipeline::encode(const Launcher& launcher) {
  Builder& host = launcher.host.builder();
  Value all = host.integer(1, Element::Bool);
  for (const Box& box : boxes_) {
    const Box first = first_of(box);
    const Value data =
        host.address(launcher.address(box.array, abi::Access::Read),
                     launcher.host.emit(view::offset_of(box.array, first.origin)), size_of(box.array.type()));
    all = all & maps_.value().add(data, launcher.host.emit_all(layout_of(first)));
  }
  return all;
}

Value BoxPipeline::memory() const {
  return b_.address(b_.emit(Opcode::SharedMemory, {Element::Pointer}), ring_.first(), 1);
}

std::int64_t BoxPipeline::shared_bytes(std::int64_t used_later) const {
  return std::max(stages_.count * stages_.bytes + kSlackBytes, used_later) + StageRing::overhead(Box::kAlignment);
}

Values BoxPipeline::trailing_words() const { return maps_ ? maps_->pass_to(map_address_) : Values(); }

void BoxPipeline::run(Expr step, const std::function<void(Value)>& body) {
  Values alignments;
  emitter_.with(step, b_.integer(0), [&] {
    for (const Box& box : boxes_) alignments.push_back(alignment_of(emitter_, box));
  });
  const auto wait_for_threads = [&] {
    nvidia::wait_for_copies(b_, stages_.count - 1);
    b_.effect(Opcode::Barrier);
  };
  const auto use = [&](Value now) {
    b_.when(uses_maps_, [&] { ring_.wait_for_bulk(); }, wait_for_threads);
    emitter_.with(step, now, [&] { body(ring_.current()); });
  };
  std::int64_t bytes = 0;
  for (const Box& box : boxes_) bytes += box.pitch * box.lines.extent;
  ring_.run(emitter_.emit(step.symbol().bound), use, [&](Value next, Value exists) {
    const auto in_bulk = [&](Value barrier) { emitter_.with(step, next, [&] { copy_in_bulk(barrier); }); };
    const auto by_threads = [&] {
      for (std::size_t k = 0; k < boxes_.size(); ++k)
        start_copy(emitter_, boxes_[k], alignments[k], ring_.current(), threads_);
    };
    b_.when(
        uses_maps_, [&] { ring_.fill_in_bulk(next, exists, b_.integer(bytes), in_bulk); },
        [&] {
          b_.when(exists, [&] { emitter_.with(step, next, by_threads); });
          nvidia::commit_copies(b_);
        });
  });
}

void BoxPipeline::copy_in_bulk(Value barrier) {
  Value map = map_address_;
  for (const Box& box : boxes_) {
    const auto position = [&](const Box::Axis& axis, double scale) {
      return emitter_.emit(axis.tile) * (static_cast<double>(advance_of(box, axis).value()) * scale);
    };
    const Value first = position(box.places, static_cast<double>(size_of(box.array.type())) / kUnitBytes);
    for (std::int64_t byte = 0; byte < box.pitch; byte += box.pitch / box.pieces) {
      Values coordinates{first + b_.integer(byte / kUnitBytes)};
      if (has_lines(box)) coordinates.push_back(position(box.lines, 1));
      nvidia::copy_tensor(ring_.current() + b_.integer(box.offset + byte), barrier, map, coordinates, {});
    }
    map = map + abi::TensorLayout::kEncodedBytes;
  }
}

}  // namespace matfuse::loop
