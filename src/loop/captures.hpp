#pragma once

#include "loop/emitter.hpp"

namespace matfuse::loop {

/// The parameters of a kernel: whatever its body needs that the host can compute.
class Captures {
 public:
  Captures(Builder& inner, Emitter& host, graph::Kernel& kernel);

  /// A value of the host's, as a parameter.
  Value capture(Value value);
  /// The value of `e` if it is the same for all items, and else null.
  Value import(Expr e);
  /// An I64 that the host computes only once the kernel has been written, since it depends on what is in it.
  Value promise(std::function<Value()> compute);
  /// What the host passes for a parameter.
  Value source_of(Value parameter) const;
  const Values& values();
  /// Whether `e` may differ between items, or within one.
  bool is_inner(Expr e);
  void declare_inner(Expr symbol) { inner_[symbol] = true; }

 private:
  Builder& b_;
  Emitter& host_;
  Values values_;
  std::vector<std::pair<std::size_t, std::function<Value()>>> promises_;
  graph::ExprMap<bool> inner_;
  graph::ExprMap<Value> imports_;
};

}  // namespace matfuse::loop
