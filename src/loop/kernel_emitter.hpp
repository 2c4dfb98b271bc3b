#pragma once

#include "loop/captures.hpp"
#include "loop/region_emitter.hpp"

namespace matfuse::loop {

/// What a kernel needs of the host program that launches it.
struct Launcher {
  Emitter& host;
  Program& program;
  /// The address of an array on the kernel's device.
  std::function<Value(Expr array, abi::Access access)> address;
  /// The number in the module of a site of the graph.
  std::function<int(int site)> site_number;
  /// Results that lie on top of an operand, and those operands.
  graph::ExprSet overlaid;
};

/// The body of a kernel. Whatever the host can compute is captured, and local arrays live in scratch memory.
class KernelEmitter : public RegionEmitter {
 public:
  /// `context` is the launch on a CPU, and the failure record on a GPU.
  KernelEmitter(Builder& builder, const Launcher& launcher, graph::Kernel& kernel, Value context, Value scratch);

  /// Emits the body for the counters as they are bound now.
  void emit_item();
  void stop_if_cancelled() override;
  /// Memory that lasts from item to item. It must be asked for before any item is emitted.
  Value reserve_scratch(int bytes);
  const Values& captures() { return captures_.values(); }
  /// What the items that run together need, which on a GPU is their shared memory.
  Expr scratch_bytes() const { return has_own_scratch() ? like(most_scratch_, 0) : most_scratch_; }

 protected:
  Memory memory(Expr array, abi::Access access) override;
  void fail(int site, const Values& details) override;
  Value import(Expr e) override { return captures_.import(e); }
  void allocate(Expr array) override;
  void take(Expr array, Expr base, bool may_move) override;
  void release(Expr /*array*/) override {}
  void declare_slot(Expr slot) override { locals_.erase(slot); }
  void pass(const std::vector<Transfer>& transfers) override;
  void receive(Expr array, Expr slot) override;
  void prepare(graph::Loop& loop) override;
  void emit_other(graph::Statement& statement) override;

  const Launcher& launcher_;
  graph::Kernel& kernel_;
  Value scratch_;
  Captures captures_;

 private:
  bool is_result(Expr array) const;
  bool has_own_scratch() const { return builder().machine().is_gpu() && kernel_.lanes == graph::Lanes::AcrossItems; }
  void copy(Expr from, Expr to);

  Value context_;
  graph::ExprSet read_;
  graph::ExprMap<Value> addresses_;
  bool stops_at_failure_ = false;
  graph::ExprMap<Expr> locals_;  ///< Offsets into the scratch memory, in bytes.
  int reserved_bytes_ = 0;
  Expr next_scratch_;
  Expr most_scratch_;
};

}  // namespace matfuse::loop
