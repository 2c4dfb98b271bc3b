#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// Which scalars and arrays of a program for a GPU stay there: those that come from its kernels or its large arguments,
/// and that no condition, size, trip count, library or host loop needs.
class Residence {
 public:
  /// The function's kernels have been formed.
  explicit Residence(graph::Function& function);

  /// Whether the value uses any of them.
  bool is_on_device(graph::Expr value) const;
  /// Whether the host would have to wait to compute the value, if no more maps became kernels.
  bool needs_fetch(graph::Expr value) const;
  /// Whether both sides are to be launched, since only the device knows which of them counts.
  bool is_predicated(const graph::If& branch) const;

 private:
  graph::ExprSet on_device_;
  graph::ExprSet left_by_kernels_;
};

/// Whether all of the statement is the host's business, whatever its operands are.
bool stays_on_host(graph::Statement& statement);

/// Such a loop seldom runs, so the host fetches what it needs of the device's scalars only then.
bool is_fallback(const graph::Statement& statement);

/// The symbols in a statement at any depth, and in the sizes of what it defines.
graph::ExprSet symbols_in(graph::Statement& statement);

}  // namespace matfuse::plan
