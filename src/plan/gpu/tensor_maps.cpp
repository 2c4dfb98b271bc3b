#include "plan/gpu/tensor_maps.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/access.hpp"
#include "plan/costs/cost.hpp"
#include "plan/map_kernel.hpp"
#include "plan/scans/scan.hpp"
#include "plan/versions.hpp"
#include "scalar/polynomial.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr double kLineAlignment = 16;
constexpr double kWidestSwizzle = 128;
constexpr double kLongestBoxAxis = 256;
constexpr std::int64_t kMostPixels = 1024;
constexpr double kMostSharedBytes = 96 << 10;

Expr rounded_up(Expr n, double multiple) { return ceil_quot(n, like(n, multiple)) * multiple; }

Exprs reads_of(Region& body, Expr array) {
  Exprs reads;
  for_each_node(body, [&](Expr e) {
    if (e.is(Kind::Read) && e[0] == array) reads.push_back(e);
  });
  return reads;
}

/// The counter of the windows' places in a read of im2col, whose first two subscripts are its digits.
struct Pixel {
  std::size_t counter;
  Expr height;  ///< How many places there are along the first axis.
  Exprs rest;   ///< The subscripts at the first place.
};

std::optional<Pixel> pixel_of(Expr e, const Exprs& counters) {
  constexpr std::size_t kImageRank = 3;
  if (extents_of(e[0]).size() != kImageRank || !e[0].symbol().strides.back().is(1)) return {};
  std::optional<Pixel> found;
  scalar::walk(e[2], [&](Expr digit) {
    const auto counter = digit.is(Op::Quot) ? std::ranges::find(counters, digit[0]) : counters.end();
    if (counter == counters.end()) return true;
    const Exprs rest{e[1] - (*counter - digit * digit[1]), e[2] - digit, e[3]};
    if (std::ranges::none_of(rest, [&](Expr part) { return mentions(part, *counter); }))
      found = {static_cast<std::size_t>(counter - counters.begin()), digit[1], rest};
    return false;
  });
  return found;
}

/// A subscript is `moving` plus a number from `low` to `high`, where only the first changes from item to item.
struct Subscript {
  Expr moving;
  Expr low;
  Expr high;
};

class Tiler {
 public:
  explicit Tiler(const Kernel& kernel) : kernel_(kernel), pool_(kernel.work.pool()) {
    tiles_ = {.body = kernel.body, .stage_bytes = pool_.integer(0), .fits = pool_.boolean(true)};
    inner_ = symbols_defined(tiles_.body);
    inner_.insert(kernel.counters.begin(), kernel.counters.end());
    for (const std::int64_t count : kernel.boxing.tile) tiles_.places.push_back(pool_.counter(pool_.integer(count)));
  }

  TensorTiles run() {
    for (const Expr array : kernel_.boxing.arguments) {
      const Exprs reads = reads_of(tiles_.body, array);
      TensorBox box{array};
      if (reads.empty() || (!as_im2col(reads, box) && !as_tile(reads, box))) continue;
      for (const Expr extent : box.extents) tiles_.fits = tiles_.fits & (extent <= kLongestBoxAxis);
      tiles_.stage_bytes = tiles_.stage_bytes + box.copies * box.copy_pitch;
      tiles_.boxes.push_back(std::move(box));
    }
    tiles_.fits = tiles_.fits & (tiles_.stage_bytes * TensorTiles::kStages <= kMostSharedBytes);
    rewrite_operands(tiles_.body, redirect_);
    return std::move(tiles_);
  }

 private:
  bool is_on_host(Expr e) const { return e->traits == 0 && is_independent(e, inner_); }

  std::optional<Subscript> split(Expr subscript) const {
    Exprs variables;
    scalar::walk(subscript, [&](Expr e) {
      if (e.is(Kind::Index) || inner_.contains(e)) variables.push_back(e);
      return !e.is(Kind::Index);
    });
    Subscript parts{pool_.integer(0), pool_.integer(0), pool_.integer(0)};
    for (const Expr variable : variables) {
      const auto line = as_affine(subscript, variable);
      const std::size_t axis = std::ranges::find(kernel_.counters, variable) - kernel_.counters.begin();
      const bool moves = axis < kernel_.counters.size();
      const Expr count =
          variable.is(Kind::Index) ? variable[0] : (moves ? tiles_.places[axis] : variable).symbol().bound;
      if (!line || !line->slope.is(Kind::Constant) || !count || !is_on_host(count)) return {};
      Expr& end = line->slope->range.low < 0 ? parts.low : parts.high;
      end = end + line->slope * max(count - 1, 0);
      if (moves) parts.moving = parts.moving + line->slope * variable;
      subscript = line->base;
    }
    if (!is_on_host(subscript)) return {};
    return Subscript{parts.moving, parts.low + subscript, parts.high + subscript};
  }

