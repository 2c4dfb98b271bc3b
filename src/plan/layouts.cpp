#include "format/routines.hpp"
#include "graph/traverse.hpp"
#include "plan/passes.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// The general copy of a loop is there in case its stores leave an array, but mostly they do not. It works on copies,
// so that the order in which it would grow them does not spread.
void isolate_general_loops(Region& region) {
  for (auto at = region.begin(); at != region.end(); ++at) {
    auto* loop = at->as<Loop>();
    if (loop == nullptr) for_each_region(*at, isolate_general_loops);
    if (loop == nullptr || !loop->is_fallback) continue;
    bool grows = false;
    for_each_statement(loop->body, [&](Statement& inner) { grows |= inner.as<Grow>() && inner.as<Grow>()->axis >= 0; });
    const auto copy = [&](Expr to, Expr from) {
      return Statement{fill(to, read(from, to.pool().axes(extents_of(to)))), at->site};
    };
    for (std::size_t slot = 0; grows && slot < loop->initial.size(); ++slot) {
      if (extents_of(loop->carried[slot]).size() < 2) continue;
      const Expr given = std::exchange(loop->initial[slot], clone_symbol(loop->initial[slot]));
      const Expr result = std::exchange(loop->results[slot], clone_symbol(loop->results[slot]));
      region.insert(at, copy(loop->initial[slot], given));
      region.insert(std::next(at), copy(result, loop->results[slot]));
    }
  }
}

// The order of each array that grows, or shares memory with one that does, so that growth adds to its end.
ExprMap<Layout> orders_for_growth(Function& function) {
  ExprMap<Exprs> neighbours;
  std::vector<std::pair<Expr, Layout>> pending;
  const std::unordered_map<int, Exprs> slots = slots_by_label(function.body);
  const auto link = [&](const Exprs& from, const Exprs& to) {
    for (std::size_t i = 0; i < from.size(); ++i) {
      if (!from[i] || !from[i].is_array() || extents_of(from[i]).size() < 2) continue;
      neighbours[from[i]].push_back(to[i]);
      neighbours[to[i]].push_back(from[i]);
    }
  };
  for_each_statement(function.body, [&](Statement& statement) {
    if (const auto* map = statement.as<Map>()) link({map->outputs[0].base}, {map->outputs[0].result});
    if (const auto* exit = statement.as<Exit>(); exit != nullptr && slots.contains(exit->label))
      link(exit->values, slots.at(exit->label));
    if (const auto* loop = statement.as<Loop>()) {
      link(loop->initial, loop->carried);
      link(loop->results, loop->carried);
    }
    if (const auto* grow = statement.as<Grow>()) {
      link({grow->base}, {grow->result});
      if (grow->axis >= 0) pending.emplace_back(grow->result, grow->axis == 0 ? Layout::RowMajor : Layout::ColumnMajor);
    }
  });
  ExprMap<Layout> orders;
  while (!pending.empty()) {
    const auto [array, order] = pending.back();
    pending.pop_back();
    if (!orders.emplace(array, order).second) continue;
    for (const Expr other : neighbours[array]) pending.emplace_back(other, order);
  }
  return orders;
}

class LayoutAssigner {
 public:
  LayoutAssigner(Function& function, const Machine& machine)
      : function_(function),
        orders_(orders_for_growth(function)),
        pair_order_(machine.is_gpu() ? function.order : Layout::ColumnMajor) {}

