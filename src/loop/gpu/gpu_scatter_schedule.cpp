// Kernels whose items add to arrays on a GPU, at places that depend on data.
#include <algorithm>

#include "graph/tensor.hpp"
#include "graph/traverse.hpp"
#include "loop/gpu/gpu_loop_schedules.hpp"
#include "plan/costs/cost.hpp"
#include "plan/loops/private_sums.hpp"
#include "view/layout.hpp"

namespace matfuse::loop {
namespace {

using graph::Kind;

void for_each_addition(graph::Region& region, const std::function<void(graph::Map&)>& visit) {
  graph::for_each_statement(region, [&](graph::Statement& statement) {
    auto* map = statement.as<graph::Map>();
    if (map != nullptr && plan::is_addition(map->outputs[0])) visit(*map);
  });
}

void with_item(GpuEmitter& emitter, const graph::Kernel& kernel, Value item, const Action& body) {
  emitter.scoped([&] {
    const Values digits = emitter.digits_of(item, kernel.extents);
    for (std::size_t axis = 0; axis < digits.size(); ++axis) emitter.bind(kernel.counters[axis], digits[axis]);
    body();
  });
}

void add_to_result(GpuEmitter& emitter, Expr array, Value offset, Value term) {
  emitter.builder().accumulate(Op::Add, emitter.address_of(array), offset, convert(array.type(), term));
}

/// A few large blocks take many items each, and add to copies in shared memory.
class PrivateCopies {
 public:
  PrivateCopies(GpuEmitter& emitter, graph::Kernel& kernel)
      : kernel_(kernel), b_(emitter.builder()), emitter_(emitter) {
    for_each_addition(kernel.body, [&](const graph::Map& map) {
      if (plan::adds_to_copies(map.outputs[0]))
        emitter_.place(map.outputs[0].result, copies_for(map.outputs[0].result));
    });
    find_early_reads();
  }

  Value launch(Value launch) {
    const Expr items = scalar::product(bytes_.pool(), kernel_.extents);
    const Value count = emitter_.emit(items);
    for (const Copies& copies : all_) {
      for_own(graph::element_count(copies.model),
              [&](Value k) { b_.store(copies.memory, k, b_.real(copies.model.type(), 0)); });
    }
    b_.effect(Opcode::Barrier);
    const double row = kThreads * items_at_once_;
    b_.for_range(emitter_.block_index() * row + thread_, count, b_.emit(Opcode::GridSize, {Element::I64}) * row,
                 [&](Value first) { emit_items(first, count); });
    b_.effect(Opcode::Barrier);
    for (const Copies& copies : all_) flush(copies);
    const Expr blocks = max(min(ceil_quot(items, like(items, row)), kMostBlocks), ceil_quot(items, kernel_.span));
    return emitter_.launch(launch, blocks, like(items, kThreads), bytes_);
  }

 private:
  static constexpr int kThreads = 1024;
  static constexpr double kMostBlocks = 264;

  struct Copies {
    Expr model;
    Value memory;
  };

  Value copies_for(Expr version) {
    const auto known =
        std::ranges::find(all_, version.symbol().home, [](const Copies& c) { return c.model.symbol().home; });
    if (known != all_.end()) return known->memory;
    const Value memory = b_.address(b_.emit(Opcode::SharedMemory, {Element::Pointer}), emitter_.emit(bytes_), 1);
    const Expr word = like(bytes_, sizeof(double));
    bytes_ = bytes_ + ceil_quot(graph::element_count(version) * size_of(version.type()), word) * word;
    return all_.emplace_back(version, memory).memory;
  }

  // A light item would spend its time waiting for its operands, so a thread loads those of several at once.
  void find_early_reads() {
    constexpr int kMostCost = 400;
    constexpr int kMostBytes = 64;
    constexpr int kMostItems = 8;
    if (kernel_.counters.size() > 1 || graph::has_loop(kernel_.body)) return;
    const graph::ExprSet inner = graph::symbols_defined(kernel_.body);
    int cost = 1;
    int bytes = 0;
    graph::for_each_node(kernel_.body, [&](Expr e) {
      cost += plan::own_cost(e);
      if (!e.is(Kind::Read) || e[1]->traits != 0 || !graph::is_independent(e, inner) || e[0].symbol().home ||
          !mentions(e, kernel_.counters[0]) || !view::is_dense(e[0]) || bytes + size_of(e.type()) > kMostBytes)
        return;
      early_reads_.push_back(e);
      bytes += size_of(e.type());
    });
    if (bytes > 0) items_at_once_ = std::clamp(std::min(kMostCost / cost, kMostBytes / bytes), 1, kMostItems);
  }

  void emit_items(Value first, Value count) {
    std::vector<Values> loaded(items_at_once_);
    for (int k = 0; k < items_at_once_; ++k) {
      with_item(emitter_, kernel_, first + k * kThreads, [&] {
        for (const Expr e : early_reads_) {
          const Value offset = emitter_.emit(e[1]);
          loaded[k].push_back(load_if(emitter_, is_inside(emitter_, e[0], offset), e[0], offset));
        }
      });
    }
    for (int k = 0; k < items_at_once_; ++k) {
      const Value item = first + k * kThreads;
      b_.when(item < count, [&] {
        with_item(emitter_, kernel_, item, [&] {
          for (std::size_t i = 0; i < early_reads_.size(); ++i) {
            const Value value = loaded[k][i];
            emitter_.bind(early_reads_[i], early_reads_[i].type() == Element::Bool ? ne(value, 0) : value);
          }
          emitter_.emit_item();
        });
      });
    }
  }

  void for_own(Expr count, const std::function<void(Value)>& body) {
    b_.for_range(thread_, emitter_.emit(count), b_.integer(kThreads), body);
  }

