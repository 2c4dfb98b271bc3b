// Statements are visited last to first, so each producer is judged knowing all the places where it would be
// evaluated. The substitutions are then made in one pass.
#include <algorithm>
#include <deque>

#include "graph/traverse.hpp"
#include "plan/chunking.hpp"
#include "plan/costs/cost.hpp"
#include "plan/gpu/transforms.hpp"
#include "plan/passes.hpp"
#include "plan/producers.hpp"
#include "scalar/polynomial.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// In simple instructions for each element.
constexpr int kViewCost = 6;
constexpr int kMemoryRoundTrip = 24;
constexpr int kOuterProductBudget = 400;  // An array larger than all its inputs is worth much to avoid.
constexpr int kReductionCost = 1000;
constexpr std::uint32_t kDeepestExpression = 600;
constexpr std::size_t kMostOutputs = 8;

/// A statement that stays.
struct Root {
  Statement* statement;
  int position;
  bool reduces = false;
  ExprSet merged{};  ///< Outputs that came from other maps; reads of them are substituted here only.
  ExprSet seen{};
};

/// Where an expression would be evaluated.
struct Place {
  Root* root;
  Exprs loops{};
  std::uint32_t axes = 0;      ///< The levels among `loops` whose order is not decided yet.
  std::uint32_t unrolled = 0;  ///< The levels that only choose the part of a pair that this is for.
  bool is_guarded = false;
  bool is_nested = false;  ///< In one of the root's regions.
  std::uint32_t depth = 0;
};

struct Use {
  Expr read;
  Place place;
};

/// What it takes to compute an element, the producers that may be fused into it included.
struct Weight {
  int cost = 0;
  bool streams = false;  ///< It reads an array of its own rank.
};

bool is_plain_index(Expr index) {
  return index->levels == 0 || (index->traits == 0 && !index.is(Op::Quot) && index->depth < 4);
}

bool is_fresh(const Map& map) {
  return std::ranges::all_of(map.outputs, [&](const Output& output) { return !output.base && output.at == map.axes; });
}

// Whether a use is for half of a spectrum, and so stays among half of the elements.
bool takes_half(const Use& use) {
  return std::ranges::any_of(use.place.loops, [&](Expr loop) {
    const auto is_halved = [&](Expr extent) { return loop[0] != extent && loop[0] == half_spectrum(extent); };
    return use.place.unrolled != 0 &&
           std::ranges::any_of(loop[0].is(Op::Min) ? loop[0]->operands : extents_of(use.read[0]), is_halved);
  });
}

// Whether a use would evaluate some element more than once.
bool repeats(const Use& use) {
  if (use.place.is_nested) return true;
  if (takes_half(use) && use.place.loops.size() == extents_of(use.read[0]).size() + 1 &&
      (use.read->levels | use.place.unrolled) == use.place.axes)
    return false;
  const Expr read = use.read;
  Expr evaluations = read.pool().integer(1);
  bool is_one_to_one = true;
  for (const Expr loop : use.place.loops) {
    const std::uint32_t bit = 1U << loop.level();
    if ((use.place.unrolled & bit) != 0) continue;
    if ((use.place.axes & bit) == 0 && bit > read->levels) continue;  // Hoisted out of it.
    evaluations = evaluations * loop[0];
    is_one_to_one &= (read->levels & bit) != 0;
  }
  for (const Expr index : indices_of(read)) {
    scalar::walk(index, [&](Expr e) {
      return is_one_to_one &= e->levels == 0 || e.is(Kind::Index) || (e.is(Kind::Apply) && e->op <= Op::Mul);
    });
    is_one_to_one &= std::popcount(index->levels) <= 1;
  }
  return !is_one_to_one && !scalar::is_non_negative(element_count(read[0]) - evaluations);
}

bool is_in_total(const Use& use) {
  const auto* map = use.place.root->statement->as<Map>();
  return map != nullptr && is_let(*map) && use.place.loops.size() == 1;
}

