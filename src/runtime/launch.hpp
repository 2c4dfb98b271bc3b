#pragma once

#include <atomic>
#include <span>

#include "format/module.hpp"
#include "runtime/gpu/failure_record.hpp"
#include "runtime/loans.hpp"

namespace matfuse::runtime {

/// One run of an entry point: what generated code passes to every import.
struct Launch {
  /// Generated code reads this first word, and stops soon after what it points to is no longer 0.
  const std::atomic<std::int32_t>* cancel;
  const format::Variant& variant;
  Stream stream;
  Loans* loans = nullptr;
  BufferList buffers{};
  std::unique_ptr<FailureRecord> device_failure{};  ///< Null until a kernel with checks has been launched.
  std::atomic<bool> has_failed = false;
  std::string message{};

  /// Records the first failure; threads may race to. An empty `reason` means the site's own.
  void fail(int site, const double* details, const std::string& reason = "");
  /// Waits for the device, if its kernels have checks, and records the first that failed.
  void collect_device_failure();
  /// Does so before the host reads a buffer that is on the device. The same wait brings that buffer if it is small,
  /// and the latest small ones besides.
  void fetch(Buffer& wanted);
};

/// What a failure at `site` says. An empty `reason` means the site's own.
std::string message_for(const format::Site& site, const double* details, const std::string& reason = "");

/// The address of each abi::Import.
std::span<void* const> imports();

}  // namespace matfuse::runtime
