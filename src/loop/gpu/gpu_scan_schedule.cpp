// Scans on a GPU. A block advances its lines a tile of steps at a time, with a thread for each line, while it fetches
// the next tile. Tiles pass through shared memory, so that each array is read or written in the order in which it lies.
// Where lines are few, a block has further threads that only move tiles.
#include <algorithm>

#include "graph/traverse.hpp"
#include "loop/gpu/gpu_loop_schedules.hpp"
#include "loop/gpu/scan_staging.hpp"
#include "plan/bounds.hpp"
#include "plan/producers.hpp"

namespace matfuse::loop {
namespace {

// What a thread's registers usually hold of the next tile.
constexpr int kUsualWords = 64;
constexpr int kLogMostThreads = 8;

class GpuScanSchedule {
 public:
  GpuScanSchedule(GpuEmitter& emitter, graph::Kernel& kernel, graph::Region& body)
      : b_(emitter.builder()),
        emitter_(emitter),
        kernel_(kernel),
        loop_(*body.front().as<graph::Loop>()),
        finals_(body.size() > 1 ? std::next(body.begin())->as<graph::Map>() : nullptr),
        staging_(stage_scan(kernel, loop_)),
        share_(static_cast<int>(kernel.span.integer().value_or(kSmallestShare))) {
    while (share_ > kSmallestShare && share_ * std::max<int>(staging_.words, std::ssize(staging_.writes)) > kUsualWords)
      share_ /= 2;
    choose_shape();
    lay_out();
  }

  Value launch(Value launch) {
    return emitter_.launch(launch, ceil_quot(count_, lines_), lines_ * movers_, shared_bytes_);
  }

  void emit_block() {
    const Value line = emitter_.block_index() * emitter_.fixed(lines_) + row_;
    const Value exists = line < emitter_.emit(count_);
    const Values digits = emitter_.digits_of(min(line, emitter_.emit(count_ - 1)), kernel_.extents);
    for (std::size_t axis = 0; axis < digits.size(); ++axis) emitter_.bind(kernel_.counters[axis], digits[axis]);
    trips_ = select(exists, emitter_.emit(loop_.trips), like(line, 0));
    publish_lines();
    for (const Value initial : emitter_.emit_all(loop_.initial)) states_.push_back(b_.variable(initial));
    emitter_.scoped([&] {
      for (const Expr e : staging_.invariant) emitter_.bind(e, emitter_.emit(cond(loop_.trips > 0, e, like(e, 0))));
      run_tiles();
    });
    if (finals_ == nullptr) return;
    for (std::size_t k = 0; k < states_.size(); ++k) emitter_.bind(loop_.results[k], states_[k].get());
    b_.when(exists & eq(row_, thread_), [&] { emitter_.emit_map(*finals_); });
  }

 private:
  /// An element of a tile, which one thread moves.
  struct Place {
    Value slot;
    Value offset;
    Value exists;
  };

  void for_each_staged(const std::function<void(Staged&)>& visit) {
    for (std::vector<Staged>* list : {&staging_.reads, &staging_.writes}) std::ranges::for_each(*list, visit);
  }

  /// For each result, an operand whose tile it can take over, or null.
  std::vector<Staged*> predecessors() {
    std::vector<Staged*> found;
    for (const Staged& result : staging_.writes) {
      const auto alike = std::ranges::find_if(staging_.reads, [&](Staged& operand) {
        return size_of(operand.held.type()) == size_of(result.held.type()) && operand.along != Along::CommonSteps &&
               result.along != Along::CommonSteps && std::ranges::count(found, &operand) == 0;
      });
      found.push_back(alike != staging_.reads.end() ? &*alike : nullptr);
    }
    return found;
  }

  void choose_shape() {
    const int most_tile_bytes = std::min(40 << 10, b_.machine().shared_bytes() * 5 / 8);
    constexpr double kEnoughLines = 48 << 10;
    int bytes = 0;
    bool is_crosswise = false;
    for_each_staged([&](Staged& staged) {
      bytes += size_of(staged.held.type());
      is_crosswise |= staged.along == Along::Steps;
    });
    for (const Staged* operand : predecessors()) bytes -= operand != nullptr ? size_of(operand->held.type()) : 0;
    int log_warps = kLogMostThreads - std::countr_zero<unsigned>(kWarpSize);
    while (log_warps > 0 && (bytes * share_ * kWarpSize << log_warps) > most_tile_bytes) --log_warps;
    const Expr one = like(count_, 1);
    const Expr steps = plan::upper_bound(loop_.trips, {kernel_.counters.begin(), kernel_.counters.end()});
    Expr wanted = max(quot(like(one, kEnoughLines), max(count_, 1)), is_crosswise ? kWarpSize / share_ : 1);
    if (steps) wanted = min(wanted, ceil_quot(steps, like(one, share_)));
    movers_ = one << ceil_log2(wanted, log_warps);
    // Warps that drift apart would each fetch the sectors between them.
    lines_ =
        select(eq(movers_, 1) & (count_ >= kEnoughLines), one * (is_crosswise ? 1 : 1 << log_warps), one) * kWarpSize;
    depth_ = emitter_.fixed(movers_) * share_;
    row_ = thread_ & (emitter_.fixed(lines_) - 1);
  }

