#include "plan/gpu/device_scalars.hpp"

#include <algorithm>

#include "base/rebind.hpp"
#include "graph/passes.hpp"
#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"
#include "plan/gpu/residence.hpp"
#include "plan/gpu/single_chunks.hpp"
#include "plan/gpu/single_items.hpp"
#include "plan/map_kernel.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

bool is_cell(Expr e) { return e.is_array() && extents_of(e).size() == 1 && extents_of(e)[0].is(1); }

ExprSet arrays_beside_cells(Expr value) {
  ExprSet arrays;
  collect_arrays(value, arrays);
  std::erase_if(arrays, is_cell);
  return arrays;
}

// Whether every thread that needs the value may as well compute it. The host computes the parts that read nothing.
bool is_cheap(Expr value) {
  constexpr int kMostCost = 32;
  int cost = 0;
  scalar::walk(value, [&](Expr e) {
    cost += e->traits != 0 ? own_cost(e) : 0;
    return e->traits != 0;
  });
  return (value->traits & ~scalar::kReads) == 0 && cost <= kMostCost;
}

class ScalarKeeper {
 public:
  explicit ScalarKeeper(Function& function) : function_(function), residence_(function) {}

  /// `cells` belong to the region from its start.
  void run(Region& region, ExprSet cells = {}) {
    Region rewritten;
    const Rebind into(out_, &rewritten);
    const Rebind own(own_cells_, std::move(cells));
    rewrite(region);
    region = std::move(rewritten);
  }

 private:
  void rewrite(Region& region) {
    for (auto at = region.begin(); at != region.end(); ++at) {
      site_ = at->site;
      if (stays_on_host(*at)) {
        is_fallback(*at) ? fetch_for(*at) : out_->push_back(std::move(*at));
      } else if (at->as<Kernel>() != nullptr) {
        rewrite_kernel(at, region.end());
      } else if (at->as<Map>() != nullptr) {
        is_let(*at->as<Map>()) ? rewrite_let(at, region.end()) : rewrite_map(*at);
      } else if (at->as<If>() != nullptr && residence_.is_predicated(*at->as<If>())) {
        predicate(*at->as<If>());
      } else {
        rewrite_control(*at);
        out_->push_back(std::move(*at));
      }
    }
  }

  // Whether the later statements can read what `value` reads, without forcing a copy or meeting an update in place.
  static bool lasts(Expr value, Region::iterator at, Region::iterator end) {
    const ExprSet arrays = arrays_beside_cells(value);
    return arrays.empty() || std::none_of(std::next(at), end, [&](Statement& later) {
             return later.as<Exit>() == nullptr && later.as<Return>() == nullptr &&
                    std::ranges::any_of(arrays_consumed(later), [&](Expr array) { return arrays.contains(array); });
           });
  }

  void fetch_for(Statement& statement) {
    const ExprSet symbols = symbols_in(statement);
    Exprs kept;
    std::ranges::copy_if(symbols, std::back_inserter(kept), [&](Expr symbol) { return is_kept(symbol); });
    std::ranges::sort(kept, {}, [](Expr symbol) { return symbol->id; });
    scalar::Rewriter fetched;
    for (const Expr symbol : kept) out_->push_back({fill(clone_symbol(symbol, fetched), values_(symbol)), site_});
    Region alone{std::move(statement)};
    if (!kept.empty()) graph::rewrite(alone, fetched);
    out_->splice(out_->end(), alone);
  }

  bool is_kept(Expr symbol) const { return !symbol.is_array() && residence_.is_on_device(symbol); }

  void launch(Statement statement) {
    Kernel& kernel = *statement.as<Kernel>();
    for (const KernelResult& result : kernel.results) own_cells_.insert(result.array);
    if (guard_) apply_guard(statement);
    append_kernel(*out_, std::move(statement));
  }

  void apply_guard(Statement& statement) {
    if (Map* item = single_item(statement)) {
      for (Output& output : item->outputs) output.value = cond(guard_, output.value, like(output.value, 0));
      return;
    }
    Region& body = statement.as<Kernel>()->body;
    If branch{function_.label_count++, guard_, {}, std::exchange(body, {})};
    for (Region* side : {&branch.then, &branch.otherwise}) side->push_back({Exit{branch.label}, site_});
    body.push_back({std::move(branch), site_});
  }

  void rewrite_kernel(Region::iterator at, Region::iterator end) {
    if (std::ranges::any_of(symbols_in(*at), [&](Expr symbol) { return is_kept(symbol); }))
      rewrite_operands(at->as<Kernel>()->body, values_);
    // It may only pick an element, which its users can do themselves.
    const Map* item = single_item(*at);
    for (const Output& output : item != nullptr ? item->outputs : std::vector<Output>()) {
      if (is_cell(output.result) && output.at[0].is(0) && is_cheap(output.value) && lasts(output.value, at, end))
        values_.replace(read(output.result, output.at), output.value);
    }
    launch(std::move(*at));
  }

  Expr computed_in_cell(Expr model, Expr value) {
    const Expr cell = cell_for(model);
    launch({kernel_for(function_, fill(cell, value), site_), site_});
    return cell;
  }

  void name(Expr symbol, Expr value, bool may_repeat) {
    values_.replace(symbol, may_repeat && is_cheap(value) ? value : element_of(computed_in_cell(symbol, value)));
  }

