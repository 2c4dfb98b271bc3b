#include "plan/loops/private_sums.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "plan/bounds.hpp"
#include "plan/costs/cost.hpp"
#include "plan/versions.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

// More copies spare the threads of a block from meeting, as long as two blocks still fit a processor.
constexpr double kBytesForMoreCopies = 34 << 10;
constexpr int kMostCopiesOfCounts = 32;
constexpr int kMostCopiesOfFloats = 256;
constexpr double kLargestCount = 1U << 30;
constexpr double kFewestItemsPerBlock = 1 << 13;
constexpr double kAdditionsPerElement = 16;

/// What an item adds to one result.
struct Additions {
  std::size_t result;
  Expr likely;  ///< How many they are, as a double.
  Expr most;    ///< A bound on the sum of their sizes if all are whole constants, and else null.
};

class PrivateSums {
 public:
  PrivateSums(Function& function, Statement statement, const Machine& machine)
      : function_(function),
        pool_(*function.pool),
        statement_(std::move(statement)),
        kernel_(*statement_.as<Kernel>()),
        inner_(symbols_defined(kernel_.body)),
        most_bytes_(machine.shared_bytes()) {
    inner_.insert(kernel_.counters.begin(), kernel_.counters.end());
    for (const KernelResult& result : kernel_.results) results_.push_back(result.array);
    survey(kernel_.body, pool_.real(Element::F64, 1), pool_.real(Element::F64, 1));
  }

  Region versions() {
    if (all_.empty() || kernel_.lanes != Lanes::AcrossItems) return {statement_};
    const auto version = [&](const std::vector<Additions>& kept, const Version& otherwise) -> Version {
      if (kept.empty()) return otherwise;
      return [&, kept, otherwise](const Exprs& own) {
        const Version with_copies = [&](const Exprs& renamed) { return with_copies_for(kept, renamed); };
        return choose_version(function_, statement_.site, own, pays(kept), with_copies, otherwise);
      };
    };
    std::vector<Additions> counts = all_;
    std::erase_if(counts, [](const Additions& each) { return !each.most; });
    if (counts.size() == all_.size()) counts.clear();
    return version(all_, version(counts, [&](const Exprs& own) { return renamed(own); }))(results_);
  }

 private:
  void survey(Region& region, Expr likely, Expr most) {
    const auto repeat = [&](Expr count, Expr& own_likely, Expr& own_most) {
      const Expr bound = count ? upper_bound(count, inner_) : Expr();
      own_likely = own_likely * count_of(bound ? bound : pool_.index(0, pool_.integer(2)), inner_);
      own_most = own_most && bound ? own_most * convert(Element::F64, max(bound, 0)) : Expr();
    };
    for (Statement& statement : region) {
      Expr own_likely = likely;
      Expr own_most = most;
      if (const auto* loop = statement.as<Loop>()) repeat(loop->trips, own_likely, own_most);
      for_each_region(statement, [&](Region& inner) { survey(inner, own_likely, own_most); });
      const auto* map = statement.as<Map>();
      if (map == nullptr || !is_addition(map->outputs[0])) continue;
      for (const Expr axis : map->axes) repeat(axis[0], own_likely, own_most);
      note(map->outputs[0], own_likely, own_most);
    }
  }

  void note(const Output& output, Expr likely, Expr most) {
    const std::size_t result =
        std::ranges::find(kernel_.results, output.result.symbol().home, &KernelResult::array) - kernel_.results.begin();
    most = most && output.value.integer() ? most * std::abs(output.value.constant().as_real()) : Expr();
    const auto known = std::ranges::find(all_, result, &Additions::result);
    if (known == all_.end()) return all_.push_back({result, likely, most});
    *known = {result, known->likely + likely, known->most && most ? known->most + most : Expr()};
  }

  Element type_of(const Additions& each) const {
    return each.most ? Element::I32 : kernel_.results[each.result].array.type();
  }

