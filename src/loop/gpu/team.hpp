#pragma once

#include "loop/gpu/gpu_emitter.hpp"

namespace matfuse::loop {

/// The GPU threads that share the maps and reductions of one item: a part of a warp, a warp, or a block.
class Team : public GpuEmitter {
 public:
  Team(Builder& builder, const Launcher& launcher, graph::Kernel& kernel);

  void emit_own_item();
  Value launch(Value launch);

  int lanes() const { return lanes_; }
  Value is_leader() const { return eq(member_, 0); }
  /// Whether this thread makes the team's additions to a result.
  Value adds() const { return exists_ ? is_leader() & exists_ : is_leader(); }
  /// Whether the loop of `index` runs along the slices that are in registers.
  bool holds(Expr index) const { return !slices_.empty() && spans(index); }
  /// Whether the team has been sized for the loop of `index`.
  bool spans(Expr index) const { return index[0] == kernel_.span; }
  /// Runs `body` on this thread's vectors of the indices in [begin, end). It evaluates `values`.
  void share(Expr index, const Exprs& values, Value begin, Value end, const std::function<void(Value)>& body);
  void merge(const Accumulator& total) const;
  /// Whether other threads may use the memory that a map writes.
  bool must_wait_for(const graph::Map& map) const;
  void barrier() const;

 private:
  Team& team() override { return *this; }
  Value compute_read(Expr e) override;
  void store(Expr array, Expr position, Value value) override;
  void allocate(Expr array) override;
  void take(Expr array, Expr base, bool may_move) override;
  void pass(const std::vector<Transfer>& transfers) override;
  void receive(Expr array, Expr slot) override;

  Expr log_size_on_host();
  Expr log_teams_on_host();
  int bytes_for_totals() const;
  Value indices_left(Value start, Value end) const;
  void on_vector(Value start, int vector, Value left, Value is_full, const std::function<void(Value)>& body);
  Values elements_of(Expr slice) const;
  void fill(Expr slice, const Values& elements);

  int lanes_;
  graph::ExprSet slices_;
  graph::ExprSet reused_;  ///< The arrays in memory that the kernel reads, or writes twice.
  Value size_;
  Value teams_;  ///< In a block.
  Value member_;
  Value item_;    ///< Its number, which may be past the last.
  Value exists_;  ///< Whether it is not, if the team runs anyway.
  Value totals_;
  Spacing spacing_;
  Value vectors_;  ///< How many of a slice's each thread has.
  graph::ExprMap<std::vector<Variable>> registers_;
  int vector_ = 0;
};

}  // namespace matfuse::loop
