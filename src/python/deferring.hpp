// What `matfuse.deferred_checks` keeps for each thread.
#pragma once

#include "python/streams.hpp"
#include "runtime/deferred_checks.hpp"

namespace matfuse::python {

void begin_deferring();
/// Waits for this thread's deferred checks, and throws Error if one has failed.
void end_deferring();
/// Where a call on this stream leaves its checks, or null if it is to wait for them.
runtime::DeferredChecks* deferred_checks(const HeldStream& stream);

}  // namespace matfuse::python
