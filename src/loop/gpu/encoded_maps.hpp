#pragma once

#include "loop/kernel_emitter.hpp"

namespace matfuse::loop {

/// The tensor maps that the host program makes for one launch.
class EncodedMaps {
 public:
  EncodedMaps(Builder& host, Value launch, std::size_t count);

  /// `layout` has the words of an abi::TensorLayout. Gives whether the array can be mapped.
  Value add(Value data, const Values& layout);
  /// Makes the maps the last parameter of the kernel that has their `address`, and gives the words to pass for it.
  Values pass_to(Value address) const;

 private:
  Builder& host_;
  Value launch_;
  int room_;  ///< A power of two, as LLVM's vectors have.
  int count_ = 0;
  Value maps_;
};

}  // namespace matfuse::loop
