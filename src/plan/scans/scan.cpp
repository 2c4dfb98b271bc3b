// A nest is run symbolically, for one line and one step. What it wrote and read then shows whether it is a scan.
#include "plan/scans/scan.hpp"

#include <algorithm>

#include "base/rebind.hpp"
#include "graph/tensor.hpp"
#include "plan/costs/cost.hpp"
#include "plan/loops/dependence.hpp"
#include "plan/producers.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr std::int64_t kLongestDelay = 8;
constexpr double kWidestMargin = 16;
constexpr int kMostStatements = 256;

struct NotAScan {};

void require(bool holds) {
  if (!holds) throw NotAScan{};
}

// A read or a check that is now evaluated even where `is_needed` is false.
Expr guarded(Expr e, Expr is_needed) {
  if (is_needed.is(1)) return e;
  require(!e.is(Op::Div) || is_float(e.type()));
  if (e.is(Kind::Checked)) {
    Exprs operands = e->operands;
    operands[0] = operands[0] | ~is_needed;
    return rebuild(e, operands);
  }
  if (!e.is(Kind::Read)) return e;
  const auto is_inside = [](Expr index, Expr extent) { return ((index >= 0) & (index < extent)).is(1); };
  return std::ranges::equal(indices_of(e), extents_of(e[0]), is_inside) ? e : cond(is_needed, e, like(e, 0));
}

/// An array as one line sees it.
struct Version {
  struct Write {
    Exprs at;
    Expr value;
  };
  Expr root;
  std::vector<Write> writes{};
  bool is_scanned = false;  ///< Its one write is made at every step.
  Expr slot{};              ///< What the innermost loop over lines carries it in.
};

class ScanFinder {
 public:
  /// `is_steps`: the outermost loop runs along the line, even if its passes are independent.
  ScanFinder(Function& function, Loop& nest, bool is_steps)
      : function_(function), pool_(*function.pool), is_needed_(pool_.boolean(true)) {
    inner_ = symbols_defined(nest.body);
    inner_.insert(nest.carried.begin(), nest.carried.end());
    inner_.insert(nest.counter);
    is_steps ? run_steps(nest) : run(nest);
  }

  Scan take(const Exprs& results, const ExprSet& used, bool has_lanes) {
    require(static_cast<bool>(scan_.step));
    for (const Expr result : results) {
      if (used.contains(result)) define(result);
    }
    for (const Expr root : written_) require(is_kept_to_lines(root));
    int cost = 0;
    ExprSet seen;
    scan_.for_each_value([&](Expr& value) {
      require(!mentions_any(value, inner_) && !must_run(function_, value) && is_elementwise(value));
      cost += cost_of(value, seen);
    });
    // Both sides of each branch are computed, which only lanes make up for.
    constexpr int kMostSpeculated = 64;
    require(!has_branches_ || has_lanes || !scan_.lines.empty() || cost <= kMostSpeculated);
    return std::move(scan_);
  }

 private:
  Version version_of(Expr array) const { return arrays_.contains(array) ? arrays_.at(array) : Version{array}; }

  Expr element(const Version& version, const Exprs& at) {
    require(!version.is_scanned);
    places_[version.root].push_back(at);
    Expr value = read(version.root, at);
    for (const Version::Write& write : version.writes) {
      Expr is_same = pool_.boolean(true);
      for (std::size_t axis = 0; axis < at.size(); ++axis) is_same = is_same & eq(at[axis], write.at[axis]);
      value = cond(is_same, write.value, value);
    }
    return value;
  }

  void write(Version& version, const Exprs& at, Expr value) {
    require(!version.is_scanned);
    places_[version.root].push_back(at);
    written_.insert(version.root);
    std::erase_if(version.writes, [&](const Version::Write& earlier) { return earlier.at == at; });
    version.writes.push_back({at, value});
  }

  // Whether each line has a slice of the array to itself, and the slices make up all of it.
  bool is_kept_to_lines(Expr root) {
    return std::ranges::all_of(scan_.lines, [&](Expr line) {
      const std::vector<Exprs>& places = places_[root];
      const std::size_t axis = std::ranges::find(places[0], line) - places[0].begin();
      return axis < places[0].size() && extents_of(root)[axis] == line.symbol().bound &&
             std::ranges::all_of(places, [&](const Exprs& at) { return at[axis] == line; });
    });
  }

  Expr evaluate(Expr value) {
    require(is_elementwise(value));
    return scalar::Rewriter([&](Expr e) {
      if (const auto known = scalars_.find(e); known != scalars_.end()) return known->second;
      if (e.is(Kind::Read) && arrays_.contains(e[0])) return element(arrays_[e[0]], indices_of(e));
      return guarded(e, is_needed_);
    })(value);
  }

