#include "plan/slices/slicer.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/slices/batch.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

class Slicer {
 public:
  Slicer(Function& function, const Machine& machine, const Region& run, const Exprs& arrays, const Exprs& results,
         Blocking blocking)
      : function_(function), pool_(*function.pool), blocked_(blocking.position), block_(blocking.length) {
    scalar::Rewriter renamed;
    kernel_.body = clone(function, run, renamed);
    batch_ = find_batch(kernel_.body);
    for (const Expr extent : batch_.extents)
      kernel_.counters.push_back(
          pool_.counter(std::ssize(kernel_.counters) == blocked_ ? ceil_quot(extent, block_) : extent));
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      kernel_.results.push_back({results[i]});
      if (is_written_in_place(renamed(arrays[i]), machine)) direct_[renamed(arrays[i])] = results[i];
    }
    const int site = kernel_.body.back().site;
    slice(kernel_.body);
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      const Expr array = renamed(arrays[i]);
      if (direct_.contains(array)) continue;
      const Exprs at = whole_indices(batch_.array_axes[array], extents_of(array));
      kernel_.body.push_back({Map{axes_in(at), {{results[i], {}, at, reads_(read(array, at))}}}, site});
    }
  }

  Kernel take() { return std::move(kernel_); }

 private:
  bool is_written_in_place(Expr array, const Machine& machine) {
    bool is_fresh = false;
    bool is_consumed = false;
    for (Statement& statement : kernel_.body) {
      is_consumed |= arrays_consumed(statement).contains(array);
      // A GPU reads it back from registers.
      is_consumed |= machine.is_gpu() && arrays_used(statement).contains(array) && extents_of(local(array)).size() == 1;
      const auto* map = statement.as<Map>();
      is_fresh |= map != nullptr &&
                  std::ranges::any_of(map->outputs, [&](const Output& o) { return o.result == array && !o.base; });
    }
    return is_fresh && !is_consumed && local(array).is_array();
  }

  Expr block_start() const { return kernel_.counters[blocked_] * block_; }

  /// Indices into an item's part of `array`, from those into the whole.
  Exprs inner(Expr array, std::span<const Expr> indices) {
    Exprs kept;
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      if (batch_.array_axes[array][axis] < 0) kept.push_back(indices[axis]);
      if (batch_.array_axes[array][axis] == blocked_) kept.push_back(indices[axis] - block_start());
    }
    return kept;
  }

  static Exprs axes_in(const Exprs& indices) {
    Exprs axes;
    for (const Expr index : indices) {
      scalar::walk(index, [&](Expr e) {
        if (e.is(Kind::Index)) axes.push_back(e);
        return e->levels != 0;
      });
    }
    return axes;
  }

  /// A counter for each batch axis, and a new index for each other.
  Exprs whole_indices(const std::vector<int>& positions, const Exprs& extents) {
    Exprs indices;
    int level = 0;
    for (std::size_t axis = 0; axis < positions.size(); ++axis) {
      if (positions[axis] < 0) {
        indices.push_back(pool_.index(level++, extents[axis]));
      } else {
        indices.push_back(positions[axis] == blocked_
                              ? block_start() + pool_.index(level++, min(block_, extents[axis] - block_start()))
                              : kernel_.counters[positions[axis]]);
      }
    }
    return indices;
  }

  Expr new_local(Expr array) {
    Exprs extents;
    for (std::size_t axis = 0; axis < extents_of(array).size(); ++axis) {
      const int position = batch_.array_axes[array][axis];
      if (position < 0 || position == blocked_) extents.push_back(position < 0 ? extents_of(array)[axis] : block_);
    }
    const Expr local = pool_.symbol(array.type(), extents, array->range);
    local.symbol().strides = view::dense_strides(extents_of(local), function_.order);
    local.symbol().varies = true;
    return local;
  }

  Expr local(Expr array) {
    const auto [entry, is_new] = locals_.try_emplace(array);
    return is_new ? entry->second = new_local(array) : entry->second;
  }

  Expr read_slice(Expr e) {
    if (!e.is(Kind::Read) || !batch_.array_axes.contains(e[0])) return e;
    const std::span indices = std::span(e->operands).subspan(1);
    if (direct_.contains(e[0])) return read(direct_[e[0]], {indices.begin(), indices.end()});
    return local(e[0]).is_array() ? read(local(e[0]), inner(e[0], indices)) : local(e[0]);
  }

  // The slice of `value` that goes to `target`. One from outside is copied in first.
  Expr pass(Expr value, Expr target, Region& region, Region::iterator before) {
    if (!value.is_array()) return value;
    if (batch_.array_axes.contains(value)) return local(value);
    const Expr copy = new_local(target);
    const Exprs indices = whole_indices(batch_.array_axes[target], extents_of(target));
    region.insert(before,
                  {Map{axes_in(indices), {{copy, {}, inner(target, indices), read(value, indices)}}}, before->site});
    return copy;
  }

  void slice(Map& map, Region& region, Region::iterator at) {
    if (is_let(map)) return;
    const Exprs indices = whole_indices(batch_.map_axes[&map], extents_of(map));
    const auto in_slice = [&](Expr e) { return substitute_indices(reads_(e), indices); };
    for (Output& output : map.outputs) {
      const Expr array = output.result;
      output.value = in_slice(output.value);
      for (Expr& index : output.at) index = in_slice(index);
      output.result = direct_.contains(array) ? direct_[array] : local(array);
      if (!direct_.contains(array)) output.at = inner(array, output.at);
      if (output.base) output.base = output.result.is_array() ? pass(output.base, array, region, at) : Expr();
    }
    map.axes = axes_in(indices);
  }

  void slice(Region& region) {
    // A check that always fails ends its region, and the host has shown that it is not reached.
    std::erase_if(region,
                  [](const Statement& statement) { return statement.as<Check>() && !statement.as<Check>()->ok.is(0); });
    for (auto at = region.begin(); at != region.end(); ++at) {
      const auto pass_all = [&](Exprs& values, const Exprs& targets) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = pass(values[i], targets[i], region, at);
      };
      if (auto* map = at->as<Map>()) {
        slice(*map, region, at);
        continue;
      }
      if (auto* exit = at->as<Exit>()) pass_all(exit->values, slots_[exit->label]);
      if (auto* loop = at->as<Loop>()) pass_all(loop->initial, slots_[loop->label] = loop->carried);
      if (const auto* branch = at->as<If>()) slots_[branch->label] = branch->results;
      if (const auto* block = at->as<Block>()) slots_[block->label] = block->results;
      const ExprVisitor localize = [&](Expr& e) { e = e.is_array() ? local(e) : e; };
      for_each_parameter(*at, localize);
      for_each_result(*at, localize);
      for_each_region(*at, [&](Region& nested) { slice(nested); });
    }
  }

  Function& function_;
  Pool& pool_;
  int blocked_;
  Expr block_;
  Kernel kernel_;
  Batch batch_;
  ExprMap<Expr> locals_;
  ExprMap<Expr> direct_;  ///< Arrays that are written straight to the kernel's results.
  std::unordered_map<int, Exprs> slots_;
  scalar::Rewriter reads_{[this](Expr e) { return read_slice(e); }};
};

}  // namespace

Kernel slice(Function& function, const Machine& machine, const Region& run, const Exprs& arrays, const Exprs& results,
             Blocking blocking) {
  return Slicer(function, machine, run, arrays, results, blocking).take();
}

}  // namespace matfuse::plan
