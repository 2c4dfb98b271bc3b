#include "plan/costs/instructions.hpp"

#include <algorithm>

#include "plan/costs/cost.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

class Counter {
 public:
  explicit Counter(CallValues& values) : values_(values) {}

  double count(const Map& map) {
    constexpr double kStoreCost = 2;
    double points = 1;
    for (const Expr axis : map.axes) points *= values_.count(axis[0]);
    double total = 0;
    for (const Output& output : map.outputs) {
      if (!output.result.is_array()) values_.define(output.result, output.value);
      total += count(output.value, points) + (output.result.is_array() ? points * kStoreCost : 0);
    }
    return total;
  }

  // The costlier side of a branch counts.
  double count(Region& region) {
    double total = 0;
    for (Statement& statement : region) {
      if (const auto* map = statement.as<Map>()) total += count(*map);
      if (const auto* exit = statement.as<Exit>()) {
        for (const Expr value : exit->values) total += count(value, 1);
      }
      const auto* loop = statement.as<Loop>();
      if (loop != nullptr) values_.assume_middle(loop->counter, loop->trips);
      double most = 0;
      for_each_region(statement, [&](Region& inner) { most = std::max(most, Counter(values_).count(inner)); });
      total += loop != nullptr ? values_.count(loop->trips) * (most + 1) : most;
    }
    return total;
  }

 private:
  double count(Expr e, double times) {
    if (e.is(Kind::Index) || !seen_.insert(e).second) return 0;
    if (e->levels == 0) times = 1;
    if (e.is(Kind::Reduce)) {
      times *= values_.count(e[0][0]);
      return times + count(e[1], times);
    }
    double total = times * own_cost(e);
    for (const Expr operand : e->operands) total += count(operand, times);
    return total;
  }

  CallValues& values_;
  ExprSet seen_;
};

}  // namespace

double instructions_in(const Map& map, CallValues& values) { return Counter(values).count(map); }
double instructions_in(Region& item, CallValues& values) { return Counter(values).count(item); }

}  // namespace matfuse::plan