  Expr elements_of(const Additions& each) const { return element_count(kernel_.results[each.result].array); }

  Expr bytes_of(const std::vector<Additions>& kept) const {
    Expr bytes = pool_.integer(0);
    for (const Additions& each : kept) bytes = bytes + (elements_of(each) + 1) * size_of(type_of(each));
    return bytes;
  }

  /// How many a block may take before a count could overflow.
  Expr most_items(const std::vector<Additions>& kept) const {
    Expr items = pool_.real(Element::F64, static_cast<double>(abi::kMaxExtent));
    for (const Additions& each : kept) {
      if (each.most) items = min(items, kLargestCount / max(each.most, 1));
    }
    return convert(Element::I64, items);
  }

  Expr pays(const std::vector<Additions>& kept) const {
    const Expr items = convert(Element::F64, scalar::product(pool_, kernel_.extents));
    Expr holds = (bytes_of(kept) <= most_bytes_) & (most_items(kept) >= kFewestItemsPerBlock);
    for (const Additions& each : kept)
      holds = holds & (items * each.likely >= convert(Element::F64, elements_of(each)) * kAdditionsPerElement);
    return holds;
  }

  Region renamed(const Exprs& results) {
    return results == results_ ? Region{statement_} : clone(function_, {statement_}, results_, results);
  }

  Expr copies_for(const std::vector<Additions>& kept) const {
    const bool only_counts =
        std::ranges::all_of(kept, [](const Additions& each) { return static_cast<bool>(each.most); });
    Expr copies = pool_.integer(1);
    for (int more = 2; more <= (only_counts ? kMostCopiesOfCounts : kMostCopiesOfFloats); more *= 2)
      copies = select(bytes_of(kept) * more <= std::min(kBytesForMoreCopies, most_bytes_), pool_.integer(more), copies);
    return copies;
  }

  Region with_copies_for(const std::vector<Additions>& kept, const Exprs& results) {
    Region region = renamed(results);
    Kernel& kernel = *region.front().as<Kernel>();
    const Expr copies = pool_.symbol(Element::I64, {}, {1, kMostCopiesOfFloats}, "copies");
    region.push_front({fill(copies, copies_for(kept)), statement_.site});
    kernel.shares_rows = true;
    kernel.span = most_items(kept);
    // All versions of a result are the same memory, so any can stand for those that are no longer made.
    scalar::Rewriter unversioned;
    for_each_statement(kernel.body, [&](Statement& statement) {
      Output* output = statement.as<Map>() != nullptr ? statement.as<Map>()->outputs.data() : nullptr;
      for (const Additions& each : kept) {
        const KernelResult& result = kernel.results[each.result];
        if (output == nullptr || !output->accumulates || output->result.symbol().home != result.array) continue;
        unversioned.replace(output->result, result.inside);
        output->at.push_back(kernel.counters[0] & (copies - 1));
        *output = {copies_of(result.array, type_of(each), copies),
                   {},
                   output->at,
                   convert(type_of(each), output->value),
                   true};
      }
    });
    rewrite_operands(kernel.body, unversioned);
    return region;
  }

  Expr copies_of(Expr array, Element type, Expr count) {
    Exprs extents = extents_of(array);
    extents.push_back(count);
    const Expr copies = pool_.symbol(type, extents);
    for (const Expr stride : array.symbol().strides) copies.symbol().strides.push_back(stride * count);
    copies.symbol().strides.push_back(pool_.integer(1));
    copies.symbol().home = array;
    return copies;
  }

  Function& function_;
  Pool& pool_;
  Statement statement_;
  Kernel& kernel_;
  Exprs results_;
  ExprSet inner_;
  double most_bytes_;  ///< That a block may have, on this GPU and all later ones.
  std::vector<Additions> all_;
};

}  // namespace

Region with_private_sums(Function& function, Statement kernel, const Machine& machine) {
  return PrivateSums(function, std::move(kernel), machine).versions();
}

}  // namespace matfuse::plan
