// The one place that knows which fields of a statement are operands, definitions and regions.
#pragma once

#include "graph/ir.hpp"
#include "scalar/rewrite.hpp"

namespace matfuse::graph {

using ExprVisitor = std::function<void(Expr&)>;

/// The expressions that the statement itself evaluates, not those in its regions.
void for_each_operand(Statement& statement, const ExprVisitor& visit);
/// The symbols that are visible after the statement.
void for_each_result(Statement& statement, const ExprVisitor& visit);
/// The symbols that are visible only in its regions.
void for_each_parameter(Statement& statement, const ExprVisitor& visit);
void for_each_region(Statement& statement, const std::function<void(Region&)>& visit);

/// The label that the statement defines or goes to, or null.
int* label_of(Statement& statement);

/// Every statement at any depth, each before those inside it.
void for_each_statement(Region& region, const std::function<void(Statement&)>& visit);
/// Every region at any depth, inner ones first.
void for_each_nested_region(Region& region, const std::function<void(Region&)>& visit);
/// Every distinct node of every operand at any depth.
void for_each_node(Region& region, const std::function<void(Expr)>& visit);

/// Whether the test holds for the statement or for one at any depth inside it.
bool any_statement(Statement& statement, const std::function<bool(Statement&)>& test);
bool has_loop(Region& region);
/// An argument that is the caller's, so that a store goes to a copy of it.
bool is_borrowed(const Function& function, Expr array);
/// The exits at any depth of a statement, itself included, that lead past its end.
std::vector<Exit*> outward_exits(Statement& statement);
/// Whether a pass may be the last before the trips have run out.
bool is_left_early(Loop& loop);
/// Whether the region may print, read a clock or return from the program.
bool has_visible_effect(Function& function, Region& region);

void rewrite_operands(Region& region, scalar::Rewriter& rewriter);
/// Also rewrites the extents, strides and bounds of the symbols that the region defines.
void rewrite(Region& region, scalar::Rewriter& rewriter);

/// Whether `e` uses no index and none of `symbols`.
bool is_independent(graph::Expr e, const graph::ExprSet& symbols);
bool mentions_any(Expr e, const ExprSet& symbols);
/// The symbols that the exits to each label in a loop, its own included, give their values to.
std::unordered_map<int, Exprs> slots_by_label(Region& region);
std::unordered_map<int, Exprs> slots_by_label(Loop& loop);
/// All that a region defines, at any depth.
graph::ExprSet symbols_defined(graph::Region& region);

/// The subscripts of a Read.
Exprs indices_of(Expr read);
/// The Reads that happen whenever `e` is evaluated. What is read under a condition may be out of range elsewhere.
Exprs unconditional_reads(Expr e);
/// The arrays that an expression reads or is.
void collect_arrays(Expr e, ExprSet& arrays);
/// The arrays that a statement uses, in its regions too.
ExprSet arrays_used(Statement& statement);
/// The arrays whose memory a statement may take over, in its regions too.
ExprSet arrays_consumed(Statement& statement);

/// Whether an expression holds a check that must run even if its value is not used.
bool must_run(const Function& function, Expr value);

/// A copy in which all that the region defines is new, or what `renamed` already says. It gains the correspondence.
Region clone(Function& function, const Region& region, scalar::Rewriter& renamed);
/// A copy that defines `results` in place of the region's `originals`.
Region clone(Function& function, const Region& region, const Exprs& originals, const Exprs& results);
/// A new symbol like `model`.
Expr clone_symbol(Expr model);
Expr clone_symbol(Expr model, scalar::Rewriter& renamed);
/// A new symbol for what a store leaves in the memory of `home`.
Expr version_in(Expr home);

}  // namespace matfuse::graph
