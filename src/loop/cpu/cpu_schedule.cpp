#include <algorithm>
#include "graph/traverse.hpp"
#include "loop/cpu/transposed_tiles.hpp"
#include "loop/lanes.hpp"
#include "loop/schedules.hpp"
#include "plan/costs/cost.hpp"

namespace matfuse::loop {
namespace {

constexpr double kTileWork = 1 << 15;
constexpr double kColumnsAhead = 8;

// As for all pairs of two sets: what the lanes read in a reduction serves every value of the second counter.
bool shares_slices(graph::Kernel& kernel) {
  bool found = false;
  graph::for_each_node(kernel.body, [&](Expr e) {
    found |= e.is(graph::Kind::Read) && e->levels != 0 && mentions(e, kernel.counters[0]) &&
             !mentions(e, kernel.counters[1]);
  });
  return found && !kernel.runs_passes;
}

Exprs tile_sizes(graph::Kernel& kernel, int lanes, int side) {
  constexpr double kSharingItems = 16;
  Exprs sizes(kernel.counters.size(), kernel.work.pool().integer(1));
  if (kernel.is_tiled) sizes[0] = sizes[1] = like(sizes[0], side);
  if (!kernel.is_tiled && !sizes.empty())
    sizes[0] = (convert(Element::I64, kTileWork / lanes / max(kernel.work, 1)) + 1) * lanes;
  if (kernel.shares_rows) sizes[0] = kernel.extents[0];
  if (!kernel.is_tiled && sizes.size() > 1)
    sizes[1] = max(quot(sizes[0], kernel.extents[0]), shares_slices(kernel) ? kSharingItems : 1);
  return sizes;
}

// As in a convolution, whose inner loop does little but load. Masks would slow that.
bool is_bound_by_loads(graph::Kernel& kernel) {
  constexpr int kLight = 40;
  int cost = 0;
  bool loads = false;
  graph::for_each_node(kernel.body, [&](Expr e) { cost += e.type() == Element::I64 ? 0 : plan::own_cost(e); });
  graph::for_each_statement(kernel.body, [&](graph::Statement& statement) {
    auto* loop = statement.as<graph::Loop>();
    if (loop == nullptr) return;
    graph::for_each_node(loop->body,
                         [&](Expr e) { loads |= e.is(graph::Kind::Read) && mentions(e, kernel.counters[0]); });
  });
  return loads && cost <= kLight;
}

// As in a step of an oscillator, whose few operations each wait for the last. There are registers for more lanes.
bool is_bound_by_latency(graph::Kernel& kernel) {
  constexpr int kLight = 24;
  constexpr std::size_t kFewCarried = 2;
  return std::ranges::any_of(kernel.body, [&](graph::Statement& statement) {
    auto* loop = statement.as<graph::Loop>();
    if (loop == nullptr || !loop->trips || loop->carried.size() > kFewCarried || graph::is_left_early(*loop))
      return false;
    int cost = 0;
    graph::for_each_node(loop->body, [&](Expr e) {
      cost += e.is(graph::Kind::Read) && mentions(e, kernel.counters[0]) ? kLight : plan::own_cost(e);
    });
    return cost <= kLight && !has_loop(loop->body) && std::ranges::none_of(loop->carried, &Expr::is_array);
  });
}

Width width_for(graph::Kernel& kernel, const plan::Machine& machine) {
  if (kernel.lanes != graph::Lanes::AcrossItems || kernel.counters.empty()) return {};
  const Width width = choose_width(machine, values_in(kernel.body));
  if (kernel.is_rare) return {width.narrow, width.narrow, true};
  bool transposes = false;
  graph::for_each_statement(kernel.body, [&](graph::Statement& statement) {
    transposes |= statement.as<graph::Map>() != nullptr && statement.as<graph::Map>()->transposes;
  });
  // A body that loops is bound by latency, and a narrow tail would cost as much as a wide vector.
  if (transposes) return {width.wide, width.wide, true};
  if (machine.has_cheap_masks() && !kernel.runs_passes && 2 * width.wide <= kMostLanes && is_bound_by_latency(kernel))
    return {2 * width.wide, 2 * width.wide, true};
  return has_loop(kernel.body) ? Width{width.wide, width.wide, !is_bound_by_loads(kernel)} : width;
}

}  // namespace

CpuKernelWriter::CpuKernelWriter(const Launcher& launcher, graph::Kernel& kernel)
    : b(launcher.program.host, "kernel" + std::to_string(launcher.program.host.size()), Role::CpuKernel,
        launcher.host.builder().machine()),
      parameters_{b.parameter(Element::Pointer), b.parameter(Element::Pointer), b.parameter(Element::I64),
                  b.parameter(Element::I64), b.parameter(Element::Pointer)},
      emitter(b, launcher, kernel, parameters_.context, parameters_.scratch),
      launcher_(launcher),
      kernel_(kernel) {}

Value CpuKernelWriter::launch(Value launch, const Exprs& tiles, const std::function<void(const Values&)>& emit_tile) {
  b.for_range(parameters_.begin, parameters_.end, b.integer(1), [&](Value tile) {
    emitter.stop_if_cancelled();
    emitter.scoped([&] { emit_tile(digits_of(tile, emitter.emit_all(tiles))); });
  });
  Builder& host = launcher_.host.builder();
  graph::Pool& pool = kernel_.work.pool();
  const Value code =
      host.emit({.opcode = Opcode::FunctionAddress, .type = {Element::Pointer}, .text = b.function().name});
  const Expr work = kernel_.work * convert(Element::F64, scalar::product(pool, kernel_.extents));
  const Values geometry = launcher_.host.emit_all({scalar::product(pool, tiles), work, emitter.scratch_bytes()});
  return host.call(abi::Import::RunOnCpu, Element::I32,
                   {launch, code, pack(host, emitter.captures()), geometry[0], geometry[1], geometry[2]});
}

Value launch_on_cpu(const Launcher& launcher, Value launch, graph::Kernel& kernel) {
  CpuKernelWriter writer(launcher, kernel);
  Builder& b = writer.b;
  KernelEmitter& emitter = writer.emitter;
  const Width width = width_for(kernel, b.machine());
  TransposedTiles transposed(emitter, kernel);
  const Exprs sizes = tile_sizes(kernel, width.wide, transposed.side());
  Exprs tiles;
  for (std::size_t i = 0; i < sizes.size(); ++i) tiles.push_back(ceil_quot(kernel.extents[i], sizes[i]));

  // Opens the counters from `count - 1` down to 0.
  const std::function<void(const Values&, std::size_t)> open = [&](const Values& tile, std::size_t count) {
    if (count == 2 && kernel.is_tiled) transposed.fill(tile[0] * transposed.side(), tile[1] * transposed.side());
    if (count == 0) {
      transposed.bind_reads();
      return emitter.emit_item();
    }
    const std::size_t axis = count - 1;
    const Expr counter = kernel.counters[axis];
    const auto step = [&] { open(tile, axis); };
    if (sizes[axis].is(1)) return emitter.with(counter, tile[axis], step);
    const Value first = tile[axis] * emitter.emit(sizes[axis]);
    const Value last = min(first + emitter.emit(sizes[axis]), emitter.emit(kernel.extents[axis]));
    if (axis > 0)
      return b.for_range(first, last, b.integer(1), [&](Value index) { emitter.with(counter, index, step); });
    const Interior interior = kernel.is_rare ? Interior{} : find_interior(kernel);
    const auto* only = kernel.body.size() == 1 && !kernel.is_tiled ? kernel.body.front().as<graph::Map>() : nullptr;
    const Alignment alignment = only != nullptr && only->axes.empty() ? alignment_for(*only, counter) : Alignment{};
    emitter.sweep(counter, first, last, width, interior, alignment, step);
  };
  return writer.launch(launch, tiles, [&](const Values& tile) {
    emitter.looking_ahead(kernel.is_tiled ? kernel.counters[1] : Expr(), kColumnsAhead,
                          [&] { open(tile, sizes.size()); });
  });
}

}  // namespace matfuse::loop