  // Widens `all` to hold the read, if that moves with it.
  bool include(Expr e, std::vector<Subscript>& all) const {
    std::vector<Subscript> wider;
    for (const Expr subscript : std::span(e->operands).subspan(1)) {
      const std::optional<Subscript> own = split(subscript);
      if (!own) return false;
      const Subscript& known = all.empty() ? *own : all[wider.size()];
      if (known.moving != own->moving) return false;
      wider.push_back({own->moving, min(known.low, own->low), max(known.high, own->high)});
    }
    all = std::move(wider);
    return true;
  }

  bool as_tile(Exprs reads, TensorBox& box) {
    std::vector<Subscript> all;
    std::erase_if(reads, [&](Expr e) { return !include(e, all); });
    const Exprs& strides = box.array.symbol().strides;
    if (reads.empty() || all.size() > abi::TensorLayout::kMaxRank) return false;
    for (std::size_t axis = 0; axis < all.size(); ++axis) box.axes.push_back(axis);
    if (strides.back().is(1) && !strides.front().is(1)) std::ranges::reverse(box.axes);
    // Every box must start at a multiple of 16 bytes.
    const double unit = kLineAlignment / size_of(box.array.type());
    Subscript& line = all[box.axes[0]];
    if (line.moving.is(0) && all.size() == 1) return false;
    if (!divide(in_tiles(line.moving), like(line.moving, unit)).remainder.is(0)) return false;
    line.low = line.low & -unit;
    line.high = line.low + rounded_up(line.high - line.low + 1, unit) - 1;
    for (const std::size_t axis : box.axes) {
      box.origin.push_back(all[axis].moving + all[axis].low);
      box.extents.push_back(all[axis].high - all[axis].low + 1);
    }
    lay_out(box, pool_.integer(1), scalar::product(pool_, box.extents), !mentions(line.moving, kernel_.counters[0]));
    for (const Expr e : reads) {
      Expr offset = pool_.integer(0);
      for (std::size_t k = all.size(); k-- > 0;) {
        const Subscript& subscript = all[box.axes[k]];
        offset = offset * box.extents[k] + e[box.axes[k] + 1] - box.origin[k] + in_tile(subscript.moving);
      }
      redirect(e, box, offset);
    }
    return true;
  }

  // Then each element of a window lies in the array at every place, which bounds the window.
  bool always_reads() {
    bool holds = std::ranges::all_of(
        tiles_.body, [](const Statement& each) { return each.as<Map>() && each.as<Map>()->axes.empty(); });
    for_each_node(tiles_.body, [&](Expr e) { holds &= !e.is(Kind::Cond) && (!e.is(Kind::Index) || is_on_host(e[0])); });
    return holds;
  }

  bool as_im2col(const Exprs& reads, TensorBox& box) {
    const std::optional<Pixel> pixel = pixel_of(reads[0], kernel_.counters);
    if (!pixel || !is_on_host(pixel->height) || !always_reads()) return false;
    const Exprs& extents = extents_of(box.array);
    const Expr counter = kernel_.counters[pixel->counter];
    const Expr column = quot(counter, pixel->height);
    const double size = size_of(box.array.type());
    const Expr bytes = rounded_up(extents[2] * size, kLineAlignment);
    const Expr channels = quot(select((bytes > kLineAlignment) & (bytes <= kWidestSwizzle),
                                      select(bytes <= 32, like(bytes, 32), rounded_up(bytes, 64)), bytes),
                               size);
    const Expr width = ceil_quot(kernel_.extents[pixel->counter], pixel->height);
    box.axes = {2, 0, 1};
    box.origin = {pool_.integer(0), counter - column * pixel->height, column};
    box.extents = {channels, extents[0] - pixel->height + 1, extents[1] - width + 1};
    tiles_.fits = tiles_.fits & (kernel_.extents[pixel->counter] >= pixel->height);
    box.pixels = kernel_.boxing.tile[pixel->counter];
    lay_out(box, box.extents[1] * box.extents[2], channels * pool_.integer(box.pixels), true);
    for (const Expr e : reads) {
      const std::optional<Pixel> own = pixel_of(e, kernel_.counters);
      if (!own || own->counter != pixel->counter || own->height != pixel->height) continue;
      const Expr copy = own->rest[0] + box.extents[1] * own->rest[1];
      redirect(e, box, copy * quot(box.copy_pitch, size) + tiles_.places[pixel->counter] * channels + own->rest[2]);
    }
    return true;
  }

