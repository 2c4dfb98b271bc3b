#include "plan/scans/scan_chunks.hpp"

#include <algorithm>

#include "plan/loops/loop_kernel.hpp"
#include "view/layout.hpp"

namespace matfuse::plan {
namespace {

using namespace graph;

constexpr int kMostStages = 4;
constexpr double kWantedChunks = 48 << 10;
// Less than a whole line fetches, since there are many of these kernels to compile.
constexpr std::int64_t kStepsAheadInChunk = 16;
constexpr std::int64_t kStepsAheadInCache = 8;

bool may_be_regrouped(Expr e) {
  if (e.is(Op::And) || e.is(Op::Or)) return e.type() == Element::Bool;
  if (e.is(Op::AddSat)) return !is_signed(e.type());
  return e.is(Op::Add) || e.is(Op::Sub) || e.is(Op::Mul) || e.is(Op::Min) || e.is(Op::Max);
}

/// A state that each step keeps, replaces, or combines with a term by one operation.
class Fold {
 public:
  explicit Fold(const Scan::State& state) : state(state), resets(find_resets(state.next)) {}

  bool is_fixed() const { return state.next == state.symbol; }
  bool rounds() const { return is_float(state.symbol.type()) && (op_ == Op::Add || op_ == Op::Mul); }

  Expr identity() const {
    if (!op_ || op_ == Op::Add || op_ == Op::AddSat) return like(state.symbol, -0.0);
    return state.symbol.pool().constant(scalar::identity(reducer_of(*op_), state.symbol.type()));
  }

  /// What `before` becomes in steps that turn the identity into `total` and never replace it.
  Expr combined(Expr before, Expr total) const { return op_ ? apply(*op_, {before, total}) : before; }

 private:
  Expr find_resets(Expr e) {
    const auto depends = [&](Expr part) { return mentions(part, state.symbol); };
    if (e == state.symbol || !depends(e)) return e.pool().boolean(e != state.symbol);
    if ((e.is(Op::Select) || e.is(Kind::Cond)) && !depends(e[0])) {
      const Expr first = find_resets(e[1]);
      const Expr second = find_resets(e[2]);
      return first && second ? cond(e[0], first, second) : Expr();
    }
    if (!may_be_regrouped(e)) return {};
    const Op op = e.is(Op::Sub) ? Op::Add : e->op;
    if (op_.value_or(op) != op || (depends(e[1]) && (depends(e[0]) || e.is(Op::Sub)))) return {};
    op_ = op;
    const Expr inner = find_resets(e[depends(e[1]) ? 1 : 0]);
    if (inner && inner.is(0)) totals.push_back(e);
    return inner;
  }

  std::optional<Op> op_;

 public:
  Scan::State state;
  Exprs totals;    ///< The parts of the next value that are the state with terms.
  Expr resets;     ///< Whether a step replaces the state. Null if it is no fold.
  int stage = -1;  ///< Its terms use only states of earlier stages.
};

// In the order of their stages. None if the scan is not associative.
std::vector<Fold> folds_of(const Scan& scan) {
  std::vector<Fold> folds(scan.states.begin(), scan.states.end());
  if (!std::ranges::all_of(folds, [](const Fold& fold) { return static_cast<bool>(fold.resets); })) return {};
  std::vector<Fold> ordered;
  for (int stage = 0; stage <= kMostStages; ++stage) {
    for (Fold& fold : folds) {
      const auto must_wait_for = [&](const Fold& other) {
        return &other != &fold && (other.stage < 0 || other.stage == stage) &&
               mentions(fold.state.next, other.state.symbol);
      };
      if (fold.stage >= 0 || fold.is_fixed() != (stage == 0) || std::ranges::any_of(folds, must_wait_for)) continue;
      fold.stage = stage;
      ordered.push_back(fold);
    }
  }
  return ordered.size() == folds.size() ? ordered : std::vector<Fold>();
}

class Chunker {
 public:
  Chunker(Function& function, const Scan& scan, int site)
      : function_(function), pool_(*function.pool), scan_(scan), site_(site), folds_(folds_of(scan)) {
    const Expr length = ceil_quot(scan.steps(), max(quot(like(scan.step, kWantedChunks), scan.line_count()), 1));
    const Expr tile = pool_.integer(kStepsAhead);
    chunks_ = cut(scan.steps(), ceil_quot(length, tile) * tile);
    const Expr root = apply(Op::Sqrt, {convert(Element::F64, chunks_.counter.symbol().bound)});
    groups_ = cut(chunks_.counter.symbol().bound, convert(Element::I64, root) + 1);
  }

