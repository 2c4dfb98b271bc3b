#pragma once

#include "format/module.hpp"
#include "runtime/gpu/failure_record.hpp"

namespace matfuse::runtime {

/// The records of launches that have not waited to see whether a check failed on the GPU. For one thread.
class DeferredChecks {
 public:
  /// Stands for a variant, and may outlive it.
  using Sites = std::shared_ptr<const std::vector<format::Site>>;

  /// Launches of one variant on one stream share a record, which is null at first.
  std::unique_ptr<FailureRecord>& record_for(const Sites& sites, Stream stream);
  /// Waits for the launches so far, and throws an Error with the first failure of each variant.
  void report();

 private:
  struct Entry {
    Sites sites;
    Stream stream;
    std::unique_ptr<FailureRecord> record{};
  };
  std::vector<Entry> entries_;
};

}  // namespace matfuse::runtime
