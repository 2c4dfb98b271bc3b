#include "runtime/cuda/replays.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "runtime/cuda/api.hpp"

namespace matfuse::runtime {
namespace {

constexpr std::size_t kFewestSteps = 4;
constexpr std::size_t kMostReplays = 32;

KernelNode node_for(const KernelRun& run, const KernelRun::Step& step, PooledVector<void*>& arguments) {
  arguments.resize(step.word_count);
  for (std::size_t i = 0; i < step.word_count; ++i)
    arguments[i] = const_cast<std::uint64_t*>(&run.words[step.first_word + i]);
  return {step.form->function, {step.blocks, 1, 1}, {step.form->threads, 1, 1}, step.shared_bytes, arguments.data()};
}

}  // namespace

void Replays::build(Replay& replay, const KernelRun& run) {
  const Cuda::Api& api = Cuda::get().api();
  destroy(replay);
  api.create_graph(&replay.graph, 0);
  replay.nodes.resize(run.steps.size());
  replay.words.assign(run.words.begin(), run.words.end());
  PooledVector<void*> arguments;
  for (std::size_t i = 0; i < run.steps.size(); ++i) {
    const KernelNode node = node_for(run, run.steps[i], arguments);
    api.add_node(&replay.nodes[i], replay.graph, i > 0 ? &replay.nodes[i - 1] : nullptr, i > 0 ? 1 : 0, &node);
  }
  api.instantiate(&replay.executable, replay.graph, nullptr, nullptr, 0);
}

void Replays::destroy(Replay& replay) noexcept {
  if (replay.executable != nullptr)
    Cuda::get().api().destroy_executable.unchecked(std::exchange(replay.executable, nullptr));
  if (replay.graph != nullptr) Cuda::get().api().destroy_graph.unchecked(std::exchange(replay.graph, nullptr));
}

void Replays::clear() noexcept { std::ranges::for_each(replays_, destroy); }

bool Replays::try_graph(const KernelRun& run, Stream stream) {
  const Cuda::Api& api = Cuda::get().api();
  int is_capturing = 0;
  if (api.is_capturing.unchecked(stream, &is_capturing) != 0 || is_capturing != 0) return false;
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(replays_, [&](const Replay& each) { return std::ranges::equal(each.steps, run.steps); });
  if (found == replays_.end()) {
    if (replays_.size() == kMostReplays) destroy(replays_.back()), replays_.pop_back();
    replays_.push_front({{run.steps.begin(), run.steps.end()}, {run.words.begin(), run.words.end()}});
    return false;
  }
  replays_.splice(replays_.begin(), replays_, found);
  Replay& replay = *found;
  const auto differs = [&](const KernelRun::Step& step, const std::vector<std::uint64_t>& words) {
    return !std::ranges::equal(std::span(words).subspan(step.first_word, step.word_count),
                               std::span(run.words).subspan(step.first_word, step.word_count));
  };
  const auto is_close_to = [&](const std::vector<std::uint64_t>& words) {
    return 2 * std::ranges::count_if(run.steps, [&](const KernelRun::Step& step) { return differs(step, words); }) <=
           std::ssize(run.steps);
  };
  // To change a node costs about as much as to launch its kernel.
  const bool pays = is_close_to(replay.last_words) || (replay.executable != nullptr && is_close_to(replay.words));
  std::ranges::copy(run.words, replay.last_words.begin());
  if (!pays) return false;
  if (replay.executable == nullptr) build(replay, run);
  PooledVector<void*> arguments;
  for (std::size_t i = 0; i < run.steps.size(); ++i) {
    const KernelRun::Step& step = run.steps[i];
    if (!differs(step, replay.words)) continue;
    const KernelNode node = node_for(run, step, arguments);
    api.change_node(replay.executable, replay.nodes[i], &node);
    std::copy_n(&run.words[step.first_word], step.word_count, &replay.words[step.first_word]);
  }
  api.launch_graph(replay.executable, stream);
  Cuda::get().count_replay();
  return true;
}

void Replays::launch(const KernelRun& run, Stream stream) {
  if (run.steps.size() >= kFewestSteps && try_graph(run, stream)) return;
  const Cuda::Api& api = Cuda::get().api();
  PooledVector<void*> arguments;
  for (const KernelRun::Step& step : run.steps)
    api.launch(step.form->function, step.blocks, 1, 1, step.form->threads, 1, 1, step.shared_bytes, stream,
               node_for(run, step, arguments).arguments, nullptr);
}

}  // namespace matfuse::runtime
