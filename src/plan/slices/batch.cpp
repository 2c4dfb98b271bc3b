#include "plan/slices/batch.hpp"

#include <algorithm>
#include <map>

#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// Union-find over the axes of arrays and maps. Two are joined where one indexes the other directly.
class AxisClasses {
 public:
  explicit AxisClasses(Region& run) : defined_(symbols_defined(run)) {
    for_each_statement(run, [&](Statement& statement) {
      for_each_parameter(statement, [&](Expr& e) { add_array(e); });
      for_each_result(statement, [&](Expr& e) { add_array(e); });
    });
    // Inside a kernel, an array may have more subscripts than axes.
    for_each_statement(run, [&](Statement& statement) {
      if (can_run_in_kernel_) std::visit([&](const auto& node) { add(node); }, statement.node);
    });
  }

  Batch batch() {
    Batch batch;
    if (!can_run_in_kernel_ || owners_.empty()) return batch;
    std::map<int, int> positions;
    for (int axis = 0; axis < owners_[0].rank; ++axis) {
      if (!is_batch(find(axis))) continue;
      positions[find(axis)] = static_cast<int>(batch.extents.size());
      batch.extents.push_back(axes_[axis].extent);
    }
    const auto positions_from = [&](int first, std::size_t rank) {
      std::vector<int> result;
      for (int axis = first; axis < first + static_cast<int>(rank); ++axis)
        result.push_back(positions.contains(find(axis)) ? positions[find(axis)] : -1);
      return result;
    };
    for (const auto& [array, first] : arrays_)
      batch.array_axes[array] = positions_from(first, extents_of(array).size());
    for (const auto& [map, first] : maps_) batch.map_axes[map] = positions_from(first, map->axes.size());
    return batch;
  }

 private:
  struct Axis {
    int parent;
    Expr extent;
    bool is_mixed = false;  ///< Some slice along it uses another.
  };
  struct Owner {
    int first;
    int rank;
  };

  int add_axes(const Exprs& extents) {
    const int first = static_cast<int>(axes_.size());
    for (const Expr extent : extents) axes_.push_back({static_cast<int>(axes_.size()), extent});
    owners_.push_back({first, static_cast<int>(extents.size())});
    return first;
  }

  void add_array(Expr symbol) {
    if (!symbol.is_array()) return;
    can_run_in_kernel_ &= !symbol.symbol().home;
    arrays_[symbol] = add_axes(extents_of(symbol));
    for (const Expr extent : extents_of(symbol)) can_run_in_kernel_ &= is_independent(extent, defined_);
  }

  int find(int axis) { return axes_[axis].parent == axis ? axis : axes_[axis].parent = find(axes_[axis].parent); }
  void unite(int a, int b) { axes_[find(a)].parent = find(b); }

  bool is_batch(int root) {
    return std::ranges::all_of(owners_, [&](Owner owner) {
      int count = 0;
      for (int axis = owner.first; axis < owner.first + owner.rank; ++axis) {
        if (find(axis) == root) count += axes_[axis].is_mixed || axes_[axis].extent != axes_[root].extent ? 2 : 1;
      }
      return count == 1;
    });
  }

  // An array from outside the run is copied in, slice by slice.
  void pass(const Exprs& from, const Exprs& to) {
    for (std::size_t i = 0; i < from.size(); ++i) {
      if (!arrays_.contains(from[i]) || !to[i].is_array()) continue;
      for (int axis = 0; axis < std::ssize(extents_of(to[i])); ++axis)
        unite(arrays_[from[i]] + axis, arrays_[to[i]] + axis);
    }
  }

  // `visible` holds the map's axes, with null for each that a reduction hides.
  void link(Expr array, std::span<const Expr> indices, const Exprs& visible, int first_axis) {
    if (!arrays_.contains(array)) return;
    for (int axis = 0; axis < std::ssize(indices); ++axis) {
      const auto found = std::ranges::find(visible, indices[axis]);
      if (found == visible.end()) axes_[arrays_[array] + axis].is_mixed = true;
      if (found != visible.end()) unite(arrays_[array] + axis, first_axis + static_cast<int>(found - visible.begin()));
    }
  }

  void link_reads(Expr value, const Exprs& visible, int first_axis) {
    scalar::walk(value, [&](Expr e) {
      if (e.is(Kind::Read)) link(e[0], std::span(e->operands).subspan(1), visible, first_axis);
      if (!e.is(Kind::Reduce)) return (e->traits & scalar::kReads) != 0;
      Exprs inner = visible;
      if (e[0].level() < std::ssize(inner)) inner[e[0].level()] = {};
      link_reads(e[1], inner, first_axis);
      return false;
    });
  }

  void add(const Map& map) {
    can_run_in_kernel_ &= !map.is_ordered;
    const int first = is_let(map) ? 0 : maps_[&map] = add_axes(extents_of(map));
    for (const Output& output : map.outputs) {
      // Every item would repeat a reduction that is the same for all.
      if (is_let(map)) can_run_in_kernel_ &= (output.value->traits & scalar::kReduces) == 0;
      if (output.base) pass({output.base}, {output.result});
      link(output.result, output.at, map.axes, first);
      link_reads(output.value, map.axes, first);
      for (const Expr index : output.at) link_reads(index, map.axes, first);
    }
  }

  void add(const Loop& loop) {
    slots_[loop.label] = &loop.carried;
    pass(loop.initial, loop.carried);
    pass(loop.results, loop.carried);
  }
  void add(const If& branch) { slots_[branch.label] = &branch.results; }
  void add(const Block& block) { slots_[block.label] = &block.results; }
  void add(const Check&) {}

  void add(const Exit& exit) {
    can_run_in_kernel_ &= slots_.contains(exit.label);
    if (slots_.contains(exit.label)) pass(exit.values, *slots_[exit.label]);
  }

  template <class HostOnly>
  void add(const HostOnly&) {
    can_run_in_kernel_ = false;
  }

  ExprSet defined_;
  bool can_run_in_kernel_ = true;
  std::vector<Axis> axes_;
  std::vector<Owner> owners_;
  ExprMap<int> arrays_;
  std::unordered_map<const Map*, int> maps_;
  std::unordered_map<int, const Exprs*> slots_;
};

}  // namespace

Batch find_batch(Region& run) { return AxisClasses(run).batch(); }

}  // namespace matfuse::plan
