#pragma once

#include "loop/emitter.hpp"
#include "loop/liveness.hpp"
#include "plan/loops/divergence.hpp"

namespace matfuse::loop {

/// Control flow, and the ownership of arrays: each has one owner, which passes it on if it is dead and copies it if
/// not.
class RegionEmitter : public Emitter {
 public:
  RegionEmitter(Builder& builder, Sharing sharing, graph::Region& body) : Emitter(builder, sharing), liveness_(body) {}

  void emit_region(graph::Region& region);

 protected:
  /// An array that is passed to a label.
  struct Transfer {
    Expr array;
    Expr slot;
    bool may_move;
    bool is_initial;  ///< The first value of a loop's slot.
  };

  /// Gives `array` memory, if it has none yet.
  virtual void allocate(Expr array) = 0;
  /// Makes `array` hold the elements of `base`.
  virtual void take(Expr array, Expr base, bool may_move) = 0;
  virtual void release(Expr array) = 0;
  /// A slot is a place that a label's exits pass an array to. All are passed at once.
  virtual void declare_slot(Expr slot) = 0;
  virtual void pass(const std::vector<Transfer>& transfers) = 0;
  virtual void receive(Expr array, Expr slot) = 0;
  /// May evaluate, before a loop, what does not change in it.
  virtual void prepare(graph::Loop& /*loop*/) {}
  /// A statement other than a map or control flow.
  virtual void emit_other(graph::Statement& statement) = 0;
  /// Leaves the function if the caller has asked the launch to stop.
  virtual void stop_if_cancelled() = 0;
  Value is_cancelled(Value launch);

  virtual void emit_statement(graph::Statement& statement);
  /// Runs `body`, whose exits to `id` give `results` their values.
  void emit_labelled(int id, const Exprs& results, const Action& body);
  /// Lets lanes take different paths, where there are lanes.
  void allow_divergence(plan::Divergence divergence) { divergence_ = std::move(divergence); }

  bool owns(Expr array) const { return owned_.contains(array); }
  /// Gives up `array` if the current statement is the last to use it.
  bool claim(Expr array);
  void own(Expr array) { owned_.insert(array); }
  int site() const { return current_->site; }

 private:
  struct Label {
    Exprs slots;
    std::vector<Variable> scalars{};
    graph::ExprSet live{};
    Value next{};
    Value end{};
    /// In place of jumps: the lanes that have gone on past the construct, and those that go round a loop again.
    std::optional<Variable> passed{};
    Variable repeating{};
  };

  void emit_from(graph::Region& region, graph::Region::iterator first);
  void emit_exit(const graph::Exit& exit);
  void emit_branch(graph::If& branch);
  void emit_loop(graph::Loop& loop);
  void emit_pass(graph::Loop& loop, Label& label, Value counter);
  void emit_masked_passes(graph::Loop& loop, Label& label, Value trips);
  void emit_until_settled(graph::Loop& loop, Label& label, Value trips);
  bool is_masked(int label) const { return builder().lanes() > 1 && divergence_ && divergence_->is_masked(label); }
  Label& declare_label(int id, const Exprs& slots);
  void pass_to(const Label& label, const Exprs& values, bool is_initial);
  void receive_from(const Label& label, const Exprs& symbols);
  void release_all_but(const graph::ExprSet& live);

  Liveness liveness_;
  std::optional<plan::Divergence> divergence_;
  std::unordered_map<int, Label> labels_;
  graph::ExprSet owned_;
  graph::ExprSet pinned_;  ///< Live at the head of an enclosing loop.
  graph::Statement* current_ = nullptr;
};

}  // namespace matfuse::loop
