#pragma once

#include <set>
#include <span>

#include "graph/ir.hpp"

namespace matfuse::plan {

/// The values that a program's expressions will have in one call, as far as its sizes and scalar arguments tell.
class CallValues {
 public:
  CallValues(const graph::Function& function, std::span<const mf_array> arguments, int threads);

  /// The value is found only if something asks for it.
  void define(graph::Expr symbol, graph::Expr value) { definitions_[symbol] = value; }
  /// Lets the middle pass or item stand for all.
  void assume_middle(graph::Expr counter, graph::Expr extent);

  std::optional<double> operator()(graph::Expr e);
  /// A size or a number of passes, which is guessed if the data decide it.
  double count(graph::Expr e);
  double bytes(graph::Expr array);

  /// The arguments whose elements have been looked at.
  const std::set<std::size_t>& arguments_read() const { return arguments_read_; }

 private:
  using Known = std::optional<scalar::Constant>;
  void assume(graph::Expr symbol, double value);
  Known value_of(graph::Expr e);
  Known compute(graph::Expr e);
  Known of_symbol(graph::Expr symbol);
  Known of_element(graph::Expr read);
  Known of_operation(graph::Expr e);

  const graph::Function& function_;
  std::span<const mf_array> arguments_;
  double most_elements_ = 0;
  graph::ExprMap<graph::Expr> definitions_;
  graph::ExprMap<Known> known_;
  std::set<std::size_t> arguments_read_;
};

}  // namespace matfuse::plan
