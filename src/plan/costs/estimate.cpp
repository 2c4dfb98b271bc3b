#include "plan/costs/estimate.hpp"

#include <algorithm>
#include <cmath>

#include "base/rebind.hpp"
#include "format/routines.hpp"
#include "graph/traverse.hpp"
#include "plan/costs/instructions.hpp"
#include "plan/gpu/residence.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// Fitted to bench/automatic.py on a server with an H100. Rates are for each second, and work is in simple instructions.
constexpr double kCoreWork = 5e9;  // For each lane.
constexpr double kCoreBytes = 25e9;
constexpr double kHostBytes = 220e9;
constexpr double kSmallestShared = 2e-6;
constexpr double kSharingSeconds = 3e-6;
constexpr double kGpuWork = 25e12;  // In single precision.
constexpr double kGpuBlockWork = 250e9;
constexpr double kGpuThreadWork = 0.5e9;
constexpr double kGpuBytes = 2.5e12;
constexpr double kGpuTeam = 128;
constexpr double kLaunchSeconds = 2.5e-6;
constexpr double kWaitSeconds = 7e-6;
constexpr double kMoveSeconds = 5e-6;
constexpr double kMoveBytes = 17e9;
// The driver takes a slower way for this much of each copy.
constexpr double kSlowlyMoved = 64 << 10;
constexpr double kSlowMoveBytes = 4.5e9;
// Other routines than products reach about this share of a GPU's rate, after this many launches.
constexpr double kLibraryShare = 0.2;
constexpr double kLibraryLaunches = 8;

struct Work {
  double items;
  double each;
  double bytes;
  int element_bytes;
};

int widest_float(Region& body) {
  int widest = 4;
  for_each_node(body, [&](Expr e) { widest = e.type() == Element::F64 && e->traits != 0 ? 8 : widest; });
  return widest;
}

class Estimator {
 public:
  Estimator(Function& function, const Machine& machine, const Circumstances& call, CallValues& values)
      : machine_(machine), call_(call), values_(values) {
    if (machine.is_gpu()) residence_.emplace(function);
    for (std::size_t i = 0; i < std::min(call.arguments.size(), function.parameters.size()); ++i) {
      const mf_array& array = call.arguments[i];
      const bool is_on_gpu = array.device != MF_CPU;
      // The host program reads scalars.
      if (is_on_gpu != (machine.is_gpu() && (is_on_gpu || element_count(array) > 1)))
        move(static_cast<double>(element_count(array) * element_size(array)));
    }
    visit(function.body);
    // The caller will want to see the results.
    if (machine.is_gpu()) total.launch_seconds += kWaitSeconds;
  }

  Estimate total;

 private:
  void move(double bytes) {
    total.moved_bytes += times_ * bytes;
    total.move_seconds += times_ * (kMoveSeconds + bytes / kMoveBytes + std::min(bytes, kSlowlyMoved) / kSlowMoveBytes);
  }

  void launch(double count) {
    total.launches += times_ * count;
    total.launch_seconds += times_ * count * kLaunchSeconds;
  }

  double on_cpu(const Work& work) const {
    const double lanes = static_cast<double>(machine_.vector_bytes()) / work.element_bytes;
    const double computing = work.items * work.each / (kCoreWork * lanes);
    const double alone = std::max(computing, work.bytes / kCoreBytes);
    if (alone < kSmallestShared || call_.threads == 1) return alone;
    const double threads = std::clamp<double>(work.items, 1, call_.threads);
    return kSharingSeconds + std::max(alone / threads, work.bytes / kHostBytes);
  }

  static double on_gpu(const Work& work, double team) {
    const double computing = work.items * work.each * work.element_bytes / 4 / kGpuWork;
    return std::max({computing, work.each / team / kGpuThreadWork, work.bytes / kGpuBytes});
  }

  void add_kernel(Statement& statement, Kernel& kernel) {
    for (std::size_t axis = 0; axis < kernel.counters.size(); ++axis)
      values_.assume_middle(kernel.counters[axis], kernel.extents[axis]);
    Work work{1, instructions_in(kernel.body, values_), 0, widest_float(kernel.body)};
    for (const Expr extent : kernel.extents) work.items *= values_.count(extent);
    ExprSet arrays = arrays_used(statement);
    for (const Expr local : symbols_defined(kernel.body)) arrays.erase(local);
    for (const KernelResult& result : kernel.results) arrays.insert(result.array), arrays.erase(result.base);
    // It may touch only a slice of each.
    for (const Expr array : arrays)
      work.bytes += std::min(values_.bytes(array), work.items * work.each * size_of(array.type()) / 4);
    if (kernel.lanes == Lanes::Unused) work.element_bytes = machine_.vector_bytes();
    if (!machine_.is_gpu()) return add_work(on_cpu(work));
    launch(1);
    // One block takes all of a patch.
    const double patch =
        kernel.held.size() == 2 ? values_.count(kernel.extents[0]) * values_.count(kernel.extents[1]) : 0;
    add_work(
        std::max(on_gpu(work, kernel.lanes == Lanes::WithinItem ? kGpuTeam : 1), patch * work.each / kGpuBlockWork));
  }