  // The line that a map or a loop inside the steps runs over, at this depth.
  Expr inner_line(std::size_t depth, Expr extent) {
    require(is_stepping_ && is_independent(extent, inner_));
    if (depth == scan_.lines.size()) scan_.lines.push_back(pool_.counter(extent));
    require(scan_.lines[depth].symbol().bound == extent);
    return scan_.lines[depth];
  }

  void run(const Map& map) {
    std::vector<Exprs> points(1);
    if (const Exprs extents = extents_of(map); !extents.empty() && fits_registers(extents)) {
      points.clear();
      for (std::int64_t k = 0; k < *product(pool_, extents).integer(); ++k)
        points.push_back(view::coordinates(pool_.integer(k), extents));
    } else {
      for (const Expr extent : extents) points[0].push_back(inner_line(depth_ + points[0].size(), extent));
    }
    for (const Output& output : map.outputs) {
      require(!must_run(function_, output.value));
      if (!output.result.is_array()) {
        scalars_[output.result] = evaluate(output.value);
        continue;
      }
      Version version = output.base ? version_of(output.base) : Version{output.result};
      for (const Exprs& point : points) {
        Exprs at;
        for (const Expr index : output.at) at.push_back(evaluate(substitute_indices(index, point)));
        write(version, at, evaluate(substitute_indices(output.value, point)));
      }
      arrays_[output.result] = std::move(version);
    }
  }

  void run(If& branch) {
    has_branches_ = true;
    require(!has_loop(branch.then) && !has_loop(branch.otherwise));
    const Expr condition = evaluate(branch.condition);
    const auto side = [&](Region& region, Expr is_taken) {
      const Rebind needed(is_needed_, is_needed_ & is_taken);
      Exprs values = run(region, branch.label);
      for (Expr& value : values) value = value.is_array() ? value : evaluate(value);
      return values;
    };
    const Exprs first = side(branch.then, condition);
    const Exprs second = side(branch.otherwise, ~condition);
    for (std::size_t slot = 0; slot < first.size(); ++slot) {
      if (first[slot].is_array()) {
        arrays_[branch.results[slot]] = either(condition, version_of(first[slot]), version_of(second[slot]));
      } else {
        scalars_[branch.results[slot]] = select(condition, first[slot], second[slot]);
      }
    }
  }

  Version either(Expr condition, const Version& first, const Version& second) {
    require(first.root == second.root && first.slot == second.slot && !first.is_scanned && !second.is_scanned);
    Version both{.root = first.root, .slot = first.slot};
    for (const Version* side : {&first, &second}) {
      for (const Version::Write& each : side->writes)
        write(both, each.at, select(condition, element(first, each.at), element(second, each.at)));
    }
    return both;
  }

  /// The values that the region gives to `label` at its end.
  Exprs run(Region& region, int label) {
    const Exit* end = region.back().as<Exit>();
    require(end != nullptr && end->label == label && !end->breaks);
    for (auto at = region.begin(); std::next(at) != region.end(); ++at) {
      require(++statements_ <= kMostStatements && (at->as<Map>() || at->as<If>() || at->as<Loop>()));
      if (const auto* map = at->as<Map>()) run(*map);
      if (auto* branch = at->as<If>()) run(*branch);
      if (auto* loop = at->as<Loop>()) run(*loop);
    }
    return end->values;
  }

  void run(Loop& loop) {
    require(loop.trips && !loop.is_fallback && is_independent(loop.trips, inner_) && loop.trips->traits == 0);
    if (!is_stepping_ && !scan_.step && !find_independence(function_, loop).obstacle.empty()) return run_steps(loop);
    require(std::ranges::all_of(loop.carried, &Expr::is_array) &&
            (is_stepping_ || (!scan_.step && has_loop(loop.body))));
    scalars_[loop.counter] =
        is_stepping_ ? inner_line(depth_, loop.trips) : scan_.lines.emplace_back(pool_.counter(loop.trips));
    const Rebind deeper(depth_, depth_ + 1);
    for (std::size_t slot = 0; slot < loop.carried.size(); ++slot) {
      arrays_[loop.carried[slot]] = version_of(loop.initial[slot]);
      arrays_[loop.carried[slot]].slot = loop.carried[slot];
    }
    const Exprs values = run(loop.body, loop.label);
    for (std::size_t slot = 0; slot < values.size(); ++slot) {
      Version last = version_of(values[slot]);
      require(std::exchange(last.slot, version_of(loop.initial[slot]).slot) == loop.carried[slot]);
      arrays_[loop.results[slot]] = std::move(last);
    }
  }

  Expr new_state(Expr initial, Expr model) {
    scan_.states.push_back({pool_.symbol(model.type(), {}, model->range), initial, {}});
    return scan_.states.back().next = scan_.states.back().symbol;
  }

