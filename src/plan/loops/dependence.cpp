#include "plan/loops/dependence.hpp"

#include <algorithm>

#include "plan/costs/cost.hpp"
#include "plan/loops/array_sharing.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// A scalar is reduced if every value that depends on it is that scalar combined with other terms, by one operation.
class ScalarFlow {
 public:
  ScalarFlow(Loop& loop, std::size_t slot) : loop_(loop), slot_(slot), slots_(slots_by_label(loop)) {
    versions_.insert(loop.carried[slot]);
    for (std::size_t known = 0; std::exchange(known, versions_.size()) != versions_.size();) {
      is_read_ = false;
      is_reduction_ = true;
      for_each_statement(loop.body, [&](Statement& statement) { visit(statement); });
    }
  }

  std::optional<Sharing> sharing() const {
    if (!is_read_) return Sharing{Sharing::Role::Last};
    const Element type = loop_.carried[slot_].type();
    const bool wraps = is_integer(type) && type != Element::I64 && (combiner_ == Op::Add || combiner_ == Op::Mul);
    const bool is_bitwise = is_integer(type) && (combiner_ == Op::And || combiner_ == Op::Or);
    if (!is_reduction_ || !combiner_ || wraps || is_bitwise) return {};
    return Sharing{Sharing::Role::Reduced, *combiner_, versions_};
  }

 private:
  bool depends(Expr e) {
    const bool found = mentions_any(e, versions_);
    is_read_ |= found;
    return found;
  }

  // A comparison keeps a NaN that min or max would drop, so the two do not mix.
  bool is_only_way(Op op, bool compares) {
    if (!combiner_) std::tie(combiner_, compares_) = std::pair(op, compares);
    return combiner_ == op && compares_ == compares;
  }

  // As in: if t > s, s = t; end
  bool keeps_extreme(Expr choice) {
    const Expr test = choice[0];
    if ((!test.is(Op::Lt) && !test.is(Op::Le)) || depends(choice[1])) return false;
    const bool rises = test[0] == choice[2] && test[1] == choice[1];
    const bool falls = test[0] == choice[1] && test[1] == choice[2];
    return (rises || falls) && is_only_way(rises ? Op::Max : Op::Min, true) && combines(choice[2]);
  }

  bool combines(Expr e) {
    if (versions_.contains(e)) return true;
    if (e.is(Op::Select) || e.is(Kind::Cond))
      return depends(e[0]) ? keeps_extreme(e) : combines(e[1]) && combines(e[2]);
    constexpr std::array kCombiners{Op::Add, Op::Sub, Op::Mul, Op::Min, Op::Max, Op::And, Op::Or};
    if (!e.is(Kind::Apply) || std::ranges::count(kCombiners, e->op) == 0) return false;
    const Op op = e.is(Op::Sub) ? Op::Add : e->op;
    if (!is_only_way(op, false)) return false;
    return depends(e[1]) ? !e.is(Op::Sub) && !depends(e[0]) && combines(e[1]) : combines(e[0]);
  }

  void flow(Expr value, Expr target) {
    if (depends(value)) versions_.insert(target);
    if (versions_.contains(target)) is_reduction_ &= combines(value);
  }

  void visit(Statement& statement) {
    auto* map = statement.as<Map>();
    if (map != nullptr && is_let(*map)) {
      for (const Output& output : map->outputs) flow(output.value, output.result);
    } else if (const auto* exit = statement.as<Exit>()) {
      for (std::size_t i = 0; i < exit->values.size(); ++i) {
        exit->label != loop_.label || i == slot_ ? flow(exit->values[i], slots_.at(exit->label)[i])
                                                 : static_cast<void>(is_reduction_ &= !depends(exit->values[i]));
      }
    } else if (const auto* inner = statement.as<Loop>()) {
      is_reduction_ &= !inner->trips || !depends(inner->trips);
      for (std::size_t i = 0; i < inner->carried.size(); ++i) {
        flow(inner->initial[i], inner->carried[i]);
        if (versions_.contains(inner->carried[i])) versions_.insert(inner->results[i]);
      }
    } else {
      for_each_operand(statement, [&](Expr& e) { is_reduction_ &= !depends(e); });
    }
    for_each_result(statement, [&](Expr& result) {
      for (const Expr extent : extents_of(result)) is_reduction_ &= !depends(extent);
    });
  }

  Loop& loop_;
  std::size_t slot_;
  std::unordered_map<int, Exprs> slots_;
  ExprSet versions_;
  std::optional<Op> combiner_;
  bool compares_ = false;
  bool is_read_ = false;
  bool is_reduction_ = true;
};

}  // namespace

std::optional<Sharing> sharing_of(Loop& loop, std::size_t slot) {
  return loop.carried[slot].is_array() ? array_sharing(loop, slot) : ScalarFlow(loop, slot).sharing();
}

Independence find_independence(Function& function, Loop& loop) {
  if (!loop.trips || is_left_early(loop)) return {{}, "a pass decides whether the next one runs"};
  if (has_visible_effect(function, loop.body)) return {{}, "it prints or reads a clock"};
  Independence found;
  for (std::size_t slot = 0; slot < loop.carried.size(); ++slot) {
    const Expr carried = loop.carried[slot];
    std::optional<Sharing> sharing = sharing_of(loop, slot);
    if (!sharing) return {{}, "'" + carried.symbol().variable + "' may pass values from one iteration to another"};
    found.slots.push_back(std::move(*sharing));
  }
  return found;
}

}  // namespace matfuse::plan
