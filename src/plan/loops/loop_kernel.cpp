#include "plan/loops/loop_kernel.hpp"

#include <algorithm>

#include "graph/tensor.hpp"
#include "plan/access.hpp"
#include "plan/bounds.hpp"
#include "plan/costs/cost.hpp"
#include "plan/loops/private_sums.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;
using Role = Sharing::Role;

constexpr double kMostPrivateCopies = 16;

// The loop that is all of a body, but for checks and scalars that each of its passes could repeat.
Loop* only_loop_in(Loop& outer) {
  const auto inner = std::ranges::find_if(outer.body, [](const Statement& s) { return s.as<Loop>() != nullptr; });
  if (inner == outer.body.end() || std::next(inner) == outer.body.end()) return nullptr;
  const ExprSet carried(outer.carried.begin(), outer.carried.end());
  const bool repeats_cheaply = std::all_of(outer.body.begin(), inner, [&](const Statement& statement) {
    const auto* map = statement.as<Map>();
    const auto is_cheap = [&](const Output& o) {
      return (o.value->traits & scalar::kReduces) == 0 && !mentions_any(o.value, carried);
    };
    return map != nullptr ? is_let(*map) && std::ranges::all_of(map->outputs, is_cheap)
                          : statement.as<Check>() != nullptr;
  });
  Loop& loop = *inner->as<Loop>();
  const auto* exit = std::next(inner)->as<Exit>();
  const bool only_passes_on = exit != nullptr && loop.initial == outer.carried && exit->values == loop.results;
  return repeats_cheaply && only_passes_on ? &loop : nullptr;
}

// A block that runs the pass of a loop that `counter` names, starting from `initial`.
Statement one_pass(Statement statement, Expr counter, const Exprs& initial) {
  Loop& loop = *statement.as<Loop>();
  scalar::Rewriter bound;
  bound.replace(loop.counter, counter);
  for (std::size_t i = 0; i < initial.size(); ++i) bound.replace(loop.carried[i], initial[i]);
  rewrite(loop.body, bound);
  return {Block{loop.label, loop.results, std::move(loop.body)}, statement.site};
}

