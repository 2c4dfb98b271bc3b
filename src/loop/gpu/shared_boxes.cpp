#include "loop/gpu/shared_boxes.hpp"

#include <algorithm>
#include <bit>

#include "loop/gpu/nvidia.hpp"
#include "scalar/polynomial.hpp"
#include "scalar/rewrite.hpp"
#include "view/layout.hpp"

namespace matfuse::loop {
namespace {

constexpr int kWordBytes = 4;
constexpr int kWordBits = 32;

Value origin_of(GpuEmitter& emitter, const plan::Box& box) {
  return emitter.builder().address(emitter.address_of(box.array), emitter.emit(view::offset_of(box.array, box.origin)),
                                   size_of(box.array.type()));
}

int alignment_in_box(Expr source, int most) {
  const Expr byte = source[1] * size_of(source.type());
  while (!divide(byte, like(byte, most)).remainder.is(0)) most /= 2;
  return most;
}

class BoxCopy {
 public:
  BoxCopy(GpuEmitter& emitter, const plan::Box& box, Value stage, int threads)
      : b_(emitter.builder()),
        box_(box),
        size_(size_of(box.array.type())),
        threads_(threads),
        stage_(convert(Element::I32, stage) + static_cast<double>(box.offset)),
        first_(origin_of(emitter, box)),
        line_stride_(emitter.emit(stride_of(box, box.lines))),
        place_stride_(emitter.emit(stride_of(box, box.places))),
        line_room_(emitter.emit(room_along(box, box.lines))),
        place_room_(emitter.emit(room_along(box, box.places))) {}

  void emit(Value alignment) {
    const auto is_aligned = [&](int bytes) {
      return bytes < kWordBytes ? b_.integer(0, Element::Bool) : eq(alignment & (bytes - 1), 0);
    };
    const auto granule = static_cast<int>(box_.granule);
    b_.when(
        is_aligned(granule), [&] { in_pieces(granule, true, true); },
        [&] {
          b_.when(
              granule > kWordBytes ? is_aligned(kWordBytes) : is_aligned(0),
              [&] { in_pieces(kWordBytes, true, false); }, [&] { in_pieces(size_, false, false); });
        });
  }

 private:
  static Value limited(Value room, std::int64_t most) {
    return convert(Element::I32, min(room, static_cast<double>(most)));
  }

  // Neighbouring threads take neighbouring pieces of a line.
  void in_pieces(int bytes, bool is_async, bool is_unrolled) {
    const auto pieces = static_cast<int>(box_.places.extent) * size_ / bytes;
    const auto lines = static_cast<int>(box_.lines.extent);
    const int across = std::min(static_cast<int>(std::bit_ceil(static_cast<unsigned>(pieces))),
                                std::max(threads_ / static_cast<int>(std::bit_ceil(static_cast<unsigned>(lines))), 8));
    const Value thread = convert(Element::I32, b_.emit(Opcode::ThreadIndex, {Element::I64}));
    const Value first_line = thread >> std::countr_zero(static_cast<unsigned>(across));
    const Value first_byte = (thread & (across - 1)) * bytes;
    const auto step = static_cast<int>(box_.lines.step);
    const bool is_flat = box_.lines.axis == box_.places.axis;
    const Value line_end = limited(line_room_, std::int64_t{lines - 1} * step + 1);
    const Value room = limited(place_room_, box_.places.extent + (is_flat ? std::int64_t{lines - 1} * step : 0));
    repeat(lines, threads_ / across, is_unrolled, [&](Value lines_before) {
      const Value line = first_line + lines_before;
      const Value places = is_flat ? min(room - line * step, static_cast<double>(box_.places.extent)) : room;
      const Value left = select(line * step < line_end, places * size_ - first_byte, like(room, 0));
      const Value from = b_.address(first_, convert(Element::I64, line) * line_stride_, 1);
      const Value to = stage_ + line * static_cast<double>(box_.pitch) + first_byte;
      is_async ? copy_line(b_.address(from, convert(Element::I64, first_byte), 1), to, left, pieces, across, bytes,
                           is_unrolled)
               : load_line(from, to, left, first_byte, across);
    });
  }

