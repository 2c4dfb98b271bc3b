#include "loop/gpu/team.hpp"

#include <algorithm>

#include "base/rebind.hpp"
#include "graph/traverse.hpp"
#include "plan/gpu/teams.hpp"

namespace matfuse::loop {
namespace {

constexpr int kLogWarp = 5;
constexpr int kLogLargest = std::bit_width(unsigned{plan::kLargestTeam}) - 1;
constexpr int kLogSmallestBlock = 7;

Expr home_of(Expr array) { return array.symbol().home ? home_of(array.symbol().home) : array; }

graph::ExprSet reused_arrays(graph::Kernel& kernel) {
  graph::ExprSet reused;
  graph::ExprSet written;
  graph::for_each_statement(kernel.body, [&](graph::Statement& statement) {
    for (const Expr array : graph::arrays_used(statement)) reused.insert(home_of(array));
    graph::for_each_result(statement, [&](Expr& e) {
      if (e.is_array() && (e.symbol().home || !written.insert(e).second)) reused.insert(home_of(e));
    });
  });
  for (const graph::KernelResult& result : kernel.results) {
    if (result.base) reused.insert(result.array);
  }
  return reused;
}

}  // namespace

Team::Team(Builder& b, const Launcher& launcher, graph::Kernel& kernel)
    : GpuEmitter(b, launcher, kernel),
      lanes_(kernel.held.empty() ? gpu_lanes(kernel) : std::min(gpu_lanes(kernel), kernel.held[0])),
      slices_(kernel.held.empty() ? graph::ExprSet() : plan::slices_in_registers(kernel)),
      reused_(reused_arrays(kernel)),
      totals_(scratch_),
      spacing_(choose_spacing(kernel.work.pool().boolean(!kernel.interleaves), draws(kernel))) {
  const Value log_size = fixed([this] { return launcher_.host.emit(log_size_on_host()); });
  const Value log_teams = fixed([this] { return launcher_.host.emit(log_teams_on_host()); });
  const Value thread = b.emit(Opcode::ThreadIndex, {Element::I64});
  size_ = b.integer(1) << log_size;
  teams_ = b.integer(1) << log_teams;
  member_ = kernel.interleaves ? thread >> log_teams : thread & (size_ - 1);
  const Value in_block = kernel.interleaves ? thread & (teams_ - 1) : thread >> log_size;
  item_ = block_index() * teams_ + in_block;
  const Value own_bytes = captures_.promise([this] { return launcher_.host.emit(scratch_bytes()); });
  scratch_ = b.address(scratch_, in_block * own_bytes + bytes_for_totals(), 1);
  if (slices_.empty()) return;
  vectors_ = fixed([this] {
    return launcher_.host.emit(ceil_quot(kernel_.span, like(kernel_.span, lanes_) << log_size_on_host()));
  });
}

// Few threads have little to combine, and many keep memory busy, or a slice that is read again in the cache. The choice
// depends on sizes alone.
Expr Team::log_size_on_host() {
  constexpr int kLogUsual = 8;
  constexpr int kLogLine = 3;
  constexpr double kElementsEach = 16;
  const Expr span = kernel_.span;
  const auto log_for = [&](double elements, int most) {
    return ceil_log2(ceil_quot(span, like(span, elements)), most);
  };
  if (kernel_.interleaves)
    return slices_.empty() ? log_for(2 * kElementsEach, kLogWarp) : log_for(kernel_.held[0], kLogLargest);
  const bool reads_once = kernel_.body.size() == 1;
  const Expr items = max(scalar::product(span.pool(), kernel_.extents), 1);
  const Expr busy = ceil_log2(quot(like(span, reads_once ? 1 << 18 : 1 << 16), items), kLogLargest);
  Expr log_size = max(kernel_.held.empty() ? log_for(kElementsEach, reads_once ? kLogWarp : kLogUsual)
                                           : log_for(kernel_.held[0], kLogLargest),
                      min(max(busy, kLogLine), log_for(lanes_, kLogLargest)));
  if (!plan::keeps_in_step(kernel_)) log_size = max(log_size, kLogWarp);
  const Expr fitting =
      ceil_quot(scratch_bytes() * (1 << kLogSmallestBlock), like(span, builder().machine().local_bytes()));
  return max(log_size, ceil_log2(fitting, kLogWarp + 1));
}

// Of how many are in a block.
Expr Team::log_teams_on_host() {
  const Expr log_size = log_size_on_host();
  if (kernel_.interleaves) return max(min(kLogLargest - log_size, kLogWarp), kLogSmallestBlock - log_size);
  const int log_warp = std::countr_zero<unsigned>(builder().machine().warp_size);
  return select(log_size > log_warp, like(log_size, 0), kLogSmallestBlock - log_size);
}

int Team::bytes_for_totals() const {
  const int partials = plan::kLargestTeam / (kernel_.interleaves ? 1 : builder().machine().warp_size);
  return partials * 2 * static_cast<int>(sizeof(double));
}

// CUDA's barriers do not wait for threads that have ended, but Vulkan's do. So where a block's teams share barriers,
// those that have no item repeat the last one, and store no result.
void Team::emit_own_item() {
  Builder& b = builder();
  const Value count = emit(scalar::product(kernel_.work.pool(), kernel_.extents));
  const bool all_take_part = kernel_.interleaves && b.machine().device == Device::Vulkan;
  if (all_take_part) exists_ = item_ < count;
  b.when(all_take_part ? exists_ | (size_ > 1) : item_ < count, [&] {
    const Values digits = digits_of(all_take_part ? min(item_, count - 1) : item_, kernel_.extents);
    for (std::size_t axis = 0; axis < digits.size(); ++axis) bind(kernel_.counters[axis], digits[axis]);
    emit_item();
  });
}

Value Team::launch(Value launch) {
  const Expr teams = like(kernel_.span, 1) << log_teams_on_host();
  return GpuEmitter::launch(launch, ceil_quot(scalar::product(teams.pool(), kernel_.extents), teams),
                            teams << log_size_on_host(), teams * scratch_bytes() + bytes_for_totals());
}

// From this thread's first on, in 32 bits.
Value Team::indices_left(Value start, Value end) const {
  const Value first = select(spacing_.are_neighbours, member_ * lanes_, member_);
  return convert(Element::I32, min(end - start, 1 << 30)) - convert(Element::I32, first);
}

void Team::on_vector(Value start, int vector, Value left, Value is_full, const std::function<void(Value)>& body) {
  Builder& b = builder();
  const Value skipped = size_ * (vector * lanes_);
  const Value first = start + skipped + select(spacing_.are_neighbours, member_ * lanes_, member_);
  const Value step = select(spacing_.are_neighbours, b.integer(1), size_);
  const Value tested = convert(Element::I32, select(spacing_.are_aligned, b.integer(0), step));
  const Value mask = is_full | (b.ramp(convert(Element::I32, skipped), tested, lanes_) < left);
  if (lanes_ == 1) return b.when(mask, [&] { body(first); });
  trust_mask(mask);
  b.with_lanes(lanes_, mask, [&] { body(b.ramp(first, step, lanes_)); });
}

void Team::share(Expr index, const Exprs& values, Value begin, Value end, const std::function<void(Value)>& body) {
  Builder& b = builder();
  need_multiple(index[0], lanes_);
  if (holds(index)) {
    const Rebind member(member_, kernel_.interleaves ? disguised(member_) : member_);
    const Value left = indices_left(begin, end);
    for (int k = 0; k * lanes_ < kernel_.held[0]; ++k) {
      const Rebind current(vector_, k);
      on_vector(begin, k, select(vectors_ > k, left, like(left, 0)), vectors_ > k + 1, body);
    }
    return;
  }
  const int steps = steps_in_flight(values, lanes_);
  b.for_rolled_range(begin, end, size_ * (steps * lanes_), [&](Value start) {
    const Value left = indices_left(start, end);
    for (int k = 0; k < steps; ++k) on_vector(start, k, left, b.integer(0, Element::Bool), body);
  });
}

void Team::merge(const Accumulator& total) const {
  kernel_.interleaves ? total.merge_column(size_, teams_, totals_) : total.merge_team(size_, totals_);
}

bool Team::must_wait_for(const graph::Map& map) const {
  return std::ranges::any_of(map.outputs, [&](const graph::Output& output) {
    if (!output.result.is_array() || slices_.contains(output.result)) return false;
    return reused_.contains(home_of(output.result)) ||
           std::ranges::count(kernel_.results, output.result, &graph::KernelResult::array) == 0;
  });
}

void Team::barrier() const {
  Builder& b = builder();
  b.when(
      size_ > (kernel_.interleaves ? 1 : b.machine().warp_size), [&] { b.effect(Opcode::Barrier); },
      [&] { b.effect(Opcode::Barrier, {}, 1); });
}

Value Team::compute_read(Expr e) {
  return slices_.contains(e[0]) ? registers_.at(e[0])[vector_].get() : GpuEmitter::compute_read(e);
}

// No one uses what the lanes past the end hold.
void Team::store(Expr array, Expr position, Value value) {
  if (!slices_.contains(array)) {
    const auto put = [&] { GpuEmitter::store(array, position, value); };
    const bool is_result =
        exists_ && memory(array, abi::Access::Modify).pointer.definition().opcode == Opcode::Parameter;
    return is_result ? builder().when(exists_, put) : put();
  }
  builder().with_lanes(lanes_, {}, [&] { registers_.at(array)[vector_].set(value); });
}

Values Team::elements_of(Expr slice) const {
  Values elements;
  for (const Variable& vector : registers_.at(slice)) elements.push_back(vector.get());
  return elements;
}

void Team::fill(Expr slice, const Values& elements) {
  allocate(slice);
  for (std::size_t k = 0; k < elements.size(); ++k) registers_.at(slice)[k].set(elements[k]);
}

void Team::allocate(Expr array) {
  if (!slices_.contains(array)) return GpuEmitter::allocate(array);
  Builder& b = builder();
  for (auto& vectors = registers_[array]; std::ssize(vectors) * lanes_ < kernel_.held[0];)
    vectors.push_back(b.variable(b.real(array.type(), 0), lanes_));
}

void Team::take(Expr array, Expr base, bool may_move) {
  slices_.contains(array) ? fill(array, elements_of(base)) : GpuEmitter::take(array, base, may_move);
}

void Team::pass(const std::vector<Transfer>& transfers) {
  std::vector<Transfer> in_memory;
  std::vector<std::pair<Expr, Values>> moved;
  for (const Transfer& transfer : transfers) {
    if (slices_.contains(transfer.slot)) moved.emplace_back(transfer.slot, elements_of(transfer.array));
    if (!slices_.contains(transfer.slot)) in_memory.push_back(transfer);
  }
  for (const auto& [slot, elements] : moved) fill(slot, elements);
  GpuEmitter::pass(in_memory);
}

void Team::receive(Expr array, Expr slot) {
  if (!slices_.contains(slot)) return GpuEmitter::receive(array, slot);
  allocate(slot);
  if (array != slot) fill(array, elements_of(slot));
}

}  // namespace matfuse::loop
