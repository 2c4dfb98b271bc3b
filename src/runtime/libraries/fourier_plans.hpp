// Fourier transforms along one axis, prepared once for each size.
#pragma once

#include <algorithm>
#include <bit>
#include <list>
#include <memory>
#include <optional>

#include "runtime/cpu/dispatch.hpp"
#include "runtime/libraries/butterflies.hpp"
#include "runtime/libraries/work.hpp"

namespace matfuse::runtime {

template <class T>
class Signal {
 public:
  // The gap keeps both parts aligned, and out of each other's cache sets.
  explicit Signal(std::int64_t size) : gap_((size + 15) / 16 * 16 + 80), parts_(2 * gap_) {}
  Planes<T> planes() const { return {parts_.data(), parts_.data() + gap_}; }

 private:
  std::int64_t gap_;
  Scratch<T> parts_;
};

template <class T>
void copy(Planes<const T> from, std::int64_t size, Planes<T> to) {
  std::copy_n(from.re, size, to.re);
  std::copy_n(from.im, size, to.im);
}

template <class Visitor>
struct ElementLoop {
  MATFUSE_INLINE static void run(const Visitor* visit, std::int64_t stride, std::int64_t first, std::int64_t last) {
    const Visitor own = *visit;
    if (stride == 1) {
      MATFUSE_INDEPENDENT
      for (std::int64_t k = first; k < last; ++k) own(k, 0, 1);
      return;
    }
    for (std::int64_t k = first; k < last; ++k) {
      MATFUSE_INDEPENDENT
      for (std::int64_t q = 0; q < stride; ++q) own(k, q, stride);
    }
  }
};

/// Calls `visit(column, row, stride)` for each element of a stride-by-length array, in any order. A stride of 1 is a
/// constant there.
template <class Visitor>
void for_each_element(std::int64_t stride, std::int64_t length, Visitor visit) {
  const auto loop = widest<ElementLoop<Visitor>, const Visitor*, std::int64_t, std::int64_t, std::int64_t>();
  share(length, 4 * static_cast<double>(stride * length),
        [&](std::int64_t first, std::int64_t last) { loop(&visit, stride, first, last); });
}

/// The larger come first. There are none if the length has a prime factor that is too large.
[[gnu::cold]] inline std::optional<std::vector<int>> radices_of(std::int64_t length) {
  std::vector<int> radices;
  const auto take = [&](int radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  };
  take(8);
  take(4);
  for (int radix = kLargestRadix; radix > 2; radix -= 2) {
    if (radix <= 5 || (radix % 3 != 0 && radix % 5 != 0 && radix != 49)) take(radix);
  }
  take(2);
  return length == 1 ? std::optional(radices) : std::nullopt;
}

inline std::int64_t fast_length_from(std::int64_t least) {
  std::int64_t best = 16 * least;
  for (const std::int64_t odd : {1, 3, 5, 9, 15, 25}) {
    best = std::min(
        best, odd * std::int64_t(std::bit_ceil<std::uint64_t>(std::max<std::int64_t>((least + odd - 1) / odd, 8))));
  }
  return best;
}

/// The transform along the second axis of a stride-by-length array.
template <class T>
class ComplexPlan {
 public:
  [[gnu::cold]] ComplexPlan(std::int64_t stride, std::int64_t length) : stride_(stride), length_(length) {
    const auto radices = radices_of(length);
    if (!radices) {
      prepare_chirp();
      return;
    }
    const RootsOfUnity roots(length);
    std::int64_t done = 1;
    for (const int radix : *radices) {
      passes_.emplace_back(radix, stride * done, length / done / radix, roots, done);
      done *= radix;
    }
  }

  /// `from` may be `to`. `spare` has room for the whole array.
  void run(Planes<const T> from, Planes<T> to, Planes<T> spare) const {
    if (padded_) return convolve_with_chirp(from, to);
    bool fills_result = passes_.size() % 2 == 1 && from.re != to.re;
    for (const Pass<T>& pass : passes_) {
      const Planes<T> next = fills_result ? to : spare;
      pass.run(from, next);
      from = next;
      fills_result = !fills_result;
    }
    if (from.re != to.re) copy(from, stride_ * length_, to);
  }

