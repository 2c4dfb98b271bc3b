#include <algorithm>
#include <list>
#include <optional>

#include "runtime/libraries/cuda/library.hpp"
#include "runtime/libraries/cuda/routines.hpp"
#include "runtime/libraries/transform.hpp"

namespace matfuse::runtime::cuda {
namespace {

using abi::Access;
using abi::Direction;

/// A plan's room for work comes from our pool for each call, so that one plan serves every stream.
struct Plan {
  Transform transform;
  std::optional<int> handle{};  ///< None if cuFFT cannot do it.
  std::size_t work_bytes = 0;
};

struct Variety {
  int type;
  const char* execute;
};

Variety variety_of(const Transform& t) {
  if (t.direction == Direction::FromReal) return t.is_single ? Variety{0x2A, "ExecR2C"} : Variety{0x6A, "ExecD2Z"};
  if (t.direction == Direction::ToReal) return t.is_single ? Variety{0x2C, "ExecC2R"} : Variety{0x6C, "ExecZ2D"};
  return t.is_single ? Variety{0x29, "ExecC2C"} : Variety{0x69, "ExecZ2Z"};
}

Plan make_plan(const Library& fft, const Transform& t) {
  // cuFFT lists the slowest axis first.
  auto whole = t.lengths;
  std::reverse(whole.begin(), whole.begin() + t.rank);
  auto kept = whole;
  kept[t.rank - 1] = t.kept();
  auto& in = t.direction == Direction::ToReal ? kept : whole;
  auto& out = t.direction == Direction::FromReal ? kept : whole;
  const std::int64_t stride = t.is_batch_first ? t.batch : 1;
  const auto distance = [&](const auto& extents) {
    return t.is_batch_first ? 1 : extents[0] * extents[1] * extents[2];
  };
  Plan plan{t};
  int handle = 0;
  fft.call("Create", {&handle});
  fft.call("SetAutoAllocation", {handle, 0});
  const int status = fft.try_call("MakePlanMany64", {handle, t.rank, &whole, &in, stride, distance(in), &out, stride,
                                                     distance(out), variety_of(t).type, t.batch, &plan.work_bytes});
  if (status == 0) return plan.handle = handle, plan;
  fft.call("Destroy", {handle});
  constexpr int kInvalidSize = 8;
  constexpr int kNotSupported = 16;
  if (status != kInvalidSize && status != kNotSupported) fft.check(status, "MakePlanMany64");
  return plan;
}

/// Only during a turn.
const Plan& plan_for(const Library& fft, Transform t) {
  constexpr std::size_t kMostPlans = 64;
  static auto& recent = *new std::list<Plan>;
  if (t.direction == Direction::Inverse) t.direction = Direction::Forward;
  if (const auto found = std::ranges::find(recent, t, &Plan::transform); found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
    return recent.front();
  }
  if (recent.size() == kMostPlans) {
    if (const std::optional<int> handle = recent.back().handle) fft.call("Destroy", {*handle});
    recent.pop_back();
  }
  return recent.emplace_front(make_plan(fft, t));
}

}  // namespace

bool transform(const RoutineCall& call) {
  constexpr std::int64_t kMostOnHost = 1024;
  const Transform t(call);
  Buffer& input = *call.buffers[0];
  const std::int64_t size = t.points() * t.batch;
  if (size == 0 || (size <= kMostOnHost && input.is_on_host()) || Library::fft() == nullptr) return false;
  const Library& fft = *Library::fft();
  const Library::Turn turn(*Library::fft(), input.stream());
  const Plan& plan = plan_for(fft, t);
  if (!plan.handle) return false;
  // cuFFT overwrites half a spectrum as it reads it, and wants even real numbers aligned as pairs.
  void* from = input.device(Access::Read);
  const bool is_copied = t.direction == Direction::ToReal || Word(from).bits % (t.is_single ? 8 : 16) != 0;
  const std::unique_ptr<Buffer> twin = is_copied ? input.copy() : nullptr;
  Buffer work(plan.work_bytes, input.stream());
  fft.call("SetStream", {*plan.handle, input.stream()});
  if (plan.work_bytes > 0) fft.call("SetWorkArea", {*plan.handle, work.device(Access::Overwrite)});
  fft.call(variety_of(t).execute,
           {*plan.handle, is_copied ? twin->device(Access::Modify) : from, call.buffers[1]->device(Access::Overwrite),
            t.direction == Direction::Inverse ? 1 : -1});
  return true;
}

}  // namespace matfuse::runtime::cuda
