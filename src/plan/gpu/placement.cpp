#include "plan/gpu/placement.hpp"

#include <algorithm>

#include "format/routines.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "plan/gpu/ordered_stores.hpp"
#include "plan/loops/dependence.hpp"
#include "plan/passes.hpp"
#include "plan/slices/batch.hpp"
#include "plan/versions.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

bool has_batch(const Statement& loop) {
  Region run{loop};
  return !find_batch(run).extents.empty();
}

// The host would be done before a launch.
bool is_short(const Statement& loop) {
  constexpr double kLaunchCost = 1 << 14;
  Region run{loop};
  const Expr trips = loop.as<Loop>()->trips;
  return trips && (work_of(trips.pool(), run, {}) < kLaunchCost).is(1);
}

bool becomes_kernels(abi::Routine routine) {
  return routine == abi::Routine::Find || routine == abi::Routine::Sort || routine == abi::Routine::Select;
}

bool suits_device(const LibraryCall& call) {
  const bool is_known = is_product(call.routine) || call.routine == abi::Routine::Transform ||
                        is_factorisation(call.routine) || becomes_kernels(call.routine);
  return is_known &&
         std::ranges::any_of(call.arrays, [](Expr array) { return element_count(array)->range.high > kMostOnHost; });
}

// Sorts the work of a loop's body by the side that does it.
class Traffic {
 public:
  Traffic(Loop& loop, const std::function<bool(Loop&)>& becomes_kernel)
      : becomes_kernel_(becomes_kernel), changing_(symbols_defined(loop.body)) {
    changing_.insert(loop.carried.begin(), loop.carried.end());
    changing_.insert(loop.counter);
    visit(loop.body);
  }

  bool has_device_work = false;
  bool has_host_work = false;  ///< On arrays that change in the loop.

 private:
  void visit(Map& map) {
    const bool only_clears = map.outputs[0].value.is(Kind::Constant);
    has_device_work |= !is_tiny(map) && !only_clears && !is_reshape(map) && !grown_.contains(map.outputs[0].base);
    has_host_work |= map.is_ordered && !is_large_ordered_store(map);
    // Elements that the host picks one by one. One fixed element, or a reduction, is a small result of the device's.
    for (const Output& output : map.outputs) {
      scalar::walk(output.value, [&](Expr e) {
        const auto moves = [&](Expr index) { return mentions_any(index, changing_); };
        if (e.is(Kind::Read) && is_let(map) && changing_.contains(e[0]))
          has_host_work |= std::ranges::any_of(indices_of(e), moves);
        return !e.is(Kind::Reduce);
      });
    }
  }

  void visit(Region& region) {
    for (Statement& statement : region) {
      auto* loop = statement.as<Loop>();
      if (loop != nullptr && (becomes_kernel_(*loop) || has_batch(statement))) {
        has_device_work |= !is_short(statement);
      } else if (auto* map = statement.as<Map>()) {
        visit(*map);
      } else if (const auto* grow = statement.as<Grow>()) {
        grown_.insert(grow->result);
      } else if (const auto* call = statement.as<LibraryCall>()) {
        has_device_work |= suits_device(*call);
        has_host_work |= !suits_device(*call) && !abi::info(call->routine).has_effect &&
                         std::ranges::any_of(call->arrays, [&](Expr array) {
                           return changing_.contains(array) && element_count(array)->range.high > kMostOnHost;
                         });
      } else {
        const bool makes_arrays = loop != nullptr && std::ranges::any_of(loop->results, &Expr::is_array);
        has_host_work |=
            statement.as<Call>() != nullptr || (makes_arrays && belongs_on_host(statement, becomes_kernel_));
        for_each_region(statement, [&](Region& inner) { visit(inner); });
      }
    }
  }

  const std::function<bool(Loop&)>& becomes_kernel_;
  ExprSet changing_;
  ExprSet grown_;  ///< What is appended to them is too little for a launch.
};