  Region take() {
    for (int stage = 1; stage <= folds_.back().stage; ++stage) add_stage(stage);
    if (!scan_.stores.empty()) {
      scalar::Rewriter placed;
      Scan pass = over_chunks(kMostStages + 1, placed);
      for (const Output& store : scan_.stores)
        pass.stores.push_back({store.result, {}, placed(store.at), placed(store.value)});
      launch(pass, kStepsAheadInChunk);
    }
    Scan end{scan_.lines, pool_.counter(pool_.integer(0)), {}, {}, scan_.finals};
    for (const Fold& fold : folds_) {
      const Expr symbol = fold.state.symbol;
      end.states.push_back({symbol, fold.is_fixed() ? fold.state.initial : sums_.at(symbol).last, symbol});
    }
    if (!end.finals.empty()) launch(end, 0);
    return std::move(region_);
  }

 private:
  /// An axis in parts.
  struct Cut {
    Expr length;
    Expr counter;   ///< Of the parts.
    Expr step;      ///< Within a part.
    Expr position;  ///< Along the axis.
  };

  /// What some steps do to a state.
  struct Effect {
    Expr total;
    Expr resets;
  };

  /// In terms of the lines and the chunk.
  struct Sums {
    Expr at_group;    ///< The state at the start of the chunk's group.
    Effect in_group;  ///< Of the chunks before it in its group.
    Expr last;
  };

  Expr named(Expr value) {
    const Expr symbol = pool_.symbol(Element::I64, {}, {1, static_cast<double>(abi::kMaxExtent)});
    region_.push_back({fill(symbol, max(value, 1)), site_});
    return symbol;
  }

  Cut cut(Expr extent, Expr length) {
    length = named(length);
    const Expr counter = pool_.counter(named(ceil_quot(extent, length)));
    const Expr step = pool_.counter(min(length, extent - counter * length));
    return {length, counter, step, counter * length + step};
  }

  Exprs with_lines(Expr first) const {
    Exprs all = scan_.lines;
    all.insert(all.begin(), first);
    return all;
  }

  /// Adds an output to a new array with an element for each line and `counter`, and returns the read of that.
  Expr keep(std::vector<Output>& outputs, Expr counter, Expr position, Expr value) {
    Exprs extents;
    for (const Expr each : with_lines(counter)) extents.push_back(each.symbol().bound);
    const Expr array = pool_.symbol(value.type(), extents);
    array.symbol().strides = view::dense_strides(extents, Layout::ColumnMajor);
    outputs.push_back({array, {}, with_lines(position), value});
    return read(array, with_lines(counter));
  }

  Effect keep(std::vector<Output>& outputs, Expr counter, Expr position, Effect effect) {
    return {keep(outputs, counter, position, effect.total), keep(outputs, counter, position, effect.resets)};
  }

  static Expr after(const Fold& fold, Expr before, Effect effect) {
    return select(effect.resets, effect.total, fold.combined(before, effect.total));
  }

  void launch(const Scan& scan, std::int64_t steps_ahead) {
    region_.splice(region_.end(), kernel_across_lines(function_, scan, site_, steps_ahead));
  }

  /// Adds a state that starts from the identity, and returns `placed` with it in the place of the fold's.
  static scalar::Rewriter add_own_total(Scan& pass, const Fold& fold, scalar::Rewriter placed) {
    pass.add_state(fold.identity(), [&](Expr total) {
      placed.replace(fold.state.symbol, total);
      return placed(fold.state.next);
    });
    return placed;
  }

