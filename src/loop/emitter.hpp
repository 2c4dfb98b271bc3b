// Expressions and maps to loop IR. The host program and both kinds of kernel are written through it;
// they differ in where arrays live, how a failure is reported, and who shares a loop.
#pragma once

#include "base/diagnostic.hpp"
#include "graph/ir.hpp"
#include "loop/accumulator.hpp"
#include "loop/lanes.hpp"
#include "plan/interior.hpp"

namespace matfuse::loop {

using graph::Expr;
using graph::Exprs;
using plan::find_interior;
using plan::Interior;
using plan::values_in;

class Team;

class Emitter {
 public:
  /// Who shares the iterations of a map or a reduction that is not already inside a shared one.
  enum class Sharing : std::uint8_t { Nobody, VectorLanes, Team };

  /// Where an array's elements are.
  struct Memory {
    Value pointer;
    bool per_lane = false;   ///< Each lane has its own array, and the lanes of an element lie together.
    std::uint8_t hints = 0;  ///< For loads.
    Value streams{};         ///< A run-time flag: whole, aligned vectors may bypass the cache.
  };

  Emitter(Builder& builder, Sharing sharing) : b_(builder), sharing_(sharing) {}
  virtual ~Emitter() = default;
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  Builder& builder() const { return b_; }
  Value emit(Expr e);
  /// Reductions over one index share a loop.
  Values emit_all(const Exprs& all);
  /// Stores to the arrays that `memory` finds, and binds the scalars.
  void emit_map(const graph::Map& map);

  void bind(Expr symbol, Value value);
  /// What `body` binds and computes is forgotten after it.
  void scoped(const Action& body);
  /// Runs `body` with an index or a counter bound to `value`.
  void with(Expr variable, Value value, const Action& body);
  /// In `body`, a vector read also prefetches what it will read once `variable` has risen by `distance`.
  /// For walks that jump too far for the hardware to follow.
  void looking_ahead(Expr variable, double distance, const Action& body);
  /// Runs `body` for each value of `variable` in [begin, end): on wide vectors in the interior, and on narrow masked
  /// ones elsewhere.
  void sweep(Expr variable, Value begin, Value end, Width width, const Interior& interior, Alignment alignment,
             const Action& body);
  /// Runs `body` where the facts of `interior` hold.
  void in_interior(const Interior& interior, const Action& body);

 protected:
  virtual Memory memory(Expr array, abi::Access access) = 0;
  /// Reports a failed check, whose details are scalars.
  virtual void fail(int site, const Values& details) = 0;
  /// The value of `e` if it comes from outside this function, and else null.
  virtual Value import(Expr /*e*/) { return {}; }
  virtual Value compute_read(Expr e);
  virtual void store(Expr array, Expr position, Value value);
  /// The team that shares this item, on a GPU.
  virtual Team& team() { throw InternalError("only a GPU has teams"); }
  /// How many steps a reduction that nobody shares takes, if that is known by the time that the device compiles it, and
  /// else 0. Null where it never is.
  virtual Value known_steps(Expr /*extent*/) { return {}; }

  void check(Value ok, int site, const Exprs& details);
  bool is_team() const { return sharing_ == Sharing::Team; }
  Expr lane_variable() const { return lane_variable_; }

 private:
  struct Known {
    Value value;
    std::size_t depth = 0;
  };
  struct Bound {
    Value value;
    std::size_t depth = 0;
  };

  Value lookup(Expr e) const;
  Value compute(Expr e);
  /// gathers.cpp. Null where a plain load is as good.
  Value gather(Expr e, const Memory& source, Value offset);
  Value compute_pick(Expr e);
  Value compute_cond(Expr e);
  Value element_offset(const Memory& memory, Expr offset);
  void prefetch(Expr read, Value pointer, Value offset);
  void prefetch_run(Expr read, double elements);
  void store_at(Expr array, Expr position, Value offset, Value value);

  void emit_transposing_copy(const graph::Map& map);

  // sweeps.cpp
  void hoist(const Exprs& bodies, std::uint32_t levels);
  bool should_share(Expr index, const Exprs& bodies);
  void emit_axes(const graph::Map& map, Exprs axes, const Exprs& bodies);
  void emit_unrolled(const graph::Map& map);
  void emit_point(const graph::Map& map);
  void emit_reductions(const Exprs& group);
  using Accumulators = std::vector<Accumulator>;
  Accumulators accumulators(const Exprs& group, int lanes);
  void accumulate(const Exprs& group, const Accumulators& into, Value index);
  void reduce_in_order(const Exprs& group, const Accumulators& totals, Value begin, Value end);
  void reduce_range(const Exprs& group, const Accumulators& totals, Value begin, Value end, Sharing sharing);

  Builder& b_;
  Sharing sharing_;
  Expr lane_variable_;
  const Interior* interior_ = nullptr;
  std::pair<Expr, double> ahead_;
  graph::ExprMap<Known> known_;
  std::vector<std::pair<Expr, Known>> undo_;
  std::array<Bound, 32> indices_{};
  std::size_t depth_ = 0;
};

}  // namespace matfuse::loop