  Value reserve(Expr bytes) {
    const Expr unit = like(bytes, kWidestAccess);
    const Expr start = std::exchange(shared_bytes_, shared_bytes_ + ceil_quot(bytes, unit) * unit);
    return b_.address(b_.emit(Opcode::SharedMemory, {Element::Pointer}), emitter_.fixed(start), 1);
  }

  // A tile lies in panels as wide as a thread's share, so that those elements are a constant distance apart.
  // An odd number of words in a row puts the elements of a column in different banks.
  int pitch_of(const Staged& staged) const { return share_ + std::max(kWordBytes / size_of(staged.held.type()), 1); }
  Expr panel_of(const Staged& staged) const {
    return staged.along == Along::CommonSteps ? like(lines_, share_) : lines_ * pitch_of(staged) + share_;
  }

  Value slot(const Staged& staged, Value row, Value column) const {
    if (staged.along == Along::CommonSteps) return column;
    return quot(column, share_) * emitter_.fixed(panel_of(staged)) + row * pitch_of(staged) + (column & (share_ - 1));
  }

  void lay_out() {
    all_trips_ = reserve(lines_ * sizeof(std::int64_t));
    const auto add_tile = [&](Staged& staged) {
      staged.tile = reserve(panel_of(staged) * movers_ * size_of(staged.held.type()));
    };
    std::ranges::for_each(staging_.reads, add_tile);
    const std::vector<Staged*> operands = predecessors();
    for (std::size_t k = 0; k < operands.size(); ++k)
      operands[k] != nullptr ? static_cast<void>(staging_.writes[k].tile = operands[k]->tile)
                             : add_tile(staging_.writes[k]);
    for_each_staged([&](Staged& staged) {
      if (staged.along == Along::Steps && !even_spacing(staged)) staged.bases = reserve(lines_ * sizeof(std::int64_t));
    });
  }

  // Threads that run along the steps need to know of each other's lines.
  void publish_lines() {
    b_.when(eq(row_, thread_), [&] {
      emitter_.scoped([&] {
        b_.store(all_trips_, row_, trips_);
        for_each_staged([&](Staged& staged) {
          if (staged.bases) b_.store(staged.bases, row_, emitter_.emit(staged.course.base));
        });
      });
    });
    b_.effect(Opcode::Barrier);
    const Variable most = b_.variable(emitter_.emit(loop_.trips));
    if (!are_lines_alike()) {
      b_.for_range(b_.integer(0), emitter_.fixed(lines_), b_.integer(1),
                   [&](Value row) { most.set(max(most.get(), b_.load(Element::I64, all_trips_, row))); });
    }
    most_trips_ = most.get();
  }

  Value log_of(Expr power) { return emitter_.fixed(ceil_log2(power, kLogMostThreads)); }
  static Value clamped(Value count, Value most) { return convert(Element::I32, min(max(count, 0), most)); }

  bool are_lines_alike() const {
    return !graph::mentions_any(loop_.trips, {kernel_.counters.begin(), kernel_.counters.end()});
  }

  /// Where the lines start, if that needs no table.
  std::optional<scalar::Affine> even_spacing(const Staged& staged) const {
    if (kernel_.counters.size() > 1 || !are_lines_alike()) return {};
    return as_affine(staged.course.base, kernel_.counters[0]);
  }

  int share_of(const Staged& staged) const { return staged.along == Along::CommonSteps ? 1 : share_; }

  using Visitor = std::function<void(int k, const Place&)>;

