#include "loop/host_emitter.hpp"

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/rebind.hpp"
#include "format/routines.hpp"
#include "graph/traverse.hpp"
#include "loop/gpu/box_schedules.hpp"
#include "loop/gpu/gpu_loop_schedules.hpp"
#include "loop/schedules.hpp"
#include "plan/scans/scan.hpp"
#include "view/layout.hpp"

namespace matfuse::loop {

using abi::Access;
using abi::Import;

namespace {

Value launch_any_on_gpu(const Launcher& launcher, Value launch, graph::Kernel& kernel, const plan::Machine& machine) {
  if (kernel.boxing.kind == graph::Boxing::Kind::Product) return launch_product(launcher, launch, kernel, machine);
  if (kernel.boxing.kind == graph::Boxing::Kind::TensorMaps)
    return launch_with_tensor_maps(launcher, launch, kernel, machine);
  if (plan::is_scan(kernel)) return launch_scan_on_gpu(launcher, launch, kernel, machine);
  return (is_scatter(kernel) ? launch_scatter_on_gpu : launch_on_gpu)(launcher, launch, kernel, machine);
}

}  // namespace

int Host::site_number(int site) {
  const auto [entry, is_new] = site_numbers.try_emplace(site, program.sites.size());
  if (is_new) {
    const graph::Site& source = function.sites[site];
    format::Site& pieces = program.sites.emplace_back(source.pieces);
    pieces.insert(pieces.begin(), error_prefix(source.trace));
    pieces.push_back(error_suffix(source.trace));
  }
  return entry->second;
}

HostEmitter::HostEmitter(Builder& b, Host& host, graph::Region& body, const plan::Machine& machine)
    : RegionEmitter(b, Sharing::VectorLanes, body),
      b_(b),
      host_(host),
      launch_(b.parameter(Element::Pointer)),
      machine_(machine) {}

HostEmitter::Storage HostEmitter::storage(Expr array) {
  while (array.symbol().home) array = array.symbol().home;
  if (!storage_.contains(array)) storage_[array] = import_storage(array);
  return storage_[array];
}

HostEmitter::Storage HostEmitter::import_storage(Expr array) {
  throw InternalError("no memory for " + to_string(array));
}

HostEmitter::Storage HostEmitter::storage_of(Value buffer) {
  return {buffer, machine_.is_gpu() ? Value() : b_.load(Element::Pointer, buffer, b_.integer(0))};
}

HostEmitter::Storage HostEmitter::fresh_storage(Value buffer) {
  if (!host_.has_device || machine_.is_gpu()) return storage_of(buffer);
  return {buffer,
          call_for_pointer(Import::HostData, {buffer, b_.integer(static_cast<int>(Access::Modify), Element::I32)})};
}

Value HostEmitter::import(Expr e) {
  if (e != host_.function.threads) return {};
  bind(e, b_.call(Import::FreeThreads, Element::I64, {}));
  return emit(e);
}

Value HostEmitter::stack_limit() { return b_.call(Import::StackLimit, Element::U64, {}); }

void HostEmitter::stop() {
  b_.effect(Opcode::Return, b_.function().result ? Values{b_.integer(1, Element::I32)} : Values{});
}

void HostEmitter::stop_if(Value failed) {
  b_.rarely(failed, [&] { stop(); });
}

void HostEmitter::stop_if_cancelled() {
  b_.rarely(is_cancelled(launch_), [&] {
    b_.call(Import::Fail, {}, {launch_, b_.integer(abi::kCancelledSite, Element::I32), launch_});
    stop();
  });
}

Value HostEmitter::call_for_pointer(Import import, Values arguments) {
  arguments.insert(arguments.begin(), {launch_, site_value()});
  const Value pointer = b_.call(import, Element::Pointer, arguments);
  stop_if(eq(bitcast(Element::I64, pointer), 0));
  return pointer;
}

Value HostEmitter::site_value() { return b_.integer(host_.site_number(site()), Element::I32); }

Value HostEmitter::address(Expr array, Access access, Import import) {
  const auto [buffer, data] = storage(array);
  return data ? data : call_for_pointer(import, {buffer, b_.integer(static_cast<int>(access), Element::I32)});
}

Emitter::Memory HostEmitter::memory(Expr array, Access access) {
  const bool is_fixed = !host_.has_device && graph::is_borrowed(host_.function, array);
  return {.pointer = address(array, access, Import::HostData),
          .hints = static_cast<std::uint8_t>(is_fixed ? kUnchanged : 0)};
}

void HostEmitter::fail(int site, const Values& details) {
  b_.call(Import::Fail, {}, {launch_, b_.integer(host_.site_number(site), Element::I32), pack(b_, details)});
  stop();
}

// In floating point, so that it cannot wrap.
Value HostEmitter::bytes_of(Expr array) {
  Value bytes = b_.real(Element::F64, size_of(array.type()));
  for (const Expr extent : graph::extents_of(array)) bytes = bytes * convert(Element::F64, emit(extent));
  return bytes;
}

void HostEmitter::allocate(Expr array) {
  storage_[array] = fresh_storage(call_for_pointer(Import::Allocate, {bytes_of(array)}));
}

HostEmitter::Storage HostEmitter::taken(Expr base, bool may_move) {
  return may_move
             ? storage(base)
             : fresh_storage(call_for_pointer(
                   host_.has_device && !machine_.is_gpu() ? Import::CopyOnHost : Import::Copy, {storage(base).buffer}));
}

void HostEmitter::release(Expr array) { b_.call(Import::Release, {}, {launch_, storage(array).buffer}); }

void HostEmitter::declare_slot(Expr slot) { slots_[slot] = {b_.variable(launch_), b_.variable(launch_)}; }

void HostEmitter::pass(const std::vector<Transfer>& transfers) {
  for (const Transfer& transfer : transfers) {
    const Storage storage = taken(transfer.array, transfer.may_move);
    slots_.at(transfer.slot)[0].set(storage.buffer);
    if (storage.data) slots_.at(transfer.slot)[1].set(storage.data);
  }
}

void HostEmitter::receive(Expr array, Expr slot) {
  storage_[array] = {slots_.at(slot)[0].get(), machine_.is_gpu() ? Value() : slots_.at(slot)[1].get()};
}

// What runs on the host altogether fetches its arrays once, and then uses them as a program for the CPU would.
void HostEmitter::emit_statement(graph::Statement& statement) {
  if (!statement.is_on_host || !machine_.is_gpu()) return RegionEmitter::emit_statement(statement);
  const graph::ExprSet consumed = graph::arrays_consumed(statement);
  const graph::ExprSet used = graph::arrays_used(statement);
  Exprs arrays(used.begin(), used.end());
  std::ranges::sort(arrays, {}, [](Expr array) { return array->id; });
  for (const Expr array : arrays) {
    if (storage_.contains(array))
      storage_[array].data =
          address(array, consumed.contains(array) && owns(array) ? Access::Modify : Access::Read, Import::HostData);
  }
  {
    const Rebind placed(machine_, machine_.host());
    RegionEmitter::emit_statement(statement);
  }
  for (auto& [array, kept] : storage_) kept.data = {};
}

void HostEmitter::emit_other(graph::Statement& statement) {
  std::visit(
      [&](auto& node) {
        if constexpr (requires { emit_node(node); }) emit_node(node);
      },
      statement.node);
}

void HostEmitter::emit_node(const graph::Reshape& node) {
  take(node.result, node.base, claim(node.base));
  own(node.result);
}

void HostEmitter::emit_node(const graph::Grow& node) {
  Exprs before = graph::extents_of(node.base);
  Exprs after = graph::extents_of(node.result);
  Expr changes = node.base.pool().boolean(false);
  for (std::size_t axis = 0; axis < after.size(); ++axis) changes = changes | ne(before[axis], after[axis]);
  if (!view::is_dense(node.result, Layout::ColumnMajor)) {
    std::ranges::reverse(before);
    std::ranges::reverse(after);
  }
  const Variable buffer = b_.variable(taken(node.base, claim(node.base)).buffer);
  const Values old_extents = emit_all(before);
  const Values new_extents = emit_all(after);
  b_.when(emit(changes), [&] {
    buffer.set(call_for_pointer(Import::Grow, {buffer.get(), b_.integer(std::ssize(after)), pack(b_, old_extents),
                                               pack(b_, new_extents, 1), b_.integer(size_of(node.base.type()))}));
  });
  storage_[node.result] = fresh_storage(buffer.get());
  own(node.result);
}

void HostEmitter::emit_node(const graph::LibraryCall& node) {
  const Values numbers = emit_all(node.numbers);
  Values buffers;
  for (const Expr array : node.arrays) buffers.push_back(storage(array).buffer);
  for (const Expr result : node.results) {
    allocate(result);
    own(result);
    buffers.push_back(storage(result).buffer);
  }
  const auto small = [&](auto value) { return b_.integer(static_cast<int>(value), Element::I32); };
  const int routine = static_cast<int>(node.routine) + (machine_.is_gpu() ? abi::kFromDevice : 0);
  const Values arguments{
      launch_,           site_value(),        small(routine), small(node.type), small(node.is_complex),
      pack(b_, buffers), pack(b_, numbers, 1)};
  stop_if(ne(b_.call(Import::CallLibrary, Element::I32, arguments), 0));
}

void HostEmitter::emit_node(graph::Kernel& kernel) {
  Launcher launcher{*this,
                    host_.program,
                    [&](Expr array, Access access) { return address(array, access, Import::DeviceData); },
                    [&](int site) { return host_.site_number(site); },
                    {}};
  graph::ExprSet read;
  for (graph::Statement& statement : kernel.body) read.merge(graph::arrays_used(statement));
  for (const graph::KernelResult& result : kernel.results) {
    if (result.array.symbol().home) continue;
    const auto reused = std::ranges::find_if(result.reusable, [&](Expr operand) { return claim(operand); });
    const Expr base = reused != result.reusable.end() ? *reused : result.base;
    // The passes of a loop may also read the array as it was before them all.
    const bool is_kept = result.inside && read.contains(base);
    base ? take(result.array, base, base != result.base || (!is_kept && claim(base))) : allocate(result.array);
    if (base) launcher.overlaid.insert({result.array, base});
    own(result.array);
  }
  stop_if(ne(kernel.lanes == graph::Lanes::Unused ? launch_tasks(kernel)
             : machine_.is_gpu()                  ? launch_any_on_gpu(launcher, launch_, kernel, machine_)
             : plan::is_scan(kernel)              ? launch_scan(launcher, launch_, kernel)
                                                  : launch_on_cpu(launcher, launch_, kernel),
             0));
}

}  // namespace matfuse::loop
