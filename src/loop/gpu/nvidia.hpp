// Instructions that only NVIDIA's GPUs have. Words are U32.
#pragma once

#include "loop/builder.hpp"

namespace matfuse::loop::nvidia {

/// Each nibble of `selector` chooses one of the 8 bytes of `low` and `high`.
Value permute_bytes(Value low, Value high, Value selector);
/// The word that starts `distance` bits into the two.
Value funnel(Value low, Value high, int distance);
/// (word & mask) ^ flips, in one instruction.
Value mask_and_flip(Value word, std::uint32_t mask, std::uint32_t flips);

/// The address by which the instructions below know the start of shared memory, as a word.
Value shared_address(Builder& b);

// From sm_80 on.

inline constexpr std::uint32_t kPairOfOnes = 0x3F803F80;

/// Of two pairs of bfloat16.
Value add_pairs(Value a, Value b);
/// A warp's 16x16 by 16x8 product of bfloat16, added to `sums`. A thread has 4, 2 and 4 registers of them.
Values multiply_fragments(const Values& left, const Values& right, const Values& sums);

/// Starts a copy of 4, 8 or 16 aligned bytes to shared memory.
void copy_async(Value happens, Value to, Value from, int bytes);
/// Closes a group of this thread's copies.
void commit_copies(Builder& b);
void wait_for_copies(Builder& b, int groups_left);

// From sm_90 on.

/// The address of the kernel's tensor maps, as a U64.
Value tensor_maps(Builder& b);
/// Makes them the kernel's last parameter, once it has all the others.
void add_tensor_maps(Value address, int count);

inline constexpr int kBarrierBytes = 8;
/// A barrier in shared memory. A phase of it ends when the bytes that one thread expects have arrived.
void init_barrier(Value barrier);
void expect_bytes(Value barrier, Value bytes);
void wait_for_phase(Value barrier, Value parity);
/// Starts the copy of a box to that byte of shared memory. With offsets, it is one of im2col.
void copy_tensor(Value to, Value barrier, Value map, const Values& coordinates, const Values& window_offsets);

}  // namespace matfuse::loop::nvidia
