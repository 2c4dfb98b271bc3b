// A GPU's library wants complex numbers in pairs, and halves the work for real data. Maps around the call make the
// pairs, complete the spectrum and keep the host's exact symmetries. Fusion then folds them into their neighbours.
#include "plan/gpu/transforms.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "format/routines.hpp"
#include "graph/traverse.hpp"
#include "plan/costs/cost.hpp"
#include "plan/passes.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;
using abi::Direction;

struct Pair {
  Expr re;
  Expr im;
};

/// Indices are always in the order of the planes' own axes.
class Transformer {
 public:
  Transformer(Function& function, const Statement& statement)
      : function_(function),
        pool_(*function.pool),
        call_(*statement.as<LibraryCall>()),
        site_(statement.site),
        extents_(extents_of(call_.results[0])),
        order_(extents_.size()) {
    const auto numbers = std::span(call_.numbers).subspan(5);
    const auto count = static_cast<std::size_t>(call_.numbers[3].integer().value());
    const auto stored = [](auto list) { return std::ranges::count_if(list, [](Expr e) { return !e.is(1); }); };
    const auto first = static_cast<int>(stored(numbers.subspan(count + 1)));
    const auto end = first + static_cast<int>(stored(numbers.first(count)));
    const auto is_transformed = [&](int axis) { return axis >= first && axis < end; };
    std::iota(order_.begin(), order_.end(), 0);
    if (is_row_major()) std::ranges::reverse(order_);
    // The library takes one batch, on either side.
    is_permuted_ = first > 0 && end < std::ssize(order_);
    if (is_permuted_) {
      const auto block = std::ranges::find_if(order_, is_transformed);
      std::rotate(order_.begin(), block, block + (end - first));
    }
    for (const int axis : order_) (is_transformed(axis) ? transformed_ : batch_).push_back(axis);
  }

  bool is_possible() const {
    return !transformed_.empty() && transformed_.size() <= abi::kMostTransformedAxes &&
           element_count(call_.results[0])->range.high > kMostOnHost;
  }

  Region rewrite(const ExprSet& used) && {
    const bool takes_complex = call_.numbers[1].is(1);
    if (call_.numbers[0].is(0)) {
      takes_complex ? forward() : from_real();
    } else {
      call_.results.size() == 2 && used.contains(call_.results[1]) ? inverse() : to_real();
    }
    return std::move(region_);
  }

 private:
  using Test = std::function<Expr(const Exprs&)>;
  using Formula = std::function<Pair(const Exprs&)>;

  bool is_row_major() const { return function_.order == Layout::RowMajor; }

  Pair input(const Exprs& at) const { return {read(call_.arrays[0], at), read(call_.arrays[1], at)}; }

  Exprs opposite(Exprs at) const {
    for (const int axis : transformed_) at[axis] = select(eq(at[axis], 0), at[axis], extents_[axis] - at[axis]);
    return at;
  }

  Expr is_own_opposite(const Exprs& at) const {
    Expr is_own = pool_.boolean(true);
    for (const int axis : transformed_) is_own = is_own & (eq(at[axis], 0) | eq(2 * at[axis], extents_[axis]));
    return is_own;
  }

  Exprs halved() const {
    Exprs extents = extents_;
    extents[transformed_[0]] = half_spectrum(extents_[transformed_[0]]);
    return extents;
  }

  /// The extents or indices of an array of the library's. `part` is null for a real one.
  Exprs arranged(const Exprs& list, Expr part) const {
    Exprs result;
    if (part) result.push_back(part);
    for (const int axis : order_) result.push_back(list[axis]);
    if (is_row_major()) std::ranges::reverse(result);
    return result;
  }

  Expr make(const Exprs& extents, bool is_complex) const {
    return pool_.symbol(call_.results[0].type(), arranged(extents, is_complex ? pool_.integer(2) : Expr()));
  }

  Pair read_pair(Expr array, const Exprs& at) const {
    return {read(array, arranged(at, pool_.integer(0))), read(array, arranged(at, pool_.integer(1)))};
  }

