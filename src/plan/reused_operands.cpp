#include "plan/reused_operands.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "scalar/polynomial.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// The one axis along which a read moves with the lanes, an element at a time.
std::optional<std::size_t> axis_of_lanes(Expr read, Expr counter) {
  std::optional<std::size_t> axis;
  for (std::size_t k = 1; k < read->operands.size(); ++k) {
    const Stride stride = stride_along(read[k], counter);
    if (stride == Stride::Other || (stride == Stride::Unit && axis)) return {};
    if (stride == Stride::Unit) axis = k - 1;
  }
  return axis;
}

class Finder {
 public:
  explicit Finder(Kernel& kernel) : counter_(kernel.counters[0]), inner_(symbols_defined(kernel.body)) {
    inner_.insert(kernel.counters.begin(), kernel.counters.end());
    found_.pays = counter_.pool().boolean(false);
    visit(kernel.body, kernel.counters);
  }

  ReusedOperands take() { return std::move(found_); }

 private:
  static Expr extent_of(Expr variable) { return variable.is(Kind::Index) ? variable[0] : variable.symbol().bound; }

  void visit(Region& region, const Exprs& variables) {
    for (Statement& statement : region) {
      Exprs own = variables;
      if (const auto* loop = statement.as<Loop>(); loop != nullptr && loop->trips) own.push_back(loop->counter);
      const auto* map = statement.as<Map>();
      if (map != nullptr && map->transposes) continue;
      if (map != nullptr) own.insert(own.end(), map->axes.begin(), map->axes.end());
      for_each_operand(statement, [&](Expr& e) { visit(e, own); });
      for_each_region(statement, [&](Region& inner) { visit(inner, own); });
    }
  }

  void visit(Expr value, const Exprs& variables) {
    scalar::walk(value, [&](Expr e) {
      if (e.is(Kind::Read)) consider(e, variables);
      if (!e.is(Kind::Reduce)) return (e->traits & scalar::kReads) != 0;
      Exprs own = variables;
      own.push_back(e[0]);
      visit(e[1], own);
      return false;
    });
  }

  void consider(Expr read, const Exprs& variables) {
    constexpr double kFewestUses = 32;
    const Expr array = read[0];
    if (inner_.contains(array) || array.symbol().home || extents_of(array).size() < 2) return;
    const Expr offset = view::offset_of(read);
    const auto line = as_affine(offset, counter_);
    const auto axis = axis_of_lanes(read, counter_);
    // A short known stride costs a few shuffles, and no gather.
    if (!line || !axis || line->slope->range.within({-4, 4})) return;
    const auto repeats = [&](Expr variable) {
      const bool slides = variable != counter_ && stride_along(read[*axis + 1], variable) == Stride::Unit;
      return extent_of(variable)->range.high >= kFewestUses && (slides || !mentions(read, variable));
    };
    if (std::ranges::none_of(variables, repeats)) return;
    Expr uses = read.pool().real(Element::F64, 1);
    for (const Expr variable : variables) uses = uses * count_of(extent_of(variable), inner_);
    found_.reads.push_back(read);
    found_.pays = found_.pays | (uses >= kFewestUses * convert(Element::F64, element_count(array)));
  }

  Expr counter_;
  ExprSet inner_;
  ReusedOperands found_;
};

}  // namespace

ReusedOperands find_reused_operands(Kernel& kernel) { return Finder(kernel).take(); }

std::vector<Map> transpose_reused_operands(Kernel& kernel) {
  std::vector<Map> copies;
  ExprMap<Expr> copy_of;
  scalar::Rewriter rewriter;
  for (const Expr original : find_reused_operands(kernel).reads) {
    const Expr array = original[0];
    const std::size_t axis = axis_of_lanes(original, kernel.counters[0]).value();
    Pool& pool = array.pool();
    Expr& copy = copy_of[read(array, {pool.integer(static_cast<int>(axis))})];
    const auto with_axis_first = [&](Exprs all) {
      std::rotate(all.begin(), all.begin() + static_cast<int>(axis), all.begin() + static_cast<int>(axis) + 1);
      return all;
    };
    if (!copy) {
      Exprs extents = with_axis_first(extents_of(array));
      extents[0] = view::in_odd_cache_lines(extents[0], array.type());
      copy = pool.symbol(array.type(), extents, array->range);
      copy.symbol().strides = view::dense_strides(extents, Layout::ColumnMajor);
      const Exprs axes = pool.axes(extents_of(array));
      copies.push_back({axes, {{copy, {}, with_axis_first(axes), read(array, axes)}}});
    }
    rewriter.replace(original, read(copy, with_axis_first(indices_of(original))));
  }
  rewrite_operands(kernel.body, rewriter);
  return copies;
}

}  // namespace matfuse::plan
