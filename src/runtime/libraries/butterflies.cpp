#include "runtime/libraries/butterflies.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "runtime/cpu/dispatch.hpp"
#include "runtime/libraries/work.hpp"

namespace matfuse::runtime {
namespace {

constexpr int kAnyOddRadix = 0;

template <class T, int kLanes>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(T) * kLanes)]] = T;
};
template <class T>
struct VectorOf<T, 1> {
  using Type = T;
};

template <class V>
struct Complex {
  V re;
  V im;

  MATFUSE_INLINE Complex operator+(const Complex& z) const { return {re + z.re, im + z.im}; }
  MATFUSE_INLINE Complex operator-(const Complex& z) const { return {re - z.re, im - z.im}; }
  MATFUSE_INLINE Complex times_minus_i() const { return {im, -re}; }
  template <class Factor>
  MATFUSE_INLINE Complex times(const Factor& x) const {
    return {re * x, im * x};
  }
  template <class Factor>
  MATFUSE_INLINE Complex times(const Factor& x, const Factor& y) const {
    return {re * x - im * y, re * y + im * x};
  }
};

template <class Z>
MATFUSE_INLINE void transform_four(const Z& a, const Z& b, const Z& c, const Z& d, Z* y) {
  const Z turned = (b - d).times_minus_i();
  y[0] = (a + c) + (b + d);
  y[1] = (a - c) + turned;
  y[2] = (a + c) - (b + d);
  y[3] = (a - c) - turned;
}

template <class T, class Z>
MATFUSE_INLINE void transform_eight(const Z* x, Z* y) {
  std::array<Z, 4> even;
  std::array<Z, 4> odd;
  transform_four(x[0], x[2], x[4], x[6], even.data());
  transform_four(x[1], x[3], x[5], x[7], odd.data());
  constexpr T kHalfRoot = std::numbers::sqrt2_v<T> / 2;
  odd[1] = (odd[1].times_minus_i() + odd[1]).times(kHalfRoot);
  odd[2] = odd[2].times_minus_i();
  odd[3] = (odd[3].times_minus_i() - odd[3]).times(kHalfRoot);
  for (int k = 0; k < 4; ++k) {
    y[k] = even[k] + odd[k];
    y[k + 4] = even[k] - odd[k];
  }
}

// Opposite inputs share a cosine and a sine, and so do opposite outputs.
template <class T, class Z>
MATFUSE_INLINE void transform_odd(int radix, const T* roots, Z* x, Z* y) {
  y[0] = x[0];
  for (int j = 1; j <= radix / 2; ++j) {
    const Z sum = x[j] + x[radix - j];
    x[radix - j] = x[j] - x[radix - j];
    x[j] = sum;
    y[0] = y[0] + sum;
  }
  for (int k = 1; k <= radix / 2; ++k) {
    Z cosines = x[0] + x[1].times(roots[2 * k]);
    Z sines = x[radix - 1].times(roots[2 * k + 1]);
    for (int j = 2, power = k; j <= radix / 2; ++j) {
      power += power + k < radix ? k : k - radix;
      cosines = cosines + x[j].times(roots[2 * power]);
      sines = sines + x[radix - j].times(roots[2 * power + 1]);
    }
    y[k] = cosines - sines.times_minus_i();
    y[radix - k] = cosines + sines.times_minus_i();
  }
}

/// Where each vector of a run starts. The last overlaps its neighbour rather than be masked.
MATFUSE_INLINE std::int64_t start_of(std::int64_t vector, int lanes, std::int64_t length) {
  return std::min(vector * lanes, length - lanes);
}

std::int64_t vectors_in(std::int64_t length, int lanes) { return (length + lanes - 1) / lanes; }

template <class T, class Real, class Imaginary>
MATFUSE_INLINE void scatter_lanes(int lanes, int radix, Planes<T> to, std::int64_t stride, std::int64_t along, Real re,
                                  Imaginary im) {
  for (int lane = 0; lane < lanes; ++lane) {
    for (int k = 0; k < radix; ++k) to.re[along + stride * k] = re(k, lane);
    for (int k = 0; k < radix; ++k) to.im[along + stride * k] = im(k, lane);
    if (++along < stride) continue;
    along = 0;
    to = to + radix * stride;
  }
}

/// A column of any length lies in memory, so one copy of this serves every width.
template <class T>
[[gnu::noinline]] void scatter_any(const T* parts, int lanes, int radix, Planes<T> to, std::int64_t stride,
                                   std::int64_t along) {
  scatter_lanes(
      lanes, radix, to, stride, along, [=](int k, int lane) { return parts[2 * k * lanes + lane]; },
      [=](int k, int lane) { return parts[(2 * k + 1) * lanes + lane]; });
}

}  // namespace

