// Layouts as index expressions: how coordinates become an offset, and back.
#pragma once

#include "format/argument_type.hpp"
#include "scalar/expr.hpp"

namespace matfuse::view {

using scalar::Expr;
using scalar::Exprs;

/// `order` is ColumnMajor or RowMajor.
Exprs dense_strides(const Exprs& extents, Layout order);
bool is_dense(Expr array, Layout order);
inline bool is_dense(Expr array) { return is_dense(array, Layout::ColumnMajor) || is_dense(array, Layout::RowMajor); }

/// In elements, by the array's strides.
Expr offset_of(Expr array, const Exprs& indices);
Expr offset_of(Expr read);

/// The column-major position of `indices`.
Expr linear_position(scalar::Pool& pool, const Exprs& indices, const Exprs& extents);
/// The inverse of linear_position. Its divisions cancel again in the offset of a column-major array.
Exprs coordinates(Expr position, const Exprs& extents);

/// An extent rounded up to an odd number of cache lines, so that neighbouring columns fall in different sets.
scalar::Expr in_odd_cache_lines(scalar::Expr extent, Element type);

}  // namespace matfuse::view