  void run_steps(Loop& loop) {
    const Rebind stepping(is_stepping_, true);
    Exprs symbols(loop.carried.size());
    for (std::size_t slot = 0; slot < symbols.size(); ++slot) {
      if (loop.carried[slot].is_array()) arrays_[loop.carried[slot]] = {loop.carried[slot]};
      if (!loop.carried[slot].is_array()) symbols[slot] = new_state(evaluate(loop.initial[slot]), loop.carried[slot]);
    }
    keep_for_all_steps();
    for (std::size_t slot = 0; slot < symbols.size(); ++slot) {
      if (symbols[slot]) scalars_[loop.carried[slot]] = symbols[slot];
    }
    const Exprs values = run(loop.body, loop.label);
    std::vector<std::size_t> scanned;
    scalar::Rewriter found;
    for (std::size_t slot = 0; slot < values.size(); ++slot) {
      const Expr carried = loop.carried[slot];
      if (symbols[slot]) {
        std::ranges::find(scan_.states, symbols[slot], &Scan::State::symbol)->next = evaluate(values[slot]);
        scalars_[loop.results[slot]] = symbols[slot];
      } else if (extents_of(carried).size() == scan_.lines.size()) {
        const Version last = version_of(values[slot]);
        const Exprs at = last.writes.empty() ? scan_.lines : last.writes.back().at;
        require(last.writes.size() <= 1);
        Version result = version_of(loop.initial[slot]);
        const Expr state = new_state(element(result, at), carried);
        scan_.states.back().next = element(last, at);
        found.replace(read(carried, at), state);
        write(result, at, state);
        arrays_[loop.results[slot]] = std::move(result);
      } else {
        const Version last = version_of(values[slot]);
        require(last.root == carried && last.writes.size() == 1 &&
                extents_of(carried).size() == scan_.lines.size() + 1);
        scanned.push_back(slot);
      }
    }
    cover_axis(loop, values, scanned, found);
  }

  // What was read for the line before its first step becomes a state that never changes.
  void keep_for_all_steps() {
    Exprs names;
    for (const auto& [name, value] : scalars_) {
      if ((value->traits & scalar::kReads) != 0) names.push_back(name);
    }
    std::ranges::sort(names, {}, [](Expr name) { return name->id; });
    for (const Expr name : names) scalars_[name] = new_state(scalars_[name], name);
  }

  /// Where the passes of a loop write along an array's axis.
  struct Course {
    std::size_t axis;
    Expr extent;
    std::int64_t direction;
    std::int64_t lead;  ///< The elements before the first that it writes.
  };

  Course course_of(const Loop& loop, const Version& version) const {
    const Exprs& at = version.writes[0].at;
    const auto moving = std::ranges::find_if(at, [&](Expr index) { return mentions(index, loop.counter); });
    require(moving != at.end());
    const std::size_t axis = moving - at.begin();
    const Expr extent = extents_of(version.root)[axis];
    const auto forward = (*moving - loop.counter).integer();
    const auto lead = forward ? forward : (extent - 1 - *moving - loop.counter).integer();
    require(lead && *lead >= 0 && is_independent(extent, inner_) && (extent - loop.trips <= kWidestMargin).is(1));
    return {axis, extent, forward ? 1 : -1, lead.value_or(0)};
  }

  // The steps go on over the margins that the loop leaves out, so that its arrays need no earlier contents.
  void cover_axis(Loop& loop, const Exprs& values, const std::vector<std::size_t>& scanned, scalar::Rewriter& found) {
    std::vector<Course> courses;
    for (const std::size_t slot : scanned) courses.push_back(course_of(loop, arrays_[values[slot]]));
    for (const Course& course : courses) require(course.extent == courses[0].extent && course.lead == courses[0].lead);
    scan_.step = pool_.counter(courses.empty() ? loop.trips : courses[0].extent);
    scan_.lead = courses.empty() ? 0 : courses[0].lead;
    const Expr pass = scan_.step - static_cast<double>(scan_.lead);
    const Expr is_pass = (pass >= 0) & (pass < loop.trips);
    const std::size_t own_states = scan_.states.size();
    std::vector<Exprs> delays(scanned.size());
    scalar::Rewriter placed([&](Expr e) {
      for (std::size_t k = 0; k < scanned.size() && e.is(Kind::Read); ++k) {
        if (e[0] != loop.carried[scanned[k]]) continue;
        Exprs at = arrays_[values[scanned[k]]].writes[0].at;
        const auto [axis, extent, direction, lead] = courses[k];
        const auto behind = (substitute(at[axis], loop.counter, pass) - e[axis + 1]).integer();
        at[axis] = e[axis + 1];
        require(behind && at == indices_of(e) && *behind * direction <= kLongestDelay);
        const std::int64_t delay = behind.value_or(0) * direction;
        if (delay <= 0) return speculated(element(version_of(loop.initial[scanned[k]]), at), is_pass);
        while (std::ssize(delays[k]) < delay) delays[k].push_back(new_state(like(e, 0), pool_.symbol(e.type())));
        return delays[k][delay - 1];
      }
      return guarded(e, is_pass);
    });
    placed.replace(loop.counter, pass);
    for (std::size_t k = 0; k < own_states; ++k) {
      const Expr next = placed(found(scan_.states[k].next));
      scan_.states[k].next = select(is_pass, next, scan_.states[k].symbol);
    }
    std::vector<Version::Write> stores;
    for (const std::size_t slot : scanned) {
      const Version::Write each = arrays_[values[slot]].writes[0];
      const Exprs at = placed(each.at);
      const Expr value = placed(found(each.value));
      stores.push_back({at, select(is_pass, value, element(version_of(loop.initial[slot]), at))});
    }
    for (std::size_t k = 0; k < scanned.size(); ++k) {
      Expr newer = stores[k].value;
      for (const Expr delay : delays[k])
        std::ranges::find(scan_.states, delay, &Scan::State::symbol)->next = std::exchange(newer, delay);
      const Version before = version_of(loop.initial[scanned[k]]);
      written_.insert(before.root);
      arrays_[loop.results[scanned[k]]] = {before.root, {stores[k]}, true, before.slot};
    }
  }

