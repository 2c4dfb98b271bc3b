#pragma once

#include "runtime/buffer.hpp"
#include "runtime/gpu/device_code.hpp"
#include "runtime/vulkan/device.hpp"

namespace matfuse::runtime {

/// What a module of SPIR-V declares that it needs.
std::vector<std::uint32_t> capabilities_of(std::string_view module);

/// A variant's kernels in SPIR-V. Each form is a pipeline, and a run that comes again reuses its command buffer.
class ShaderKernels final : public DeviceCode {
 public:
  ShaderKernels(Vulkan& gpu, const format::Variant& variant);
  ~ShaderKernels() override;

  void launch(const KernelRun& run, Stream stream) override;

 private:
  struct Recording {
    std::vector<KernelRun::Step> steps;
    std::vector<std::uint64_t> words;  ///< The flag for loops that were cut, and then those of each step.
    VkDeviceAddress address;           ///< Of their copy on the device.
    VkCommandBuffer commands = VK_NULL_HANDLE;
    vulkan::Commands::Ticket ticket = 0;
  };

  void compile(KernelForm& form, unsigned shared_bytes);
  VkPipeline pipeline_for(const KernelRun::Step& step);
  Recording& recording_for(const KernelRun& run, std::vector<std::uint64_t> words,
                           std::span<const VkPipeline> pipelines);
  void record(Recording& recording, std::span<const VkPipeline> pipelines);
  char* host_side(const Recording& recording) const;
  void forget_oldest();

  Vulkan& gpu_;
  const vulkan::Api& api_;
  Buffer tables_;
  VkDeviceAddress table_address_;
  std::vector<VkPipeline> pipelines_;
  std::list<Recording> recordings_;  ///< The latest first.
};

}  // namespace matfuse::runtime
