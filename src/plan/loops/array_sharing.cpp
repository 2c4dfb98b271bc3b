#include "plan/loops/array_sharing.hpp"

#include <algorithm>

#include "graph/tensor.hpp"
#include "graph/traverse.hpp"
#include "plan/loops/loop_kernel.hpp"
#include "scalar/polynomial.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// An array, and the versions that a pass makes of it. They can share memory if each is last used to make the next.
class Versions {
 public:
  Versions(Loop& loop, std::size_t slot) : all{loop.carried[slot]}, slots_(slots_by_label(loop)) {
    const auto progress = [&] { return all.size() + passed_.size(); };
    for (std::size_t known = 0; std::exchange(known, progress()) != progress();)
      for_each_statement(loop.body, [&](Statement& statement) { extend(statement); });
    entries_[loop.label] = loop.carried[slot];
    follow(loop.body, loop.carried[slot]);
  }

  ExprSet all;
  Exprs writes;
  ExprMap<Expr> previous;  ///< For the result of each update.
  Exprs reads;
  bool are_linear = true;

 private:
  // As in h = h + v: a new array that can be made on top of the old one.
  Expr rewritten_version(const Output& output) const {
    Expr found;
    scalar::walk(output.value, [&](Expr e) {
      const bool is_same_place = e.is(Kind::Read) && all.contains(e[0]) && e == read(e[0], output.at);
      if (is_same_place && extents_of(e[0]) == extents_of(output.result) && e.type() == output.value.type())
        found = e[0];
      return e.is(Op::Add) || e.is(Op::Sub);
    });
    return found;
  }

  void pass(const Exprs& values, const Exprs& slots) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (all.contains(values[i])) all.insert(slots[i]);
      if (all.contains(slots[i])) passed_.insert(values[i]);
    }
  }

  void extend(Statement& statement) {
    if (const auto* map = statement.as<Map>()) {
      for (const Output& output : map->outputs) {
        if (output.base ? all.contains(output.base) : passed_.contains(output.result) && rewritten_version(output))
          all.insert(output.result);
      }
    }
    if (const auto* exit = statement.as<Exit>()) pass(exit->values, slots_.at(exit->label));
    if (const auto* loop = statement.as<Loop>()) {
      pass(loop->initial, loop->carried);
      pass(loop->carried, loop->results);
    }
  }

  void note_reads(Expr value, Expr current) {
    scalar::walk(value, [&](Expr e) {
      if (!e.is(Kind::Read) || !all.contains(e[0])) return (e->traits & scalar::kReads) != 0;
      are_linear &= e[0] == current;
      reads.push_back(e);
      return true;
    });
  }

  // The position of the version among a label's slots, if it has one.
  std::optional<std::size_t> slot_in(const Exprs& slots) {
    const auto is_version = [&](Expr e) { return all.contains(e); };
    are_linear &= std::ranges::count_if(slots, is_version) <= 1;
    const auto found = std::ranges::find_if(slots, is_version);
    return found == slots.end() ? std::nullopt : std::optional<std::size_t>(found - slots.begin());
  }

  void follow(Region& region, Expr current) {
    for (Statement& statement : region) {
      for_each_operand(statement, [&](Expr& e) { note_reads(e, current); });
      if (const auto* map = statement.as<Map>()) {
        for (const Output& output : map->outputs) {
          if (!all.contains(output.result)) continue;
          are_linear &= map->outputs.size() == 1 && (output.base ? output.base : rewritten_version(output)) == current;
          writes.push_back(read(output.result, output.at));
          previous[output.result] = std::exchange(current, output.result);
        }
      } else if (const auto* exit = statement.as<Exit>()) {
        const std::optional<std::size_t> slot = slot_in(slots_.at(exit->label));
        are_linear &= current == (slot ? exit->values[*slot] : entries_.at(exit->label));
      } else {
        current = follow_nested(statement, current);
      }
    }
  }

  // Such as a scan's kernel, whose body may read the array but makes no version of it.
  void only_reads(Statement& statement, Expr current) {
    for_each_operand(statement, [&](Expr& e) { are_linear &= !all.contains(e); });
    for_each_region(statement, [&](Region& body) {
      for (Statement& inner : body) {
        for_each_operand(inner, [&](Expr& e) { note_reads(e, current); });
        only_reads(inner, current);
      }
    });
  }

  Expr follow_nested(Statement& statement, Expr current) {
    return std::visit(
        [&](auto& node) {
          if constexpr (requires { node.label, node.results; }) {
            const std::optional<std::size_t> slot = slot_in(node.results);
            Expr inside = entries_[node.label] = current;
            if constexpr (requires { node.carried; }) {
              are_linear &= !slot || node.initial[*slot] == current;
              if (slot) inside = node.carried[*slot];
            }
            for_each_region(statement, [&](Region& inner) { follow(inner, inside); });
            return slot ? node.results[*slot] : current;
          } else {
            only_reads(statement, current);
            return current;
          }
        },
        statement.node);
  }

  std::unordered_map<int, Exprs> slots_;
  std::unordered_map<int, Expr> entries_;
  ExprSet passed_;
};

