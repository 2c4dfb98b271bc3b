// Scans on a CPU. A thread takes a block of lines, and advances it a few steps at a time, vector by vector.
// What is contiguous along the steps rather than across the lines is transposed in registers, a square at a time.
#include <algorithm>

#include "graph/traverse.hpp"
#include "loop/cpu/transpose.hpp"
#include "loop/lanes.hpp"
#include "loop/schedules.hpp"
#include "plan/access.hpp"
#include "view/layout.hpp"

#include "loop/indexed_access.hpp"
#include "plan/costs/cost.hpp"
namespace matfuse::loop {
namespace {

constexpr int kLongestBlock = 512;
constexpr int kLargestSquare = 16;
constexpr int kCacheLine = 64;
constexpr int kCollectedSteps = 256;
constexpr int kRowLength = kCacheLine + kCollectedSteps;

class ScanSchedule {
 public:
  ScanSchedule(KernelEmitter& emitter, graph::Kernel& kernel)
      : b_(emitter.builder()),
        emitter_(emitter),
        kernel_(kernel),
        loop_(*kernel.body.front().as<graph::Loop>()),
        line_(kernel.counters[0]),
        lanes_(std::min(choose_width(b_.machine(), values_in(kernel.body)).narrow, kLargestSquare)) {
    for (const Expr state : loop_.carried) states_.push_back(buffer(state.type(), kLongestBlock));
    find_staged();
  }

  /// The lines in a block, in whole vectors.
  Expr block() const {
    const Expr extent = kernel_.extents[0];
    const Expr count = ceil_quot(extent, max(min(kernel_.span, kLongestBlock), 1));
    return max(ceil_quot(ceil_quot(extent, count), like(extent, lanes_)), 1) * lanes_;
  }

  void emit_block(Value first, Value end) {
    first_ = first;
    end_ = end;
    for_vectors([&](Value line) { on_lines(line, [&] { store_states(line, emitter_.emit_all(loop_.initial)); }); });
    trips_ = emitter_.emit(loop_.trips);
    is_turned() ? run_turned() : run_adjacent();
    if (kernel_.body.size() == 1) return;
    for_vectors([&](Value line) {
      on_lines(line, [&] {
        for (std::size_t k = 0; k < states_.size(); ++k) emitter_.bind(loop_.results[k], load_state(k, line));
        emitter_.emit_map(*kernel_.body.back().as<graph::Map>());
      });
    });
  }

 private:
  /// An operand or a result that is transposed.
  struct Staged {
    Expr array;
    Expr offset;
    Value square{};  ///< A vector for each step.
    Value rows{};    ///< A stretch of a result for each line.
  };

  /// Whether most arrays are contiguous along the steps. A block is then one vector of lines.
  bool is_turned() const { return kernel_.span.is(1); }

  Value buffer(Element type, int count) { return aligned_stack(b_, count * size_of(type)); }

  void find_staged() {
    graph::ExprSet inner = graph::symbols_defined(kernel_.body);
    inner.erase(loop_.counter);
    const auto is_crosswise = [&](Expr array, Expr offset) {
      return offset->traits == 0 && !graph::mentions_any(offset, inner) &&
             plan::stride_along(offset, line_) == plan::Stride::Other &&
             plan::stride_along(offset, loop_.counter) == plan::Stride::Unit &&
             (view::is_dense(array, Layout::ColumnMajor) || view::is_dense(array, Layout::RowMajor));
    };
    graph::for_each_node(loop_.body, [&](Expr e) {
      if (e.is(graph::Kind::Read) && is_crosswise(e[0], e[1]))
        reads_.push_back({e[0], e[1], buffer(e.type(), lanes_ * lanes_)});
    });
    for (const graph::Statement& statement : loop_.body) {
      const auto* map = statement.as<graph::Map>();
      if (map == nullptr || is_let(*map) || !is_turned()) continue;
      for (const graph::Output& output : map->outputs) {
        const Element type = output.result.type();
        if (is_crosswise(output.result, output.at[0]))
          writes_.push_back(
              {output.result, output.at[0], buffer(type, lanes_ * lanes_), buffer(type, lanes_ * kRowLength)});
      }
    }
  }

  void for_vectors(const std::function<void(Value)>& body) { b_.for_range(first_, end_, b_.integer(lanes_), body); }

  void on_lines(Value line, const Action& body) {
    on_vector(b_, line, end_, lanes_, [&](Value lines) { emitter_.with(line_, lines, body); });
  }

