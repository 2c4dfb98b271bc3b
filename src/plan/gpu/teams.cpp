#include "plan/gpu/teams.hpp"

#include <algorithm>

#include <bit>
#include "graph/traverse.hpp"
#include "plan/loops/divergence.hpp"

namespace matfuse::plan {

using namespace graph;

namespace {

// `shared` is the index of the loop that the threads share, if they are in one.
bool stays_in_place(Expr value, const ExprSet& slices, Expr span, Expr shared, bool is_in_loop) {
  bool holds = true;
  scalar::walk(value, [&](Expr e) {
    if (e.is(Kind::Read) && slices.contains(e[0])) holds &= e[1] == shared;
    if (!e.is(Kind::Reduce)) return (e->traits & scalar::kReads) != 0;
    const bool is_hidden = shared && e[0].level() == shared.level();
    const Expr inner = !is_in_loop && e[0][0] == span ? e[0] : is_hidden ? Expr() : shared;
    holds &= stays_in_place(e[1], slices, span, inner, true) && stays_in_place(e[0], slices, span, shared, is_in_loop);
    return false;
  });
  return holds;
}

// Extents that are equal need not look it, so an array and the slot that it is passed to might lie apart.
bool passes_like_to_like(Region& body, const ExprSet& slices) {
  const auto are_alike = [&](Expr value, Expr slot) { return slices.contains(value) == slices.contains(slot); };
  const std::unordered_map<int, Exprs> slots = slots_by_label(body);
  bool holds = true;
  for_each_statement(body, [&](Statement& statement) {
    if (const auto* exit = statement.as<Exit>())
      holds &= std::ranges::equal(exit->values, slots.at(exit->label), are_alike);
    if (const auto* loop = statement.as<Loop>())
      holds &= std::ranges::equal(loop->initial, loop->carried, are_alike) &&
               std::ranges::equal(loop->results, loop->carried, are_alike);
  });
  return holds;
}

}  // namespace

bool keeps_in_step(Kernel& kernel) {
  bool holds = true;
  for (const Expr counter : kernel.counters) {
    const Divergence divergence(kernel.body, counter);
    for_each_statement(kernel.body, [&](Statement& statement) {
      const int* label = label_of(statement);
      holds &= (label == nullptr || !divergence.is_masked(*label)) && statement.as<Check>() == nullptr;
      if (const auto* map = statement.as<Map>())
        holds &= std::ranges::none_of(map->axes, [&](Expr axis) { return divergence.varies(axis[0]); });
    });
    for_each_node(kernel.body, [&](Expr e) {
      if (e.is(Kind::Reduce) && (e[1]->traits & scalar::kReduces) != 0) holds &= !divergence.varies(e[0][0]);
      if (e.is(Kind::Cond) && (e->traits & scalar::kReduces) != 0) holds &= !divergence.varies(e[0]);
    });
  }
  return holds;
}

ExprSet slices_in_registers(Kernel& kernel) {
  const ExprSet defined = symbols_defined(kernel.body);
  ExprSet slices;
  std::ranges::copy_if(defined, std::inserter(slices, slices.end()), [&](Expr symbol) {
    return extents_of(symbol) == Exprs{kernel.span} && !symbol.symbol().home &&
           std::ranges::count(kernel.results, symbol, &KernelResult::array) == 0;
  });
  bool holds = std::ranges::none_of(defined, [&](Expr symbol) { return slices.contains(symbol.symbol().home); });
  for_each_statement(kernel.body, [&](Statement& statement) {
    const auto* map = statement.as<Map>();
    const bool is_in_loop = map != nullptr && !map->axes.empty();
    const Expr shared =
        is_in_loop && !map->is_ordered && extents_of(*map) == Exprs{kernel.span} ? map->axes[0] : Expr();
    for_each_operand(statement,
                     [&](Expr& e) { holds &= !e || stays_in_place(e, slices, kernel.span, shared, is_in_loop); });
    for (const Output& output : map != nullptr ? std::span(map->outputs) : std::span<const Output>()) {
      const bool is_slice = slices.contains(output.result);
      holds &= is_slice ? output.at == Exprs{shared} && (!output.base || slices.contains(output.base))
                        : !slices.contains(output.base);
    }
  });
  return holds && passes_like_to_like(kernel.body, slices) ? slices : ExprSet();
}

void copy_repeated_slices(Kernel& kernel) {
  const ExprSet defined = symbols_defined(kernel.body);
  const Expr place = kernel.span.pool().index(0, kernel.span);
  // The read as a map over the span would write it, if it runs along such a loop and depends on the item alone.
  const auto along_span = [&](Expr e) {
    if (!e.is(Kind::Read) || std::popcount(e->levels) != 1 || mentions_any(e, defined) ||
        std::ranges::any_of(indices_of(e), [](Expr index) { return index->traits != 0; }) ||
        !mentions(e, kernel.counters[0]))
      return Expr();
    bool is_along = true;
    scalar::walk(e, [&](Expr part) { return is_along &= !part.is(Kind::Index) || part[0] == kernel.span; });
    Exprs values(std::bit_width(e->levels));
    values.back() = place;
    return is_along ? substitute_indices(e, values) : Expr();
  };
  Exprs reads;
  for (Statement& statement : kernel.body) {
    ExprSet own;
    for_each_operand(statement, [&](Expr& e) {
      for (const Expr read : e ? unconditional_reads(e) : Exprs()) {
        if (const Expr slice = along_span(read); slice && own.insert(slice).second) reads.push_back(slice);
      }
    });
  }
  ExprMap<Expr> copies;
  Map copying{{place}, {}};
  for (const Expr slice : reads) {
    // To read narrow elements again costs less than to hold them.
    if (copies.contains(slice) || size_of(slice.type()) < 4 || std::ranges::count(reads, slice) < 2) continue;
    copies[slice] = place.pool().symbol(slice.type(), {kernel.span}, slice->range);
    copies[slice].symbol().strides = {like(place, 1)};
    copies[slice].symbol().varies = true;
    copying.outputs.push_back({copies[slice], {}, {place}, slice});
  }
  if (copies.empty()) return;
  Kernel copied = kernel;
  scalar::Rewriter rewriter([&](Expr e) {
    const auto copy = copies.find(along_span(e));
    return copy != copies.end() ? read(copy->second, {place.pool().index(std::countr_zero(e->levels), kernel.span)})
                                : e;
  });
  rewrite_operands(copied.body, rewriter);
  copied.body.push_front({std::move(copying), kernel.body.front().site});
  if (!slices_in_registers(copied).empty()) kernel = std::move(copied);
}

}  // namespace matfuse::plan
