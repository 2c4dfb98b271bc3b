// A stencil's tile on a GPU. Each thread has a patch of it as one vector, and the patches of a warp lie one below the
// other. Rows pass between neighbouring threads, and columns between warps through shared memory.
#include <algorithm>
#include <map>
#include <set>

#include "loop/gpu_emitter.hpp"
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
        rows_(kernel.held[0]),
        columns_(kernel.held[1]),
        warps_(static_cast<int>(kernel.extents[1].integer().value()) / columns_),
        warp_(b.emit(Opcode::ThreadIndex, {Element::I64}) >> 5),
        first_row_((b.emit(Opcode::ThreadIndex, {Element::I64}) & (kWarpSize - 1)) * rows_),
        area_(b.variable(b.integer(0))),
        area_bytes_(fixed([this] { return launcher_.host.builder().integer(most_bytes_); })) {}

  Value run(Value context) {
    graph::Pool& pool = kernel_.work.pool();
    const Exprs tiles(kernel_.extents.begin() + 2, kernel_.extents.end());
    const Values digits = digits_of(block_index(), tiles);
    for (std::size_t k = 0; k < digits.size(); ++k) bind(kernel_.counters[k + 2], digits[k]);
    choose_spacing(pool.boolean(true), true);
    const int lanes = rows_ * columns_;
    bind(kernel_.counters[0], b_.by_lanes(lanes, [&](int k) { return first_row_ + k % rows_; }));
    bind(kernel_.counters[1], b_.by_lanes(lanes, [&](int k) { return warp_ * columns_ + split(k, rows_).first; }));
    b_.with_lanes(lanes, {}, [&] { emit_item(); });
    return launch(context, scalar::product(pool, tiles), pool.integer(warps_) * kWarpSize,
                  pool.integer(most_bytes_) * 2);
  }

 private:
  // Gives `body` the place of each column of the patch, where that is a run of memory.
  bool by_columns(Expr position, const std::function<void(int column, Expr position)>& body) {
    if (position->traits != 0 || varies_otherwise(position)) return false;
    graph::Pool& pool = position.pool();
    const Value mask = b_.mask();
    for (int column = 0; column < columns_; ++column) {
      const Exprs own{pool.counter(kernel_.extents[0]), pool.counter(kernel_.extents[1])};
      scalar::Rewriter placed;
      for (const int k : {0, 1}) captures_.declare_inner(own[k]), placed.replace(kernel_.counters[k], own[k]);
      b_.with_lanes(rows_, mask ? b_.slice(mask, column * rows_, rows_) : mask, [&] {
        with(own[1], warp_ * columns_ + column,
             [&] { with(own[0], b_.ramp(first_row_, b_.integer(1), rows_), [&] { body(column, placed(position)); }); });
      });
    }
    return true;
  }

  bool varies_otherwise(Expr position) {
    bool found = false;
    scalar::walk(position, [&](Expr e) {
      const bool is_counter = e == kernel_.counters[0] || e == kernel_.counters[1];
      return !(found |= e.is(graph::Kind::Symbol) && !is_counter && !is_on_host(e) && emit(e).lanes() > 1);
    });
    return found;
  }

  // Accesses at a border are few, and have no say in whether the others are aligned.
  Value plain_read(Expr array, Expr position) {
    const Memory source = memory(array, abi::Access::Read);
    return b_.load(array.type(), source.pointer, emit(position), source.hints);
  }
  void plain_store(Expr array, Expr position, Value value) {
    b_.store(memory(array, abi::Access::Modify).pointer, b_.splat(emit(position), value.lanes()), value);
  }

  Value compute_read(Expr e) override {
    Values parts;
    const auto read_column = [&](int /*column*/, Expr position) {
      parts.push_back(b_.mask() ? plain_read(e[0], position) : GpuEmitter::compute_read(read(e[0], {position})));
    };
    if (!by_columns(e[1], read_column)) return plain_read(e[0], e[1]);
    return b_.by_lanes(rows_ * columns_, [&](int k) { return b_.lane(parts[k / rows_], k % rows_); });
  }

  void store(Expr array, Expr position, Value value) override {
    value = b_.splat(value, rows_ * columns_);
    const auto store_column = [&](int column, Expr place) {
      const Value part = b_.slice(value, column * rows_, rows_);
      const auto whole = [&] {
        b_.with_lanes(rows_, {}, [&] { scoped([&] { GpuEmitter::store(array, place, part); }); });
      };
      const auto masked = [&] { scoped([&] { plain_store(array, place, part); }); };
      if (emit(place).definition().opcode != Opcode::Ramp) return masked();
      b_.mask() ? b_.when(b_.all(b_.mask()), whole, masked) : whole();
    };
    if (!by_columns(position, store_column)) plain_store(array, position, value);
  }

  void emit_statement(graph::Statement& statement) override {
    const auto* map = statement.as<graph::Map>();
    if (map == nullptr || !map->outputs[0].value.is(Op::Shifted)) return GpuEmitter::emit_statement(statement);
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
      return b_.ramp(warp * (kWarpSize * rows_) + first_row_, b_.integer(1), rows_);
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
          b_.store(b_.address(area, b_.integer(bytes), 1), slot(warp_), columns[{source->id, place}], kAligned);
        });
        bytes += warps_ * kWarpSize * rows_ * size_of(source.type());
      }
    }
    if (wanted.empty()) return columns;
    b_.effect(Opcode::Barrier);
    for (const auto& [source, place, start] : wanted) {
      const Value warp = min(max(warp_ + split(place, columns_).first, 0), warps_ - 1);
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
  int rows_;
  int columns_;
  int warps_;
  int most_bytes_ = 0;
  Value warp_;
  Value first_row_;
  Variable area_;
  Value area_bytes_;
};

}  // namespace

Value launch_patches(Builder& b, const Launcher& launcher, Value launch, graph::Kernel& kernel) {
  return Patches(b, launcher, kernel).run(launch);
}

}  // namespace matfuse::loop
