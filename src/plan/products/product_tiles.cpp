#include "plan/products/product_tiles.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "scalar/rewrite.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// Every GPU from sm_80 on lets a block have so much.
constexpr std::int64_t kMostSharedBytes = 98 << 10;

/// Takes the factors and terms that a whole group shares out of a weight.
class Factoring {
 public:
  explicit Factoring(ProductTiles& tiles) : tiles_(tiles), pool_(tiles.terms.place.pool()) {
    within_ = pool_.counter(pool_.integer(tiles.group));
    place_ = pool_.counter(pool_.integer(tiles.terms.length() / tiles.group)) * tiles.group + within_;
    tiles.scale = pool_.real(Element::F32, 1);
    tiles.offset = {};
    factor(tiles.weights.element);
  }

 private:
  bool is_shared(Expr e) const { return !mentions(separated(e, {{tiles_.terms.place, place_}}), within_); }

  void factor(Expr e) {
    tiles_.level = e;
    if (e.is(Op::Decoded)) return factor(e[0]);
    const bool commutes = e.is(Op::Mul) || e.is(Op::Add);
    if (view::is_small_whole(e) || (!commutes && !e.is(Op::Div) && !e.is(Op::Sub))) return;
    const int side = commutes && is_shared(e[0]) ? 0 : 1;
    if (!is_shared(e[side])) return;
    factor(e[1 - side]);
    Expr& offset = tiles_.offset;
    if (offset) offset = apply(e->op, {offset, e[side]});
    if (e.is(Op::Mul) || e.is(Op::Div)) {
      tiles_.scale = apply(e->op, {tiles_.scale, e[side]});
    } else if (!offset) {
      offset = e.is(Op::Add) ? e[side] : -e[side];
    }
  }

  ProductTiles& tiles_;
  Pool& pool_;
  Expr within_;
  Expr place_;
};

int width_of(Expr code) {
  const view::Bits bits = view::bits_of(code);
  return static_cast<int>(bits.rend() - std::find_if_not(bits.rbegin(), bits.rend(), std::mem_fn(&view::Bit::is_zero)));
}

Coding coding_of(Expr level, Expr term) {
  constexpr int kMantissaBits = 7;
  const std::span choices = std::span(level->operands).subspan(level.is(Kind::Pick) ? 1 : 0);
  const auto is_constant = [](Expr e) { return e.is(Kind::Constant); };
  if (level.is(Kind::Pick) && level[0].type() == Element::I32 && width_of(level[0]) <= 4 &&
      std::ranges::all_of(choices, is_constant))
    return {Coding::Kind::Table, level[0], width_of(level[0]), {}, {choices.begin(), choices.end()}};
  Expr zero = like(level, 0);
  Expr rest = level;
  for (; view::is_small_whole(rest) && rest.is(Op::Sub); rest = rest[0]) zero = zero.is(0) ? rest[1] : zero + rest[1];
  if (rest.is(Op::Convert) && view::is_small_whole(rest) && view::is_word(rest[0])) {
    Expr code = rest[0];
    if (code.is(Op::Sub) && is_constant(code[1])) {
      zero = zero + convert(Element::F32, code[1]);
      code = code[0];
    }
    if (code.type() == Element::I8 && zero.is(0)) return {Coding::Kind::SignedByte, code, 8};
    if (width_of(code) <= kMantissaBits && view::is_small_whole(zero + (1 << kMantissaBits)))
      return {Coding::Kind::Whole, code, width_of(code), zero};
  }
  Coding coding;
  scalar::walk(level, [&](Expr e) {
    if (!coding.code && view::is_word(e) && mentions(e, term)) coding = {.code = e, .width = 8 * size_of(e.type())};
    return !coding.code;
  });
  return coding;
}

// As many neighbours as lie in one word.
int run_of(const ProductTiles& tiles) {
  constexpr int kShortest = 2;
  if (!tiles.coding.code) return kShortest;
  Pool& pool = tiles.level.pool();
  const auto first_bit = [&](int term) {
    const view::Bits bits = tiles.code_at(pool.integer(0), pool.integer(term));
    const auto found = std::ranges::find_if(bits, [](const view::Bit& bit) { return static_cast<bool>(bit.source); });
    return found != bits.end() ? found->place : 0;
  };
  // The first two may lie the other way round.
  const auto distance = static_cast<unsigned>(std::max(std::abs(first_bit(2) - first_bit(0)) / 2, 1));
  return std::clamp(32 / static_cast<int>(std::bit_ceil(distance)), kShortest, tiles.group / kQuad);
}

// Each word starts with the code that lies lowest, and takes those that add the fewest runs.
std::vector<int> order_of(const ProductTiles& tiles) {
  std::vector<int> left(tiles.group / kQuad);
  std::iota(left.begin(), left.end(), 0);
  if (tiles.coding.kind == Coding::Kind::Single) return left;
  Pool& pool = tiles.level.pool();
  const Expr thread = pool.counter(pool.integer(kQuad));
  std::vector<view::Bits> codes;
  codes.reserve(left.size());
  for (const int term : left) codes.push_back(tiles.code_at(pool.integer(0), tiles.place_of(thread, term)));
  std::ranges::sort(left, {}, [&](int term) { return std::pair(codes[term].front().place, term); });
  std::vector<int> order;
  std::vector<view::Bits> word;
  while (!left.empty()) {
    if (std::ssize(word) == tiles.coding.together()) word.clear();
    const auto best = std::ranges::min_element(left, {}, [&](int term) {
      std::vector<view::Bits> longer = word;
      longer.push_back(codes[term]);
      return view::runs_of(view::side_by_side(longer, tiles.coding.spacing())).size();
    });
    word.push_back(codes[*best]);
    order.push_back(*best);
    left.erase(best);
  }
  return order;
}