// A total reads x(:) in the order of x's memory. The maps in a branch have yet to be fused into its totals.
bool is_flattened_for_totals(const Output& output, const std::vector<Use>& uses) {
  const auto may_be_total = [](const Use& use) {
    auto* branch = use.place.root->statement->as<If>();
    return branch != nullptr ? !has_loop(branch->then) && !has_loop(branch->otherwise) : is_in_total(use);
  };
  return output.value.is(Kind::Read) && output.at.size() == 1 && std::ranges::all_of(uses, may_be_total) &&
         std::ranges::all_of(indices_of(output.value), [](Expr index) { return index->traits == 0; });
}

bool covers(const Use& use) {
  Exprs indices = indices_of(use.read);
  const auto spans = [&](Expr index, Expr extent) { return index.is(Kind::Index) && index[0] == extent; };
  return !use.place.is_guarded && !use.place.is_nested && std::ranges::equal(indices, extents_of(use.read[0]), spans) &&
         std::ranges::is_permutation(indices, use.place.loops);
}

class RegionFuser {
 public:
  RegionFuser(Function& function, const Machine& machine, Region& region, std::vector<Refusal>& refusals,
              int round_trip = kMemoryRoundTrip)
      : function_(function), machine_(machine), round_trip_(round_trip), refusals_(refusals) {
    for (Statement& statement : region) {
      for (const Expr array : arrays_used(statement)) ++readers_[array];
    }
    for (Statement& statement : region) weigh(statement);
    int position = static_cast<int>(region.size());
    for (auto at = region.end(); at != region.begin();) {
      if (!visit(*--at, --position)) at = region.erase(at);
    }
    for (Root& root : roots_) substitute(root);
  }

 private:
  void weigh(Statement& statement) {
    for (const Expr array : arrays_consumed(statement)) whole_.insert(array);
    const auto note_call = [&](Statement& inner) {
      if (const auto* call = inner.as<LibraryCall>()) whole_.insert(call->arrays.begin(), call->arrays.end());
    };
    note_call(statement);
    for_each_region(statement, [&](Region& inner) { for_each_statement(inner, note_call); });
    const auto* map = statement.as<Map>();
    if (map == nullptr || !is_fresh(*map)) return;
    Weight weight;
    scalar::walk(map->outputs[0].value, [&](Expr e) {
      if (e->levels == 0 && (e->traits & scalar::kReduces) == 0) return false;
      const bool is_full_read =
          e.is(Kind::Read) && static_cast<std::size_t>(std::popcount(e->levels)) >= map->axes.size();
      const auto producer = is_full_read ? weights_.find(e[0]) : weights_.end();
      weight.cost += e.is(Kind::Reduce)           ? kReductionCost
                     : producer != weights_.end() ? producer->second.cost
                                                  : own_cost(e);
      weight.streams |= producer != weights_.end() ? producer->second.streams : is_full_read;
      return true;
    });
    weight.cost = std::min(weight.cost, 2 * kReductionCost);
    weights_[map->outputs[0].result] = weight;
  }

  void collect(Expr e, Place place) {
    if (e->newest == 0 || !place.root->seen.insert(e).second) return;
    if (e.is(Kind::Symbol)) note_use(e, place.root->position);
    if (e.is(Kind::Read)) uses_[e[0]].push_back({e, place});
    ++place.depth;
    if (e.is(Kind::Reduce)) {
      std::erase_if(place.loops, [&](Expr loop) { return loop.level() == e[0].level(); });
      place.loops.push_back(e[0]);
      place.axes &= ~(1U << e[0].level());
    }
    if (machine_.is_gpu() && e.is(Kind::Pick) && e[0].is(Kind::Index) && e[0][0].is(2))
      place.unrolled |= place.axes & 1U << e[0].level();
    for (const Expr operand : e->operands) {
      collect(operand, place);
      place.is_guarded |= e.is(Kind::Cond);
    }
  }

  void note_use(Expr symbol, int position) {
    int& first = first_use_.try_emplace(symbol, position).first->second;
    first = std::min(first, position);
  }

