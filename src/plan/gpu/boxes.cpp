#include "plan/gpu/boxes.hpp"

#include <algorithm>
#include <numeric>

#include "scalar/polynomial.hpp"
#include "scalar/rewrite.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr std::int64_t kWidestCopy = 16;

Expr separated_quotient(Expr e) {
  const std::int64_t divisor = e.is(Op::Quot) ? e[1].integer().value_or(0) : 0;
  if (divisor < 2) return e;
  const auto [whole, rest] = divide(e[0], e[1]);
  if (!is_non_negative(rest)) return e;
  // What stays below a factor of the divisor changes nothing.
  for (std::int64_t factor = divisor; factor % 2 == 0 && (factor /= 2) > 1;) {
    const Expr part = quot(rest, e.pool().integer(factor));
    if (!part.is(Op::Quot)) return whole + quot(part, e.pool().integer(divisor / factor));
  }
  return whole + quot(rest, e[1]);
}

std::optional<std::int64_t> value_at(Expr e, Expr variable, std::int64_t value) {
  if (e == variable) return value;
  if (!e.is(Op::Add) && !e.is(Op::Mul) && !e.is(Op::Quot)) return e.integer();
  const auto a = value_at(e[0], variable, value);
  const auto b = value_at(e[1], variable, value);
  if (!a || !b) return {};
  return e.is(Op::Add) ? *a + *b : e.is(Op::Mul) ? *a * *b : *a / std::max<std::int64_t>(*b, 1);
}

/// How the reads of one array move with the place along one axis of the tile.
struct Movement {
  const TileAxis* tile;
  std::size_t axis = 0;
  std::int64_t step = 1;
  Exprs distances{};  ///< For each read, in steps.
  std::int64_t low = 0;
  std::int64_t high = 0;

  /// Gives the number of axes that it moves along, which should be one.
  int find_axis(const Exprs& reads) {
    int count = 0;
    for (std::size_t k = 0; k + 1 < reads[0]->operands.size(); ++k) {
      if (std::ranges::none_of(reads, [&](Expr e) { return mentions(e[k + 1], tile->place); })) continue;
      axis = k;
      ++count;
    }
    return count;
  }

  void find_step() {
    const auto line = as_affine(distances[0], tile->place);
    const Expr slope = line ? line->slope : Expr();
    const auto divides = [&](Expr distance) { return divide(distance, slope).remainder.is(0); };
    if (!slope || slope.integer().value_or(0) < 2 || !std::ranges::all_of(distances, divides)) return;
    step = slope.integer().value();
    for (Expr& distance : distances) distance = divide(distance, slope).quotient;
  }

  // Bounds would be far too wide, since a remainder is a difference. Only the first place is sure to exist, so the box
  // must start where that reads.
  bool find_range() {
    for (std::int64_t place = 0; place < tile->length(); ++place) {
      for (const Expr distance : distances) {
        const auto value = value_at(distance, tile->place, place);
        if (!value || (place > 0 && *value < low)) return false;
        low = std::min(low, *value);
        high = std::max(high, *value);
      }
    }
    return true;
  }
};

// Splits each subscript into the origin's and a distance for each axis of the tile.
bool find_distances(const Exprs& reads, const Exprs& origin, Movement& down, Movement& across) {
  const Expr zero = reads[0].pool().integer(0);
  for (const Expr e : reads) {
    Exprs rest;
    for (std::size_t k = 0; k < origin.size(); ++k) rest.push_back(e[k + 1] - origin[k]);
    across.distances.push_back(separated(rest[across.axis], {{down.tile->place, zero}}));
    rest[across.axis] = rest[across.axis] - across.distances.back();
    down.distances.push_back(std::exchange(rest[down.axis], zero));
    if (!std::ranges::all_of(rest, [](Expr left) { return left.is(0); })) return false;
  }
  return true;
}

std::int64_t rounded_up(std::int64_t n, std::int64_t multiple) { return (n + multiple - 1) / multiple * multiple; }

