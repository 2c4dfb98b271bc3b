// A stencil's tile on a GPU. Each thread has a patch of it as one vector, and the patches of a warp lie one below the
// other. Rows pass between neighbouring threads, and columns between warps through shared memory.
#include <algorithm>
#include <bit>
#include <map>

#include "graph/traverse.hpp"
#include "loop/gpu/gpu_emitter.hpp"
#include "loop/schedules.hpp"
#include "scalar/rewrite.hpp"

namespace matfuse::loop {
namespace {

// The number of the part that a position falls in, and its place there.
std::pair<int, int> split(int position, int length) {
  const int place = (position % length + length) % length;
  return {(position - place) / length, place};
}

int distance_of(Expr shifted, int axis) { return static_cast<int>(shifted[axis + 1].integer().value()); }

class Patches final : public GpuEmitter {
 public:
  Patches(Builder& b, const Launcher& launcher, graph::Kernel& kernel)
      : GpuEmitter(b, launcher, kernel),
        b_(b),
        warp_size_(b.machine().warp_size),
        rows_(kernel.held[0]),
        columns_(kernel.held[1]),
        warps_(static_cast<int>(kernel.extents[1]->range.high) / columns_),
        area_(b.variable(b.integer(0))),
        area_bytes_(fixed([this] { return launcher_.host.builder().integer(most_bytes_); })) {}

  Value run(Value context) {
    graph::Pool& pool = kernel_.work.pool();
    const Exprs tiles(kernel_.extents.begin() + 2, kernel_.extents.end());
    const Values digits = digits_of(block_index(), tiles);
    for (std::size_t k = 0; k < digits.size(); ++k) bind(kernel_.counters[k + 2], digits[k]);
    // With two blocks at once, one computes while the other waits for memory.
    const int registers = kRegisterFile / 2 / (warps_ * warp_size_);
    if (carried_words() * rows_ * columns_ <= registers / 2) b_.function().most_registers = std::min(registers, 128);
    choose_spacing(pool.boolean(true), true);
    find_place(b_.emit(Opcode::ThreadIndex, {Element::I64}));
    b_.with_lanes(rows_ * columns_, {}, [&] { emit_item(); });
    return launch(context, scalar::product(pool, tiles), warps_in_use() * warp_size_, pool.integer(most_bytes_) * 2);
  }

 private:
  void find_place(Value thread) {
    bind(warp_, thread >> std::countr_zero<unsigned>(warp_size_));
    bind(first_row_, (thread & (warp_size_ - 1)) * rows_);
    const int lanes = rows_ * columns_;
    bind(kernel_.counters[0], b_.by_lanes(lanes, [&](int k) { return emit(first_row_) + k % rows_; }));
    bind(kernel_.counters[1],
         b_.by_lanes(lanes, [&](int k) { return emit(warp_) * columns_ + split(k, rows_).first; }));
  }

  Expr warps_in_use() const { return quot(kernel_.extents[1], like(kernel_.extents[1], columns_)); }

  int carried_words() {
    int most = 0;
    graph::for_each_statement(kernel_.body, [&](graph::Statement& statement) {
      const auto* loop = statement.as<graph::Loop>();
      int words = 0;
      for (const Expr value : loop != nullptr ? loop->carried : Exprs())
        words += std::max(size_of(value.type()) / 4, 1);
      most = std::max(most, words);
    });
    return most;
  }

  // Runs `body` for each column of the patch, which is a run of memory. It must pass its expressions through `placed`.
  void by_columns(const std::function<void(int column, scalar::Rewriter& placed)>& body) {
    for (int column = 0; column < columns_; ++column) {
      scalar::Rewriter placed([&](Expr e) {
        if (!e.is(graph::Kind::Symbol) || e.is_array() || is_on_host(e) || emit(e).lanes() == 1) return e;
        const Expr part = e.pool().symbol(e.type(), {}, e->range);
        captures_.declare_inner(part);
        if (e == kernel_.counters[0]) return row_ = part;
        bind(part,
             e == kernel_.counters[1] ? emit(warp_) * columns_ + column : b_.slice(emit(e), column * rows_, rows_));
        return part;
      });
      placed(kernel_.counters[0]);
      b_.with_lanes(rows_, {}, [&] {
        with(row_, b_.ramp(emit(first_row_), b_.integer(1), rows_), [&] { body(column, placed); });
      });
    }
  }

  Value compute_read(Expr e) override {
    Value element;
    const auto read = [&] { element = GpuEmitter::compute_read(e); };
    b_.lanes() == rows_ && !b_.mask() ? read() : without_alignment(read);
    return element;
  }

  // Reads go by columns, where they stand.
  void prepare(graph::Loop& /*loop*/) override {}

  void emit_let(const graph::Output& output) {
    Values parts;
    by_columns([&](int /*column*/, scalar::Rewriter& placed) { parts.push_back(emit(placed(output.value))); });
    bind(output.result, b_.by_lanes(rows_ * columns_, [&](int k) { return b_.lane(parts[k / rows_], k % rows_); }));
  }