  Expr tabulate(const Exprs& extents, bool is_complex, const Formula& element) {
    const Expr array = make(extents, is_complex);
    Exprs axes = pool_.axes(extents_of(array));
    if (is_row_major()) std::ranges::reverse(axes);
    Exprs at(order_.size());
    for (std::size_t k = 0; k < at.size(); ++k) at[order_[k]] = axes[k + (is_complex ? 1 : 0)];
    const auto [re, im] = element(at);
    region_.push_back({fill(array, is_complex ? pick(axes[0], {re, im}) : re), site_});
    return array;
  }

  Expr transform(Direction direction, Expr operand) {
    const Expr result = make(direction == Direction::FromReal ? halved() : extents_, direction != Direction::ToReal);
    Exprs numbers{pool_.integer(static_cast<int>(direction)), pool_.integer(order_[0] != transformed_[0] ? 1 : 0),
                  pool_.integer(1), pool_.integer(std::ssize(transformed_))};
    for (const int axis : batch_) numbers[2] = numbers[2] * extents_[axis];
    for (const int axis : transformed_) numbers.push_back(extents_[axis]);
    region_.push_back({LibraryCall{abi::Routine::Transform, call_.type, false, {result}, {operand}, numbers}, site_});
    return result;
  }

  void give(const Formula& element) {
    const auto [re, im] = element(pool_.axes(extents_));
    region_.push_back({fill(call_.results[0], re), site_});
    if (im) region_.push_back({fill(call_.results[1], im), site_});
  }

  /// Whether a test holds all over each transform of the batch. The answers stay in an array, for the device alone.
  Test throughout(bool needs_only_half, const Test& holds) {
    Exprs lengths;
    for (const int axis : transformed_) lengths.push_back(extents_[axis]);
    const Expr all = scalar::product(pool_, lengths);
    // Half ends with the middle slab. With one more element it stays a single long reduction, which suits a GPU.
    const Expr half = min(all, quot(all, 2) + scalar::product(pool_, {lengths.begin(), lengths.end() - 1}) + 1);
    const Expr count = needs_only_half ? half : all;
    const auto holds_at = [&](Exprs at, Expr position) {
      const Exprs places = view::coordinates(position, lengths);
      for (std::size_t i = 0; i < transformed_.size(); ++i) at[transformed_[i]] = places[i];
      return holds(at);
    };
    const Expr one = pool_.integer(1);
    const int fastest = transformed_[0];
    if (batch_.empty() || order_[0] != fastest) return first_of(all_of(one, count, holds_at));
    // Neighbouring threads should read neighbouring pairs, so several share each transform.
    constexpr double kThreads = 64;
    const Expr width = min(count, kThreads);
    const Expr shares = all_of(width, ceil_quot(count, like(count, kThreads)), [&](const Exprs& at, Expr k) {
      return holds_at(at, min(at[fastest] + kThreads * k, count - 1));
    });
    // Reading them from both ends also keeps fusion from nesting the two reductions.
    return first_of(all_of(one, quot(width + 1, 2), [&](Exprs at, Expr k) {
      const auto share = [&](Expr j) { return at[fastest] = j, read(shares, at); };
      return share(k) & share(width - 1 - k);
    }));
  }

  /// So many answers for each transform, each from `count` tests.
  Expr all_of(Expr width, Expr count, const std::function<Expr(const Exprs&, Expr)>& holds) {
    Exprs extents = extents_;
    for (const int axis : transformed_) extents[axis] = axis == transformed_[0] ? width : pool_.integer(1);
    const Exprs axes = pool_.axes(extents);
    const Expr value = reduce(Reducer::All, count, (1U << axes.size()) - 1, [&](Expr k) { return holds(axes, k); });
    const Expr answers = pool_.symbol(value.type(), extents);
    region_.push_back({fill(answers, value), site_});
    return answers;
  }

  Test first_of(Expr answers) const {
    return [this, answers](Exprs at) {
      for (const int axis : transformed_) at[axis] = pool_.integer(0);
      return read(answers, at);
    };
  }