  // Buffers have room for every lane, so they need no mask.
  Value load(Element type, Value buffer, Value first) {
    Value vector;
    b_.with_lanes(lanes_, {}, [&] { vector = b_.load(type, buffer, b_.ramp(first, b_.integer(1), lanes_)); });
    return vector;
  }

  void store(Value buffer, Value first, Value vector) {
    b_.with_lanes(lanes_, {}, [&] { b_.store(buffer, b_.ramp(first, b_.integer(1), lanes_), vector); });
  }

  Value load_state(std::size_t k, Value line) { return load(loop_.carried[k].type(), states_[k], line - first_); }

  void store_states(Value line, const Values& values) {
    for (std::size_t k = 0; k < values.size(); ++k) store(states_[k], line - first_, values[k]);
  }

  /// Transposes a square into `rows`.
  void turn(const Staged& staged, Value rows, Value first, std::int64_t row_length) {
    const Element type = staged.array.type() == Element::Bool ? Element::U8 : staged.array.type();
    Values vectors;
    for (std::int64_t k = 0; k < lanes_; ++k) vectors.push_back(load(type, staged.square, b_.integer(k * lanes_)));
    transpose(vectors);
    for (std::int64_t k = 0; k < lanes_; ++k) store(rows, first + b_.integer(k * row_length), vectors[k]);
  }

  // Masked loads do not set off the prefetcher, so whole vectors get a copy of the code without them.
  void on_whole_vector_if_possible(Value first, Value end, const std::function<void(Value)>& body) {
    b_.when(
        first + lanes_ <= end, [&] { b_.with_lanes(lanes_, {}, [&] { body(b_.ramp(first, b_.integer(1), lanes_)); }); },
        [&] { on_vector(b_, first, end, lanes_, body); });
  }

  void for_lines(Value line, const std::function<void(Value)>& body) {
    b_.for_range(line, min(line + lanes_, end_), b_.integer(1),
                 [&](Value each) { emitter_.with(line_, each, [&] { body(each - line); }); });
  }

  void fill(const Staged& staged, Value line, Value step) {
    // A step may guard its read, which then need not be in range.
    const Expr is_inside = (staged.offset >= 0) & (staged.offset < graph::element_count(staged.array));
    const Expr element = read(staged.array, {staged.offset});
    constexpr double kBytesAhead = 512;
    emitter_.looking_ahead(loop_.counter, kBytesAhead / size_of(element.type()), [&] {
      on_whole_vector_if_possible(step, trips_, [&](Value steps) {
        for_lines(line, [&](Value k) {
          emitter_.with(loop_.counter, steps, [&] {
            store(staged.square, k * lanes_, emitter_.emit(cond(is_inside, element, like(element, 0))));
          });
        });
      });
    });
    turn(staged, staged.square, b_.integer(0), lanes_);
  }

  /// The last step up to this one at which the line's result starts a cache line.
  Value aligned_step(const Staged& staged, Value step) {
    const Value offset = emitter_.emit(substitute(staged.offset, loop_.counter, like(line_, 0))) + step;
    const int per_line = kCacheLine / size_of(staged.array.type());
    return step - (offset & (per_line - 1));
  }

  // Writes a row in whole cache lines, which may bypass the cache. What is left over moves to its front.
  void drain(const Staged& staged, Value row, Value start, Value stop) {
    const int size = size_of(staged.array.type());
    const int per_line = kCacheLine / size;
    const Expr value = line_.pool().symbol(staged.array.type());
    const auto write = [&](Value steps) {
      emitter_.with(loop_.counter, steps, [&] {
        b_.with_lanes(per_line, {}, [&] { emitter_.bind(value, b_.load(value.type(), row, steps - start)); });
        emitter_.emit_map({{}, {{staged.array, {}, {staged.offset}, value}}});
      });
    };
    const Value begin = max(aligned_step(staged, start), 0);
    const Value end = select(stop < trips_, aligned_step(staged, stop), stop);
    const Variable next = b_.variable(min(aligned_step(staged, begin + (per_line - 1)), end));
    b_.when(begin < next.get(), [&] { on_vector(b_, begin, next.get(), per_line, write); });
    for_whole_vectors(b_, next, end, per_line, write);
    for_masked_vectors(b_, next, end, per_line, write);
    const Value rest = b_.address(row, b_.integer(kCollectedSteps - per_line), size);
    b_.effect(Opcode::Store,
              {b_.address(row, b_.integer(-per_line), size), b_.emit(Opcode::Load, {Element::U8, kCacheLine}, {rest})});
  }

