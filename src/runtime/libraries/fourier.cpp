#include "runtime/libraries/fourier.hpp"

#include <span>

#include "runtime/libraries/fourier_plans.hpp"

namespace matfuse::runtime {
namespace {

/// Copies `count` rows of some columns. Each side has its first row and its stride, and may lack an imaginary plane.
template <class T>
[[gnu::noinline]] void copy_rows(Planes<const T> from, std::int64_t from_row, std::int64_t from_stride,
                                 std::int64_t count, std::int64_t columns, Planes<T> to, std::int64_t to_row,
                                 std::int64_t to_stride) {
  constexpr std::int64_t kAhead = 8;
  for (const auto part : {0, 1}) {
    const T* source = part == 0 ? from.re : from.im;
    T* target = part == 0 ? to.re : to.im;
    for (std::int64_t k = 0; source != nullptr && target != nullptr && k < columns; ++k) {
      // The processor does not foresee steps from one page to another.
      const T* next = from_stride > to_stride ? source + from_row + from_stride * (k + kAhead)
                                              : target + to_row + to_stride * (k + kAhead);
      for (std::int64_t i = 0; i < count; i += 64 / sizeof(T)) __builtin_prefetch(next + i);
      std::copy_n(source + from_row + from_stride * k, count, target + to_row + to_stride * k);
    }
  }
}

/// Transforms a page: an array whose first axis has extent `stride`, along all of its other axes.
template <class T>
class PageTransform {
 public:
  PageTransform(std::int64_t stride, std::span<const std::int64_t> lengths) : stride_(stride), lengths_(lengths) {}

  std::int64_t size() const { return step_of(lengths_.size()); }

  void of_complex(Planes<const T> x, Planes<T> y, Planes<T> spare) {
    if (!last_axis_) last_axis_ = plan_for<ComplexPlan<T>>(slab(), length());
    last_axis_->run(x, y, spare);
    along_leading_axes(y, y, length());
  }

  void of_real(const T* x, Planes<T> y, Planes<T> spare) {
    with_real_plan({{x, nullptr}, length(), y, length() / 2 + 1}, spare,
                   [](auto& plan, auto from, auto to, auto room) { plan.forward(from.re, to, room); });
    along_leading_axes(y, y, length() / 2 + 1);
    share(length() / 2 + 1, 4 * static_cast<double>(size()), [&](std::int64_t first, std::int64_t last) {
      all_opposites(lengths_.size() - 1, 0, 0, first, last, [=](std::int64_t a, std::int64_t b) {
        y.re[b] = y.re[a];
        y.im[b] = a == b ? 0 : -y.im[a];
        return true;
      });
    });
  }

  bool is_symmetric(Planes<const T> x) const {
    return all_opposites(lengths_.size() - 1, 0, 0, 0, length() / 2 + 1,
                         [=](std::int64_t a, std::int64_t b) { return x.re[a] == x.re[b] && x.im[a] == -x.im[b]; });
  }

  void to_real(Planes<const T> x, T* y, Planes<T> work, Planes<T> spare) {
    along_leading_axes(x.exchanged(), work.exchanged(), length() / 2 + 1);
    with_real_plan({lengths_.size() == 1 ? x : work, length() / 2 + 1, {y, nullptr}, length()}, spare,
                   [=](auto& plan, auto from, auto to, auto room) {
                     // A block may be worked on where it lies.
                     if constexpr (std::is_same_v<decltype(from), Planes<T>>)
                       return plan.inverse(from, to.re, from, room);
                     plan.inverse(from, to.re, work, room);
                   });
  }

 private:
  std::int64_t step_of(std::size_t axis) const {
    std::int64_t step = stride_;
    for (const std::int64_t length : lengths_.first(axis)) step *= length;
    return step;
  }
  std::int64_t slab() const { return step_of(lengths_.size() - 1); }

  std::int64_t length() const { return lengths_.back(); }