  void copy_line(Value from, Value to, Value left, int pieces, int across, int bytes, bool is_unrolled) {
    to = nvidia::shared_address(b_) + convert(Element::U32, to);
    repeat(pieces * bytes, across * bytes, is_unrolled, [&](Value byte) {
      nvidia::copy_async(byte < left, to + convert(Element::U32, byte),
                         b_.address(from, convert(Element::I64, byte), 1), bytes);
    });
  }

  // Several loads are under way at once. Those past the end repeat the last element.
  void load_line(Value from, Value to, Value left, Value first_byte, int across) {
    constexpr int kAtOnce = 8;
    const Value memory = b_.emit(Opcode::SharedMemory, {Element::Pointer});
    b_.for_range(like(left, 0), left, like(left, kAtOnce * across * size_), [&](Value byte) {
      std::vector<std::pair<Value, Value>> loaded;
      for (int k = 0; k < kAtOnce; ++k) {
        const Value at = min(byte + k * across * size_, left - size_);
        const Value place = convert(Element::I64, (first_byte + at) >> std::countr_zero(static_cast<unsigned>(size_)));
        loaded.emplace_back(
            at, b_.load(box_.array.type(), b_.address(from, place * place_stride_, 1), b_.integer(0), kInvariant));
      }
      for (const auto& [at, value] : loaded)
        b_.store(b_.address(memory, convert(Element::I64, to + at), 1), b_.integer(0), value);
    });
  }

  void repeat(int end, int step, bool is_unrolled, const std::function<void(Value)>& body) {
    const auto number = [&](int n) { return b_.integer(n, Element::I32); };
    if (!is_unrolled && end > step) return b_.for_range(number(0), number(end), number(step), body);
    for (int k = 0; k < end; k += step) body(number(k));
  }