class LoopKernel {
 public:
  LoopKernel(Function& function, const Statement& loop, const Exprs& results, Lanes lanes, std::size_t depth,
             const Machine& machine)
      : function_(function), pool_(*function.pool), machine_(machine), site_(loop.site), results_(results) {
    scalar::Rewriter renamed;
    kernel_.body = clone(function, Region{loop}, renamed);
    kernel_.lanes = lanes;
    kernel_.runs_passes = true;
    Loop& outer = *kernel_.body.front().as<Loop>();
    slots_ = find_independence(function, outer).slots;
    initial_ = outer.initial;
    carried_ = outer.carried;
    given_ = outer.results;
    const Expr last_pass = outer.counter - (outer.trips - 1);
    add_terms_only();
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) set_home(slot, results[slot]);
    unpack_nest(kernel_.body, outer, depth);
    std::ranges::reverse(kernel_.counters);
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) overwrites_.push_back(overwrite_of(slot, depth));
    order_counters(kernel_, Layout::ColumnMajor);
    kernel_.is_tiled = false;
    pass_work_ = work_of(pool_, kernel_.body, inner_symbols());
    const bool combines = has(Role::Reduced) || has_private_copies();
    if (combines) cut_into_chunks();
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      if (slots_[slot].role == Role::Last) keep_last(slot, last_pass);
      if (carried_[slot].is_array()) share_array(slot);
    }
    if (combines) loop_over_chunk();
    kernel_.work = combines ? pass_work_ * convert(Element::F64, chunks_.steps) : pass_work_;
    if (lanes == Lanes::WithinItem) kernel_.span = span_for_lanes(kernel_);
    if (lanes == Lanes::WithinItem && (!kernel_.span || !is_independent(kernel_.span, inner_symbols())))
      kernel_.span = pool_.integer(256);
  }

  Region take(Expr span) {
    if (span) kernel_.span = span;
    Statement kernel{std::move(kernel_), site_};
    machine_.is_gpu() ? before_.splice(before_.end(), with_private_sums(function_, std::move(kernel), machine_))
                      : before_.push_back(std::move(kernel));
    before_.splice(before_.end(), after_);
    return std::move(before_);
  }

 private:
  /// The passes along the first counter are dealt to `count` chunks, each of `steps` rows of `width`.
  struct Chunks {
    Expr counter;
    Expr trips;
    Expr width;
    Expr count;
    Expr steps;
  };

  bool has(Role role) const { return std::ranges::count(slots_, role, &Sharing::role) > 0; }
  /// A CPU has no cheap way to add to shared memory, so each thread adds to an array of its own.
  bool has_private_copies() const { return has(Role::Accumulated) && !machine_.is_gpu(); }

  ExprSet inner_symbols() {
    ExprSet inner = symbols_defined(kernel_.body);
    inner.insert(kernel_.counters.begin(), kernel_.counters.end());
    return inner;
  }

  void for_each_addition(const Sharing& sharing, const std::function<void(Output&)>& visit) {
    for_each_statement(kernel_.body, [&](Statement& statement) {
      auto* map = statement.as<Map>();
      if (map != nullptr && sharing.terms.contains(map->outputs[0].result)) visit(map->outputs[0]);
    });
  }

  void add_terms_only() {
    for (const Sharing& sharing : slots_) {
      for_each_addition(sharing, [&](Output& output) {
        output.value = sharing.terms.at(output.result);
        output.accumulates = true;
        output.combiner = sharing.combiner;
      });
    }
  }

  void unpack_nest(Region& region, Loop& outermost, std::size_t depth) {
    Statement& statement = *std::ranges::find_if(region, [](const Statement& s) { return s.as<Loop>() != nullptr; });
    Loop& loop = *statement.as<Loop>();
    const Expr trips = loop.trips;
    const Expr most = most_trips(outermost, loop);
    const Expr counter = most == trips ? loop.counter : pool_.counter(most);
    kernel_.counters.push_back(counter);
    if (depth > 1) unpack_nest(loop.body, outermost, depth - 1);
    statement = one_pass(std::move(statement), counter, carried_);
    if (most == trips) return;
    is_box_ = false;
    Block pass = std::move(*statement.as<Block>());
    statement.node =
        If{pass.label, counter < trips, pass.results, std::move(pass.body), {{Exit{pass.label, carried_}, site_}}};
  }

  Expr new_array(Element type, Exprs extents, scalar::Interval range = {}) {
    const Expr array = pool_.symbol(type, std::move(extents), range);
    array.symbol().strides = view::dense_strides(extents_of(array), Layout::ColumnMajor);
    return array;
  }

  Expr named(Expr value) {
    if (value.is(Kind::Constant)) return value;
    const Expr symbol = pool_.symbol(Element::I64, {}, {1, std::max(value->range.high, 1.0)});
    before_.push_back({fill(symbol, value), site_});
    return symbol;
  }

  // On a CPU, the lanes that run at once. They go through all the rows before any others start.
  std::int64_t row_width() {
    if (machine_.is_gpu()) return 256;
    bool has_doubles = false;
    for_each_node(kernel_.body, [&](Expr e) { has_doubles |= e.type() == Element::F64 && e->traits != 0; });
    return (machine_.has_cheap_masks() ? 64 : 16) / (has_doubles ? 2 : 1);
  }

  // Passes with loops of their own may differ in length, as in a triangle, so threads take their rows in turn.
  bool takes_turns() { return has_private_copies() && has_loop(kernel_.body); }

  // Apart from private copies the chunks depend on sizes alone, so the number of threads never changes a result.
  void cut_into_chunks() {
    const Expr trips = kernel_.extents[0];
    const Expr others = product(pool_, Exprs(kernel_.extents.begin() + 1, kernel_.extents.end()));
    const bool is_across = kernel_.lanes == Lanes::AcrossItems;
    Expr width = pool_.integer(is_across ? row_width() : 1);
    const Expr rows = ceil_quot(trips, width);
    Expr wanted = ceil_quot(like(trips, machine_.wanted_items(is_across)), width * others);
    if (has_private_copies()) wanted = min(function_.threads, kMostPrivateCopies);
    Expr steps = named(ceil_quot(rows, max(min(wanted, rows), 1)));
    const Expr count = named(min(ceil_quot(rows, steps), wanted));
    // With nothing for a lane to carry, the chunk is one long row, which is read in order.
    if (is_across && !has(Role::Reduced) && !takes_turns()) width = width * std::exchange(steps, like(steps, 1));
    chunks_ = {kernel_.counters[0], trips, width, count, steps};
    kernel_.extents[0] = chunks_.count;
    kernel_.extents.insert(kernel_.extents.begin(), width);
    kernel_.counters[0] = pool_.counter(chunks_.count);
    kernel_.counters.insert(kernel_.counters.begin(), pool_.counter(width));
    kernel_.shares_rows = has_private_copies();
  }

  void keep_last(std::size_t slot, Expr last_pass) {
    const Expr cell = new_array(given_[slot].type(), {pool_.integer(1)});
    kernel_.results.push_back({cell});
    // The index is 0 where it is used, and follows the lanes as they need it to.
    If store{function_.label_count++, eq(last_pass, 0)};
    store.then = {{Map{{}, {{version_in(cell), {}, {last_pass}, given_[slot]}}}, site_}, {Exit{store.label}, site_}};
    store.otherwise = {{Exit{store.label}, site_}};
    kernel_.body.push_back({std::move(store), site_});
    after_.push_back({fill(results_[slot], read(cell, {pool_.integer(0)})), site_});
  }

  void set_home(std::size_t slot, Expr home) {
    if (!carried_[slot].is_array()) return;
    for (const Expr version : slots_[slot].versions) version.symbol().home = home;
    given_[slot].symbol().home = home;
  }

  /// The one store to an array that no pass reads, if the passes make it to every element between them. Or null.
  Output* overwrite_of(std::size_t slot, std::size_t depth) {
    if (slots_[slot].role != Role::Sliced || !is_box_) return nullptr;
    const ExprSet& versions = slots_[slot].versions;
    int accesses = 0;
    for_each_node(kernel_.body, [&](Expr e) { accesses += e.is(Kind::Read) && versions.contains(e[0]) ? 1 : 0; });
    const auto stores = [&](const Statement& s) {
      return s.as<Map>() && versions.contains(s.as<Map>()->outputs[0].result);
    };
    for_each_statement(kernel_.body, [&](Statement& statement) { accesses += stores(statement) ? 1 : 0; });
    Region* pass = &kernel_.body;
    for (; depth > 0; --depth)
      pass =
          &std::ranges::find_if(*pass, [](const Statement& s) { return s.as<Block>() != nullptr; })->as<Block>()->body;
    const auto store = std::ranges::find_if(*pass, stores);
    if (accesses != 1 || store == pass->end() ||
        std::any_of(pass->begin(), store, [](Statement& s) { return !outward_exits(s).empty(); }))
      return nullptr;
    Output& output = store->as<Map>()->outputs[0];
    Exprs variables = store->as<Map>()->axes;
    variables.insert(variables.end(), kernel_.counters.begin(), kernel_.counters.end());
    const auto spans = [](Expr index, Expr extent) {
      return (index.is(Kind::Index) ? index[0] : index.symbol().bound) == extent;
    };
    const bool covers = std::ranges::is_permutation(output.at, variables) &&
                        std::ranges::equal(output.at, extents_of(output.result), spans);
    return covers ? &output : nullptr;
  }

  void share_array(std::size_t slot) {
    const Sharing& sharing = slots_[slot];
    const bool is_private = sharing.role == Role::Accumulated && has_private_copies();
    if (Output* overwrite = overwrites_[slot]) {
      // Without versions, which then go as dead code, it is written as a map's result is. Tasks need them.
      if (kernel_.lanes == Lanes::Unused) return kernel_.results.push_back({results_[slot], {}, {}, carried_[slot]});
      set_home(slot, {});
      *overwrite = {results_[slot], {}, overwrite->at, overwrite->value};
      return kernel_.results.push_back({results_[slot]});
    }
    if (!is_private) return kernel_.results.push_back({results_[slot], initial_[slot], {}, carried_[slot]});
    const bool counts = is_count(sharing);
    const Expr copies = private_copies(slot, counts ? Element::I64 : carried_[slot].type());
    // A count leaves the versions of the array behind, as dead code.
    set_home(slot, counts ? Expr() : copies);
    for_each_addition(sharing, [&](Output& output) {
      output.at.push_back(kernel_.counters[1]);
      output.result.symbol().strides = copies.symbol().strides;
      if (counts) output = {version_in(copies), {}, output.at, convert(Element::I64, output.value), true};
    });
  }

  // Whether every term is a small whole constant. Integers add up sooner than floats.
  static bool is_count(const Sharing& sharing) {
    constexpr std::int64_t kLargestTerm = 1024;
    return sharing.combiner == Op::Add && std::ranges::all_of(sharing.terms, [&](const auto& term) {
             return std::abs(term.second.integer().value_or(kLargestTerm)) < kLargestTerm;
           });
  }

  Expr private_copies(std::size_t slot, Element type) {
    const Expr base = initial_[slot];
    Exprs extents = extents_of(base);
    // A core also fetches the lines near those that it uses, so a gap keeps it from taking another's.
    constexpr double kGapBytes = 4096;
    const std::size_t slowest = view::is_dense(base, Layout::ColumnMajor) ? extents.size() - 1 : 0;
    extents[slowest] =
        extents[slowest] + ceil_quot(like(extents[0], kGapBytes / size_of(type)), base.symbol().strides[slowest]);
    const Expr stride = product(pool_, extents);
    extents.push_back(chunks_.count);
    const Op combiner = slots_[slot].combiner;
    const Expr blank = pool_.symbol(type, extents);
    blank.symbol().strides = base.symbol().strides;
    blank.symbol().strides.push_back(stride);
    const Expr copies = clone_symbol(blank);
    before_.push_back({fill(blank, pool_.constant(identity(reducer_of(combiner), type))), site_});
    kernel_.results.push_back({copies, blank, {}, type == base.type() ? carried_[slot] : Expr()});
    const Exprs axes = pool_.axes(extents_of(base));
    const Expr total = reduce(reducer_of(combiner), chunks_.count, levels_of(axes), [&](Expr chunk) {
      Exprs at = axes;
      at.push_back(chunk);
      return read(copies, at);
    });
    after_.push_back(
        {Map{axes, {{results_[slot], base, axes, apply(combiner, {read(base, axes), convert(base.type(), total)})}}},
         site_});
    return copies;
  }

  // Gives the item a loop over the rows of its chunk, which carries the reductions.
  void loop_over_chunk() {
    const auto [counter, trips, width, count, steps] = chunks_;
    Loop rows{function_.label_count++, pool_.counter(steps), steps};
    const Expr chunk = kernel_.counters[1];
    const Expr row = steps.is(1) ? chunk : takes_turns() ? chunk + rows.counter * count : chunk * steps + rows.counter;
    const Expr position = kernel_.counters[0] + row * width;
    If exists{function_.label_count++, position < trips};
    Exprs given;
    Region stores;
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      if (slots_[slot].role != Role::Reduced) continue;
      const Op op = slots_[slot].combiner;
      const Element type = carried_[slot].type();
      rows.carried.push_back(carried_[slot]);
      rows.initial.push_back(start_of_part(op, initial_[slot]));
      rows.results.push_back(pool_.symbol(type));
      exists.results.push_back(pool_.symbol(type));
      given.push_back(given_[slot]);
      const Expr partials = new_array(type, kernel_.extents);
      kernel_.results.push_back({partials});
      stores.push_back({Map{{}, {{version_in(partials), {}, kernel_.counters, rows.results.back()}}}, site_});
      const Expr total = reduce(reducer_of(op), element_count(partials), 0,
                                [&](Expr k) { return read(partials, view::coordinates(k, kernel_.extents)); });
      // Kernels of their own would cost a CPU more to compile than they save.
      after_.push_back(
          {Map{{}, {{results_[slot], {}, {}, apply(op, {initial_[slot], total})}}, !machine_.is_gpu()}, site_});
    }
    scalar::Rewriter placed;
    placed.replace(counter, position);
    rewrite(kernel_.body, placed);
    exists.then = std::exchange(kernel_.body, {});
    exists.then.push_back({Exit{exists.label, given}, site_});
    exists.otherwise = {{Exit{exists.label, rows.carried}, site_}};
    const Exit next{rows.label, exists.results};
    rows.body = {{std::move(exists), site_}, {next, site_}};
    kernel_.body.push_back({std::move(rows), site_});
    kernel_.body.splice(kernel_.body.end(), stores);
  }

  Function& function_;
  Pool& pool_;
  const Machine& machine_;
  int site_;
  const Exprs& results_;
  Kernel kernel_;
  std::vector<Sharing> slots_;
  std::vector<Output*> overwrites_;
  Exprs initial_;
  Exprs carried_;       ///< As a pass finds them.
  Exprs given_;         ///< As a pass leaves them.
  bool is_box_ = true;  ///< Every item has a pass to run.
  Expr pass_work_;
  Chunks chunks_;
  Region before_;
  Region after_;
};

}  // namespace

