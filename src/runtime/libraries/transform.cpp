#include "runtime/libraries/transform.hpp"

#include <algorithm>

#include "runtime/libraries/fourier.hpp"

namespace matfuse::runtime {
namespace {

using abi::Access;
using abi::Direction;

enum class Way : std::uint8_t { ToPlanes, ToPairs };

/// Moves a spectrum between pairs and whole planes. What the pairs lack is the conjugate at the opposite frequency.
template <class T>
void convert(const Transform& t, Way way, T* pairs, T* re, T* im) {
  const auto [n0, n1, n2] = t.lengths;
  const std::int64_t stride = t.is_batch_first ? t.batch : 1;
  const std::int64_t kept = t.kept();
  for (std::int64_t line = 0; line < n1 * n2 * (t.batch / stride); ++line) {
    const std::int64_t opposite = line - line % (n1 * n2) + (n1 - line % n1) % n1 + (n2 - line / n1 % n2) % n2 * n1;
    for (std::int64_t k = 0; k < (way == Way::ToPairs ? kept : n0); ++k) {
      T* pair = pairs + 2 * stride * (k < kept ? k + kept * line : n0 - k + kept * opposite);
      for (std::int64_t i = stride * (k + n0 * line), end = i + stride; i < end; ++i, pair += 2) {
        if (way == Way::ToPairs) {
          pair[0] = re[i];
          pair[1] = im[i];
        } else {
          re[i] = pair[0];
          im[i] = k < kept ? pair[1] : -pair[1];
        }
      }
    }
  }
}

void convert(const Transform& t, Way way, Buffer& pairs, Buffer& re, Buffer& im) {
  const auto as = [&]<class T>(T) {
    const auto data = [](Buffer& buffer, bool is_read) {
      return static_cast<T*>(buffer.host(is_read ? Access::Read : Access::Overwrite));
    };
    convert(t, way, data(pairs, way == Way::ToPlanes), data(re, way == Way::ToPairs), data(im, way == Way::ToPairs));
  };
  t.is_single ? as(float{}) : as(double{});
}

}  // namespace

Transform::Transform(const RoutineCall& call)
    : is_single(call.type == Class::Single),
      direction(static_cast<Direction>(call.numbers[0])),
      is_batch_first(call.numbers[1] != 0 && call.numbers[2] > 1),
      batch(call.numbers[2]),
      rank(static_cast<int>(call.numbers[3])) {
  std::copy_n(call.numbers + 4, rank, lengths.begin());
}

std::int64_t Transform::kept() const {
  return direction == Direction::FromReal || direction == Direction::ToReal ? lengths[0] / 2 + 1 : lengths[0];
}

void transform_on_host(const RoutineCall& call) {
  const Transform t(call);
  if (t.points() * t.batch == 0) return static_cast<void>(call.output<char>(1));
  const auto plane = [&] { return Buffer(t.points() * t.batch * (t.is_single ? 4 : 8), call.buffers[1]->stream()); };
  std::array planes{plane(), plane(), plane(), plane()};
  const bool takes_pairs = t.direction != Direction::FromReal;
  const bool gives_pairs = t.direction != Direction::ToReal;
  if (takes_pairs) convert(t, Way::ToPlanes, *call.buffers[0], planes[0], planes[1]);
  const std::array buffers{takes_pairs ? planes.data() : call.buffers[0], &planes[1],
                           gives_pairs ? &planes[2] : call.buffers[1], &planes[3]};
  std::array<std::int64_t, 6 + abi::kMostTransformedAxes> numbers{
      t.direction == Direction::Inverse || !gives_pairs ? 1 : 0, takes_pairs ? 1 : 0, gives_pairs ? 1 : 0, t.rank,
      t.is_batch_first ? t.batch : 1};
  *std::copy_n(t.lengths.begin(), t.rank, &numbers[5]) = t.is_batch_first ? 1 : t.batch;
  fourier({call.type, false, buffers.data(), numbers.data()});
  if (gives_pairs) convert(t, Way::ToPairs, *call.buffers[1], planes[2], planes[3]);
}

}  // namespace matfuse::runtime
