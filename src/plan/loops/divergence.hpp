#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// What may differ between lanes that run a region for neighbouring values of a counter.
class Divergence {
 public:
  Divergence(graph::Region& body, graph::Expr counter);

  bool varies(graph::Expr e) const;
  /// Whether lanes may part ways inside the construct with this label, so that its exits must be masks, not jumps.
  bool is_masked(int label) const { return masked_.contains(label); }
  const graph::ExprSet& varying_symbols() const { return varying_; }

 private:
  void visit(graph::Region& region);
  void visit(graph::Statement& statement);
  void pass(const graph::Exprs& values, const graph::Exprs& slots);

  graph::ExprSet varying_;
  std::unordered_set<int> masked_;
  std::vector<std::pair<int, const graph::Exprs*>> enclosing_;
};

}  // namespace matfuse::plan