 private:
  // Bluestein's way: a transform of any length is a convolution, which can be padded to a convenient one.
  [[gnu::cold]] void prepare_chirp() {
    const std::int64_t size = fast_length_from(2 * length_ - 1);
    padded_ = std::make_unique<ComplexPlan>(stride_, size);
    const Planes<T> chirp = chirp_.emplace(length_).planes();
    const Planes<T> filter = filter_.emplace(size).planes();
    std::fill_n(filter.re, size, 0);
    std::fill_n(filter.im, size, 0);
    const RootsOfUnity roots(2 * length_);
    for (std::int64_t k = 0, square = 0; k < length_; square = (square + 2 * k++ + 1) % (2 * length_)) {
      roots.get(square, chirp.re[k], chirp.im[k]);
      filter.re[k] = filter.re[k == 0 ? 0 : size - k] = chirp.re[k] / static_cast<T>(size);
      filter.im[k] = filter.im[k == 0 ? 0 : size - k] = -chirp.im[k] / static_cast<T>(size);
    }
    const Signal<T> spare(size);
    stride_ == 1 ? padded_->run(filter, filter, spare.planes())
                 : ComplexPlan(1, size).run(filter, filter, spare.planes());
  }

  void multiply(Planes<const T> x, const Signal<T>& factors, std::int64_t length, Planes<T> y) const {
    for_each_element(stride_, length, [=, w = factors.planes()](std::int64_t k, std::int64_t q, std::int64_t stride) {
      const std::int64_t i = q + stride * k;
      const T re = x.re[i] * w.re[k] - x.im[i] * w.im[k];
      const T im = x.re[i] * w.im[k] + x.im[i] * w.re[k];
      y.re[i] = re;
      y.im[i] = im;
    });
  }

  void convolve_with_chirp(Planes<const T> from, Planes<T> to) const {
    const std::int64_t size = stride_ * padded_->length_;
    const Signal<T> signal(size);
    const Signal<T> spectrum(size);
    const Signal<T> spare(size);
    const Planes<T> x = signal.planes();
    multiply(from, *chirp_, length_, x);
    for (T* part : {x.re, x.im}) std::fill(part + stride_ * length_, part + size, 0);
    padded_->run(x, spectrum.planes(), spare.planes());
    multiply(spectrum.planes(), *filter_, padded_->length_, x);
    padded_->run(x.exchanged(), spectrum.planes().exchanged(), spare.planes());
    multiply(spectrum.planes(), *chirp_, length_, to);
  }

  std::int64_t stride_;
  std::int64_t length_;
  std::vector<Pass<T>> passes_;
  std::unique_ptr<ComplexPlan> padded_;
  std::optional<Signal<T>> chirp_;
  std::optional<Signal<T>> filter_;
};

/// Between a real stride-by-length array and the first length / 2 + 1 columns of its transform.
/// An even length takes a complex transform of half the length, with odd columns as the imaginary parts.
template <class T>
class RealPlan {
 public:
  [[gnu::cold]] RealPlan(std::int64_t stride, std::int64_t length)
      : stride_(stride),
        length_(length),
        half_(length / 2),
        complex_(stride, length % 2 == 0 ? half_ : length),
        twiddles_(half_) {
    const RootsOfUnity roots(length);
    const Planes<T> w = twiddles_.planes();
    for (std::int64_t k = 0; k < half_ && length % 2 == 0; ++k) roots.get(k, w.re[k], w.im[k]);
  }

  /// `y` and `spare` have room for the whole array.
  void forward(const T* x, Planes<T> y, Planes<T> spare) const {
    if (length_ % 2 == 1) {
      const Scratch<T> zeros(stride_ * length_);
      std::fill_n(zeros.data(), stride_ * length_, 0);
      return complex_.run({x, zeros.data()}, y, spare);
    }
    for_each_element(stride_, half_, [=](std::int64_t k, std::int64_t q, std::int64_t stride) {
      y.re[q + stride * k] = x[q + stride * 2 * k];
      y.im[q + stride * k] = x[q + stride * (2 * k + 1)];
    });
    const Planes<T> z = spare + stride_ * half_;
    complex_.run(y, z, spare);
    untangle(z, y, T{0.5});
    for (std::int64_t q = 0; q < stride_; ++q) {
      y.re[q] = z.re[q] + z.im[q];
      y.re[q + stride_ * half_] = z.re[q] - z.im[q];
      y.im[q] = y.im[q + stride_ * half_] = 0;
    }
  }

