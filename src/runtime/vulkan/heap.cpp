#include "runtime/vulkan/heap.hpp"

#include <algorithm>
#include <bit>
#include <matfuse/error.hpp>
#include <utility>

namespace matfuse::runtime::vulkan {
namespace {

constexpr VkDeviceSize kAlignment = 256;
constexpr VkDeviceSize kLargestSmall = 1 << 20;
constexpr VkDeviceSize kSlabBytes = 16 << 20;

// Eight sizes for each power of two.
VkDeviceSize rounded(VkDeviceSize bytes) {
  const VkDeviceSize step = std::max(std::bit_floor(bytes) / 8, kAlignment);
  return std::max((bytes + step - 1) / step * step, kAlignment);
}

}  // namespace

VkDeviceAddress Heap::add_slab(VkDeviceSize bytes) {
  if (bytes > api_.largest_allocation) throw std::bad_alloc();
  Slab slab{.bytes = bytes};
  const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = bytes,
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                           VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  Api::check(api_.CreateBuffer(api_.device, &buffer, nullptr, &slab.buffer), "make a buffer");
  VkMemoryRequirements needs;
  api_.GetBufferMemoryRequirements(api_.device, slab.buffer, &needs);
  const VkMemoryAllocateFlagsInfo flags{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                        VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  for (const VkMemoryPropertyFlags wanted : {needed_ | preferred_, needed_}) {
    for (std::uint32_t type = 0; type < api_.memory.memoryTypeCount && result != VK_SUCCESS; ++type) {
      if ((needs.memoryTypeBits >> type & 1) == 0 || (api_.memory.memoryTypes[type].propertyFlags & wanted) != wanted)
        continue;
      const VkMemoryAllocateInfo request{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
      if (needs.size <= api_.memory.memoryHeaps[api_.memory.memoryTypes[type].heapIndex].size)
        result = api_.AllocateMemory(api_.device, &request, nullptr, &slab.memory);
    }
  }
  if (result != VK_SUCCESS) slab.memory = VK_NULL_HANDLE;
  if (result == VK_SUCCESS) result = api_.BindBufferMemory(api_.device, slab.buffer, slab.memory, 0);
  if (result == VK_SUCCESS && (needed_ & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0)
    result = api_.MapMemory(api_.device, slab.memory, 0, VK_WHOLE_SIZE, 0, &slab.host);
  if (result != VK_SUCCESS) destroy(slab);
  Api::check(result, "allocate memory");
  const VkBufferDeviceAddressInfo question{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, slab.buffer};
  return slabs_.emplace(api_.GetBufferDeviceAddress(api_.device, &question), slab).first->first;
}

void Heap::destroy(const Slab& slab) const {
  api_.DestroyBuffer(api_.device, slab.buffer, nullptr);
  api_.FreeMemory(api_.device, slab.memory, nullptr);
}

// The lowest address, so that a call which comes again gets the same memory.
VkDeviceAddress Heap::take(VkDeviceSize bytes) {
  bytes = rounded(bytes);
  if (const auto [first, last] = idle_.equal_range(bytes); first != last) {
    if (bytes > kLargestSmall) spare_bytes_ -= bytes;
    return idle_.extract(std::min_element(first, last)).mapped();
  }
  if (bytes > kLargestSmall) return add_slab(bytes);
  if (bytes > left_) next_ = add_slab(kSlabBytes), left_ = kSlabBytes;
  left_ -= bytes;
  return std::exchange(next_, next_ + bytes);
}

void Heap::give(VkDeviceAddress address, VkDeviceSize bytes) {
  bytes = rounded(bytes);
  idle_.emplace(bytes, address);
  if (bytes > kLargestSmall) spare_bytes_ += bytes;
}

void Heap::trim() {
  for (auto block = idle_.upper_bound(kLargestSmall); block != idle_.end(); block = idle_.erase(block))
    destroy(slabs_.extract(block->second).mapped());
  spare_bytes_ = 0;
}

Heap::Place Heap::locate(VkDeviceAddress address, VkDeviceSize bytes) const {
  auto slab = slabs_.upper_bound(address);
  const bool is_past_first = slab != slabs_.begin();
  if (is_past_first) --slab;
  if (!is_past_first || address + bytes > slab->first + slab->second.bytes)
    throw Error("an array on MF_VULKAN must lie in memory that this runtime has given out");
  const VkDeviceSize offset = address - slab->first;
  return {slab->second.buffer, offset,
          slab->second.host != nullptr ? static_cast<char*>(slab->second.host) + offset : nullptr};
}

}  // namespace matfuse::runtime::vulkan