  /// The leading columns of two slab-by-length arrays. A real one has no imaginary plane.
  struct Columns {
    Planes<const T> from;
    std::int64_t read;
    Planes<T> to;
    std::int64_t written;
  };

  /// Calls `run(plan, from, to, spare)`. A large array goes through the cache once, a block of rows at a time.
  template <class Run>
  void with_real_plan(Columns columns, Planes<T> spare, Run run) {
    constexpr std::int64_t kCached = (64 << 10) / sizeof(T);
    constexpr std::int64_t kNarrowest = 128 / sizeof(T);
    const std::int64_t rows = slab();
    const std::int64_t width = std::max(kCached / length() / kNarrowest, 1L) * kNarrowest;
    if (rows < 4 * width) {
      if (!real_) real_ = plan_for<RealPlan<T>>(rows, length());
      return run(*real_, columns.from, columns.to, spare);
    }
    share((rows + width - 1) / width, 12 * static_cast<double>(size()), [&](std::int64_t first, std::int64_t last) {
      const Signal<T> from(width * length());
      const Signal<T> to(width * length());
      const Signal<T> room(width * length());
      for (std::int64_t row = first * width; row < std::min(last * width, rows); row += width) {
        const std::int64_t count = std::min(width, rows - row);
        copy_rows<T>(columns.from, row, rows, count, columns.read, from.planes(), 0, count);
        run(*plan_for<RealPlan<T>>(count, length()), from.planes(), to.planes(), room.planes());
        copy_rows<T>(to.planes(), 0, count, count, columns.written, columns.to, row, rows);
      }
    });
  }

  void along_leading_axes(Planes<const T> from, Planes<T> to, std::int64_t slabs) const {
    for (std::size_t axis = 0; axis + 1 < lengths_.size(); ++axis, from = to) {
      const auto plan = plan_for<ComplexPlan<T>>(step_of(axis), lengths_[axis]);
      const std::int64_t size = step_of(axis + 1);
      share(slab() / size * slabs, 8 * static_cast<double>(slab() * slabs), [&](std::int64_t first, std::int64_t last) {
        const Signal<T> spare(size);
        for (std::int64_t i = first; i < last; ++i) plan->run(from + i * size, to + i * size, spare.planes());
      });
    }
  }

  /// Whether `holds` of each position from `begin` to `end` along an axis, with that of the opposite frequency.
  template <class Test>
  bool all_opposites(std::size_t axis, std::int64_t a, std::int64_t b, std::int64_t begin, std::int64_t end,
                     Test holds) const {
    const std::int64_t length = lengths_[axis];
    const std::int64_t step = step_of(axis);
    if (axis == 0 && step == 1) {
      if (begin == 0 && !holds(a, b)) return false;
      for (std::int64_t k = std::max(begin, 1L); k < end; ++k) {
        if (!holds(a + k, b + length - k)) return false;
      }
      return true;
    }
    for (std::int64_t k = begin; k < end; ++k) {
      const std::int64_t here = a + k * step;
      const std::int64_t there = b + (k == 0 ? 0 : length - k) * step;
      if (axis > 0 && !all_opposites(axis - 1, here, there, 0,
                                     here == there ? lengths_[axis - 1] / 2 + 1 : lengths_[axis - 1], holds))
        return false;
      for (std::int64_t q = 0; axis == 0 && q < step; ++q) {
        if (!holds(here + q, there + q)) return false;
      }
    }
    return true;
  }