  static Place place_in(Root& root, Statement& statement) {
    Place place{.root = &root, .is_nested = &statement != root.statement};
    if (const auto* map = statement.as<Map>()) place.loops = map->axes;
    place.axes = (1U << place.loops.size()) - 1;
    return place;
  }

  // Returns whether the statement stays.
  bool visit(Statement& statement, int position) {
    auto* map = statement.as<Map>();
    if (map != nullptr && is_fresh(*map) && map->outputs.size() == 1) {
      const Output& output = map->outputs[0];
      const std::string reason = is_let(*map) ? "" : refusal(output);
      if (!is_let(*map) && reason.empty()) {
        inline_everywhere(output);
        return false;
      }
      if (!is_let(*map)) refusals_.push_back({statement.site, output.result, reason});
      if (merge(*map)) return false;
    }
    if (reads_clock(statement)) next_clock_ = position;
    Root& root = roots_.emplace_back(Root{&statement, position, map != nullptr && reduces(*map)});
    const auto collect_operands = [&](Statement& inner) {
      for_each_operand(inner, [&](Expr& e) { collect(e, place_in(root, inner)); });
      for_each_result(inner, [&](Expr& e) {
        for (const Expr extent : extents_of(e)) collect(extent, {&root});
      });
    };
    collect_operands(statement);
    for_each_region(statement, [&](Region& inner) { for_each_statement(inner, collect_operands); });
    for (const Expr array : arrays_consumed(statement)) consumed_at_[array] = &root;
    return true;
  }

  bool reduces(const Map& map) {
    return is_fresh(map) ? weights_[map.outputs[0].result].cost >= kReductionCost : false;
  }

  // Evaluating `value` as late as `root` would keep an array alive past its update, and so force a copy.
  bool is_overwritten_before(Expr value, const Root& root) {
    ExprSet arrays;
    collect_arrays(value, arrays);
    return std::ranges::any_of(arrays, [&](Expr array) {
      const auto consumer = consumed_at_.find(array);
      if (consumer == consumed_at_.end() || is_borrowed(function_, array)) return false;
      return consumer->second->position < root.position || (consumer->second == &root && !root.statement->as<Map>());
    });
  }

  std::string refusal(const Output& output) {
    const std::vector<Use>& uses = uses_[output.result];
    const auto any = [&](auto test) { return std::ranges::any_of(uses, test); };
    if (whole_.contains(output.result)) return "it is needed as a whole array";
    if (must_run(function_, output.value) && !any(covers)) return "all its elements must be checked";
    if (any([&](const Use& use) { return is_overwritten_before(output.value, *use.place.root); }))
      return "an array that it reads is changed before it is used";
    if (any([&](const Use& use) { return use.place.depth + output.value->depth > kDeepestExpression; }))
      return "the kernel is long enough";
    const Weight weight = weights_[output.result];
    const bool is_work = weight.cost > kViewCost || (weight.streams && !output.value.is(Kind::Read));
    if (is_work && any([&](const Use& use) { return use.place.root->position >= next_clock_; }))
      return "a clock is read before it is used";
    // A slice of what others read too is best read in place, even if that keeps the whole in memory.
    const bool is_shared_slice = output.value.is(Kind::Read) && readers_[output.value[0]] > 1 &&
                                 std::ranges::all_of(indices_of(output.value), is_plain_index);
    if (weight.cost <= kViewCost || is_shared_slice || is_flattened_for_totals(output, uses)) return "";
    const auto is_long = [&](Expr extent) { return extent->range.high >= machine_.shortest_span(); };
    if (machine_.is_gpu() && output.at.size() == 1 && any(is_in_total) && has_reduction(output.value, is_long))
      return "a total of long reductions would leave too few threads for each";
    if (any([](const Use& use) { return use.place.is_nested; })) return "it is used inside a loop or a branch";
    if (any(repeats)) return "each element is used many times";
    const auto count = std::ranges::count_if(uses, [](const Use& use) { return !use.place.loops.empty(); }) -
                       std::ranges::count_if(uses, takes_half) / 2;
    const bool is_outer_product = !weight.streams && extents_of(output.result).size() > 1;
    return (count - 1) * weight.cost > (is_outer_product ? kOuterProductBudget : round_trip_)
               ? "it is used more than once, and costly to recompute"
               : "";
  }