  static Expr speculated(Expr value, Expr is_needed) {
    return scalar::Rewriter([&](Expr e) { return guarded(e, is_needed); })(value);
  }

  void define(Expr result) {
    if (!result.is_array()) {
      require(scan_.lines.empty());
      return scan_.finals.push_back({result, {}, {}, scalars_.at(result)});
    }
    const Version version = arrays_.at(result);
    require(!version.writes.empty());
    Exprs at = version.writes[0].at;
    if (version.is_scanned) return scan_.stores.push_back({result, {}, at, version.writes[0].value});
    // Besides those of the lines, it may have short axes, as the last state of a filter does.
    Exprs extents = extents_of(result);
    const auto is_line = [&](std::size_t axis) { return std::ranges::count(scan_.lines, at[axis]) > 0; };
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      if (is_line(axis)) extents[axis] = pool_.integer(1);
    }
    require(fits_registers(extents) && !product(pool_, extents).is(0));
    for (std::int64_t k = 0; k < *product(pool_, extents).integer(); ++k) {
      Exprs point = view::coordinates(pool_.integer(k), extents);
      for (std::size_t axis = 0; axis < at.size(); ++axis) {
        if (is_line(axis)) point[axis] = at[axis];
      }
      scan_.finals.push_back({result, {}, point, element(version, point)});
    }
  }

  Function& function_;
  Pool& pool_;
  Scan scan_;
  ExprSet inner_;
  ExprMap<Expr> scalars_;
  ExprMap<Version> arrays_;
  ExprMap<std::vector<Exprs>> places_;  ///< Where each root has been read or written.
  ExprSet written_;
  Expr is_needed_;         ///< The branches around the statement are taken.
  std::size_t depth_ = 0;  ///< How many lines the loops around the statement run over.
  int statements_ = 0;
  bool is_stepping_ = false;
  bool has_branches_ = false;
};

std::optional<Scan> find_scan(Function& function, Loop& nest, const ExprSet& used, bool is_steps) {
  // Most loops hold something that rules them out, which is quicker to find than their dependences.
  bool is_plain = true;
  for_each_statement(nest.body, [&](Statement& statement) {
    const auto* map = statement.as<Map>();
    is_plain &= map != nullptr ? (map->outputs[0].value->traits & scalar::kReduces) == 0
                               : statement.as<Exit>() || statement.as<If>() || statement.as<Loop>();
  });
  if (!is_plain) return {};
  try {
    return ScanFinder(function, nest, is_steps).take(nest.results, used, is_steps);
  } catch (const NotAScan&) {
    return {};
  }
}

}  // namespace

Expr Scan::line_count() const {
  Expr count = like(step, 1);
  for (const Expr line : lines) count = count * line.symbol().bound;
  return count;
}

Expr Scan::add_state(Expr initial, const std::function<Expr(Expr)>& next) {
  const Expr symbol = initial.pool().symbol(initial.type());
  const Expr value = next(symbol);
  states.push_back({symbol, initial, value});
  return symbol;
}

void Scan::for_each_value(const ExprVisitor& visit) {
  for (State& state : states) {
    visit(state.initial);
    visit(state.next);
  }
  for (std::vector<Output>* outputs : {&stores, &finals}) {
    for (Output& output : *outputs) visit(output.value);
  }
}

std::optional<Scan> as_scan(Function& function, Loop& nest, const ExprSet& used) {
  return find_scan(function, nest, used, false);
}

std::optional<Scan> as_steps(Function& function, Loop& loop) { return find_scan(function, loop, {}, true); }

}  // namespace matfuse::plan
