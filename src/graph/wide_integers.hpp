// Arithmetic on 64-bit integers, which a double cannot hold.
#pragma once

#include <matfuse/primitive_op.hpp>

#include "graph/builder.hpp"

namespace matfuse::graph {

/// Of two integers of one type, with halves rounded away from zero.
Expr rounded_quotient(Expr x, Expr y);

/// Add, Sub, ElemMul or ElemDiv of an integer of `type` and a float. It is computed in two doubles, and rounded once.
Expr extended_arithmetic(PrimitiveOp op, Element type, Expr x, Expr y);

/// first:step:last in a 64-bit `type`. Each operand has that type or is a float other than NaN.
Tensor wide_range(Builder& b, Class type, Expr first, Expr step, Expr last);

}  // namespace matfuse::graph
