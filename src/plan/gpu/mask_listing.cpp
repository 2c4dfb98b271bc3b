#include "plan/gpu/mask_listing.hpp"

#include "plan/costs/cost.hpp"
#include "plan/scans/scan.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// Counts within a part fit a byte, which is 0 for a false element.
constexpr double kPart = 128;
constexpr int kElementsPerItem = 4;
constexpr double kItemsInRow = 32;

class MaskListing {
 public:
  MaskListing(Function& function, const Machine& machine, const LibraryCall& call, int site)
      : function_(function),
        machine_(machine),
        pool_(*function.pool),
        mask_(call.arrays[0]),
        list_(call.results[0]),
        site_(site) {}

  Region take() {
    const Expr parts = ceil_quot(length_, like(length_, kPart));
    const Expr ranks = new_array(Element::U8, length_);
    const Expr counts = new_array(Element::U8, parts);
    const Expr firsts = new_array(Element::I64, parts);

    const Expr part = pool_.counter(parts);
    Scan within{{part}, pool_.counter(min(length_ - part * kPart, kPart))};
    const Expr position = part * kPart + within.step;
    const Expr is_true = read(mask_, view::coordinates(position, extents_of(mask_)));
    const Expr none = pool_.real(Element::U8, 0);
    const Expr count = within.add_state(none, [&](Expr so_far) { return so_far + convert(Element::U8, is_true); });
    within.stores.push_back({ranks, {}, {position}, select(is_true, within.states[0].next, none)});
    within.finals.push_back({counts, {}, {part}, count});
    Region region = kernel_across_lines(function_, within, site_, kStepsAhead);

    Scan across{{}, part};
    const Expr first = across.add_state(
        pool_.integer(0), [&](Expr so_far) { return so_far + convert(Element::I64, read(counts, {part})); });
    across.stores.push_back({firsts, {}, {part}, first});
    region.splice(region.end(), kernel_for_scan(function_, across, site_, machine_));
    region.push_back({listing(ranks, firsts), site_});
    return region;
  }

 private:
  Expr new_array(Element type, Expr length) {
    const Expr array = pool_.symbol(type, {length});
    array.symbol().strides = {pool_.integer(1)};
    return array;
  }

  // A warp takes a part, and each thread loads its few elements before it stores any.
  Kernel listing(Expr ranks, Expr firsts) {
    Kernel kernel;
    kernel.extents = {like(length_, kItemsInRow), extents_of(firsts)[0]};
    for (const Expr extent : kernel.extents) kernel.counters.push_back(pool_.counter(extent));
    kernel.results = {{list_}};
    kernel.runs_passes = true;
    const Expr first = pool_.symbol(Element::I64);
    Map loads = fill(first, read(firsts, {kernel.counters[1]}));
    for (int k = 0; k < kElementsPerItem; ++k) {
      const Expr position = kernel.counters[0] + k * kItemsInRow + kernel.counters[1] * kPart;
      const Expr rank = pool_.symbol(Element::U8);
      loads.outputs.push_back({rank, {}, {}, read(ranks, {min(position, length_ - 1)})});
      const Expr version = version_in(list_);
      If store{function_.label_count++, (position < length_) & ne(rank, 0)};
      store.otherwise = {{Exit{store.label}, site_}};
      store.then = {{Map{{}, {{version, {}, {first + convert(Element::I64, rank) - 1}, position}}}, site_},
                    store.otherwise.front()};
      kernel.body.push_back({std::move(store), site_});
    }
    kernel.body.push_front({std::move(loads), site_});
    kernel.work = work_of(pool_, kernel.body, {});
    return kernel;
  }

  Function& function_;
  const Machine& machine_;
  Pool& pool_;
  Expr mask_;
  Expr list_;
  Expr length_ = element_count(mask_);
  int site_;
};

}  // namespace

Region kernels_for_find(Function& function, const LibraryCall& call, int site, const Machine& machine) {
  return MaskListing(function, machine, call, site).take();
}

}  // namespace matfuse::plan
