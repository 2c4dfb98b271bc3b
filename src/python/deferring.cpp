#include "python/deferring.hpp"

#include <nanobind/nanobind.h>

#include <set>
#include <utility>

namespace matfuse::python {
namespace {

struct Deferring {
  std::set<std::shared_ptr<void>> stream_owners;
  runtime::DeferredChecks checks;
};

thread_local int depth = 0;
thread_local Deferring current;

}  // namespace

void begin_deferring() { ++depth; }

void end_deferring() {
  depth = std::max(depth - 1, 0);
  Deferring ended = std::exchange(current, {});
  const nanobind::gil_scoped_release unlocked;
  ended.checks.report();
}

runtime::DeferredChecks* deferred_checks(const HeldStream& stream) {
  if (depth == 0) return nullptr;
  if (stream.owner) current.stream_owners.insert(stream.owner);
  return &current.checks;
}

}  // namespace matfuse::python
