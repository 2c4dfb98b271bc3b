// Inside the library a failure is an exception. At its edge, it becomes the thread's last error.
#pragma once

#include <matfuse/matfuse.h>
#include <matfuse/taichi.h>

#include <matfuse/error.hpp>
#include <span>
#include <string>

namespace matfuse::taichi {

class Failure : public Error {
 public:
  Failure(TiError code, const std::string& message) : Error(message), code(code) {}
  TiError code;
};

void report_exception() noexcept;

/// What `body` returns, or zero if it fails.
template <class Body>
auto guarded(Body body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    report_exception();
    return decltype(body())();
  }
}

/// The runtime's last error, under this code unless memory ran out.
Failure runtime_failure(TiError code);

inline void check(mf_status status, TiError code = TI_ERROR_INVALID_STATE) {
  if (status != MF_OK) throw runtime_failure(code);
}

[[noreturn]] void refuse_null(const char* name);

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return pointer;
}

template <class T>
std::span<T> required(T* first, std::size_t count, const char* name) {
  return {count > 0 ? required(first, name) : first, count};
}

}  // namespace matfuse::taichi