template <class T, int kLanes, int kRadix>
struct Butterflies {
  using V = typename VectorOf<T, kLanes>::Type;
  using Z = Complex<V>;
  using Column = std::array<Z, kRadix == kAnyOddRadix ? kLargestRadix : kRadix>;
  /// For loads and stores. GCC would do a memcpy of 32 bytes in halves, by way of the stack.
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    V lanes;
  };

  MATFUSE_INLINE static Z load(Planes<const T> place) {
    return {reinterpret_cast<const Unaligned*>(place.re)->lanes, reinterpret_cast<const Unaligned*>(place.im)->lanes};
  }

  MATFUSE_INLINE static void store(Planes<T> place, const Z& z) {
    reinterpret_cast<Unaligned*>(place.re)->lanes = z.re;
    reinterpret_cast<Unaligned*>(place.im)->lanes = z.im;
  }

  MATFUSE_INLINE static void transform(int radix, const T* roots, Planes<const T> from, std::int64_t gap, Column& y) {
    if (radix < 2) __builtin_unreachable();
    Column x;
    for (int j = 0; j < radix; ++j) x[j] = load(from + j * gap);
    if constexpr (kRadix == 2) {
      y = {x[0] + x[1], x[0] - x[1]};
    } else if constexpr (kRadix == 4) {
      transform_four(x[0], x[1], x[2], x[3], y.data());
    } else if constexpr (kRadix == 8) {
      transform_eight<T>(x.data(), y.data());
    } else {
      transform_odd(radix, roots, x.data(), y.data());
    }
  }

  // The lanes lie along the stride, and share their twiddles.
  MATFUSE_INLINE static void wide(const Pass<T>& pass, Planes<const T> from, Planes<T> to, std::int64_t first,
                                  std::int64_t last) {
    const int radix = kRadix == kAnyOddRadix ? pass.radix_ : kRadix;
    const std::int64_t stride = pass.stride_;
    const std::int64_t gap = stride * pass.count_;
    const std::int64_t vectors = vectors_in(stride, kLanes);
    const T* roots = pass.roots_.data();
    for (std::int64_t step = first == 0 ? 0 : first / vectors; step * vectors < last; ++step) {
      const T* twiddles = pass.twiddles_.data() + 2 * (radix - 1) * step;
      const std::int64_t end = std::min(vectors, last - step * vectors);
      for (std::int64_t vector = std::max<std::int64_t>(first - step * vectors, 0); vector < end; ++vector) {
        const std::int64_t start = start_of(vector, kLanes, stride);
        Column y;
        transform(radix, roots, from + (start + stride * step), gap, y);
        for (int k = 1; k < radix && step > 0; ++k) y[k] = y[k].times(twiddles[2 * k - 2], twiddles[2 * k - 1]);
        for (int k = 0; k < radix; ++k) store(to + (start + stride * (radix * step + k)), y[k]);
      }
    }
  }

  // The lanes span several steps, so each has its own twiddles and is stored by itself.
  MATFUSE_INLINE static void narrow(const Pass<T>& pass, Planes<const T> from, Planes<T> to, std::int64_t first,
                                    std::int64_t last) {
    const int radix = kRadix == kAnyOddRadix ? pass.radix_ : kRadix;
    const std::int64_t stride = pass.stride_;
    const std::int64_t gap = stride * pass.count_;
    for (std::int64_t vector = first; vector < last; ++vector) {
      const std::int64_t start = start_of(vector, kLanes, gap);
      Column y;
      transform(radix, pass.roots_.data(), from + start, gap, y);
      for (int k = 1; k < radix; ++k) {
        const T* twiddles = pass.twiddles_.data() + 2 * kLanes * ((radix - 1) * vector + k - 1);
        const Z w = load({twiddles, twiddles + kLanes});
        y[k] = y[k].times(w.re, w.im);
      }
      stride == 1 ? scatter(y, radix, to + radix * start, 1, 0)
                  : scatter(y, radix, to + radix * (start - start % stride), stride, start % stride);
    }
  }

  MATFUSE_INLINE static void scatter(const Column& y, int radix, Planes<T> to, std::int64_t stride,
                                     std::int64_t along) {
    if constexpr (kRadix == kAnyOddRadix)
      return scatter_any(reinterpret_cast<const T*>(&y), kLanes, radix, to, stride, along);
    scatter_lanes(
        kLanes, radix, to, stride, along, [&](int k, int lane) { return y[k].re[lane]; },
        [&](int k, int lane) { return y[k].im[lane]; });
  }

  MATFUSE_INLINE static void run(const Pass<T>& pass, Planes<const T> from, Planes<T> to, std::int64_t first,
                                 std::int64_t last) {
    if constexpr (kLanes > 1) {
      if (pass.stride_ < kLanes) return narrow(pass, from, to, first, last);
    }
    wide(pass, from, to, first, last);
  }
};