  std::int64_t stride_;
  std::span<const std::int64_t> lengths_;
  std::shared_ptr<const ComplexPlan<T>> last_axis_;
  std::shared_ptr<const RealPlan<T>> real_;
};

struct Request {
  bool is_inverse;
  bool takes_complex;
  bool gives_complex;
  std::span<const std::int64_t> lengths;
};

template <class T>
void transform_pages(const Request& request, std::int64_t stride, Planes<const T> input, Planes<T> output,
                     std::int64_t pages) {
  PageTransform<T> transform(stride, request.lengths);
  const std::int64_t size = transform.size();
  const Signal<T> spare(size);
  std::optional<Signal<T>> work;
  for (std::int64_t page = 0; page < pages; ++page) {
    const Planes<const T> x = input + page * size;
    const Planes<T> y = output + page * size;
    if (!request.is_inverse) {
      const bool is_real = !request.takes_complex || std::all_of(x.im, x.im + size, [](T part) { return part == 0; });
      is_real ? transform.of_real(x.re, y, spare.planes()) : transform.of_complex(x, y, spare.planes());
    } else if (request.gives_complex && !transform.is_symmetric(x)) {
      transform.of_complex(x.exchanged(), y.exchanged(), spare.planes());
    } else {
      if (!work) work.emplace(size);
      transform.to_real(x, y.re, work->planes(), spare.planes());
      if (request.gives_complex) std::fill_n(y.im, size, 0);
    }
  }
}

constexpr std::int64_t kBatch = 32;
constexpr std::int64_t kLongestBatched = 63;

template <class T>
[[gnu::noinline]] void columns_to_rows(const T* columns, std::int64_t length, T* rows) {
  for (std::int64_t k = 0; k < length; ++k) {
#pragma GCC unroll 32
    for (std::int64_t i = 0; i < kBatch; ++i) rows[i + kBatch * k] = columns[k + length * i];
  }
}

template <class T>
[[gnu::noinline]] void rows_to_columns(const T* rows, std::int64_t length, T* columns) {
  for (std::int64_t i = 0; i < kBatch; ++i) {
#pragma GCC unroll 8
    for (std::int64_t k = 0; k < length; ++k) *columns++ = rows[i + kBatch * k];
  }
}

// A short column cannot fill the vectors, so a batch of them is transformed side by side.
template <class T>
void transform_batches(const Request& request, Planes<const T> input, Planes<T> output, std::int64_t batches) {
  const std::int64_t length = request.lengths[0];
  const Signal<T> rows(2 * kBatch * length);
  const Planes<T> x = rows.planes();
  const Planes<T> y = x + kBatch * length;
  for (std::int64_t start = 0; start < batches * kBatch * length; start += kBatch * length) {
    columns_to_rows(input.re + start, length, x.re);
    if (request.takes_complex) columns_to_rows(input.im + start, length, x.im);
    transform_pages<T>(request, kBatch, x, y, 1);
    rows_to_columns(y.re, length, output.re + start);
    if (request.gives_complex) rows_to_columns(y.im, length, output.im + start);
  }
}

template <class T>
void transform(const RoutineCall& call) {
  const Request request{call.numbers[0] != 0, call.numbers[1] != 0, call.numbers[2] != 0,
                        std::span(call.numbers + 5, call.numbers[3])};
  const std::int64_t stride = call.numbers[4];
  const std::int64_t size = PageTransform<T>(stride, request.lengths).size();
  const std::int64_t pages = size == 0 ? 0 : call.numbers[5 + request.lengths.size()];
  const Planes<const T> input{call.input<T>(0), call.input<T>(request.takes_complex ? 1 : 0)};
  const Planes<T> output{call.output<T>(2), call.output<T>(request.gives_complex ? 3 : 2)};
  const double work = 12 * static_cast<double>(size * pages);
  const std::int64_t batches = size == request.lengths[0] && size <= kLongestBatched ? pages / kBatch : 0;
  share(batches, work, [&](std::int64_t first, std::int64_t last) {
    transform_batches(request, input + first * kBatch * size, output + first * kBatch * size, last - first);
  });
  share(pages - batches * kBatch, batches > 0 ? 0 : work, [&](std::int64_t first, std::int64_t last) {
    const std::int64_t start = (batches * kBatch + first) * size;
    transform_pages(request, stride, input + start, output + start, last - first);
  });
}

}  // namespace

void fourier(const RoutineCall& call) { call.type == Class::Single ? transform<float>(call) : transform<double>(call); }

}  // namespace matfuse::runtime