  Builder& b_;
  const plan::Box& box_;
  int size_;
  int threads_;
  Value stage_;
  Value first_;
  Value line_stride_;  ///< Both in bytes.
  Value place_stride_;
  Value line_room_;  ///< Both in elements, from the origin to the end of the array.
  Value place_room_;
};

Value moved_down(Value word, int distance) {
  return distance == 0 ? word : distance > 0 ? word >> distance : word << -distance;
}

int floor_div(int a, int b) { return (a - (a % b + b) % b) / b; }

}  // namespace

Expr stride_of(const plan::Box& box, const plan::Box::Axis& axis) {
  return box.array.symbol().strides[axis.axis] * static_cast<double>(axis.step * size_of(box.array.type()));
}

Expr room_along(const plan::Box& box, const plan::Box::Axis& axis) {
  return graph::extents_of(box.array)[axis.axis] - box.origin[axis.axis];
}

Value alignment_of(GpuEmitter& emitter, const plan::Box& box) {
  const int size = size_of(box.array.type());
  Value bits = bitcast(Element::I64, origin_of(emitter, box)) | emitter.emit(room_along(box, box.places) * size);
  if (box.lines.extent > 1) bits = bits | emitter.emit(stride_of(box, box.lines));
  return convert(Element::I32, bits) | convert(Element::I32, emitter.emit(ne(stride_of(box, box.places), size)));
}

void start_copy(GpuEmitter& emitter, const plan::Box& box, Value alignment, Value stage, int threads) {
  BoxCopy(emitter, box, stage, threads).emit(alignment);
}

BoxReader::BoxReader(Emitter& emitter, const plan::BoxedMatrix& matrix, Value stage, int widest_load)
    : emitter_(emitter),
      b_(emitter.builder()),
      matrix_(matrix),
      copies_(matrix.copies()),
      memory_(b_.address(b_.emit(Opcode::SharedMemory, {Element::Pointer}), stage, 1)),
      widest_load_(widest_load) {}

Value BoxReader::emit(Expr e) {
  bind_reads(e);
  return emitter_.emit(e);
}

void BoxReader::bind_reads(Expr root) {
  scalar::walk(root, seen_, [&](Expr e) {
    const bool is_stream = view::is_stream_read(e, copies_);
    if (!is_stream && (e->traits == 0 || !view::is_word(e))) return e->traits != 0;
    const view::Bits bits = view::bits_of(e, copies_);
    if (!is_stream && std::ranges::count(bits, e, &view::Bit::source) > 0) return true;
    emitter_.bind(e, is_float(e.type()) ? bitcast(e.type(), gather(bits)) : convert(e.type(), gather(bits)));
    return false;
  });
}

Value BoxReader::gather(const view::Bits& bits, std::uint32_t flips) {
  flips ^= view::flips_of(bits);
  Value all;
  for (const view::Run& run : view::runs_of(bits)) {
    const Value word = shifted(run);
    all = all ? all ^ (word & run.mask) : flips != 0 ? nvidia::mask_and_flip(word, run.mask, flips) : word & run.mask;
  }
  return all ? all : b_.integer(flips, Element::U32);
}

Value BoxReader::shifted(const view::Run& run) {
  if (!view::is_stream_read(run.source, copies_)) {
    const Value source = emit(run.source);
    return moved_down(is_float(source.element()) ? bitcast(Element::U32, source) : convert(Element::U32, source),
                      run.distance);
  }
  const int alignment = alignment_in_box(run.source, kWordBytes);
  const int lowest = run.distance + std::countr_zero(run.mask);
  const int highest = run.distance + static_cast<int>(std::bit_width(run.mask)) - 1;
  if (const int number = floor_div(lowest, 8 * alignment); number == floor_div(highest, 8 * alignment))
    return moved_down(unit(run.source, alignment, number), run.distance - 8 * alignment * number);
  const int number = floor_div(lowest, kWordBits);
  const Value low = word(run.source, alignment, number);
  const int distance = run.distance - kWordBits * number;
  return number == floor_div(highest, kWordBits)
             ? moved_down(low, distance)
             : nvidia::funnel(low, word(run.source, alignment, number + 1), distance);
}

Value BoxReader::unit(Expr source, int bytes, int number) {
  Value& known = units_[{source->id, bytes, number}];
  if (known) return known;
  const plan::Box& box = *std::ranges::find(matrix_.boxes, source[0], &plan::Box::copy);
  const Value line = b_.address(memory_, emitter_.emit(source[1]), size_of(source.type()));
  const Element type = bytes == kWordBytes ? Element::U32 : bytes == 2 ? Element::U16 : Element::U8;
  const int count = bytes < kWordBytes ? 1 : alignment_in_box(source, widest_load_) / bytes;
  const int first = floor_div(number, count) * count;
  const Value start = b_.integer(box.offset / bytes + first);
  const Value all =
      convert(Element::U32, b_.load(type, line, b_.ramp(start, b_.integer(1), count), count > 1 ? kAligned : 0));
  for (int k = 0; k < count; ++k) units_[{source->id, bytes, first + k}] = b_.lane(all, k);
  return known;
}

// A word, and which half of it.
std::pair<Value, int> BoxReader::upper_half(Expr e) {
  constexpr int kHalfBits = kWordBits / 2;
  view::Bits bits = view::bits_of(e, copies_);
  bits.erase(bits.begin(), bits.begin() + kHalfBits);
  const std::vector<view::Run> runs = view::runs_of(bits);
  if (runs.size() != 1 || runs[0].mask != 0xFFFF || runs[0].distance % kHalfBits != 0 || view::flips_of(bits) != 0)
    return {gather(bits), 0};
  const int half = runs[0].distance / kHalfBits & 1;
  return {shifted({runs[0].source, runs[0].distance - half * kHalfBits, runs[0].mask << half * kHalfBits}), half};
}

Value BoxReader::pair(Expr first, Expr second) {
  const auto [low, low_half] = upper_half(first);
  const auto [high, high_half] = upper_half(second);
  if (low.id == high.id && low_half < high_half) return low;
  return nvidia::permute_bytes(low, high, like(low, 0x5410 + 0x22 * low_half + 0x2200 * high_half));
}

Value BoxReader::word(Expr source, int alignment, int number) {
  const int count = kWordBytes / alignment;
  Value all = unit(source, alignment, number * count);
  for (int k = 1; k < count; ++k) all = all | unit(source, alignment, number * count + k) << 8 * alignment * k;
  return all;
}

}  // namespace matfuse::loop
