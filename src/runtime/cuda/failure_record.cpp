#include "runtime/cuda/failure_record.hpp"

#include "runtime/cuda/spares.hpp"

namespace matfuse::runtime {
namespace {

// No work on these is under way, so they suit any stream.
Spares clear_records;

}  // namespace

FailureRecord::FailureRecord(Stream stream) : stream_(stream), device_(clear_records.take()) {
  if (device_ != nullptr) return;
  device_ = Cuda::get().allocate(sizeof seen_, stream);
  Cuda::get().clear(device_, sizeof seen_, stream);
  is_unread_ = true;
}

FailureRecord::~FailureRecord() {
  if (is_unread_ || seen_.site_plus_one != 0 || !clear_records.give(device_))
    Cuda::get().release(device_, sizeof seen_, stream_);
}

void* FailureRecord::address() {
  is_unread_ = true;
  return device_;
}

const abi::DeviceFailure* FailureRecord::read_with(Downloads downloads) {
  if (is_unread_) downloads.add(&seen_, device_, sizeof seen_);
  downloads.run();
  is_unread_ = false;
  return seen_.site_plus_one != 0 ? &seen_ : nullptr;
}

}  // namespace matfuse::runtime
