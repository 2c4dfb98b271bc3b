#pragma once

#include "loop/builder.hpp"

namespace matfuse::loop {

/// The running state of a reduction, with one partial result in each lane.
class Accumulator {
 public:
  struct Partial {
    Value value;
    Value position{};  ///< For the Arg reducers.
  };

  Accumulator(Builder& b, scalar::Reducer reducer, Element type, int lanes);

  /// Takes in a term that comes after all those before it.
  void add(Value term, Value position) const;
  void add_product(Value x, Value y) const;
  /// Takes in a partial result of any earlier or later terms, with any multiple of this one's lanes.
  void merge(Partial other) const;
  /// Combines a team of GPU threads, so that each has the total. A team larger than a warp is a block, and needs
  /// 16 bytes of `scratch` for each warp.
  void merge_team(Value threads, Value scratch) const;
  /// The same where a team's threads lie `spacing` apart in the block. `scratch` has 16 bytes for each thread.
  void merge_column(Value threads, Value spacing, Value scratch) const;

  Partial partial() const { return {value_.get(), has_position() ? position_.get() : Value()}; }
  Value result() const { return has_position() ? position_.get() : value_.get(); }

 private:
  bool has_position() const { return gives_position(reducer_); }
  Value is_better(Value candidate, Value best) const;
  Partial combine(Partial a, Partial b) const;
  void set(Partial partial) const;
  void save(Value scratch, Value slot) const;
  Partial saved(Value scratch, Value slot) const;
  void merge_neighbours(Value threads) const;

  Builder* b_;
  scalar::Reducer reducer_;
  Variable value_;
  Variable position_;
};

}  // namespace matfuse::loop