  void add_library_call(const LibraryCall& call) {
    Work work{0, 1, 0, call.type == Class::Single ? 4 : 8};
    double largest = 1;
    for (const Exprs* arrays : {&call.arrays, &call.results}) {
      for (const Expr array : *arrays) {
        work.bytes += values_.bytes(array);
        largest = std::max(largest, values_.bytes(array) / size_of(array.type()));
      }
    }
    const bool is_algebra = !abi::info(call.routine).library.empty();
    const bool is_product = abi::is_product(call.routine);
    work.items = is_product ? values_.count(element_count(call.results[0])) / (call.is_complex ? 2 : 1) *
                                  values_.count(call.numbers[2])
                            : 4 * largest * (is_algebra ? std::sqrt(largest) : std::log2(largest));
    if (!machine_.is_gpu() || abi::info(call.routine).has_effect) return add_work(on_cpu(work));
    launch(is_product ? 1 : kLibraryLaunches);
    add_work(on_gpu(work, 1) / (is_product ? 1 : kLibraryShare));
  }

  void add_work(double seconds) { total.work_seconds += times_ * seconds; }

  // Where the data decide, each side counts half.
  void add_branch(If& branch) {
    slots_[branch.label] = branch.results;
    if (const std::optional<double> condition = values_(branch.condition))
      return visit(*condition != 0 ? branch.then : branch.otherwise);
    const Rebind half(times_, times_ / 2);
    visit(branch.then);
    visit(branch.otherwise);
  }

  void add_loop(Loop& loop) {
    const double trips = values_.count(loop.trips);
    values_.assume_middle(loop.counter, loop.trips);
    pass(loop.initial, loop.carried);
    slots_[loop.label] = loop.results;
    const Rebind repeated(times_, times_ * trips);
    visit(loop.body);
  }

  void pass(const Exprs& values, const Exprs& slots) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (!slots[i].is_array()) values_.define(slots[i], values[i]);
    }
  }

  void add_return(const Return& end) {
    if (machine_.is_gpu() == (call_.results != Device::Cpu)) return;
    for (const Result& result : end.results) move(values_.bytes(result.array));
  }

  // What runs on the host in a program for a GPU fetches its arrays, and sends its results back.
  void add_crossings(Statement& statement) {
    bool waits = false;
    for_each_operand(statement,
                     [&](Expr& e) { waits |= statement.as<Kernel>() == nullptr && residence_->needs_fetch(e); });
    if (waits) total.launch_seconds += times_ * (kWaitSeconds + kMoveSeconds);
    if (!statement.is_on_host) return;
    ExprSet arrays = arrays_used(statement);
    for_each_region(statement, [&](Region& inner) {
      for (const Expr local : symbols_defined(inner)) arrays.erase(local);
    });
    for_each_parameter(statement, [&](Expr& e) { arrays.erase(e); });
    for_each_result(statement, [&](Expr& e) { arrays.insert(e); });
    for (const Expr array : arrays) {
      if (array.is_array()) move(values_.bytes(array));
    }
  }

  void add_statement(Statement& statement) {
    if (auto* kernel = statement.as<Kernel>()) add_kernel(statement, *kernel);
    if (const auto* call = statement.as<LibraryCall>()) add_library_call(*call);
    if (const auto* map = statement.as<Map>()) add_work(instructions_in(*map, values_) / kCoreWork);
    if (auto* branch = statement.as<If>()) add_branch(*branch);
    if (auto* loop = statement.as<Loop>()) add_loop(*loop);
    if (const auto* exit = statement.as<Exit>()) pass(exit->values, slots_[exit->label]);
    if (const auto* end = statement.as<Return>()) add_return(*end);
    if (auto* block = statement.as<Block>()) slots_[block->label] = block->results, visit(block->body);
  }

  void visit(Region& region) {
    for (Statement& statement : region) {
      {
        const Rebind placed(machine_, statement.is_on_host ? machine_.host() : machine_);
        add_statement(statement);
      }
      if (machine_.is_gpu()) add_crossings(statement);
    }
  }

  Machine machine_;
  const Circumstances& call_;
  CallValues& values_;
  std::optional<Residence> residence_;
  std::unordered_map<int, Exprs> slots_;
  double times_ = 1;  ///< How often the current statement runs.
};

}  // namespace

Estimate estimate(Function& function, const Machine& machine, const Circumstances& call, CallValues& values) {
  return Estimator(function, machine, call, values).total;
}

}  // namespace matfuse::plan
