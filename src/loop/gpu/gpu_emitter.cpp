#include "loop/gpu/gpu_emitter.hpp"

#include <algorithm>

#include "base/rebind.hpp"
#include "graph/traverse.hpp"
#include "loop/schedules.hpp"
#include "plan/costs/cost.hpp"
#include "plan/gpu/teams.hpp"
#include "scalar/polynomial.hpp"

namespace matfuse::loop {

using graph::Kind;

namespace {

// What the product of an index and a U64 has beyond 64 bits. Of a U32 it may be short by 1.
Value high_product(Value index, Value factor) {
  Builder& b = *index.builder;
  if (index.element() == Element::U32)
    return convert(Element::U32, convert(Element::U64, index) * (factor >> 32) >> 32);
  if (b.machine().device == Device::Cuda) {
    return b.by_lanes(index.lanes(), [&](int k) {
      return b.assembly("mul.hi.u64 $0, $1, $2;", Type{Element::I64}, {b.lane(index, k), factor});
    });
  }
  constexpr double kLow = 0xFFFFFFFF;
  const Value x = bitcast(Element::U64, index);
  const Value middle = (x >> 32) * (factor & kLow) + ((x & kLow) * (factor & kLow) >> 32);
  const Value other = (x & kLow) * (factor >> 32) + (middle & kLow);
  return bitcast(Element::I64, (x >> 32) * (factor >> 32) + (middle >> 32) + (other >> 32));
}

}  // namespace

std::unique_ptr<Builder> begin_gpu_kernel(const Launcher& launcher, const plan::Machine& machine) {
  std::vector<std::string>& names = launcher.program.device_kernels;
  return std::make_unique<Builder>(launcher.program.device, names.emplace_back("kernel" + std::to_string(names.size())),
                                   Role::GpuKernel, machine);
}

GpuEmitter::GpuEmitter(Builder& b, const Launcher& launcher, graph::Kernel& kernel)
    : KernelEmitter(b, launcher, kernel, b.parameter(Element::Pointer),
                    b.emit(Opcode::SharedMemory, {Element::Pointer})),
      block_(fixed([this] { return launcher_.host.builder().integer(0); }) +
             b.emit(Opcode::BlockIndex, {Element::I64})),
      strides_fit_(kernel.work.pool().boolean(true)) {}

Value GpuEmitter::fixed(std::function<Value()> on_host) {
  return builder().emit(Opcode::Fixed, {Element::I64}, {captures_.promise(std::move(on_host))});
}

Value GpuEmitter::fixed(Expr value) {
  if (value.is(Kind::Constant)) return emit(value);
  const bool is_flag = value.type() == Element::Bool;
  if (!fixed_.contains(value))
    fixed_[value] = captures_.promise([this, value] { return convert(Element::I64, launcher_.host.emit(value)); });
  const Value number = builder().emit(Opcode::Fixed, {Element::I64}, {fixed_[value]});
  return is_flag ? ne(number, 0) : number;
}

Value GpuEmitter::launch(Value launch, Expr blocks, Expr threads, Expr shared_bytes, const Values& trailing_words) {
  // The driver would keep to the limit even if a block then had no room.
  int& registers = builder().function().most_registers;
  registers = std::min(
      registers, kRegisterFile / static_cast<int>(std::clamp<double>(threads->range.high, 1, plan::kLargestTeam)));
  Builder& host = launcher_.host.builder();
  const std::vector<std::string>& names = launcher_.program.device_kernels;
  const Values geometry = launcher_.host.emit_all({blocks, threads, shared_bytes});
  Values words = captures();
  words.insert(words.end(), trailing_words.begin(), trailing_words.end());
  return host.call(abi::Import::RunOnDevice, Element::I32,
                   {launch, host.integer(std::ranges::find(names, builder().function().name) - names.begin()),
                    pack(host, words), host.integer(std::ssize(words)), geometry[0], geometry[1], geometry[2]});
}

// The order of a team's sum follows the spacing, which therefore must not depend on addresses.
GpuEmitter::Spacing GpuEmitter::choose_spacing(Expr may, bool must) {
  has_spacing_ = true;
  const Value way = fixed([this, may] {
    const Value strides_fit = launcher_.host.emit(may & strides_fit_);
    Value are_aligned = strides_fit;
    for (const auto& [address, bytes] : aligned_)
      are_aligned = are_aligned & eq(bitcast(Element::I64, address) & (bytes - 1), 0);
    return convert(Element::I64, strides_fit) + convert(Element::I64, are_aligned);
  });
  const Spacing spacing{must ? builder().integer(1, Element::Bool) : way > 0, way > 1};
  builder().trust_alignment_if(spacing.are_aligned);
  return spacing;
}

Expr GpuEmitter::is_multiple(Expr e, int lanes) {
  if (is_on_host(e)) return eq(e & (lanes - 1), 0);
  if (e.is(Op::Mul)) return is_multiple(e[0], lanes) | is_multiple(e[1], lanes);
  if (!e.is(Op::Add) && !e.is(Op::Min) && !e.is(Op::Max)) return e.pool().boolean(false);
  return is_multiple(e[0], lanes) & is_multiple(e[1], lanes);
}

void GpuEmitter::without_alignment(const Action& body) {
  const Rebind aside(has_spacing_, false);
  body();
}

void GpuEmitter::need_multiple(Expr count, int lanes) { strides_fit_ = strides_fit_ & is_multiple(count, lanes); }

std::uint8_t GpuEmitter::alignment_hint(Expr position, const Memory& memory, Element type) {
  Builder& b = builder();
  const auto line = has_spacing_ && b.lanes() > 1 ? as_affine(position, lane_variable()) : std::nullopt;
  if (!line || line->slope.is(0) || line->base->traits != 0) return 0;
  // In a tile, what runs along its other axis is read by neighbours in that direction.
  if ((kernel_.is_tiled || kernel_.interleaves) && !line->slope.is(1)) return 0;
  if (!line->slope.is(1) || (b.mask() && b.mask().id != even_mask_.id)) {
    strides_fit_ = strides_fit_ & (is_on_host(line->slope) ? eq(line->slope, 0) : like(strides_fit_, 0));
    return 0;
  }
  const int bytes = std::min(b.lanes() * size_of(type), kWidestAccess);
  need_multiple(line->base, bytes / size_of(type));
  if (memory.pointer.definition().opcode == Opcode::Parameter) {
    const Value address = captures_.source_of(memory.pointer);
    if (std::ranges::count(aligned_, address.id, [](const auto& known) { return known.first.id; }) == 0)
      aligned_.emplace_back(address, bytes);
  }
  return strides_fit_.is(0) ? 0 : kAligned;
}

Emitter::Memory GpuEmitter::memory(Expr array, abi::Access access) {
  const auto placed = placed_.find(array);
  return placed != placed_.end() ? placed->second : KernelEmitter::memory(array, access);
}

Value GpuEmitter::compute_read(Expr e) {
  const Memory source = memory(e[0], abi::Access::Read);
  if (source.per_lane) return KernelEmitter::compute_read(e);
  return builder().load(e.type(), source.pointer, emit(e[1]), source.hints | alignment_hint(e[1], source, e.type()));
}

void GpuEmitter::store(Expr array, Expr position, Value value) {
  const Memory target = memory(array, abi::Access::Modify);
  const Value offset = emit(position);
  if (target.per_lane || offset.lanes() < value.lanes()) return KernelEmitter::store(array, position, value);
  builder().store(target.pointer, offset, value, alignment_hint(position, target, array.type()));
}

Value GpuEmitter::reciprocal(Expr divisor) {
  if (!reciprocals_.contains(divisor)) {
    const Value on_host = launcher_.host.emit(divisor);
    reciprocals_[divisor] =
        captures_.capture(bitcast(Element::U64, like(on_host, -1)) / bitcast(Element::U64, on_host));
  }
  return reciprocals_[divisor];
}

// A division takes a GPU a hundred instructions, and a product with the host's reciprocal is short by 1 at most.
Value GpuEmitter::quotient(Value dividend, Expr divisor) {
  const Element type = dividend.element();
  if (divisor.is(Kind::Constant)) return quot(dividend, convert(type, emit(divisor)));
  divisor = max(divisor, 1);
  const Value rough = high_product(dividend, reciprocal(divisor));
  const Value size = convert(type, emit(divisor));
  return rough + convert(type, dividend - rough * size >= size);
}

// In 32 bits it takes a quarter of the instructions.
Values GpuEmitter::digits_of(Value number, const Exprs& radices) {
  if (radices.size() < 2) return Values(radices.size(), number);
  const auto split = [&](Value rest) {
    Values digits;
    for (const Expr radix : std::span(radices).first(radices.size() - 1)) {
      const Value higher = quotient(rest, radix);
      digits.push_back(std::exchange(rest, higher) - higher * convert(rest.element(), emit(radix)));
    }
    digits.push_back(rest);
    return digits;
  };
  const Value is_narrow = fixed(scalar::product(radices[0].pool(), radices) < 0x1p31);
  const Values narrow = split(convert(Element::U32, number));
  Values digits = split(number);
  for (std::size_t i = 0; i < digits.size(); ++i)
    digits[i] = select(is_narrow, convert(Element::I64, narrow[i]), digits[i]);
  return digits;
}

// As where the first pass of a loop reads another array than the others do.
bool GpuEmitter::chooses_array(Expr e) {
  const auto reads_outside = [&](Expr side) {
    return side.is(Kind::Read) && is_on_host(side[0]) && !placed_.contains(side[0]);
  };
  return e.is(Kind::Cond) && reads_outside(e[1]) && reads_outside(e[2]) && e[1][1] == e[2][1] && is_on_host(e[0]) &&
         !is_on_host(e[1][1]);
}

Expr GpuEmitter::chosen_array(Expr e) {
  const Expr key = cond(e[0], read(e[1][0], {like(e[1][1], 0)}), read(e[2][0], {like(e[1][1], 0)}));
  if (chosen_.contains(key)) return chosen_[key];
  const Memory first = memory(e[1][0], abi::Access::Read);
  const Memory second = memory(e[2][0], abi::Access::Read);
  const Expr array = chosen_[key] = graph::clone_symbol(e[1][0]);
  captures_.declare_inner(array);
  const Value address =
      select(launcher_.host.emit(e[0]), captures_.source_of(first.pointer), captures_.source_of(second.pointer));
  placed_[array] = {.pointer = captures_.capture(address),
                    .hints = static_cast<std::uint8_t>(first.hints & second.hints)};
  return array;
}

Value GpuEmitter::import(Expr e) {
  if (chooses_array(e)) return emit(read(chosen_array(e), {e[1][1]}));
  if (!e.is(Op::Quot) || e.type() != Element::I64 || is_on_host(e) || !is_on_host(e[1]))
    return KernelEmitter::import(e);
  bind(e, quotient(emit(e[0]), e[1]));
  return emit(e);
}

// As for the coordinates of a point. The loop then unrolls, and what it reads of the item stays in registers.
Value GpuEmitter::known_steps(Expr extent) {
  constexpr double kMostSteps = 16;
  constexpr double kManyItems = 1 << 16;
  if (!is_on_host(extent) || extent.is(Kind::Constant) || extent->range.low > kMostSteps) return {};
  const Expr pays = (extent <= kMostSteps) & (scalar::product(extent.pool(), kernel_.extents) >= kManyItems);
  return pays.is(0) ? Value() : fixed(select(pays, extent, like(extent, 0)));
}

int gpu_lanes(graph::Kernel& kernel) {
  constexpr int kLight = 48;
  int widest = 1;
  int cost = 0;
  bool has_doubles = false;
  bool accumulates = false;
  bool reduces = false;
  graph::for_each_node(kernel.body, [&](Expr e) {
    cost += plan::own_cost(e);
    reduces |= e.is(Kind::Reduce);
    has_doubles |= e.type() == Element::F64 && e->traits != 0;
    if (e.is(Kind::Read)) widest = std::max(widest, size_of(e.type()));
  });
  graph::for_each_statement(kernel.body, [&](graph::Statement& statement) {
    const auto* map = statement.as<graph::Map>();
    for (const graph::Output& output : map != nullptr ? std::span(map->outputs) : std::span<const graph::Output>()) {
      accumulates |= output.accumulates;
      if (!reduces || !map->axes.empty()) widest = std::max(widest, size_of(output.result.type()));
    }
  });
  // An atomic addition takes one element.
  if (accumulates) return 1;
  if (draws(kernel)) return 4;
  return std::min(kWidestAccess / widest, cost <= kLight && !has_doubles ? 8 : 4);
}

bool draws(graph::Kernel& kernel) {
  bool found = false;
  graph::for_each_node(kernel.body, [&](Expr e) { found |= e.is(Op::Uniform) || e.is(Op::Normal); });
  return found;
}

Value disguised(Value index) {
  Builder& b = *index.builder;
  const Values operands{convert(Element::U32, index), b.integer(0, Element::I32)};
  return convert(Element::I64, b.emit(Opcode::Exchange, {Element::U32}, operands, kByXor));
}

Expr ceil_log2(Expr value, int most) {
  Expr count = like(value, 0);
  for (int n = 0; n < most; ++n) count = count + convert(Element::I64, value > static_cast<double>(1 << n));
  return count;
}

}  // namespace matfuse::loop