  void rewrite_let(Region::iterator at, Region::iterator end) {
    std::vector<Output>& outputs = at->as<Map>()->outputs;
    std::erase_if(outputs, [&](const Output& output) {
      if (!residence_.is_on_device(output.result)) return false;
      const Expr value = values_(output.value);
      name(output.result, value, lasts(value, at, end));
      return true;
    });
    if (!outputs.empty()) out_->push_back(std::move(*at));
  }

  void rewrite_map(Statement& statement) {
    Map& map = *statement.as<Map>();
    if (!residence_.is_on_device(map.outputs[0].result)) return out_->push_back(std::move(statement));
    for_each_operand(statement, [&](Expr& e) { e = values_(e); });
    const Output& first = map.outputs[0];
    if (map.outputs.size() == 1 && !first.base && element_count(first.result).is(1) && may_move(first.value, false))
      return out_->push_back({Reshape{first.result, first.value[0]}, site_});
    launch({kernel_for(function_, std::move(map), site_), site_});
  }

  void predicate(If& branch) {
    const Expr condition = values_(branch.condition);
    const auto side = [&](Region& region, Expr is_taken) {
      const Rebind guard(guard_, guard_ ? cond(guard_, is_taken, like(is_taken, 0)) : is_taken);
      const Exprs values = region.back().as<Exit>()->values;
      region.pop_back();
      rewrite(region);
      return values_(values);
    };
    const Exprs then = side(branch.then, condition);
    const Exprs otherwise = side(branch.otherwise, ~condition);
    for (std::size_t i = 0; i < then.size(); ++i) {
      const Expr value = cond(condition, then[i], otherwise[i]);
      name(branch.results[i], value, arrays_beside_cells(value).empty());
    }
  }

  // Each slot that stays on the device becomes a cell.
  ExprSet declare(Exprs& slots) {
    ExprSet cells;
    for (Expr& slot : slots) {
      if (slot.is_array() || !residence_.is_on_device(slot)) continue;
      const Expr cell = *cells.insert(cell_for(slot)).first;
      values_.replace(std::exchange(slot, cell), element_of(cell));
    }
    return cells;
  }

  // Whether the value is a cell's, which can be passed on. One that is still needed is then copied, and a replayed
  // graph cannot do that.
  bool may_move(Expr value, bool is_once) {
    return value.is(Kind::Read) && is_cell(value[0]) && (own_cells_.erase(value[0]) > 0 || is_once || !is_in_loop_);
  }

  void pass(Exprs& values, const Exprs& slots, bool is_once) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].is_array() || !slots[i].is_array()) continue;
      const Expr value = values_(values[i]);
      values[i] = may_move(value, is_once) ? value[0] : computed_in_cell(slots[i], value);
    }
  }

  void rewrite_control(Statement& statement) {
    if (auto* exit = statement.as<Exit>()) return pass(exit->values, slots_.at(exit->label), exit->breaks);
    ExprSet carried;
    if (auto* loop = statement.as<Loop>()) {
      carried = declare(loop->carried);
      pass(loop->initial, loop->carried, false);
    }
    std::visit(
        [&](auto& node) {
          if constexpr (requires { node.label, node.results; }) {
            own_cells_.merge(declare(node.results));
            slots_[node.label] = node.results;
          }
        },
        statement.node);
    const Rebind repeated(is_in_loop_, is_in_loop_ || statement.as<Loop>() != nullptr);
    for_each_region(statement, [&](Region& inner) { run(inner, carried); });
  }

  Expr element_of(Expr cell) const { return read(cell, {function_.pool->integer(0)}); }

  Function& function_;
  const Residence residence_;
  scalar::Rewriter values_;  ///< How a kernel gets each scalar that stays on the device.
  std::unordered_map<int, Exprs> slots_;
  Region* out_ = nullptr;
  ExprSet own_cells_;  ///< Those that the current region has made.
  Expr guard_;         ///< Kernels do nothing unless it holds.
  bool is_in_loop_ = false;
  int site_ = 0;
};

// Puts off the reading of cells, and the arithmetic on them, until something else needs one.
void delay_reads(Region& region) {
  Region delayed;
  ExprSet names;
  for (auto next = region.begin(); next != region.end();) {
    const auto at = next++;
    const auto* let = at->as<Map>();
    const auto may_wait = [&](const Output& output) {
      const Expr value = output.value;
      return !output.result.is_array() && !at->is_on_host &&
             (value.is(Kind::Read) ? is_cell(value[0]) && value[1].is(0)
                                   : value->traits == 0 && mentions_any(value, names));
    };
    if (let != nullptr && std::ranges::all_of(let->outputs, may_wait)) {
      for (const Output& output : let->outputs) names.insert(output.result);
      delayed.splice(delayed.end(), region, at);
      continue;
    }
    if (!names.empty() && std::ranges::any_of(symbols_in(*at), [&](Expr e) { return names.contains(e); })) {
      region.splice(at, delayed);
      names.clear();
    }
    if (!stays_on_host(*at) && holds_host_code(*at)) for_each_region(*at, delay_reads);
  }
}

}  // namespace

void keep_scalars_on_device(Function& function, const Machine& machine) {
  if (!machine.is_gpu()) return;
  ScalarKeeper(function).run(function.body);
  delay_reads(function.body);
  remove_dead_code(function);
  prune_single_items(function);
  join_single_chunks(function);
}

}  // namespace matfuse::plan