  /// Visits `count` of the elements that this thread moves of the tile at `start`, from its element `first` on.
  void for_places(const Staged& staged, Value start, Value first, int count, const Visitor& visit) {
    if (staged.along == Along::Steps) return for_rows(staged, start, first, count, visit);
    const Value base = emitter_.emit(staged.course.base);
    const Value slope = emitter_.emit(staged.course.slope);
    if (staged.along == Along::CommonSteps) {
      const Value column = thread_ & (depth_ - 1);
      return visit(0, {column, base + slope * (start + column), (thread_ < depth_) & (start + column < most_trips_)});
    }
    const Value column = (thread_ >> log_of(lines_)) * share_ + first;
    const Value left = clamped(trips_ - start - column, like(start, share_));
    const Value own = slot(staged, row_, column);
    Value offset = base + slope * (start + column);
    for (int k = 0; k < count; ++k, offset = offset + slope) visit(k, {own + k, offset, k < left});
  }

  // Such a block has a warp's worth of lines.
  void for_rows(const Staged& staged, Value start, Value first, int count, const Visitor& visit) {
    const int rows_at_once = kWarpSize / share_;
    const Value column = thread_ & (depth_ - 1);
    const Value step = start + column;
    const Value moved = emitter_.emit(staged.course.slope) * step;
    const Value top = first * rows_at_once + (rows_at_once == 1 ? like(first, 0) : thread_ >> log_of(movers_ * share_));
    const Value own = slot(staged, top, column);
    const auto slot_of = [&](int k) { return own + pitch_of(staged) * k * rows_at_once; };
    const std::optional<scalar::Affine> across = even_spacing(staged);
    if (!across) {
      for (int k = 0; k < count; ++k) {
        const Value row = top + k * rows_at_once;
        visit(k, {slot_of(k), b_.load(Element::I64, staged.bases, row) + moved,
                  step < b_.load(Element::I64, all_trips_, row)});
      }
      return;
    }
    const Value line = emitter_.block_index() * kWarpSize + top;
    const Value left =
        clamped(select(step < most_trips_, emitter_.emit(count_) - line, like(line, 0)), like(line, kWarpSize));
    const Value gap = emitter_.emit(across->slope * rows_at_once);
    Value offset = emitter_.emit(across->base) + emitter_.emit(across->slope) * line + moved;
    for (int k = 0; k < count; ++k, offset = offset + gap) visit(k, {slot_of(k), offset, k * rows_at_once < left});
  }

  void fetch(const Staged& staged, Value start) {
    for_places(staged, start, b_.integer(0), share_of(staged), [&](int k, const Place& place) {
      const Value is_safe =
          staged.may_be_outside ? place.exists & is_inside(emitter_, staged.array, place.offset) : place.exists;
      staged.fetched[k].set(load_if(emitter_, is_safe, staged.array, place.offset));
    });
  }

  void deposit(const Staged& staged) {
    for_places(staged, b_.integer(0), b_.integer(0), share_of(staged), [&](int k, const Place& place) {
      b_.when(staged.along == Along::CommonSteps ? thread_ < depth_ : b_.integer(1, Element::Bool),
              [&] { b_.store(staged.tile, place.slot, staged.fetched[k].get()); });
    });
  }

  void store(const Staged& staged, const Place& place, Value held) {
    const auto put = [&](const Values& mask) {
      emitter_.with(staged.held, held, [&] {
        Values operands{b_.address(emitter_.address_of(staged.array), place.offset, size_of(staged.array.type())),
                        convert(stored_type(staged.array), emitter_.emit(staged.stored))};
        operands.insert(operands.end(), mask.begin(), mask.end());
        b_.effect(Opcode::Store, operands);
      });
    };
    staged.held == staged.stored ? put({place.exists}) : b_.when(place.exists, [&] { put({}); });
  }

  void drain(const Staged& staged, Value start) {
    const int batch = std::min(share_of(staged), staged.held == staged.stored ? kSmallestShare : kSmallestShare / 2);
    b_.for_range(b_.integer(0), b_.integer(share_of(staged)), b_.integer(batch), [&](Value first) {
      emitter_.scoped([&] {
        std::vector<std::pair<Place, Value>> loaded;
        for_places(staged, start, first, batch, [&](int, const Place& place) {
          loaded.emplace_back(place, b_.load(staged.held.type(), staged.tile, place.slot));
        });
        for (const auto& [place, held] : loaded) store(staged, place, held);
      });
    });
  }

