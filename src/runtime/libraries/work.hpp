// Memory and threads for the routines.
#pragma once

#include <cstdint>
#include <utility>

#include "runtime/cpu/memory.hpp"
#include "runtime/cpu/threads.hpp"

namespace matfuse::runtime {

/// Aligned bytes that are not initialised.
class ScratchBytes {
 public:
  explicit ScratchBytes(std::size_t bytes);
  explicit ScratchBytes(const HostBlock& block) : block_(block) {}
  ScratchBytes(ScratchBytes&& other) noexcept : block_(std::exchange(other.block_, {})) {}
  ScratchBytes& operator=(ScratchBytes&& other) noexcept { return std::swap(block_, other.block_), *this; }
  ~ScratchBytes();

  void* data() const { return block_.data; }

 private:
  HostBlock block_;
};

template <class T>
class Scratch {
 public:
  explicit Scratch(std::int64_t count) : bytes_(static_cast<std::size_t>(count) * sizeof(T)) {}
  static Scratch borrowing(T* elements) { return Scratch(HostBlock{elements}); }

  T* data() const { return static_cast<T*>(bytes_.data()); }
  T& operator[](std::int64_t i) const { return data()[i]; }

 private:
  explicit Scratch(const HostBlock& block) : bytes_(block) {}

  ScratchBytes bytes_;
};

void share_runs(std::int64_t count, double work, const void* body,
                void (*call)(const void* body, std::int64_t begin, std::int64_t end));

/// Calls `body(begin, end)` on runs that cover [0, count), in several threads if `work` simple instructions merit it.
template <class Body>
void share(std::int64_t count, double work, const Body& body) {
  share_runs(count, work, &body, [](const void* same, std::int64_t begin, std::int64_t end) {
    (*static_cast<const Body*>(same))(begin, end);
  });
}

}  // namespace matfuse::runtime
