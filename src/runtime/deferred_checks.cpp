#include "runtime/deferred_checks.hpp"

#include <matfuse/error.hpp>
#include <utility>

#include "runtime/launch.hpp"

namespace matfuse::runtime {

std::unique_ptr<FailureRecord>& DeferredChecks::record_for(const Sites& sites, Stream stream) {
  for (Entry& entry : entries_) {
    if (entry.sites == sites && entry.stream == stream) return entry.record;
  }
  return entries_.emplace_back(Entry{sites, stream}).record;
}

void DeferredChecks::report() {
  std::string messages;
  for (const Entry& entry : std::exchange(entries_, {})) {
    const abi::DeviceFailure* failure = entry.record ? entry.record->read_with(Downloads(entry.stream)) : nullptr;
    if (failure == nullptr) continue;
    if (!messages.empty()) messages += '\n';
    messages += message_for(entry.sites->at(failure->site_plus_one - 1), failure->details.data());
  }
  if (!messages.empty()) throw Error(messages);
}

}  // namespace matfuse::runtime
