#pragma once

#include <map>

#include "runtime/vulkan/api.hpp"

namespace matfuse::runtime::vulkan {

/// Memory of one kind, by its device addresses. A device allows few allocations, so small blocks are cut from slabs.
class Heap {
 public:
  Heap(const Api& api, VkMemoryPropertyFlags needed, VkMemoryPropertyFlags preferred)
      : api_(api), needed_(needed), preferred_(preferred) {}

  /// Throws std::bad_alloc.
  VkDeviceAddress take(VkDeviceSize bytes);
  /// The block may be taken again at once.
  void give(VkDeviceAddress address, VkDeviceSize bytes);
  /// How much `trim` would free.
  VkDeviceSize spare_bytes() const { return spare_bytes_; }
  /// Frees the large blocks that have been given back. The device must be idle.
  void trim();

  struct Place {
    VkBuffer buffer;
    VkDeviceSize offset;
    char* host;  ///< If the host can see this kind of memory.
  };
  /// Throws Error unless the range lies in this heap.
  Place locate(VkDeviceAddress address, VkDeviceSize bytes) const;

 private:
  struct Slab {
    VkBuffer buffer = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkDeviceSize bytes = 0;
    void* host = nullptr;
  };
  VkDeviceAddress add_slab(VkDeviceSize bytes);
  void destroy(const Slab& slab) const;

  const Api& api_;
  VkMemoryPropertyFlags needed_;
  VkMemoryPropertyFlags preferred_;
  std::map<VkDeviceAddress, Slab> slabs_;
  std::multimap<VkDeviceSize, VkDeviceAddress> idle_;
  VkDeviceSize spare_bytes_ = 0;
  VkDeviceAddress next_ = 0;  ///< What is left of the latest slab of small blocks.
  VkDeviceSize left_ = 0;
};

}  // namespace matfuse::runtime::vulkan