  void run(Region& region) {
    for (auto at = region.begin(); at != region.end(); ++at) {
      const Restride restride = [&](Expr& array, const Exprs& strides) {
        if (!array.is_array() || array.symbol().strides == strides) return;
        const Expr copy = function_.pool->symbol(array.type(), extents_of(array), array->range);
        copy.symbol().strides = strides;
        region.insert(at, {fill(copy, read(array, function_.pool->axes(extents_of(array)))), at->site});
        array = copy;
      };
      const auto conform = [&](Expr& array, Layout order) {
        if (array.is_array()) restride(array, view::dense_strides(extents_of(array), order));
      };
      if (auto* call = at->as<LibraryCall>()) {
        lay_out(*call, restride);
      } else if (auto* end = at->as<Return>()) {
        for (Result& result : end->results) {
          if (result.is_complex) {
            restride(result.array, strides_for(result.array, pair_order_, true));
          } else if (!view::is_dense(result.array, Layout::RowMajor)) {
            conform(result.array, Layout::ColumnMajor);
          }
        }
      } else {
        if (auto* subroutine = at->as<Subroutine>()) {
          subroutine_ = subroutine->label;
          for (const Expr symbol : subroutine->returned) set_order(symbol, function_.order);
        }
        // All that goes into or out of a subroutine is in the function's order.
        const bool crosses_call =
            at->as<Call>() || at->as<Subroutine>() || (at->as<Exit>() && at->as<Exit>()->label == subroutine_);
        const auto order_of = [&](Expr array) {
          return !crosses_call && orders_.contains(array) ? orders_[array] : function_.order;
        };
        for_each_operand(*at, [&](Expr& operand) { conform(operand, order_of(operand)); });
        for_each_parameter(*at, [&](Expr& symbol) { set_order(symbol, order_of(symbol)); });
        for_each_region(*at, [&](Region& inner) { run(inner); });
        for_each_result(*at, [&](Expr& symbol) { set_order(symbol, order_of(symbol)); });
      }
      if (const auto* map = at->as<Map>()) note_transpose(*map);
    }
  }

 private:
  using Restride = std::function<void(Expr&, const Exprs&)>;

  // The two parts of a complex number are neighbours in either order.
  static Exprs strides_for(Expr array, Layout order, bool is_complex) {
    const Exprs& extents = extents_of(array);
    if (!is_complex || order == Layout::ColumnMajor) return view::dense_strides(extents, order);
    Exprs strides{like(extents[0], 1)};
    for (const Expr stride : view::dense_strides({extents.begin() + 1, extents.end()}, order))
      strides.push_back(2 * stride);
    return strides;
  }

  static void set_order(Expr array, Layout order) {
    array.symbol().strides = view::dense_strides(extents_of(array), order);
  }

  void note_transpose(const Map& map) {
    const Output& output = map.outputs[0];
    if (map.axes.size() != 2 || output.base || !output.value.is(Kind::Read)) return;
    const Expr source = output.value[0];
    if (output.value == read(source, {map.axes[1], map.axes[0]}) &&
        extents_of(source) == Exprs{map.axes[1][0], map.axes[0][0]}) {
      transposed_[output.result] = source;
    }
  }

  void lay_out(LibraryCall& call, const Restride& restride) {
    if (call.routine == abi::Routine::Multiply) return lay_out_product(call, restride);
    const Layout order = call.routine == abi::Routine::Transform ? function_.order : Layout::ColumnMajor;
    for (Expr& operand : call.arrays) {
      if (operand.is_array()) restride(operand, strides_for(operand, order, false));
    }
    for (const Expr result : call.results) set_order(result, order);
  }

  // BLAS reads a transposed or row-major operand as it lies.
  void lay_out_product(LibraryCall& call, const Restride& restride) {
    for (std::size_t i = 0; i < call.arrays.size(); ++i) {
      Expr& operand = call.arrays[i];
      const auto flip = [&] { call.numbers[3 + i] = 1 - call.numbers[3 + i]; };
      if (!call.is_complex && transposed_.contains(operand)) {
        operand = transposed_[operand];
        flip();
      }
      const bool is_row_major =
          call.is_complex ? pair_order_ == Layout::RowMajor : view::is_dense(operand, Layout::RowMajor);
      restride(operand, strides_for(operand, is_row_major ? Layout::RowMajor : Layout::ColumnMajor, call.is_complex));
      if (is_row_major) flip();
    }
    const Layout order = call.is_complex ? pair_order_ : function_.order;
    if (order == Layout::RowMajor) {
      const Exprs n = call.numbers;
      call.numbers = {n[1], n[0], n[2], 1 - n[4], 1 - n[3]};
      std::swap(call.arrays[0], call.arrays[1]);
    }
    call.results[0].symbol().strides = strides_for(call.results[0], order, call.is_complex);
  }

  Function& function_;
  ExprMap<Layout> orders_;
  Layout pair_order_;  ///< Of complex results and products.
  ExprMap<Expr> transposed_;
  int subroutine_ = -1;
};

}  // namespace

void assign_layouts(Function& function, const Machine& machine) {
  isolate_general_loops(function.body);
  LayoutAssigner(function, machine).run(function.body);
}

}  // namespace matfuse::plan