// Whether the level is a mere code in the boxes. Otherwise scales change along a group.
bool is_factored(const ProductTiles& tiles) {
  const ExprSet copies = tiles.weights.copies();
  bool holds = true;
  scalar::walk(tiles.level, [&](Expr e) {
    holds &= !e.is(Kind::Read) || copies.contains(e[0]);
    holds &= !is_float(e.type()) || !(e.is(Op::Mul) || e.is(Op::Div)) || e[1].is(Kind::Constant);
    return holds && !e.is(Kind::Read);
  });
  if (!holds || !tiles.coding.zero) return holds;
  Pool& pool = tiles.level.pool();
  const Expr within = pool.counter(pool.integer(tiles.group));
  return !mentions(separated(tiles.coding.zero, {{tiles.terms.place, within}}), within);
}

struct Shape {
  int rows_per_warp;
  int row_warps;
  int term_warps;
  int share;  ///< Of a step, for each warp.
  int stages;
  std::int64_t bytes;  ///< Of all the stages, at most.
};

// As measured on Hopper. Four blocks that take a vector share a multiprocessor, and two or three of the others.
Shape shape_for(const Product& product, int row_warps) {
  constexpr int kWarps = 8;
  if (!product.column) return {kFragmentRows, 1, kWarps, 256, 2, 56 << 10};
  return {2 * kFragmentRows, row_warps, kWarps / row_warps, 128, row_warps == 1 ? 3 : 2, kMostSharedBytes};
}

std::optional<ProductTiles> in_shape(const Product& product, const Shape& shape) {
  constexpr int kLongestGroup = 32;
  Pool& pool = product.inner.pool();
  const auto axis = [&](Expr index, int length) {
    const Expr extent = !index ? pool.integer(1) : index.is(Kind::Index) ? index[0] : index.symbol().bound;
    return TileAxis{index, pool.counter(ceil_quot(extent, pool.integer(length))), pool.counter(pool.integer(length))};
  };
  ProductTiles tiles{axis(product.row, shape.rows_per_warp * shape.row_warps),
                     axis(product.column, product.column ? 2 * kFragmentColumns : 1),
                     axis(product.inner, shape.term_warps * shape.share), shape.row_warps, shape.term_warps};
  tiles.weights = in_boxes(product.weight, tiles.rows, tiles.terms);
  for (const int group : {kLongestGroup, kLongestGroup / 2}) {
    tiles.group = group;
    const Factoring factoring(tiles);
    tiles.coding = coding_of(tiles.level, tiles.terms.place);
    if (tiles.weights.boxes.empty() || !is_factored(tiles)) continue;
    tiles.run = run_of(tiles);
    const int access_bytes = std::min(tiles.run * (view::count_parts(product.factor) > 2 ? 4 : 2), 16);
    tiles.factors = in_boxes(product.factor, tiles.columns, tiles.terms, tiles.weights.end, access_bytes);
    return tiles;
  }
  return {};
}

// Steps that are no whole words take copies element by element, which are several times as slow.
bool moves_words(const ProductTiles& tiles) {
  return std::ranges::all_of(tiles.weights.boxes, [](const Box& box) { return box.granule >= 4; });
}

}  // namespace

view::Bits ProductTiles::code_at(Expr row, Expr term) const {
  view::Bits bits = view::bits_of(at(coding.code, row, term), weights.copies());
  bits.resize(coding.width);
  return bits;
}

std::optional<ProductTiles> tiles_for(const Product& product, int row_warps) {
  constexpr int kShortestShare = 64;
  const auto period = static_cast<int>(period_of(product, kShortestShare));
  if (kLongestBlock % period != 0 || !reads_always(product.weight)) return {};
  Shape shape = shape_for(product, row_warps);
  std::optional<ProductTiles> tiles = in_shape(product, shape);
  // Where lines run down the rows, 16 rows would make them too short.
  if (tiles && shape.rows_per_warp == kFragmentRows && tiles->weights.boxes[0].runs_down) {
    shape.rows_per_warp *= 2;
    tiles = in_shape(product, shape);
  }
  while (tiles && tiles->stage_bytes() * shape.stages > shape.bytes && shape.term_warps * shape.share > period) {
    (shape.share > kShortestShare ? shape.share : shape.term_warps) /= 2;
    std::optional<ProductTiles> shorter = in_shape(product, shape);
    if (shorter && moves_words(*tiles) && !moves_words(*shorter) && tiles->stage_bytes() <= kMostSharedBytes) break;
    tiles = std::move(shorter);
  }
  if (!tiles || tiles->stage_bytes() > kMostSharedBytes || (row_warps > 1 && !moves_words(*tiles))) return {};
  tiles->order = order_of(*tiles);
  tiles->stages = std::min(shape.stages, static_cast<int>(kMostSharedBytes / tiles->stage_bytes()));
  return tiles;
}

Product product_in(const Kernel& kernel) {
  const Expr sum = kernel.body.front().as<Map>()->outputs[0].value;
  return {sum[0], sum[1][0], sum[1][1], kernel.counters[0], kernel.counters.size() > 1 ? kernel.counters[1] : Expr()};
}

}  // namespace matfuse::plan