  void run_turned() {
    b_.for_range(b_.integer(0), trips_, b_.integer(kCollectedSteps), [&](Value start) {
      const Value stop = min(start + kCollectedSteps, trips_);
      b_.for_range(start, stop, b_.integer(lanes_), [&](Value step) {
        for (const Staged& staged : reads_) fill(staged, first_, step);
        on_lines(first_, [&] { advance(first_, step); });
        for (const Staged& staged : writes_) turn(staged, staged.rows, step - start + kCacheLine, kRowLength);
      });
      for (const Staged& staged : writes_) {
        for_lines(first_, [&](Value k) {
          drain(staged, b_.address(staged.rows, k * kRowLength + kCacheLine, size_of(staged.array.type())), start,
                stop);
        });
      }
    });
  }

  void run_adjacent() {
    constexpr int kMostCopied = 150;
    int cost = 0;
    graph::for_each_node(loop_.body, [&](Expr e) { cost += plan::own_cost(e); });
    b_.for_range(b_.integer(0), trips_, b_.integer(lanes_), [&](Value step) {
      for_vectors([&](Value line) {
        for (const Staged& staged : reads_) fill(staged, line, step);
        const auto body = [&](Value lines) { emitter_.with(line_, lines, [&] { advance(line, step); }); };
        cost <= kMostCopied ? on_whole_vector_if_possible(line, end_, body) : on_vector(b_, line, end_, lanes_, body);
      });
    });
  }

  void emit_step(const graph::Map& map, Value row) {
    Exprs all;
    for (const graph::Output& output : map.outputs) all.push_back(output.value);
    const Values values = emitter_.emit_all(all);
    graph::Map rest;
    for (std::size_t k = 0; k < all.size(); ++k) {
      const auto staged = std::ranges::find(writes_, map.outputs[k].result, &Staged::array);
      staged != writes_.end() ? store(staged->square, row, values[k]) : rest.outputs.push_back(map.outputs[k]);
    }
    emitter_.emit_map(rest);
  }

  /// Makes as many steps as there are lanes.
  void advance(Value line, Value first) {
    std::vector<Variable> states;
    for (std::size_t k = 0; k < states_.size(); ++k) states.push_back(b_.variable(load_state(k, line)));
    const auto one_step = [&](Value step) {
      const Value row = (step - first) * lanes_;
      for (std::size_t k = 0; k < states.size(); ++k) emitter_.bind(loop_.carried[k], states[k].get());
      for (const Staged& staged : reads_)
        emitter_.bind(read(staged.array, {staged.offset}), load(staged.array.type(), staged.square, row));
      for (const graph::Statement& statement : loop_.body) {
        if (const auto* map = statement.as<graph::Map>()) emit_step(*map, row);
      }
      const Values next = emitter_.emit_all(loop_.body.back().as<graph::Exit>()->values);
      for (std::size_t k = 0; k < states.size(); ++k) states[k].set(next[k]);
    };
    emitter_.looking_ahead(loop_.counter, 2.0 * lanes_, [&] {
      b_.for_range(first, min(first + lanes_, trips_), b_.integer(1),
                   [&](Value step) { emitter_.with(loop_.counter, step, [&] { one_step(step); }); });
    });
    Values last;
    for (const Variable& state : states) last.push_back(state.get());
    store_states(line, last);
  }

  Builder& b_;
  KernelEmitter& emitter_;
  graph::Kernel& kernel_;
  graph::Loop& loop_;
  Expr line_;
  int lanes_;
  Values states_;
  std::vector<Staged> reads_;
  std::vector<Staged> writes_;
  Value trips_;
  Value first_;
  Value end_;
};

}  // namespace

Value launch_scan(const Launcher& launcher, Value launch, graph::Kernel& kernel) {
  CpuKernelWriter writer(launcher, kernel);
  KernelEmitter& emitter = writer.emitter;
  ScanSchedule schedule(emitter, kernel);
  const Expr block = schedule.block();
  Exprs tiles = kernel.extents;
  tiles[0] = ceil_quot(tiles[0], block);
  return writer.launch(launch, tiles, [&](const Values& digits) {
    for (std::size_t axis = 1; axis < digits.size(); ++axis) emitter.bind(kernel.counters[axis], digits[axis]);
    const Value first = digits[0] * emitter.emit(block);
    schedule.emit_block(first, min(first + emitter.emit(block), emitter.emit(kernel.extents[0])));
  });
}

}  // namespace matfuse::loop
