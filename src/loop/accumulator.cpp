#include "loop/accumulator.hpp"

#include <bit>

namespace matfuse::loop {
namespace {

template <class Change>
Accumulator::Partial each_part(Accumulator::Partial partial, Change change) {
  return {change(partial.value), partial.position ? change(partial.position) : Value()};
}

}  // namespace

Accumulator::Accumulator(Builder& b, scalar::Reducer reducer, Element type, int lanes)
    : b_(&b), reducer_(reducer), value_(b.variable(b.constant(identity(reducer, type)), lanes)) {
  if (has_position()) position_ = b.variable(b.integer(0), lanes);
}

// Any number beats NaN, which the best starts as.
Value Accumulator::is_better(Value candidate, Value best) const {
  if (candidate.element() == Element::Bool)
    return reducer_ == scalar::Reducer::ArgMin ? ~candidate & best : candidate & ~best;
  const Value is_no_better = reducer_ == scalar::Reducer::ArgMin ? best <= candidate : best >= candidate;
  return is_float(candidate.element()) ? ~is_no_better & eq(candidate, candidate) : ~is_no_better;
}

Accumulator::Partial Accumulator::combine(Partial a, Partial b) const {
  if (!has_position()) return {apply(combiner(reducer_), {a.value, b.value})};
  const Value takes_b = is_better(b.value, a.value) | (eq(a.value, b.value) & (b.position < a.position));
  return {select(takes_b, b.value, a.value), select(takes_b, b.position, a.position)};
}

void Accumulator::set(Partial partial) const {
  value_.set(partial.value);
  if (has_position()) position_.set(partial.position);
}

void Accumulator::add(Value term, Value position) const {
  if (!has_position()) return set(combine(partial(), {term}));
  const Value takes_term = is_better(term, value_.get());
  set({select(takes_term, term, value_.get()), select(takes_term, position, position_.get())});
}

void Accumulator::add_product(Value x, Value y) const { value_.set(mul_add(x, y, value_.get())); }

void Accumulator::merge(Partial other) const {
  for (int half = other.value.lanes() / 2; half >= value_.slot.lanes(); half /= 2) {
    other = combine(each_part(other, [&](Value x) { return b_->slice(x, 0, half); }),
                    each_part(other, [&](Value x) { return b_->slice(x, half, half); }));
  }
  set(combine(partial(), other));
}

void Accumulator::merge_neighbours(Value threads) const {
  for (int distance = 1; distance < b_->machine().warp_size; distance *= 2) {
    b_->when(threads > distance, [&] {
      merge(each_part(partial(), [&](Value x) {
        return b_->emit(Opcode::Exchange, x.type(), {x, b_->integer(distance, Element::I32)}, kByXor);
      }));
    });
  }
}

void Accumulator::save(Value scratch, Value slot) const {
  const Value place = b_->address(scratch, slot, has_position() ? 2 * sizeof(double) : size_of(value_.slot.element()));
  b_->store(place, b_->integer(0), value_.get());
  if (has_position()) b_->store(place, b_->integer(1), position_.get());
}

Accumulator::Partial Accumulator::saved(Value scratch, Value slot) const {
  const Element type = value_.slot.element();
  const Value place = b_->address(scratch, slot, has_position() ? 2 * sizeof(double) : size_of(type));
  return {b_->load(type, place, b_->integer(0)),
          has_position() ? b_->load(Element::I64, place, b_->integer(1)) : Value()};
}

void Accumulator::merge_team(Value threads, Value scratch) const {
  Builder& b = *b_;
  merge_neighbours(threads);
  const int warp_size = b.machine().warp_size;
  const int log_warp = std::countr_zero<unsigned>(warp_size);
  const Value warps = threads >> log_warp;
  b.when(warps > 1, [&] {
    const Value thread = b.emit(Opcode::ThreadIndex, {Element::I64});
    b.effect(Opcode::Barrier);
    b.when(eq(thread & (warp_size - 1), 0), [&] { save(scratch, thread >> log_warp); });
    b.effect(Opcode::Barrier);
    // A block may have more narrow warps than one of them has threads.
    const bool is_narrow = warp_size < kWarpSize;
    const Value first = thread & ((is_narrow ? min(warps, warp_size) : warps) - 1);
    set(saved(scratch, first));
    if (is_narrow)
      b.for_range(b.integer(warp_size), warps, b.integer(warp_size),
                  [&](Value k) { merge(saved(scratch, first + k)); });
    merge_neighbours(warps);
  });
}

void Accumulator::merge_column(Value threads, Value spacing, Value scratch) const {
  Builder& b = *b_;
  b.when(threads > 1, [&] {
    const Value thread = b.emit(Opcode::ThreadIndex, {Element::I64});
    b.effect(Opcode::Barrier);
    save(scratch, thread);
    b.effect(Opcode::Barrier);
    const Variable half = b.variable(threads * spacing >> 1);
    b.repeat_while([&] { return half.get() >= spacing; },
                   [&] {
                     b.when(thread < half.get(), [&] {
                       merge(saved(scratch, thread + half.get()));
                       save(scratch, thread);
                     });
                     b.effect(Opcode::Barrier);
                     half.set(half.get() >> 1);
                   });
    set(saved(scratch, thread & (spacing - 1)));
  });
}

}  // namespace matfuse::loop