  // Threads that read across the lines of a box would meet in one bank, unless it is swizzled.
  void lay_out(TensorBox& box, Expr copies, Expr elements, bool is_read_across) {
    const double size = size_of(box.array.type());
    const Expr line = box.extents[0] * size;
    const Expr can_swizzle = eq(line, 32) | eq(line, 64) | eq(line, kWidestSwizzle);
    box.swizzle_bytes = select(can_swizzle & pool_.boolean(is_read_across), line, pool_.integer(0));
    box.copies = copies;
    box.copy_bytes = elements * size;
    box.copy_pitch = rounded_up(box.copy_bytes, TensorTiles::kAlignment);
    box.offset = tiles_.stage_bytes;
    box.shared = pool_.symbol(box.array.type(), {elements}, box.array->range);
    box.shared.symbol().strides = {pool_.integer(1)};
  }

  // The number of a piece of 16 bytes is xored with that of its 128 bytes.
  void redirect(Expr e, const TensorBox& box, Expr offset) {
    const Expr pieces = quot(max(box.swizzle_bytes - kLineAlignment, 0), size_of(e.type()));
    redirect_.replace(e, read(box.shared, {pieces.is(0) ? offset : offset ^ (offset >> 3 & pieces)}));
  }

  Expr with_counters(Expr e, const std::function<Expr(Expr counter, Expr place)>& value) const {
    scalar::Rewriter rewriter;
    for (std::size_t k = 0; k < tiles_.places.size(); ++k)
      rewriter.replace(kernel_.counters[k], value(kernel_.counters[k], tiles_.places[k]));
    return rewriter(e);
  }
  Expr in_tile(Expr moving) const {
    return with_counters(moving, [](Expr, Expr place) { return place; });
  }
  Expr in_tiles(Expr moving) const {
    return with_counters(moving, [](Expr counter, Expr place) { return counter * place.symbol().bound; });
  }

  const Kernel& kernel_;
  Pool& pool_;
  TensorTiles tiles_;
  ExprSet inner_;
  scalar::Rewriter redirect_;
};

using Extents = std::vector<std::int64_t>;

// Where bulk copies measure faster although nobody asked: a stencil over a matrix, and a sum over each window of
// im2col.
Extents own_box(const Exprs& reads, const Kernel& kernel) {
  constexpr std::size_t kFewestNeighbours = 4;
  const Exprs& strides = reads[0][0].symbol().strides;
  const std::int64_t size = size_of(reads[0].type());
  if (kernel.runs_passes || kernel.body.size() != 1 || !kernel.body.front().as<Map>() || size < 4) return {};
  if (kernel.counters.size() == 1 && reads[0]->levels != 0 && pixel_of(reads[0], kernel.counters)) return {8, 4, 1};
  if (kernel.counters.size() != 2 || kernel.is_tiled || strides.size() != 2 || reads.size() < kFewestNeighbours)
    return {};
  const auto is_near = [&](Expr e) {
    constexpr double kWidestHalo = 4;
    const auto near = [&](int k) { return (e[k] - reads[0][k])->range.within({-kWidestHalo, kWidestHalo}); };
    return e->levels == 0 && near(1) && near(2);
  };
  if (!std::ranges::all_of(reads, is_near) || (!strides[0].is(1) && !strides[1].is(1))) return {};
  return strides[0].is(1) ? Extents{512 / size, 16} : Extents{16, 512 / size};
}

// A counter takes the box's extent along the axis that it runs along.
void fit_tile(const Kernel& kernel, Expr e, const Extents& box, Extents& tile) {
  constexpr std::int64_t kRowsOfWindows = 128;
  const std::optional<Pixel> pixel = pixel_of(e, kernel.counters);
  for (std::size_t k = 0; k < tile.size(); ++k) {
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (mentions(e[axis + 1], kernel.counters[k])) tile[k] = pixel ? kRowsOfWindows : box[axis];
    }
  }
  if (pixel) tile[pixel->counter] = std::min(box[0] * box[1], kMostPixels);
}