  void flush(const Copies& copies) {
    const Expr array = copies.model.symbol().home;
    const Value count = emitter_.emit(graph::extents_of(copies.model).back());
    for_own(graph::element_count(array), [&](Value element) {
      const Variable total = b_.variable(b_.real(copies.model.type(), 0));
      // Each thread starts at another copy, and so in another bank.
      b_.for_range(element, element + count, b_.integer(1), [&](Value k) {
        total.set(total.get() + b_.load(copies.model.type(), copies.memory, element * count + (k & (count - 1))));
      });
      b_.when(ne(total.get(), 0), [&] { add_to_result(emitter_, array, element, total.get()); });
    });
  }

  graph::Kernel& kernel_;
  Builder& b_;
  GpuEmitter& emitter_;
  Value thread_ = b_.emit(Opcode::ThreadIndex, {Element::I64});
  Expr bytes_ = kernel_.work.pool().integer(0);
  std::vector<Copies> all_;
  Exprs early_reads_;
  int items_at_once_ = 1;
};

/// The result to which each item adds a patch, as a particle does to a grid, and the additions in a patch.
struct Patch {
  Expr array;
  int size = 0;
};

std::optional<std::int64_t> points_of(const graph::Map& map) {
  return scalar::product(map.outputs[0].result.pool(), extents_of(map)).integer();
}

Patch find_patch(graph::Kernel& kernel) {
  constexpr int kSmallest = 4;
  constexpr int kLargest = 48;
  if (kernel.lanes != graph::Lanes::AcrossItems || graph::has_loop(kernel.body)) return {};
  const graph::ExprSet inner = graph::symbols_defined(kernel.body);
  Patch best;
  for (const graph::KernelResult& result : kernel.results) {
    std::int64_t size = 0;
    bool follows_data = false;
    for_each_addition(kernel.body, [&](const graph::Map& map) {
      if (map.outputs[0].result.symbol().home != result.array) return;
      size += points_of(map).value_or(kLargest + 1);
      follows_data |= map.outputs[0].at[0]->traits != 0 || graph::mentions_any(map.outputs[0].at[0], inner);
    });
    if (follows_data && size >= kSmallest && size <= kLargest && size > best.size)
      best = {result.array, static_cast<int>(size)};
  }
  return best;
}

// The memory takes as long over one addition as over all that a warp makes to one sector at once. So each item lists
// its additions in shared memory, and neighbouring threads then make neighbouring ones of that list.
Value launch_patches(const Launcher& launcher, Value launch, graph::Kernel kernel, const plan::Machine& machine) {
  constexpr int kThreads = 64;
  const auto [array, size] = find_patch(kernel);
  graph::Pool& pool = array.pool();
  const int pitch = size | 1;
  const Expr places = pool.symbol(Element::I64, {pool.integer(pitch)});
  const Expr terms = pool.symbol(array.type(), {pool.integer(pitch)});
  places.symbol().home = terms.symbol().home = array;
  std::int64_t listed = 0;
  for_each_addition(kernel.body, [&](graph::Map& map) {
    const graph::Output addition = map.outputs[0];
    if (addition.result.symbol().home != array) return;
    const Expr slot = view::linear_position(pool, map.axes, extents_of(map)) + pool.integer(listed);
    listed += points_of(map).value_or(0);
    map.outputs = {{places, {}, {slot}, addition.at[0]}, {terms, {}, {slot}, addition.value}};
  });

  const std::unique_ptr<Builder> builder = begin_gpu_kernel(launcher, machine);
  Builder& b = *builder;
  GpuEmitter emitter(b, launcher, kernel);
  const Value thread = b.emit(Opcode::ThreadIndex, {Element::I64});
  const Value all_places = b.emit(Opcode::SharedMemory, {Element::Pointer});
  const Value all_terms = b.address(all_places, b.integer(std::int64_t{kThreads} * pitch), sizeof(std::int64_t));
  const Value own_places = b.address(all_places, thread * pitch, sizeof(std::int64_t));
  emitter.place(places, own_places);
  emitter.place(terms, b.address(all_terms, thread * pitch, size_of(array.type())));
  for (int k = 0; k < pitch; ++k) b.store(own_places, b.integer(k), b.integer(-1));
  const Expr items = scalar::product(pool, kernel.extents);
  const Value item = emitter.block_index() * kThreads + thread;
  b.when(item < emitter.emit(items), [&] { with_item(emitter, kernel, item, [&] { emitter.emit_item(); }); });
  b.effect(Opcode::Barrier);
  for (int k = 0; k < pitch; ++k) {
    const Value place = b.load(Element::I64, all_places, thread + k * kThreads);
    const Value term = b.load(array.type(), all_terms, thread + k * kThreads);
    b.when(place >= 0, [&] { add_to_result(emitter, array, place, term); });
  }
  return emitter.launch(launch, ceil_quot(items, like(items, kThreads)), like(items, kThreads),
                        like(items, kThreads * pitch * (size_of(Element::I64) + size_of(array.type()))));
}

}  // namespace

bool is_scatter(graph::Kernel& kernel) { return kernel.shares_rows || find_patch(kernel).array; }

Value launch_scatter_on_gpu(const Launcher& launcher, Value launch, graph::Kernel& kernel,
                            const plan::Machine& machine) {
  if (!kernel.shares_rows) return launch_patches(launcher, launch, kernel, machine);
  const std::unique_ptr<Builder> b = begin_gpu_kernel(launcher, machine);
  GpuEmitter emitter(*b, launcher, kernel);
  return PrivateCopies(emitter, kernel).launch(launch);
}

}  // namespace matfuse::loop
