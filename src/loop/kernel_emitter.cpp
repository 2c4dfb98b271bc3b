#include "loop/kernel_emitter.hpp"

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/rebind.hpp"
#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"

namespace matfuse::loop {
namespace {

Emitter::Sharing sharing_in(const graph::Kernel& kernel, const plan::Machine& machine) {
  if (kernel.lanes == graph::Lanes::AcrossItems) return Emitter::Sharing::Nobody;
  return machine.is_gpu() ? Emitter::Sharing::Team : Emitter::Sharing::VectorLanes;
}

}  // namespace

KernelEmitter::KernelEmitter(Builder& builder, const Launcher& launcher, graph::Kernel& kernel, Value context,
                             Value scratch)
    : RegionEmitter(builder, sharing_in(kernel, builder.machine()), kernel.body),
      launcher_(launcher),
      kernel_(kernel),
      scratch_(scratch),
      captures_(builder, launcher.host, kernel),
      context_(context),
      most_scratch_(kernel.work.pool().integer(0)) {
  if (has_own_scratch()) scratch_ = builder.stack(0);
  if (kernel.lanes == graph::Lanes::AcrossItems && !kernel.counters.empty()) {
    plan::Divergence divergence(kernel.body, kernel.counters[0]);
    for (const Expr symbol : divergence.varying_symbols()) symbol.symbol().varies |= symbol != kernel.counters[0];
    allow_divergence(std::move(divergence));
  }
  for (graph::Statement& statement : kernel.body) read_.merge(graph::arrays_used(statement));
}

Value KernelEmitter::reserve_scratch(int bytes) {
  return builder().address(scratch_, builder().integer(std::exchange(reserved_bytes_, reserved_bytes_ + bytes)), 1);
}

void KernelEmitter::emit_item() {
  locals_.clear();
  next_scratch_ = like(most_scratch_, reserved_bytes_);
  emit_region(kernel_.body);
  most_scratch_ = max(most_scratch_, next_scratch_);
  if (has_own_scratch()) builder().function().instructions[scratch_.id].immediate = most_scratch_.integer().value();
}

bool KernelEmitter::is_result(Expr array) const {
  return std::ranges::count(kernel_.results, array, &graph::KernelResult::array) > 0;
}

Emitter::Memory KernelEmitter::memory(Expr array, abi::Access /*access*/) {
  Builder& b = builder();
  if (locals_.contains(array.symbol().home)) array = array.symbol().home;
  if (const auto local = locals_.find(array); local != locals_.end()) {
    return {b.address(scratch_, emit(local->second), 1), kernel_.lanes == graph::Lanes::AcrossItems && b.lanes() > 1};
  }
  const bool is_version = static_cast<bool>(array.symbol().home);
  while (array.symbol().home && !is_result(array)) array = array.symbol().home;
  const bool is_written = is_result(array);
  const bool is_overlaid = is_version || launcher_.overlaid.contains(array);
  if (!addresses_.contains(array)) {
    addresses_[array] = captures_.capture(launcher_.address(array, !is_written   ? abi::Access::Read
                                                                   : is_overlaid ? abi::Access::Modify
                                                                                 : abi::Access::Overwrite));
  }
  Memory memory{.pointer = addresses_[array],
                .hints = static_cast<std::uint8_t>(is_written || is_overlaid ? 0 : kInvariant)};
  // A result much larger than the cache would only be evicted again, after each line had been read for nothing.
  constexpr double kLargestCached = 16 << 20;
  const bool is_read_back = is_overlaid || read_.contains(array);
  if (is_written && !is_read_back && !b.machine().is_gpu())
    memory.streams = emit(graph::element_count(array) > kLargestCached / size_of(array.type()));
  return memory;
}

void KernelEmitter::fail(int site, const Values& details) {
  Builder& b = builder();
  const Value number = b.integer(launcher_.site_number(site), Element::I32);
  const auto store_details = [&](Value pointer) {
    for (std::int64_t i = 0; i < std::ssize(details); ++i) b.store(pointer, b.integer(i), details[i]);
  };
  if (!b.machine().is_gpu()) {
    const Value numbers = b.staging(sizeof(double) * details.size(), 0);
    store_details(numbers);
    b.call(abi::Import::Fail, {}, {context_, number, numbers});
  } else {
    launcher_.program.has_device_checks = true;
    b.when(b.emit(Opcode::Claim, {Element::Bool}, {context_, number + 1}),
           [&] { store_details(b.address(context_, b.integer(offsetof(abi::DeviceFailure, details)), 1)); });
  }
  if (stops_at_failure_) b.effect(Opcode::Return);
}

// The runtime then fails the launch.
void KernelEmitter::stop_if_cancelled() {
  builder().rarely(is_cancelled(context_), [&] { builder().effect(Opcode::Return); });
}

// What follows a check relies on it, unlike the value of a Checked expression.
void KernelEmitter::emit_other(graph::Statement& statement) {
  const auto* node = statement.as<graph::Check>();
  ensure(node != nullptr, "this statement cannot run in a kernel");
  const Value ok = emit(node->ok);
  const Rebind stops(stops_at_failure_, true);
  check(ok, site(), node->details);
}

void KernelEmitter::allocate(Expr array) {
  if (is_result(array)) return;
  constexpr double kAlignment = 64;
  const int lanes = kernel_.lanes == graph::Lanes::AcrossItems ? builder().lanes() : 1;
  locals_[array] = next_scratch_;
  next_scratch_ = next_scratch_ + ceil_quot(graph::element_count(array) * size_of(array.type()) * lanes,
                                            like(next_scratch_, kAlignment)) *
                                      kAlignment;
}

void KernelEmitter::receive(Expr array, Expr slot) {
  if (!locals_.contains(slot)) allocate(slot);
  locals_[array] = locals_.at(slot);
}

// The host has made the loop's checks, so what its first statements read is in range if it runs at all.
void KernelEmitter::prepare(graph::Loop& loop) {
  if (!loop.trips) return;
  graph::ExprSet changing = graph::symbols_defined(loop.body);
  changing.insert(loop.carried.begin(), loop.carried.end());
  changing.insert(loop.counter);
  graph::ExprSet seen;
  const auto find = [&](Expr e) {
    if (e.is(graph::Kind::Read) && graph::is_independent(e, changing))
      bind(e, emit(cond(loop.trips > 0, e, like(e, 0))));
    return !e.is(graph::Kind::Read) && !e.is(graph::Kind::Cond) && !e.is(graph::Kind::Reduce);
  };
  for (const graph::Statement& statement : loop.body) {
    const auto* map = statement.as<graph::Map>();
    if (map == nullptr || !map->axes.empty()) return;
    for (const graph::Output& output : map->outputs) scalar::walk(output.value, seen, find);
  }
}

void KernelEmitter::copy(Expr from, Expr to) {
  const Exprs axes = from.pool().axes({graph::element_count(to)});
  emit_map({axes, {{to, {}, axes, read(from, axes)}}});
}

void KernelEmitter::take(Expr array, Expr base, bool may_move) {
  if (may_move) {
    locals_[array] = locals_.at(base);
    return;
  }
  allocate(array);
  copy(base, array);
}

void KernelEmitter::pass(const std::vector<Transfer>& transfers) {
  for (const Transfer& transfer : transfers) {
    // A loop keeps its state where it finds it, if it may.
    if (transfer.is_initial && transfer.may_move) locals_[transfer.slot] = locals_.at(transfer.array);
    if (!locals_.contains(transfer.slot)) allocate(transfer.slot);
  }
  std::vector<Transfer> direct = transfers;
  for (Transfer& transfer : direct) {
    // An array that lies in another slot would be overwritten too early.
    const auto holds_source = [&](const Transfer& other) {
      return other.slot != transfer.slot && locals_.at(other.slot) == locals_.at(transfer.array);
    };
    if (std::ranges::none_of(transfers, holds_source)) continue;
    const Expr spare = transfer.slot.pool().symbol(transfer.slot.type(), graph::extents_of(transfer.slot));
    take(spare, transfer.array, false);
    transfer.array = spare;
  }
  for (const Transfer& transfer : direct) {
    if (locals_.at(transfer.array) != locals_.at(transfer.slot)) copy(transfer.array, transfer.slot);
  }
}

}  // namespace matfuse::loop
