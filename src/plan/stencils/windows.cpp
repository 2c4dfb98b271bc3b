#include "graph/reduction.hpp"
#include "graph/traverse.hpp"
#include "plan/passes.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

Expr with_index(Expr e, Expr index, Expr value) {
  Exprs values(index.level() + 1);
  values.back() = value;
  return substitute_indices(e, values);
}

// Whether a step of the reduction moves a subscript as a step along some outer axis does.
bool slides(Expr subscript, Expr index) {
  if (!mentions(subscript, index)) return false;
  const Expr first = with_index(subscript, index, like(index, 0));
  const Expr second = with_index(subscript, index, like(index, 1));
  bool found = false;
  scalar::walk(first, [&](Expr e) {
    if (e.is(Kind::Index) && mentions(first, e)) found |= with_index(first, e, e + 1) == second;
    return e->levels != 0;
  });
  return found;
}

Expr unrolled_if_window(Expr e) {
  const std::int64_t count = e.is(Kind::Reduce) ? e[0][0].integer().value_or(0) : 0;
  if (count < 2 || count > kMostInRegisters || (e[1]->traits & scalar::kReduces) != 0) return e;
  bool is_window = false;
  scalar::walk(e[1], [&](Expr part) {
    for (std::size_t k = 1; part.is(Kind::Read) && k < part->operands.size(); ++k) is_window |= slides(part[k], e[0]);
    return (part->traits & scalar::kReads) != 0;
  });
  if (!is_window) return e;
  Exprs terms;
  for (std::int64_t k = 0; k < count; ++k) terms.push_back(with_index(e[1], e[0], e.pool().integer(k)));
  return unroll(e.reducer(), terms);
}

}  // namespace

void unroll_windows(Function& function) {
  scalar::Rewriter rewriter(unrolled_if_window);
  rewrite_operands(function.body, rewriter);
}

}  // namespace matfuse::plan