// Adds the replacements for the reads to `redirect`.
std::optional<Box> box_for(const Exprs& reads, Movement down, Movement across, std::int64_t offset, int access_bytes,
                           scalar::Rewriter& redirect) {
  const Expr array = reads[0][0];
  Pool& pool = array.pool();
  const std::int64_t size = size_of(array.type());
  if (size > 4 || array.type() == Element::Bool || across.find_axis(reads) != 1) return {};
  down.axis = across.axis;
  if (down.find_axis(reads) > 1) return {};
  Box box{.array = array, .offset = offset};
  for (const Expr subscript : std::span(reads[0]->operands).subspan(1))
    box.origin.push_back(
        separated(subscript, {{down.tile->place, pool.integer(0)}, {across.tile->place, pool.integer(0)}}));
  if (std::ranges::any_of(box.origin, [](Expr e) { return e->traits != 0; }) ||
      !find_distances(reads, box.origin, down, across))
    return {};

  box.runs_down = down.axis != across.axis && array.symbol().strides[down.axis].is(1);
  Movement& places = box.runs_down ? down : across;
  Movement& lines = box.runs_down ? across : down;
  lines.find_step();
  if (!places.find_range() || !lines.find_range()) return {};
  for (const Movement* each : {&places, &lines})
    box.origin[each->axis] = box.origin[each->axis] + pool.integer(each->low * each->step);

  const auto advance = as_affine(box.origin[places.axis], places.tile->tile);
  box.granule = std::gcd(kWidestCopy, size * (advance ? advance->slope.integer().value_or(1) : 1));
  const std::int64_t bytes = rounded_up((places.high - places.low + 1) * size, box.granule);
  box.places = {places.axis, 1, bytes / size, places.tile->tile};
  box.lines = {lines.axis, lines.step, lines.high - lines.low + 1, lines.tile->tile};
  // A quad reads neighbours along the row. An odd multiple of what lies side by side spreads the rest over the banks.
  const std::int64_t unit = box.runs_down ? (bytes > 2 * kWidestCopy ? 2 : 1) * kWidestCopy : 4 * access_bytes;
  box.pieces = box.lines.extent > 1 ? 1 : rounded_up(bytes, Box::kLongestPiece) / Box::kLongestPiece;
  box.pitch = box.lines.extent > 1 ? (rounded_up(bytes, unit) / unit | 1) * unit
                                   : rounded_up(bytes, box.pieces * Box::kAlignment);
  box.copy = pool.symbol(array.type(), {pool.integer(box.pitch / size * box.lines.extent)}, array->range);
  for (std::size_t k = 0; k < reads.size(); ++k) {
    const Expr line = lines.distances[k] - pool.integer(lines.low);
    redirect.replace(reads[k], read(box.copy, {line * pool.integer(box.pitch / size) + places.distances[k] -
                                               pool.integer(places.low)}));
  }
  return box;
}

Expr within_bounds(Expr e) {
  if (!e.is(Kind::Read)) return e;
  Exprs subscripts;
  for (const Expr extent : extents_of(e[0])) subscripts.push_back(max(min(e[subscripts.size() + 1], extent - 1), 0));
  return read(e[0], {view::offset_of(e[0], subscripts)});
}

}  // namespace

ExprSet BoxedMatrix::copies() const {
  ExprSet all;
  for (const Box& box : boxes) all.insert(box.copy);
  return all;
}

Expr separated(Expr e, std::initializer_list<std::pair<Expr, Expr>> replacements) {
  scalar::Rewriter rewriter(separated_quotient);
  for (const auto& [variable, value] : replacements) {
    if (variable) rewriter.replace(variable, value);
  }
  return rewriter(e);
}

bool reads_always(Expr element) {
  bool holds = true;
  scalar::walk(element, [&](Expr e) { return holds &= !e.is(Kind::Cond); });
  return holds;
}

BoxedMatrix in_boxes(Expr element, const TileAxis& row, const TileAxis& column, std::int64_t offset, int access_bytes) {
  const auto position = [](const TileAxis& axis) { return axis.tile * axis.place.symbol().bound + axis.place; };
  element = separated(element, {{row.index, position(row)}, {column.index, position(column)}});
  std::vector<Exprs> reads;
  scalar::walk(element, [&](Expr e) {
    if (!e.is(Kind::Read)) return true;
    const auto same = std::ranges::find(reads, e[0], [](const Exprs& some) { return some[0][0]; });
    (same != reads.end() ? *same : reads.emplace_back()).push_back(e);
    return true;
  });
  BoxedMatrix matrix{.end = offset};
  scalar::Rewriter redirect(within_bounds);
  for (const Exprs& some : reads) {
    const std::optional<Box> box = box_for(some, {&row}, {&column}, matrix.end, access_bytes, redirect);
    if (!box) continue;
    matrix.boxes.push_back(*box);
    matrix.end += rounded_up(box->pitch * box->lines.extent, Box::kAlignment);
  }
  matrix.element = redirect(element);
  return matrix;
}

}  // namespace matfuse::plan
