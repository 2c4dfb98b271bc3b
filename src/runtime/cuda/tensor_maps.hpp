#pragma once

#include "format/abi.hpp"

namespace matfuse::runtime {

/// Writes the descriptor that a kernel's bulk copies take, unless the array's alignment, strides or size rule that out.
bool encode_tensor_map(void* encoded, void* data, const abi::TensorLayout& layout);

}  // namespace matfuse::runtime