// Gives whether it pays: always, if it was asked for.
Expr choose_boxing(Kernel& kernel, const std::vector<Parameter>& parameters) {
  constexpr double kManyItems = 1 << 20;
  constexpr double kLongSide = 512;
  constexpr std::int64_t kWarp = 32;
  Pool& pool = kernel.work.pool();
  Boxing& boxing = kernel.boxing = {Boxing::Kind::TensorMaps, Extents(kernel.counters.size(), 1)};
  bool is_asked = false;
  for (const Parameter& parameter : parameters) {
    const Exprs reads = reads_of(kernel.body, parameter.array);
    const Extents box = reads.empty() ? Extents() : parameter.box.empty() ? own_box(reads, kernel) : parameter.box;
    if (std::ranges::all_of(box, [](std::int64_t extent) { return extent == 1; })) continue;
    is_asked |= !parameter.box.empty();
    boxing.arguments.push_back(parameter.array);
    fit_tile(kernel, reads[0], box, boxing.tile);
  }
  if (boxing.tile[0] == 1) boxing.tile[0] = kWarp;
  const Expr is_large = (scalar::product(pool, kernel.extents) >= kManyItems) &
                        (min(kernel.extents.front(), kernel.extents.back()) >= kLongSide);
  return is_asked ? pool.boolean(true) : is_large;
}

// The others have schedules of their own.
bool is_plain(Kernel& kernel) {
  bool accumulates = false;
  for_each_statement(kernel.body, [&](Statement& statement) {
    accumulates |= statement.as<Map>() && std::ranges::any_of(statement.as<Map>()->outputs, &Output::accumulates);
  });
  return kernel.lanes == Lanes::AcrossItems && kernel.boxing.kind == Boxing::Kind::None && kernel.held.empty() &&
         !is_scan(kernel) && !accumulates;
}

std::optional<Kernel> as_kernel(Function& function, Statement& statement) {
  if (auto* kernel = statement.as<Kernel>()) return is_plain(*kernel) ? std::optional(*kernel) : std::nullopt;
  const auto* map = statement.as<Map>();
  if (map == nullptr || map->is_ordered || is_tiny(*map)) return {};
  return kernel_for(function, *map, statement.site);
}

// Nothing, if the statement is best as it is.
Region with_boxes(Function& function, Statement& statement, bool as_asked, bool unasked) {
  const ExprSet used = arrays_used(statement);
  const auto may_be_mapped = [&](const Parameter& each) {
    return used.contains(each.array) && (each.box.empty() ? unasked && extents_of(each.array).size() > 1 : as_asked);
  };
  std::optional<Kernel> kernel =
      std::ranges::any_of(function.parameters, may_be_mapped) ? as_kernel(function, statement) : std::nullopt;
  if (!kernel || kernel->counters.empty()) return {};
  Exprs results;
  for (const KernelResult& result : kernel->results) results.push_back(result.array);
  if (std::ranges::any_of(results, [](Expr array) { return static_cast<bool>(array.symbol().home); })) return {};
  const Expr pays = choose_boxing(*kernel, function.parameters);
  if (kernel->boxing.arguments.empty()) return {};
  const TensorTiles tiles = tensor_tiles_of(*kernel);
  const Expr is_taken = pays & tiles.fits;
  if (tiles.boxes.empty() || is_taken.is(0)) return {};
  const Statement boxed{std::move(*kernel), statement.site};
  if (is_taken.is(1)) return {boxed};
  const auto version = [&](const Statement& original) -> Version {
    return [&](const Exprs& own) { return clone(function, {original}, results, own); };
  };
  return choose_version(function, statement.site, results, is_taken, version(boxed), version(statement));
}

void map_tensors_in(Function& function, Region& region, bool is_early, bool is_in_loop) {
  for (auto at = region.begin(); at != region.end();) {
    const bool is_map = at->as<Map>() != nullptr;
    Region versions;
    if (!at->is_on_host && (is_map || !holds_host_code(*at))) {
      versions = with_boxes(function, *at, is_early == (is_map && !is_in_loop), !is_early && is_map && !at->is_rare);
    } else if (!at->is_on_host) {
      for_each_region(*at,
                      [&](Region& inner) { map_tensors_in(function, inner, is_early, is_in_loop || at->as<Loop>()); });
    }
    at = versions.empty() ? std::next(at) : region.erase(at);
    region.splice(at, versions);
  }
}

bool has_tensor_maps(const Machine& machine) { return machine.device == Device::Cuda && machine.sm >= kHopper; }

}  // namespace

TensorTiles tensor_tiles_of(const Kernel& kernel) { return Tiler(kernel).run(); }

void map_tensors_as_asked(Function& function, const Machine& machine) {
  if (has_tensor_maps(machine)) map_tensors_in(function, function.body, true, false);
}

void map_other_tensors(Function& function, const Machine& machine) {
  if (has_tensor_maps(machine)) map_tensors_in(function, function.body, false, false);
}

}  // namespace matfuse::plan