// Compares the places that two different passes touch.
class Collisions {
 public:
  explicit Collisions(Loop& loop) : counter_(loop.counter), inner_(symbols_defined(loop.body)) {
    inner_.insert(loop.carried.begin(), loop.carried.end());
  }

  bool may_collide(Expr write, Expr access) const {
    if (write->operands.size() != access->operands.size()) return true;
    for (std::size_t axis = 1; axis < write->operands.size(); ++axis) {
      if (are_apart(write[axis], access[axis])) return false;
    }
    return !are_mirrored(write, access) && !are_apart(view::offset_of(write), view::offset_of(access));
  }

 private:
  // As d(i, j) and d(j, i) for j >= i: places in opposite triangles could meet only on the diagonal.
  bool are_mirrored(Expr a, Expr b) const {
    if (a->operands.size() < 3) return false;
    const auto is_above = [](Expr upper, Expr lower) {
      return is_non_negative(upper[2] - upper[1]) && is_non_negative(lower[1] - lower[2]);
    };
    return (is_above(a, b) || is_above(b, a)) && (are_apart(a[1], b[2]) || are_apart(a[2], b[1]));
  }

  // The index with new symbols for all that a pass defines, so that it stands for another moment than any other.
  Expr at_any_moment(Expr index, Expr counter) const {
    scalar::Rewriter* self = nullptr;
    scalar::Rewriter fresh([&](Expr e) {
      if (e.is(Kind::Index)) return e.pool().counter(e[0]);
      if (!e.is(Kind::Read) && !e.is(Kind::Reduce) && (e.is_array() || !inner_.contains(e))) return e;
      const Expr bound = e.is(Kind::Symbol) ? e.symbol().bound : Expr();
      return bound ? e.pool().counter((*self)(bound)) : e.pool().symbol(e.type(), {}, e->range);
    });
    self = &fresh;
    fresh.replace(counter_, counter);
    return fresh(index);
  }

  bool are_apart(Expr a, Expr b) const {
    if (((a->traits | b->traits) & scalar::kReduces) != 0) return false;
    const Expr other_pass = counter_.pool().counter(counter_.symbol().bound);
    const Expr here = at_any_moment(a, counter_);
    if (ne(here, at_any_moment(b, other_pass)).is(1)) return true;
    // Or each pass has its own stretch, as long as the step from one to the next.
    const auto first = as_affine(here, counter_);
    const auto second = as_affine(at_any_moment(b, counter_), counter_);
    if (!first || !second || first->slope != second->slope) return false;
    const Expr gap = within_a_pass(first->base - second->base);
    return gap && std::ranges::any_of(Exprs{first->slope, -first->slope}, [&](Expr step) {
             return is_non_negative(step - 1 - gap) && is_non_negative(step - 1 + gap);
           });
  }

  // Null if an inner loop's bounds change from pass to pass, since the two passes would not share them.
  Expr within_a_pass(Expr gap) const {
    bool is_fixed = true;
    scalar::walk(gap, [&](Expr e) {
      if (e.is(Kind::Symbol) && e.symbol().bound) is_fixed &= !mentions(e.symbol().bound, counter_);
      return true;
    });
    return is_fixed ? gap : Expr();
  }

