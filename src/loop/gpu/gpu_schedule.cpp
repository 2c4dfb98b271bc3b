#include <algorithm>

#include "graph/traverse.hpp"
#include "loop/gpu/team.hpp"
#include "loop/schedules.hpp"
#include "plan/costs/cost.hpp"

namespace matfuse::loop {
namespace {

constexpr double kBlockSize = 128;
// A block covers a patch of a tiled kernel, so that both its rows and its columns share sectors.
constexpr int kLogTileRows = 3;
constexpr double kTileColumns = 32;

bool has_lanes(graph::Kernel& kernel) {
  const auto fills_results = [&](const graph::Map& map) {
    return std::ranges::all_of(map.outputs, [&](const graph::Output& output) {
      return std::ranges::count(kernel.results, output.result, &graph::KernelResult::array) > 0;
    });
  };
  bool holds = !kernel.counters.empty() && !kernel.is_rare;
  graph::for_each_statement(kernel.body, [&](graph::Statement& statement) {
    // Threads are better than lanes at taking their own paths through a loop's body.
    holds &= !kernel.runs_passes || (statement.as<graph::If>() == nullptr && statement.as<graph::Loop>() == nullptr);
    const auto* map = statement.as<graph::Map>();
    holds &= map == nullptr || map->axes.empty() || (is_unrolled(*map) && fills_results(*map));
  });
  if (!holds || !kernel.runs_passes) return holds;
  const plan::Divergence divergence(kernel.body, kernel.counters[0]);
  graph::for_each_node(kernel.body, [&](Expr e) { holds &= !e.is(graph::Kind::Index) || !divergence.varies(e[0]); });
  return holds;
}

// A second vector halves the share of finding one's place, and its loads overlap the first's work. Doubles and loops
// have no registers to spare for it, unless they do little.
int vectors_for(graph::Kernel& kernel, int lanes) {
  constexpr int kModerate = 200;
  if (kernel.is_tiled || has_loop(kernel.body)) return 1;
  int cost = 0;
  graph::for_each_node(kernel.body, [&](Expr e) {
    cost += e.is(graph::Kind::Reduce) ? kModerate : plan::own_cost(e) * (e.type() == Element::F64 ? 2 : 1);
  });
  return cost < kModerate && lanes < 8 ? 2 : 1;
}

// Each thread takes items of its own: one where there are few, and else some vectors of them along the first counter.
// Where that runs over short rows, most warps would hold an end of one. Then a vector goes along the last counter.
class Across {
 public:
  Across(Builder& b, const Launcher& launcher, graph::Kernel& kernel)
      : b_(b),
        kernel_(kernel),
        emitter_(b, launcher, kernel),
        lanes_(has_lanes(kernel) ? gpu_lanes(kernel) : 1),
        vectors_(lanes_ > 1 ? vectors_for(kernel, lanes_) : 1) {}

  Value launch(Value launch) {
    Exprs radices = kernel_.extents;
    if (!radices.empty()) {
      choose_shape();
      radices[0] = ceil_quot(radices[0], each_ << log_side_);
      radices.back() = ceil_quot(radices.back(), each_crosswise_);
    }
    if (kernel_.is_tiled) {
      radices[1] = ceil_quot(radices[1], like(radices[1], kTileColumns));
      radices.insert(radices.begin(), like(radices[0], kTileColumns));
    }
    const Expr groups = scalar::product(pool_, radices);
    const Expr threads = like(groups, kernel_.is_tiled ? kTileColumns * (1 << kLogTileRows) : kBlockSize);
    const Value thread = emitter_.block_index() * emitter_.emit(threads) + b_.emit(Opcode::ThreadIndex, {Element::I64});
    const Value log_side = emitter_.fixed(log_side_);
    const Value group = thread >> log_side;
    b_.when(group < emitter_.emit(groups),
            [&] { emit_group(emitter_.digits_of(group, radices), thread - (group << log_side)); });
    return emitter_.launch(launch, ceil_quot(groups << log_side_, threads), threads, like(groups, 0));
  }

 private:
  bool may_go_crosswise() const {
    const auto* map = kernel_.body.size() == 1 ? kernel_.body.front().as<graph::Map>() : nullptr;
    return vectors_ > 1 && kernel_.counters.size() > 1 && map != nullptr && map->axes.empty() && !draws(kernel_);
  }

  // Fewer threads lie side by side along a short axis, so that little of it is left over. Then their accesses coalesce
  // well only as whole vectors.
  void choose_shape() {
    constexpr double kManyItems = 1 << 17;
    constexpr double kShortRow = 1024;
    const Expr extent = kernel_.extents[0];
    const double most = lanes_ * vectors_;
    const Expr is_whole = eq(extent & (lanes_ - 1), 0);
    const Expr is_long = extent >= select(is_whole, like(extent, 4 * most), like(extent, 32 * most));
    const Expr are_many = (scalar::product(pool_, kernel_.extents) >= kManyItems) & pool_.boolean(lanes_ > 1);
    const Expr goes_crosswise = are_many & pool_.boolean(may_go_crosswise()) & (extent < kShortRow) &
                                (~is_long | ~is_whole | pool_.boolean(!interior_.facts.empty())) &
                                (kernel_.extents.back() >= 16 * kLanesCrosswise);
    const Expr is_large = are_many & is_long & ~goes_crosswise;
    const auto side = [&](int log, Expr otherwise) {
      return select(extent >= 4 * most * (1 << log), like(extent, log), otherwise);
    };
    each_ = select(is_large, like(extent, most), like(extent, 1));
    each_crosswise_ = select(goes_crosswise, like(extent, kLanesCrosswise), like(extent, 1));
    log_side_ = kernel_.is_tiled ? like(extent, kLogTileRows)
                                 : select(is_large, side(5, side(3, like(extent, 1))), like(extent, 0));
  }