  /// Where the data `is_real`, the later of two opposite elements is taken from the earlier.
  Pair symmetric(Expr spectrum, const Exprs& at, Expr is_real) const {
    Expr is_later = pool_.boolean(false);
    for (auto axis = transformed_.rbegin(); axis != transformed_.rend(); ++axis) {
      const Expr twice = 2 * at[*axis];
      is_later = (twice > extents_[*axis]) | ((eq(twice, 0) | eq(twice, extents_[*axis])) & is_later);
    }
    is_later = is_later & is_real;
    Exprs source = opposite(at);
    for (const int axis : transformed_) source[axis] = select(is_later, source[axis], at[axis]);
    const auto [re, im] = read_pair(spectrum, source);
    return {re, select(is_real & is_own_opposite(at), like(im, 0), select(is_later, -im, im))};
  }

  void from_real() {
    const Formula real = [&](const Exprs& at) { return Pair{read(call_.arrays[0], at)}; };
    const Expr half = transform(Direction::FromReal, is_permuted_ ? tabulate(extents_, false, real) : call_.arrays[0]);
    give([&](const Exprs& at) { return symmetric(half, at, pool_.boolean(true)); });
  }

  void forward() {
    const Expr pairs = tabulate(extents_, true, [&](const Exprs& at) { return input(at); });
    const auto is_real = throughout(false, [&](const Exprs& at) { return eq(read_pair(pairs, at).im, 0); });
    const Expr spectrum = transform(Direction::Forward, pairs);
    give([&](const Exprs& at) { return symmetric(spectrum, at, is_real(at)); });
  }

  void inverse() {
    const Expr pairs = tabulate(extents_, true, [&](const Exprs& at) { return input(at); });
    const auto is_symmetric = throughout(true, [&](const Exprs& at) {
      const Pair here = read_pair(pairs, at);
      const Pair there = read_pair(pairs, opposite(at));
      return eq(here.re, there.re) & eq(here.im, -there.im);
    });
    const Expr signal = transform(Direction::Inverse, pairs);
    give([&](const Exprs& at) {
      const auto [re, im] = read_pair(signal, at);
      return Pair{re, select(is_symmetric(at), like(im, 0), im)};
    });
  }

  // The real part of the inverse is the inverse of the symmetric part. If the call says that there is no other, only
  // half is looked at.
  void to_real() {
    const Expr half = tabulate(halved(), true, [&](const Exprs& at) {
      const Pair here = input(at);
      if (call_.results.size() == 1) return Pair{here.re, select(is_own_opposite(at), like(here.im, 0), here.im)};
      const Pair there = input(opposite(at));
      return Pair{0.5 * here.re + 0.5 * there.re, 0.5 * here.im - 0.5 * there.im};
    });
    const Expr signal = transform(Direction::ToReal, half);
    give([&](const Exprs& at) { return Pair{read(signal, arranged(at, {}))}; });
  }

  Function& function_;
  Pool& pool_;
  const LibraryCall& call_;
  int site_;
  Exprs extents_;
  std::vector<int> order_;  ///< Of the axes in the library's memory, fastest first. So are the next two.
  std::vector<int> transformed_;
  std::vector<int> batch_;
  bool is_permuted_;
  Region region_;
};

}  // namespace

void interleave_transforms(Function& function, const Machine& machine) {
  if (!machine.is_gpu()) return;
  ExprSet used;
  for_each_nested_region(function.body, [&](Region& region) {
    for (auto at = region.begin(); at != region.end(); ++at) {
      const auto* call = at->as<LibraryCall>();
      if (call == nullptr || call->routine != abi::Routine::Fourier) continue;
      Transformer transformer(function, *at);
      if (!transformer.is_possible()) continue;
      if (used.empty()) for_each_node(function.body, [&](Expr e) { used.insert(e); });
      region.splice(at, std::move(transformer).rewrite(used));
      at = std::prev(region.erase(at));
    }
  });
}

}  // namespace matfuse::plan
