// Kernels whose items are host code, so that a pass of a loop can allocate, call and use libraries on any thread.
#include "graph/traverse.hpp"
#include "loop/host_emitter.hpp"
#include "loop/schedules.hpp"
#include "plan/costs/cost.hpp"
#include "scalar/rewrite.hpp"

namespace matfuse::loop {

class TaskEmitter final : public HostEmitter {
 public:
  TaskEmitter(Builder& b, HostEmitter& parent, graph::Kernel& kernel)
      : HostEmitter(b, parent.host_, kernel.body, b.machine()), parent_(parent), captures_(b, parent, kernel) {
    b.parameter(Element::Pointer);
    const Value begin = b.parameter(Element::I64);
    const Value end = b.parameter(Element::I64);
    b.parameter(Element::Pointer);
    b.for_range(begin, end, b.integer(1), [&](Value item) {
      scoped([&] {
        const Values digits = digits_of(item, emit_all(kernel.extents));
        for (std::size_t axis = 0; axis < digits.size(); ++axis) bind(kernel.counters[axis], digits[axis]);
        emit_region(kernel.body);
      });
    });
  }

  const Values& captures() { return captures_.values(); }

 private:
  Value import(Expr e) override {
    return mentions(e, host_.function.threads) ? HostEmitter::import(e) : captures_.import(e);
  }

  Storage import_storage(Expr array) override {
    const auto [buffer, data] = parent_.storage(array);
    return {captures_.capture(buffer), captures_.capture(data)};
  }

  HostEmitter& parent_;
  Captures captures_;
};

namespace {

// Whether a few large tasks would leave threads idle, where their own kernels could keep all busy.
Expr are_better_in_turn(graph::Kernel& kernel, Expr count, Expr threads) {
  constexpr double kLargeTask = 1 << 22;
  bool launches = false;
  bool is_serial = false;
  const std::function<void(graph::Region&)> visit = [&](graph::Region& region) {
    for (graph::Statement& statement : region) {
      const auto* map = statement.as<graph::Map>();
      launches |= statement.as<graph::Kernel>() != nullptr;
      is_serial |= !statement.is_rare && (statement.as<graph::Loop>() || statement.as<graph::LibraryCall>() ||
                                          statement.as<graph::Call>() || (map != nullptr && !plan::is_tiny(*map)));
      if (holds_host_code(statement) && !statement.is_rare) for_each_region(statement, visit);
    }
  };
  visit(kernel.body);
  return count.pool().boolean(launches && !is_serial) & (kernel.work >= kLargeTask) & (count < 4 * threads) &
         ne(quot(count, threads) * threads, count);
}

}  // namespace

Value HostEmitter::launch_tasks(graph::Kernel& kernel) {
  Builder b(host_.program.host, "tasks" + std::to_string(host_.program.host.size()), Role::CpuKernel, b_.machine());
  TaskEmitter tasks(b, *this, kernel);
  const Value code =
      b_.emit({.opcode = Opcode::FunctionAddress, .type = {Element::Pointer}, .text = b.function().name});
  const Expr count = scalar::product(kernel.work.pool(), kernel.extents);
  const Expr work = select(are_better_in_turn(kernel, count, host_.function.threads), like(kernel.work, 0),
                           kernel.work * convert(Element::F64, count));
  return b_.call(abi::Import::RunTasks, Element::I32,
                 {launch_, code, pack(b_, tasks.captures()), emit(count), emit(work)});
}

}  // namespace matfuse::loop
