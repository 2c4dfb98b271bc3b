#include "plan/merge_sort.hpp"

#include "graph/sorting.hpp"
#include "graph/traverse.hpp"
#include "plan/cost.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr int kLogFirstRun = 4;
constexpr std::int64_t kFirstRun = 1 << kLogFirstRun;

Expr element_at(Expr array, Expr position) { return read(array, view::coordinates(position, extents_of(array))); }

/// Sorts along the middle of three axes. Its arrays are the values and then perhaps their positions.
class MergeSort {
 public:
  MergeSort(Function& function, Exprs extents, SortOrder order, int site)
      : function_(function), pool_(*function.pool), extents_(std::move(extents)), order_(order), site_(site) {}

  /// Adds its statements to `region`.
  Exprs sort(Region& region, Expr source, bool wants_positions) {
    std::vector<Element> types{source.type()};
    if (wants_positions) types.push_back(Element::F64);
    const auto new_arrays = [&] {
      Exprs arrays;
      for (const Element type : types) {
        arrays.push_back(pool_.symbol(type, extents_));
        arrays.back().symbol().strides = view::dense_strides(extents_, Layout::ColumnMajor);
      }
      return arrays;
    };
    const Expr passes = pool_.symbol(Element::I64, {}, {0, 48}, "passes");
    Expr count = pool_.integer(0);
    for (std::int64_t run = kFirstRun; run < abi::kMaxExtent; run *= 2)
      count = count + convert(Element::I64, length() > pool_.integer(run));
    region.push_back({fill(passes, count), site_});
    Loop loop{function_.label_count++, pool_.counter(passes), passes, new_arrays(), new_arrays(), new_arrays()};
    region.push_back(first_pass(source, loop.initial));
    const Exprs merged = new_arrays();
    loop.body = {merge(loop.carried, loop.counter + kLogFirstRun, merged), {Exit{loop.label, merged}, site_}};
    region.push_back({std::move(loop), site_});
    return region.back().as<Loop>()->results;
  }

 private:
  Expr length() const { return extents_[1]; }

  Kernel kernel_for_each_element() const {
    Kernel kernel{{}, extents_};
    for (const Expr extent : extents_) kernel.counters.push_back(pool_.counter(extent));
    kernel.runs_passes = true;
    return kernel;
  }

  static Exprs along(const Kernel& kernel, Expr position) { return {kernel.counters[0], position, kernel.counters[2]}; }

  Expr named(Region& body, Expr value) const {
    const Expr symbol = pool_.symbol(value.type());
    body.push_back({fill(symbol, value), site_});
    return symbol;
  }

  // Equal values keep their order.
  Expr goes_first(Expr other, Expr own, Expr is_earlier) const {
    return select(is_earlier, ~precedes(own, other, order_), precedes(other, own, order_));
  }

  Statement moving(Kernel kernel, Expr place, const Exprs& values, const Exprs& results) const {
    Map stores;
    place = named(kernel.body, place);
    for (std::size_t k = 0; k < results.size(); ++k) {
      kernel.results.push_back({results[k]});
      stores.outputs.push_back({results[k], {}, along(kernel, place), values[k]});
    }
    kernel.body.push_back({std::move(stores), site_});
    kernel.work = work_of(pool_, kernel.body, symbols_defined(kernel.body));
    return {std::move(kernel), site_};
  }

  Statement first_pass(Expr source, const Exprs& results) const {
    Kernel kernel = kernel_for_each_element();
    const Expr position = kernel.counters[1];
    const auto value_at = [&](Expr k) {
      return element_at(source, view::linear_position(pool_, along(kernel, named(kernel.body, k)), extents_));
    };
    const Expr own = value_at(position);
    const Expr start = position & -kFirstRun;
    Expr place = start;
    for (int k = 0; k < kFirstRun; ++k) {
      const Expr other = value_at(min(start + k, length() - 1));
      place = place + convert(Element::I64, (start + k < length()) & goes_first(other, own, start + k < position));
    }
    return moving(std::move(kernel), place, {own, convert(Element::F64, position + 1)}, results);
  }

  Statement merge(const Exprs& arrays, Expr log_run, const Exprs& results) {
    Kernel kernel = kernel_for_each_element();
    const Expr position = kernel.counters[1];
    const Expr run = pool_.integer(1) << log_run;
    const Expr other_start = named(kernel.body, (position & -run) ^ run);
    Exprs own;
    for (const Expr array : arrays) own.push_back(named(kernel.body, read(array, kernel.counters)));
    // It passes over the elements of the other run that go first, by ever shorter steps.
    const Expr end = named(kernel.body, min(other_start + run, length()));
    const Expr passed = pool_.symbol(Element::I64);
    const Expr step = pool_.symbol(Element::I64);
    Loop search{function_.label_count++, pool_.counter(log_run + 1), log_run + 1, {passed, step}, {other_start, run}};
    search.results = {pool_.symbol(Element::I64), pool_.symbol(Element::I64)};
    const Expr other = read(arrays[0], along(kernel, min(passed + step, end) - 1));
    const Expr moves = (passed + step <= end) & goes_first(other, own[0], other_start < position);
    search.body = {{Exit{search.label, {select(moves, passed + step, passed), step >> 1}}, site_}};
    const Expr place = (position & ~run) + search.results[0] - other_start;
    kernel.body.push_back({std::move(search), site_});
    return moving(std::move(kernel), place, own, results);
  }

  Function& function_;
  Pool& pool_;
  Exprs extents_;
  SortOrder order_;
  int site_;
};

}  // namespace

Region kernels_for_sort(Function& function, const LibraryCall& call, int site) {
  const Exprs& n = call.numbers;
  Region region;
  const Exprs sorted =
      MergeSort(function, {n[0], n[1], n[2]}, {n[3].is(1), n[4].is(1)}, site).sort(region, call.arrays[0], n[5].is(1));
  for (std::size_t k = 0; k < sorted.size(); ++k) region.push_back({Reshape{call.results[k], sorted[k]}, site});
  return region;
}

Region kernels_for_select(Function& function, const LibraryCall& call, int site) {
  Pool& pool = *function.pool;
  const Expr rows = call.numbers[0];
  const Expr result = call.results[0];
  Region region;
  const Expr sorted =
      MergeSort(function, {pool.integer(1), rows, call.numbers[1]}, {}, site).sort(region, call.arrays[0], false)[0];
  const Expr position = view::linear_position(pool, pool.axes(extents_of(result)), extents_of(result));
  const Expr rank = min(max(element_at(call.arrays[1], position), 1), convert(Element::F64, rows));
  Expr value = read(sorted, {pool.integer(0), convert(Element::I64, rank) - 1, quot(position, call.numbers[2])});
  if (is_float(value.type())) value = select(eq(value, 0), like(value, 0), value);
  region.push_back({fill(result, cond(rows > 0, value, like(value, 0))), site});
  return region;
}

}  // namespace matfuse::plan