  void emit_store(Expr condition, const graph::Output& output) {
    by_columns([&](int /*column*/, scalar::Rewriter& placed) {
      const Expr position = placed(output.at[0]);
      const Value is_stored = b_.splat(emit(placed(condition)), rows_);
      const Value value = b_.splat(emit(placed(output.value)), rows_);
      const Value offset = b_.splat(emit(position), rows_);
      const auto masked = [&] {
        b_.with_lanes(rows_, is_stored,
                      [&] { b_.store(memory(output.result, abi::Access::Modify).pointer, offset, value); });
      };
      if (offset.definition().opcode != Opcode::Ramp) return masked();
      b_.when(b_.all(is_stored), [&] { store(output.result, position, value); }, masked);
    });
  }

  void emit_statement(graph::Statement& statement) override {
    const auto* branch = statement.as<graph::If>();
    if (branch != nullptr && mentions(branch->condition, kernel_.counters[0]))
      return emit_store(branch->condition, branch->then.front().as<graph::Map>()->outputs[0]);
    if (statement.as<graph::Loop>() != nullptr) {
      GpuEmitter::emit_statement(statement);
      return find_place(disguised(b_.emit(Opcode::ThreadIndex, {Element::I64})));
    }
    const auto* map = statement.as<graph::Map>();
    if (map == nullptr) return GpuEmitter::emit_statement(statement);
    if (!map->outputs[0].value.is(Op::Shifted)) return emit_let(map->outputs[0]);
    const Columns columns = exchange_columns(*map);
    std::map<std::tuple<Id, int, int>, Value> passed;
    for (const graph::Output& output : map->outputs) {
      bind(output.result, b_.by_lanes(rows_ * columns_, [&](int k) {
        const Value column = columns.at({output.value[0]->id, k / rows_ + distance_of(output.value, 1)});
        const auto [threads, row] = split(k % rows_ + distance_of(output.value, 0), rows_);
        const Value own = b_.lane(column, row);
        if (threads == 0) return own;
        Value& other = passed[{column.id, threads, row}];
        if (!other)
          other = b_.emit(Opcode::Exchange, own.type(), {own, b_.integer(std::abs(threads), Element::I32)},
                          threads < 0 ? kBelow : kAbove);
        return other;
      }));
    }
  }

  /// By the id of a value and the place relative to the patch.
  using Columns = std::map<std::pair<std::uint32_t, int>, Value>;

  // Two areas take turns, so that one barrier is enough.
  Columns exchange_columns(const graph::Map& map) {
    Columns columns;
    std::map<std::pair<std::uint32_t, int>, int> published;
    std::vector<std::tuple<Expr, int, int>> wanted;
    const Value area = b_.address(b_.emit(Opcode::SharedMemory, {Element::Pointer}), area_.get() * area_bytes_, 1);
    const auto slot = [&](Value warp) {
      return b_.ramp(warp * (warp_size_ * rows_) + emit(first_row_), b_.integer(1), rows_);
    };
    int bytes = 0;
    for (const graph::Output& output : map.outputs) {
      const Expr source = output.value[0];
      const Value patch = b_.splat(emit(source), rows_ * columns_);
      for (int k = 0; k < columns_; ++k) {
        const int place = k + distance_of(output.value, 1);
        const auto [warps, column] = split(place, columns_);
        if (!columns.try_emplace({source->id, place}, b_.slice(patch, column * rows_, rows_)).second || warps == 0)
          continue;
        const auto [entry, is_new] = published.try_emplace({source->id, column}, bytes);
        wanted.emplace_back(source, place, entry->second);
        if (!is_new) continue;
        in_shared_memory([&] {
          b_.store(b_.address(area, b_.integer(bytes), 1), slot(emit(warp_)), columns[{source->id, place}], kAligned);
        });
        bytes += warps_ * warp_size_ * rows_ * size_of(source.type());
      }
    }
    if (wanted.empty()) return columns;
    b_.effect(Opcode::Barrier);
    for (const auto& [source, place, start] : wanted) {
      const Value warp = min(max(emit(warp_) + split(place, columns_).first, 0), fixed(warps_in_use()) - 1);
      in_shared_memory([&] {
        columns[{source->id, place}] =
            b_.load(source.type(), b_.address(area, b_.integer(start), 1), slot(warp), kAligned);
      });
    }
    area_.set(area_.get() ^ 1);
    most_bytes_ = std::max(most_bytes_, bytes);
    return columns;
  }

  void in_shared_memory(const Action& access) {
    const Value usual = b_.trust_alignment_if({});
    b_.with_lanes(rows_, {}, access);
    b_.trust_alignment_if(usual);
  }

  Builder& b_;
  int warp_size_;
  int rows_;
  int columns_;
  int warps_;
  int most_bytes_ = 0;
  Expr row_;
  Expr warp_ = kernel_.work.pool().symbol(Element::I64);
  Expr first_row_ = kernel_.work.pool().symbol(Element::I64);
  Variable area_;
  Value area_bytes_;
};

}  // namespace

Value launch_patches(Builder& b, const Launcher& launcher, Value launch, graph::Kernel& kernel) {
  return Patches(b, launcher, kernel).run(launch);
}

}  // namespace matfuse::loop