  void run_tiles() {
    for (Staged& staged : staging_.reads) {
      for (int k = 0; k < share_of(staged); ++k)
        staged.fetched.push_back(b_.variable(b_.real(stored_type(staged.array), 0)));
    }
    // The first turn only fetches.
    b_.for_range(-depth_, most_trips_, depth_, [&](Value start) {
      emitter_.scoped([&] {
        for (const Staged& staged : staging_.reads) deposit(staged);
        b_.effect(Opcode::Barrier);
        for (const Staged& staged : staging_.reads) fetch(staged, start + depth_);
        b_.when(start >= 0, [&] { advance(start); });
        b_.effect(Opcode::Barrier);
        if (staging_.writes.empty()) return;
        b_.when(start >= 0, [&] {
          for (const Staged& staged : staging_.writes) drain(staged, start);
        });
        b_.effect(Opcode::Barrier);
      });
    });
  }

  void emit_step(Value start, Value first, int place, const Values& operands) {
    emitter_.with(loop_.counter, start + first + place, [&] {
      for (std::size_t k = 0; k < states_.size(); ++k) emitter_.bind(loop_.carried[k], states_[k].get());
      for (std::size_t k = 0; k < operands.size(); ++k) emitter_.bind(staging_.reads[k].held, operands[k]);
      for (const Staged& staged : staging_.writes)
        b_.store(staged.tile, slot(staged, row_, first) + place, emitter_.emit(staged.held));
      emitter_.emit_map(staging_.others);
      const Values next = emitter_.emit_all(loop_.body.back().as<graph::Exit>()->values);
      for (std::size_t k = 0; k < states_.size(); ++k) states_[k].set(next[k]);
    });
  }

  void emit_steps(Value start, Value first, int count) {
    std::vector<Values> operands(count);
    for (int k = 0; k < count; ++k) {
      for (const Staged& staged : staging_.reads)
        operands[k].push_back(b_.load(staged.held.type(), staged.tile, slot(staged, row_, first) + k));
    }
    for (int k = 0; k < count; ++k) emit_step(start, first, k, operands[k]);
  }

  // Short steps go several at a time, so that they do not each wait for shared memory.
  void advance(Value start) {
    constexpr int kCostliestBatch = 80;
    int cost = 1;
    graph::ExprSet seen;
    for (const Staged& staged : staging_.reads) seen.insert(staged.held);
    for (const Staged& staged : staging_.writes) cost += plan::cost_of(staged.held, seen);
    for (const graph::Output& output : staging_.others.outputs) cost += plan::cost_of(output.value, seen);
    const int longest = static_cast<int>(std::bit_floor<unsigned>(std::clamp(kCostliestBatch / cost, 1, share_ / 4)));
    const Value count = clamped(select(eq(row_, thread_), trips_ - start, like(start, 0)), depth_);
    const Variable done = b_.variable(like(count, 0));
    const auto in_batches = [&](int length) {
      b_.repeat_while([&] { return done.get() + length <= count; },
                      [&] {
                        emit_steps(start, convert(Element::I64, done.get()), length);
                        done.set(done.get() + length);
                      });
    };
    if (longest > 1) in_batches(longest);
    in_batches(1);
  }

  Builder& b_;
  GpuEmitter& emitter_;
  graph::Kernel& kernel_;
  graph::Loop& loop_;
  const graph::Map* finals_;
  Staging staging_;
  int share_;  ///< How many elements of a tile a thread moves.
  Expr count_ = scalar::product(kernel_.work.pool(), kernel_.extents);
  Expr lines_;   ///< In a block.
  Expr movers_;  ///< The threads for each line.
  Expr shared_bytes_ = like(count_, 0);
  Value thread_ = b_.emit(Opcode::ThreadIndex, {Element::I64});
  Value depth_;       ///< The steps in a tile.
  Value row_;         ///< This thread's line in the block.
  Value trips_;       ///< Of that line, and 0 if there is none.
  Value all_trips_;   ///< A table of those.
  Value most_trips_;  ///< In the block.
  std::vector<Variable> states_;
};

}  // namespace

Value launch_scan_on_gpu(const Launcher& launcher, Value launch, graph::Kernel& kernel, const plan::Machine& machine) {
  const std::unique_ptr<Builder> b = begin_gpu_kernel(launcher, machine);
  GpuEmitter emitter(*b, launcher, kernel);
  // In a branch that only the device can decide, a kernel is launched anyway, and tests that itself.
  auto* guard = kernel.body.front().as<graph::If>();
  GpuScanSchedule schedule(emitter, kernel, guard != nullptr ? guard->then : kernel.body);
  b->when(guard != nullptr ? emitter.emit(guard->condition) : b->integer(1, Element::Bool),
          [&] { schedule.emit_block(); });
  return schedule.launch(launch);
}

}  // namespace matfuse::loop