Reducer reducer_of(Op combiner) {
  auto reducer = Reducer::Sum;
  while (scalar::combiner(reducer) != combiner) reducer = static_cast<Reducer>(static_cast<int>(reducer) + 1);
  return reducer;
}

Expr start_of_part(Op combiner, Expr initial) {
  const bool is_idempotent = combiner != Op::Add && combiner != Op::Mul;
  return is_idempotent ? initial : initial.pool().constant(identity(reducer_of(combiner), initial.type()));
}

Expr most_trips(Loop& outermost, const Loop& loop) {
  ExprSet inner = symbols_defined(outermost.body);
  inner.insert(outermost.counter);
  if (is_independent(loop.trips, inner)) return loop.trips;
  const Expr bound = upper_bound(loop.trips, inner);
  return bound ? max(bound, 1) : bound;
}

std::vector<Loop*> nest_in(Function& function, Loop& loop, const Independence& independence, const Machine& machine) {
  std::vector<Loop*> nest{&loop};
  const auto spans_nest = [&](const Sharing& outer, const Sharing& inner) {
    if (outer.role == Role::Accumulated) return machine.is_gpu();
    return outer.role != Role::Last && inner.role == outer.role;
  };
  if (!std::ranges::equal(independence.slots, independence.slots, spans_nest)) return nest;
  for (Loop* next = only_loop_in(loop); next != nullptr; next = only_loop_in(*next)) {
    const Independence own = find_independence(function, *next);
    if (!own.obstacle.empty() || !std::ranges::equal(independence.slots, own.slots, spans_nest)) break;
    // A GPU has threads to spare for the box around a triangle.
    const Expr most = most_trips(loop, *next);
    if (!most || (most != next->trips && !machine.is_gpu())) break;
    nest.push_back(next);
  }
  return nest;
}

Region kernel_for_loop(Function& function, const Statement& loop, const Exprs& results, Lanes lanes, std::size_t depth,
                       const Machine& machine, Expr span) {
  return LoopKernel(function, loop, results, lanes, depth, machine).take(span);
}

}  // namespace matfuse::plan