  // Every element is at_group + (in_group + own), which at the end of a chunk is just what the next starts from.
  // So a running sum of terms that are not negative never falls, however it rounds.
  void add_in_levels(Scan& pass, const Fold& fold, scalar::Rewriter& placed) {
    const Sums& sums = sums_.at(fold.state.symbol);
    const auto until_reset = [&](Expr initial) {
      return pass.add_state(initial, [&](Expr kept) { return select(placed(fold.resets), fold.identity(), kept); });
    };
    const Expr at_group = until_reset(select(sums.in_group.resets, fold.identity(), sums.at_group));
    const Expr in_group = until_reset(sums.in_group.total);
    scalar::Rewriter own = add_own_total(pass, fold, placed);
    Exprs totals = fold.totals;
    totals.push_back(fold.state.symbol);
    for (const Expr total : totals) placed.replace(total, fold.combined(at_group, fold.combined(in_group, own(total))));
  }

  /// A scan whose lines are the chunks, with the states before `stage`. `placed` gets to rewrite values for it.
  Scan over_chunks(int stage, scalar::Rewriter& placed) {
    Scan pass{with_lines(chunks_.counter), chunks_.step};
    placed.replace(scan_.step, chunks_.position);
    for (const Fold& fold : folds_) {
      if (fold.stage >= stage) break;
      const auto [symbol, initial, next] = fold.state;
      if (fold.rounds()) {
        add_in_levels(pass, fold, placed);
      } else {
        const Expr start =
            fold.is_fixed() ? initial : after(fold, sums_.at(symbol).at_group, sums_.at(symbol).in_group);
        pass.states.push_back({symbol, start, placed(next)});
      }
    }
    return pass;
  }

  void add_stage(int stage) {
    const Expr chunk = chunks_.counter;
    const Expr group = groups_.counter;
    scalar::Rewriter placed;
    Scan of_chunks = over_chunks(stage, placed);
    Scan of_groups{with_lines(group), groups_.step};
    Scan of_lines{scan_.lines, group};
    const Expr only = pool_.counter(pool_.integer(1));
    const auto ever = [&](Scan& scan, Expr holds) {
      return scan.add_state(pool_.boolean(false), [&](Expr so_far) { return so_far | holds; });
    };
    for (const Fold& fold : folds_) {
      if (fold.stage != stage) continue;
      add_own_total(of_chunks, fold, placed);
      const Expr total = of_chunks.states.back().symbol;
      Effect step = keep(of_chunks.finals, chunk, chunk, Effect{total, ever(of_chunks, placed(fold.resets))});
      step = {substitute(step.total, chunk, groups_.position), substitute(step.resets, chunk, groups_.position)};

      const Effect so_far{of_groups.add_state(fold.identity(), [&](Expr before) { return after(fold, before, step); }),
                          ever(of_groups, step.resets)};
      const Effect of_group = keep(of_groups.finals, group, group, so_far);

      const Expr state = of_lines.add_state(fold.state.initial, [&](Expr s) { return after(fold, s, of_group); });
      sums_[fold.state.symbol] = {
          substitute(keep(of_lines.stores, group, group, state), group, quot(chunk, groups_.length)),
          keep(of_groups.stores, chunk, groups_.position, so_far),
          substitute(keep(of_lines.finals, only, like(only, 0), state), only, like(only, 0))};
    }
    launch(of_chunks, kStepsAheadInChunk);
    // Several lines have few chunks each.
    for (const Scan* small : {&of_groups, &of_lines}) launch(*small, scan_.lines.empty() ? kStepsAheadInCache : 0);
  }

  Function& function_;
  Pool& pool_;
  const Scan& scan_;
  int site_;
  std::vector<Fold> folds_;
  Cut chunks_;
  Cut groups_;
  ExprMap<Sums> sums_;
  Region region_;
};

}  // namespace

bool is_associative(const Scan& scan) { return !folds_of(scan).empty(); }

Region scan_in_chunks(Function& function, const Scan& scan, int site) { return Chunker(function, scan, site).take(); }

}  // namespace matfuse::plan