  Expr counter_;
  ExprSet inner_;
};

// Finds what an update combines with the element that it replaces.
class Terms {
 public:
  Terms(Loop& loop, const Versions& versions, Op combiner) : combiner_(combiner), tainted_(versions.all) {
    for_each_statement(loop.body, [&](Statement& statement) { visit(statement, versions); });
  }

  ExprMap<Expr> by_version;
  bool only_combines = true;

 private:
  Expr term_in(Expr value, Expr old) const {
    if (lets_.contains(value)) return term_in(lets_.at(value), old);
    const Expr nothing = value.pool().constant(identity(reducer_of(combiner_), value.type()));
    if (value == old) return nothing;
    if (!value.is(combiner_) && !(combiner_ == Op::Add && value.is(Op::Sub))) return {};
    const int side = mentions_any(value[1], tainted_) ? 1 : 0;
    const Expr rest = mentions_any(value[1 - side], tainted_) || (side == 1 && value.is(Op::Sub))
                          ? Expr()
                          : term_in(value[side], old);
    if (rest != nothing) return rest ? apply(value->op, {rest, value[1 - side]}) : rest;
    return value.is(Op::Sub) ? -value[1] : value[1 - side];
  }

  // A small vector comes from registers, element by element.
  Expr term_of(const Map& map, const Output& output, Expr old) const {
    if (const Expr term = term_in(output.value, old); term || map.axes.empty() || !fits_registers(extents_of(map)))
      return term;
    Pool& pool = old.pool();
    Exprs terms;
    for (std::int64_t k = 0; k < *product(pool, extents_of(map)).integer(); ++k) {
      const Exprs point = view::coordinates(pool.integer(k), extents_of(map));
      terms.push_back(term_in(substitute_indices(output.value, point), substitute_indices(old, point)));
      if (!terms.back()) return {};
    }
    return pick(view::linear_position(pool, map.axes, extents_of(map)), terms);
  }

  void visit(Statement& statement, const Versions& versions) {
    const auto* map = statement.as<Map>();
    if (map == nullptr) {
      for_each_operand(statement, [&](Expr& e) { only_combines &= e.is_array() || !mentions_any(e, tainted_); });
      return;
    }
    for (const Output& output : map->outputs) {
      only_combines &= std::ranges::none_of(output.at, [&](Expr e) { return mentions_any(e, tainted_); });
      if (versions.all.contains(output.result)) {
        const Expr old = read(versions.previous.at(output.result), output.at);
        only_combines &= !map->is_ordered && (by_version[output.result] = term_of(*map, output, old));
      } else if (mentions_any(output.value, tainted_)) {
        only_combines &= is_let(*map) && (output.value->traits & scalar::kChecks) == 0;
        lets_[output.result] = output.value;
        tainted_.insert(output.result);
      }
    }
  }

  Op combiner_;
  ExprSet tainted_;
  ExprMap<Expr> lets_;
};

}  // namespace

std::optional<Sharing> array_sharing(Loop& loop, std::size_t slot) {
  if (mentions_any(element_count(loop.carried[slot]), {loop.carried.begin(), loop.carried.end()})) return {};
  const Versions versions(loop, slot);
  const auto is_version = [&](Expr e) { return versions.all.contains(e); };
  if (!versions.are_linear || std::ranges::count_if(loop.carried, is_version) > 1) return {};
  const Exprs& writes = versions.writes;
  const Collisions collisions(loop);
  const bool is_sliced = std::ranges::none_of(writes, [&](Expr write) {
    const auto collides = [&](Expr access) { return collisions.may_collide(write, access); };
    return std::ranges::any_of(writes, collides) || std::ranges::any_of(versions.reads, collides);
  });
  if (is_sliced) return Sharing{Sharing::Role::Sliced, Op::Add, versions.all};
  if (!is_float(loop.carried[slot].type())) return {};
  for (const Op combiner : {Op::Add, Op::Min, Op::Max}) {
    if (Terms terms(loop, versions, combiner); terms.only_combines)
      return Sharing{Sharing::Role::Accumulated, combiner, versions.all, std::move(terms.by_version)};
  }
  return {};
}

}  // namespace matfuse::plan