  void emit_group(Values digits, Value member) {
    Value exists = b_.integer(1, Element::Bool);
    if (kernel_.is_tiled) {
      digits[2] = digits[2] * kTileColumns + digits[0];
      digits.erase(digits.begin());
      exists = digits[1] < emitter_.emit(kernel_.extents[1]);
    }
    for (std::size_t axis = 1; axis < digits.size(); ++axis) emitter_.bind(kernel_.counters[axis], digits[axis]);
    b_.when(exists, [&] { digits.empty() ? emitter_.emit_item() : emit_run(digits[0], member); });
  }

  void emit_vector(Expr counter, Value indices, const Interior& interior) {
    b_.with_lanes(indices.lanes(), {}, [&] {
      emitter_.with(counter, indices, [&] { emitter_.in_interior(interior, [&] { emitter_.emit_item(); }); });
    });
  }

  void emit_alone(Value index) {
    b_.when(index < emitter_.emit(kernel_.extents[0]),
            [&] { emitter_.with(kernel_.counters[0], index, [&] { emitter_.emit_item(); }); });
  }

  Value lies_in(const Interior& interior, Expr extent, Value first, Value last) {
    return (first >= emitter_.emit(interior.begin)) & (last < emitter_.emit(min(extent, interior.end)));
  }

  void emit_run(Value run, Value member) {
    const Value each = emitter_.fixed(each_);
    const Value side = b_.integer(1) << emitter_.fixed(log_side_);
    if (lanes_ == 1) return emit_alone(run * side + member);
    const Value are_neighbours = emitter_.choose_spacing(each_ > 1, draws(kernel_)).are_neighbours;
    const Value first = run * side * each + select(are_neighbours, member * min(each, lanes_), member);
    const Value step = select(are_neighbours, b_.integer(1), side);
    const auto index_of = [&](Value k) { return first + (k & -lanes_) * side + (k & (lanes_ - 1)) * step; };
    const auto in_vectors = [&] {
      for (int k = 0; k < vectors_; ++k)
        emit_vector(kernel_.counters[0], b_.ramp(first + side * (k * lanes_), step, lanes_), interior_);
    };
    const auto one_by_one = [&] {
      b_.for_rolled_range(b_.integer(0), each, b_.integer(1), [&](Value k) { emit_alone(index_of(k)); });
    };
    b_.when((each > 1) & lies_in(interior_, kernel_.extents[0], first, index_of(each - 1)), in_vectors,
            [&] { each_crosswise_.is(1) ? one_by_one() : emit_crosswise(first, one_by_one); });
  }

  void emit_crosswise(Value in_row, const Action& one_by_one) {
    const Expr counter = kernel_.counters.back();
    const Expr extent = kernel_.extents.back();
    const Interior interior = plan::find_interior(plan::values_in(kernel_.body), counter, extent);
    const Value each = emitter_.fixed(each_crosswise_);
    const Value first = emitter_.emit(counter) * each;
    const auto as_vector = [&] {
      const Value indices = b_.ramp(first, b_.integer(1), kLanesCrosswise);
      emitter_.with(kernel_.counters[0], in_row,
                    [&] { emitter_.without_alignment([&] { emit_vector(counter, indices, interior); }); });
    };
    Value is_plain;
    emitter_.with(kernel_.counters[0], in_row, [&] { is_plain = lies_in(interior, extent, first, first + each - 1); });
    b_.when((each > 1) & is_plain, as_vector, [&] {
      b_.for_rolled_range(b_.integer(0), each, b_.integer(1), [&](Value k) {
        b_.when(eq(each, 1) | (first + k < emitter_.emit(extent)),
                [&] { emitter_.with(counter, first + k, one_by_one); });
      });
    });
  }

  static constexpr int kLanesCrosswise = 4;

  Builder& b_;
  graph::Kernel& kernel_;
  graph::Pool& pool_ = kernel_.work.pool();
  GpuEmitter emitter_;
  int lanes_;
  int vectors_;
  Interior interior_ = lanes_ > 1 ? find_interior(kernel_) : Interior{};
  Expr each_ = pool_.integer(1);            ///< How many items a thread takes along the first counter,
  Expr each_crosswise_ = pool_.integer(1);  ///< and along the last.
  Expr log_side_ = pool_.integer(0);        ///< Of how many threads share a run along the first.
};

Value launch_teams(Builder& b, const Launcher& launcher, Value launch, graph::Kernel& kernel) {
  Team team(b, launcher, kernel);
  team.emit_own_item();
  return team.launch(launch);
}

}  // namespace

Value launch_on_gpu(const Launcher& launcher, Value launch, graph::Kernel& kernel, const plan::Machine& machine) {
  const std::unique_ptr<Builder> b = begin_gpu_kernel(launcher, machine);
  if (kernel.held.size() == 2) return launch_patches(*b, launcher, launch, kernel);
  if (kernel.lanes == graph::Lanes::WithinItem) return launch_teams(*b, launcher, launch, kernel);
  return Across(*b, launcher, kernel).launch(launch);
}

}  // namespace matfuse::loop