namespace {

template <class T>
using Kernel = void (*)(const Pass<T>&, Planes<const T>, Planes<T>, std::int64_t, std::int64_t);

// No more than the largest usual radix, so that only the first pass is narrow.
template <class T>
constexpr int widest_lanes(Isa isa) {
  return std::min<int>((isa == Isa::Avx512 ? 64 : isa == Isa::Avx2 ? 32 : 16) / sizeof(T), 8);
}

template <class T, int kRadix>
Kernel<T> kernel_with(int lanes) {
  if (lanes == 1) return on_baseline<Butterflies<T, 1, kRadix>>;
  switch (host_isa()) {
#ifdef __x86_64__
    case Isa::Avx512:
      // Vectors that are no wider gain only by the extra registers, which a short butterfly does not need.
      if constexpr (widest_lanes<T>(Isa::Avx512) > widest_lanes<T>(Isa::Avx2) || kRadix > 4)
        return on_avx512<Butterflies<T, widest_lanes<T>(Isa::Avx512), kRadix>>;
      [[fallthrough]];
    case Isa::Avx2: return on_avx2<Butterflies<T, widest_lanes<T>(Isa::Avx2), kRadix>>;
#endif
    default: return on_baseline<Butterflies<T, widest_lanes<T>(Isa::Baseline), kRadix>>;
  }
}

template <class T>
Kernel<T> kernel_for(int radix, int lanes) {
  switch (radix) {
    case 2: return kernel_with<T, 2>(lanes);
    case 3: return kernel_with<T, 3>(lanes);
    case 4: return kernel_with<T, 4>(lanes);
    case 5: return kernel_with<T, 5>(lanes);
    case 8: return kernel_with<T, 8>(lanes);
    default: return kernel_with<T, kAnyOddRadix>(lanes);
  }
}

}  // namespace

RootsOfUnity::RootsOfUnity(std::int64_t n)
    : bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n))) / 2) {
  const auto root = [&](std::int64_t power) {
    const long double angle = -2 * std::numbers::pi_v<long double> * power / n;
    return Root{std::cos(angle), std::sin(angle)};
  };
  const std::int64_t step = std::int64_t{1} << bits_;
  for (std::int64_t power = 0; power < step; ++power) fine_.push_back(root(power));
  for (std::int64_t power = 0; power < n; power += step) coarse_.push_back(root(power));
}

template <class T>
Pass<T>::Pass(int radix, std::int64_t stride, std::int64_t count, const RootsOfUnity& roots, std::int64_t spacing)
    : radix_(radix),
      stride_(stride),
      count_(count),
      lanes_(stride * count < widest_lanes<T>(host_isa()) ? 1 : widest_lanes<T>(host_isa())),
      kernel_(kernel_for<T>(radix, lanes_)),
      roots_(2L * radix) {
  for (int k = 0; k < radix; ++k) roots.get(k * count * spacing, roots_[2 * k], roots_[2 * k + 1]);
  const bool is_narrow = stride < lanes_;
  const int width = is_narrow ? lanes_ : 1;
  const std::int64_t sets = is_narrow ? vectors_in(stride * count, lanes_) : count;
  twiddles_.resize(2 * sets * (radix - 1) * width);
  for (std::int64_t set = 0; set < sets; ++set) {
    for (int lane = 0; lane < width; ++lane) {
      const std::int64_t step = is_narrow ? (start_of(set, lanes_, stride * count) + lane) / stride : set;
      T* place = twiddles_.data() + 2 * set * (radix - 1) * width + lane;
      for (int k = 1; k < radix; ++k, place += 2 * width) roots.get(step * k * spacing, place[0], place[width]);
    }
  }
}

template <class T>
void Pass<T>::run(Planes<const T> from, Planes<T> to) const {
  const std::int64_t vectors =
      stride_ < lanes_ ? vectors_in(stride_ * count_, lanes_) : vectors_in(stride_, lanes_) * count_;
  share(vectors, 2 * static_cast<double>(stride_ * count_ * radix_),
        [&](std::int64_t first, std::int64_t last) { kernel_(*this, from, to, first, last); });
}

template class Pass<float>;
template class Pass<double>;

}  // namespace matfuse::runtime
