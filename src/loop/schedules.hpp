// How a kernel's items are dealt to a device. Each emits the kernel and the host's call, which gives 0 on success.
#pragma once

#include "loop/kernel_emitter.hpp"

namespace matfuse::loop {

/// Threads take tiles: runs of the first counter, or square blocks of the first two.
Value launch_on_cpu(const Launcher& launcher, Value launch, graph::Kernel& kernel);
/// For a kernel that plan::is_scan.
Value launch_scan(const Launcher& launcher, Value launch, graph::Kernel& kernel);
/// A thread takes some items, or a team of threads takes one if the lanes are within it.
Value launch_on_gpu(const Launcher& launcher, Value launch, graph::Kernel& kernel, const plan::Machine& machine);

/// The digits of `number`, least significant first. The last has no limit.
Values digits_of(Value number, const Values& radices);
/// The address of the values in 8-byte slots, until the next are packed in that area.
Value pack(Builder& b, const Values& values, int area = 0);

/// What the CPU's schedules share: an abi::CpuKernel with its loop over tiles, and the call that launches it.
class CpuKernelWriter {
 public:
  Builder b;

 private:
  struct Parameters {
    Value context, captures, begin, end, scratch;
  } parameters_;

 public:
  KernelEmitter emitter;

  CpuKernelWriter(const Launcher& launcher, graph::Kernel& kernel);
  /// `tiles` counts them along each axis, and `emit_tile` gets the position of one.
  Value launch(Value launch, const Exprs& tiles, const std::function<void(const Values&)>& emit_tile);

 private:
  const Launcher& launcher_;
  graph::Kernel& kernel_;
};

}  // namespace matfuse::loop