// Whether the device is quicker at a call. A size that is not known before the loop is taken to be large.
Expr is_large(const LibraryCall& call, const ExprSet& unknown) {
  constexpr double kLeastProduct = 1 << 20;
  constexpr double kLeastSorted = 1 << 15;
  constexpr double kLeastTransform = 1 << 13;
  const auto size = [&](Expr count) {
    return is_independent(count, unknown) ? convert(Element::F64, count) : count.pool().real(Element::F64, 1e9);
  };
  const Expr elements = size(element_count(call.arrays[0]));
  if (becomes_kernels(call.routine)) return elements >= kLeastSorted;
  if (call.routine == abi::Routine::Transform) return elements >= kLeastTransform;
  if (is_product(call.routine)) return elements * size(call.numbers[1]) >= kLeastProduct;
  const Expr rows = size(call.numbers[0]);
  return elements * min(rows, elements / rows) >= abi::kLeastFactoredOnDevice;
}

// Whether any one step of a pass would take the host longer than a few launches.
Expr has_large_step(Pool& pool, Region& body, const ExprSet& unknown) {
  constexpr double kLeastWork = 1 << 18;
  Expr found = pool.boolean(false);
  for (Statement& statement : body) {
    if (const auto* call = statement.as<LibraryCall>()) {
      if (suits_device(*call)) found = found | is_large(*call, unknown);
    } else if (calls_device_library(statement)) {
      for_each_region(statement, [&](Region& inner) { found = found | has_large_step(pool, inner, unknown); });
    } else if (statement.as<Map>() != nullptr ? !is_tiny(*statement.as<Map>()) : statement.as<Loop>() != nullptr) {
      Region step{statement};
      found = found | (work_of(pool, step, unknown) >= kLeastWork);
    }
  }
  return found;
}

Region on_either_side(Function& function, Statement& statement) {
  Loop& loop = *statement.as<Loop>();
  Region whole{statement};
  const Expr pays = has_large_step(*function.pool, loop.body, symbols_defined(whole));
  whole.front().is_on_host = pays.is(0);
  if (pays.is(Kind::Constant)) return whole;
  const auto on = [&](bool is_on_host) -> Version {
    return [&, is_on_host](const Exprs& results) {
      Region copy = clone(function, whole, loop.results, results);
      copy.front().is_on_host = is_on_host;
      return copy;
    };
  };
  return choose_version(function, statement.site, loop.results, pays, on(false), on(true));
}

void place_library_loops(Function& function, Region& region) {
  const auto may_become_kernel = [&](Loop& loop) {
    return std::ranges::none_of(loop.body, calls_device_library) && find_independence(function, loop).obstacle.empty();
  };
  for (auto at = region.begin(); at != region.end(); ++at) {
    if (!calls_device_library(*at) || belongs_on_host(*at, may_become_kernel)) continue;
    if (at->as<Loop>() == nullptr) {
      for_each_region(*at, [&](Region& inner) { place_library_loops(function, inner); });
    } else {
      region.splice(at, on_either_side(function, *at));
      at = std::prev(region.erase(at));
    }
  }
}

}  // namespace

bool calls_device_library(Statement& statement) {
  return any_statement(statement, [](const Statement& each) {
    return each.as<LibraryCall>() != nullptr && suits_device(*each.as<LibraryCall>());
  });
}

void place_library_loops(Function& function, const Machine& machine) {
  if (machine.is_gpu()) place_library_loops(function, function.body);
}

bool belongs_on_host(Statement& statement, const std::function<bool(Loop&)>& becomes_kernel) {
  auto* loop = statement.as<Loop>();
  if (loop == nullptr) return statement.as<Subroutine>() != nullptr || statement.as<Call>() != nullptr;
  if (loop->is_fallback) return true;
  if (becomes_kernel(*loop) || has_batch(statement)) return false;
  const Traffic traffic(*loop, becomes_kernel);
  return traffic.has_host_work || !traffic.has_device_work;
}

}  // namespace matfuse::plan