  /// `y` may be `work`. That and `spare` have room for the whole array.
  void inverse(Planes<const T> y, T* x, Planes<T> work, Planes<T> spare) const {
    if (length_ % 2 == 1) return inverse_of_odd_length(y, x, work, spare);
    // With the parts exchanged, the same sums undo those of `forward`.
    const Planes<T> z = spare + stride_ * half_;
    untangle(y.exchanged(), z.exchanged(), T{1}, -1);
    for (std::int64_t q = 0; q < stride_; ++q) {
      z.re[q] = y.re[q] + y.re[q + stride_ * half_];
      z.im[q] = y.re[q] - y.re[q + stride_ * half_];
    }
    complex_.run(z.exchanged(), work.exchanged(), spare);
    for_each_element(stride_, half_, [=](std::int64_t k, std::int64_t q, std::int64_t stride) {
      x[q + stride * 2 * k] = work.re[q + stride * k];
      x[q + stride * (2 * k + 1)] = work.im[q + stride * k];
    });
  }

 private:
  // y(k) = scale * (z(k) + conj(z(half - k)) - i w(k) (z(k) - conj(z(half - k)))), for 0 < k < half. The inverse has
  // the opposite sign in each conj.
  void untangle(Planes<const T> z, Planes<T> y, T scale, T sign = 1) const {
    const Planes<T> w = twiddles_.planes();
    for_each_element(stride_, half_ - 1, [=, half = half_](std::int64_t j, std::int64_t q, std::int64_t stride) {
      const std::int64_t k = j + 1;
      const std::int64_t here = q + stride * k;
      const std::int64_t there = q + stride * (half - k);
      const T other_re = sign * z.re[there];
      const T other_im = -sign * z.im[there];
      const T re = z.re[here] - other_re;
      const T im = z.im[here] - other_im;
      y.re[here] = scale * (z.re[here] + other_re + (w.re[k] * im + w.im[k] * re));
      y.im[here] = scale * (z.im[here] + other_im - (w.re[k] * re - w.im[k] * im));
    });
  }

  void inverse_of_odd_length(Planes<const T> y, T* x, Planes<T> work, Planes<T> spare) const {
    if (y.re != work.re) copy(y, stride_ * (half_ + 1), work);
    std::fill_n(work.im, stride_, 0);
    for_each_element(stride_, half_, [=, last = length_ - 1](std::int64_t k, std::int64_t q, std::int64_t stride) {
      work.re[q + stride * (last - k)] = work.re[q + stride * (k + 1)];
      work.im[q + stride * (last - k)] = -work.im[q + stride * (k + 1)];
    });
    const Scratch<T> unused(stride_ * length_);
    complex_.run(work.exchanged(), {unused.data(), x}, spare);
  }

  std::int64_t stride_;
  std::int64_t length_;
  std::int64_t half_;
  ComplexPlan<T> complex_;
  Signal<T> twiddles_;
};

/// The plans of one kind that a thread used last.
class RecentPlans {
 public:
  using Plan = std::shared_ptr<const void>;

  [[gnu::noinline]] Plan get(std::int64_t stride, std::int64_t length, Plan (*make)(std::int64_t, std::int64_t)) {
    const auto found =
        std::ranges::find_if(entries_, [&](const Entry& e) { return e.stride == stride && e.length == length; });
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      make_room(length);
      entries_.push_front({stride, length, make(stride, length)});
    }
    return entries_.front().plan;
  }

 private:
  struct Entry {
    std::int64_t stride;
    std::int64_t length;
    Plan plan;
  };

  void make_room(std::int64_t length) {
    constexpr std::size_t kMostPlans = 32;
    constexpr std::int64_t kMostTotalLength = 1 << 23;
    std::int64_t total = length;
    for (const Entry& entry : entries_) total += entry.length;
    for (; !entries_.empty() && (entries_.size() >= kMostPlans || total > kMostTotalLength); entries_.pop_back())
      total -= entries_.back().length;
  }

  std::list<Entry> entries_;
};

template <class Plan>
[[gnu::noinline]] std::shared_ptr<const Plan> plan_for(std::int64_t stride, std::int64_t length) {
  thread_local RecentPlans recent;
  return std::static_pointer_cast<const Plan>(recent.get(
      stride, length, [](auto... sizes) -> RecentPlans::Plan { return std::make_shared<const Plan>(sizes...); }));
}

}  // namespace matfuse::runtime