  void inline_everywhere(const Output& output) {
    bodies_[output.result] = output.value;
    for (const Use& use : std::vector(uses_[output.result]))
      collect(substitute_indices(output.value, indices_of(use.read)), use.place);
  }

  // Moves a map's output into a later map over the same points.
  bool merge(const Map& map) {
    const Output& output = map.outputs[0];
    const bool is_reduction = reduces(map);
    if (map.axes.empty() && !is_reduction) return false;
    const int first_use = first_use_.try_emplace(output.result, std::numeric_limits<int>::max()).first->second;
    constexpr int kFarthestSearch = 64;
    int searched = 0;
    for (auto root = roots_.rbegin();
         root != roots_.rend() && root->position <= first_use && ++searched < kFarthestSearch; ++root) {
      auto* host = root->statement->as<Map>();
      if (host == nullptr && !root->statement->as<Check>()) return false;
      if (host == nullptr || host->axes != map.axes || !is_fresh(*host) || is_let(*host) != is_let(map)) continue;
      if (root->reduces != is_reduction || host->outputs.size() == kMostOutputs ||
          is_overwritten_before(output.value, *root))
        continue;
      const auto is_elsewhere = [&](const Use& use) {
        return use.place.root == &*root && (indices_of(use.read) != map.axes || use.place.loops != map.axes ||
                                            use.place.axes + 1 != 1U << map.axes.size());
      };
      if (is_let(map) ? root->position == first_use : std::ranges::any_of(uses_[output.result], is_elsewhere))
        return false;
      host->outputs.insert(host->outputs.begin(), output);
      root->merged.insert(output.result);
      merged_bodies_[output.result] = output.value;
      collect(output.value, place_in(*root, *root->statement));
      return true;
    }
    return false;
  }

  void substitute(Root& root) {
    scalar::Rewriter* self = nullptr;
    scalar::Rewriter rewriter([&](Expr e) {
      if (!e.is(Kind::Read)) return e;
      const Expr body = root.merged.contains(e[0]) ? merged_bodies_[e[0]]
                        : bodies_.contains(e[0])   ? bodies_[e[0]]
                                                   : Expr();
      return body ? (*self)(substitute_indices(body, indices_of(e))) : e;
    });
    self = &rewriter;
    for_each_operand(*root.statement, [&](Expr& e) { e = rewriter(e); });
    for_each_region(*root.statement, [&](Region& inner) { rewrite_operands(inner, rewriter); });
  }

  Function& function_;
  const Machine& machine_;
  int round_trip_;
  std::vector<Refusal>& refusals_;
  std::deque<Root> roots_;  ///< Last statement first.
  int next_clock_ = std::numeric_limits<int>::max();
  ExprMap<Weight> weights_;
  ExprMap<int> readers_;
  ExprSet whole_;
  ExprMap<std::vector<Use>> uses_;
  ExprMap<int> first_use_;
  ExprMap<Root*> consumed_at_;
  ExprMap<Expr> bodies_;
  ExprMap<Expr> merged_bodies_;
};

void fuse_region(Function& function, const Machine& machine, Region& region, std::vector<Refusal>& refusals) {
  const RegionFuser fuser(function, machine, region, refusals);
  for (Statement& statement : region)
    for_each_region(statement, [&](Region& inner) { fuse_region(function, machine, inner, refusals); });
}

}  // namespace

std::vector<Refusal> fuse(Function& function, const Machine& machine) {
  std::vector<Refusal> refusals;
  fuse_region(function, machine, function.body, refusals);
  return refusals;
}

void fuse_past_registers(Function& function, const Machine& machine, Region& region) {
  std::vector<Refusal> refusals;
  const RegionFuser fuser(function, machine, region, refusals, 2 * kMemoryRoundTrip);
}

}  // namespace matfuse::plan
