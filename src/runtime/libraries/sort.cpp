// Values become unsigned keys in the same order, which are sorted and turned back.
#include "runtime/libraries/sort.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include "runtime/cpu/dispatch.hpp"
#include "runtime/libraries/key_sort.hpp"
#include "runtime/libraries/work.hpp"

namespace matfuse::runtime {
namespace {

constexpr double kWorkPerItem = 30;

struct Order {
  bool is_signed;
  bool descends;
  bool puts_nan_first;
};

/// Equal values have one key: both zeros do, and every NaN. T is unsigned for all integers, which halves the code.
template <class T>
class Keys {
 public:
  using Key = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

  explicit Keys(Order order)
      : flip_((order.descends ? kAll : 0) ^ (order.is_signed ? kSign : 0)), nan_(order.puts_nan_first ? 0 : kAll) {}

  MATFUSE_INLINE Key encode(T x) const {
    if constexpr (std::is_integral_v<T>) {
      return x ^ flip_;
    } else {
      const auto bits = std::bit_cast<Key>(x + 0);
      return std::isnan(x) ? nan_ : bits ^ (sign_mask(bits) | kSign) ^ flip_;
    }
  }

  MATFUSE_INLINE T decode(Key key) const {
    key ^= flip_;
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(key);
    } else {
      const auto x = std::bit_cast<T>(key ^ (sign_mask(~key) | kSign));
      return std::isnan(x) ? std::numeric_limits<T>::quiet_NaN() : x;
    }
  }

 private:
  static constexpr Key kAll = std::numeric_limits<Key>::max();
  static constexpr Key kSign = Key{1} << (8 * sizeof(T) - 1);
  MATFUSE_INLINE static Key sign_mask(Key bits) {
    return static_cast<std::make_signed_t<Key>>(bits) >> (8 * sizeof(Key) - 1);
  }

  Key flip_;
  Key nan_;
};

/// One line of the array, and of its results. The loops over it are each compiled for two instruction sets.
template <class T>
struct Line {
  using Key = typename Keys<T>::Key;

  Keys<T> keys;
  const T* source;
  T* sorted;
  double* positions;
  std::int64_t stride;
  std::int64_t length;

  /// Calls `Loop::run(line, first, last, items)` on runs that cover the line, and returns whether any gave true.
  template <class Loop, class Item>
  bool each(Item* items) const {
    constexpr std::int64_t kRun = 4096;
    const auto loop = widest<Loop, const Line*, std::int64_t, std::int64_t, Item*>(length >= 8);
    if (length <= kRun) return loop(this, 0, length, items);
    std::atomic<bool> found = false;
    share((length + kRun - 1) / kRun, 8 * static_cast<double>(length), [&](std::int64_t first, std::int64_t last) {
      if (loop(this, first * kRun, std::min(last * kRun, length), items)) found = true;
    });
    return found;
  }

  /// Finds any negative zero.
  struct Encode {
    MATFUSE_INLINE static bool run(const Line* line, std::int64_t first, std::int64_t last, Key* __restrict items) {
      const Line own = *line;
      Key found = 0;
      for (std::int64_t k = first; k < last; ++k) {
        const T x = own.source[k * own.stride];
        if constexpr (std::is_floating_point_v<T>) found |= std::bit_cast<Key>(x) == std::bit_cast<Key>(-T{}) ? 1 : 0;
        items[k] = own.keys.encode(x);
      }
      return found != 0;
    }
  };

  /// `items` may be the result's memory.
  struct Decode {
    MATFUSE_INLINE static bool run(const Line* line, std::int64_t first, std::int64_t last, Key* items) {
      const Line own = *line;
      if constexpr (sizeof(T) == sizeof(Key)) {
        for (std::int64_t k = first; k < last; ++k) items[k] = std::bit_cast<Key>(own.keys.decode(items[k]));
        if (static_cast<void*>(items) == own.sorted) return false;
        for (std::int64_t k = first; k < last; ++k) own.sorted[k * own.stride] = std::bit_cast<T>(items[k]);
      } else {
        for (std::int64_t k = first; k < last; ++k) own.sorted[k * own.stride] = own.keys.decode(items[k]);
      }
      return false;
    }
  };

  // An item that keeps its place has the leading bits of the key, and then the place, which makes the sort stable.
  MATFUSE_INLINE std::uint64_t place_mask() const { return std::bit_ceil<std::uint64_t>(length) - 1; }
  MATFUSE_INLINE std::uint64_t wide_key(T x) const { return std::uint64_t{keys.encode(x)} << (64 - 8 * sizeof(Key)); }

  /// Finds any value that loses bits to its place.
  struct EncodeWithPlaces {
    MATFUSE_INLINE static bool run(const Line* line, std::int64_t first, std::int64_t last,
                                   std::uint64_t* __restrict items) {
      const Line own = *line;
      const std::uint64_t mask = own.place_mask();
      std::uint64_t lost = 0;
      for (std::int64_t k = first; k < last; ++k) {
        const T x = own.source[k * own.stride];
        if constexpr (sizeof(T) == 8) lost |= std::bit_cast<Key>(x) & mask;
        items[k] = (own.wide_key(x) & ~mask) | k;
      }
      return lost != 0 || (sizeof(T) < 8 && mask >> 32 != 0);
    }
  };

  /// `items` may be the memory of the positions.
  struct FollowPlaces {
    MATFUSE_INLINE static bool run(const Line* line, std::int64_t first, std::int64_t last, std::uint64_t* items) {
      const Line own = *line;
      const std::uint64_t mask = own.place_mask();
      for (std::int64_t k = first; k < last; ++k) {
        const auto place = static_cast<std::int64_t>(items[k] & mask);
        own.sorted[k * own.stride] = own.source[place * own.stride];
        own.positions[k * own.stride] = static_cast<double>(place + 1);
      }
      return false;
    }
  };

  /// Sorts each run of items whose leading bits tie by the bits after the first `used`.
  void break_ties(std::uint64_t* begin, std::uint64_t* end, int used) const {
    const std::uint64_t mask = place_mask();
    const auto tie = [mask](std::uint64_t a, std::uint64_t b) { return (a ^ b) <= mask; };
    while (used < 64 && (begin = std::adjacent_find(begin, end, tie)) != end) {
      std::uint64_t* stop = std::find_if_not(begin, end, [&](std::uint64_t item) { return tie(item, *begin); });
      for (std::uint64_t& item : std::span(begin, stop))
        item = (wide_key(source[(item & mask) * stride]) << used & ~mask) | (item & mask);
      sort_keys(begin, stop - begin);
      break_ties(begin, stop, used + std::countl_zero(mask));
      begin = stop;
    }
  }

  void sort_with_places(std::uint64_t* items) const {
    const bool loses_bits = each<EncodeWithPlaces>(items);
    sort_keys(items, length);
    if (loses_bits) break_ties(items, items + length, std::countl_zero(place_mask()));
    each<FollowPlaces>(items);
  }

  /// The zeros get back their signs, in the order that they came in.
  void restore_zeros() const {
    T* next = sorted;
    while (*next != 0) next += stride;
    for (std::int64_t k = 0; k < length; ++k) {
      if (source[k * stride] == 0) *std::exchange(next, next + stride) = source[k * stride];
    }
  }

  void sort_by_counting() const {
    std::array<std::int64_t, 256> counts{};
    for (std::int64_t k = 0; k < length; ++k) ++counts[source[k]];
    T* next = sorted;
    for (Key key = 0; key < counts.size(); ++key) next = std::fill_n(next, counts[keys.decode(key)], keys.decode(key));
  }

  void sort_values(Key* items) const {
    if constexpr (sizeof(T) == 1) {
      if (stride == 1 && length > 1024) return sort_by_counting();
    }
    const bool has_negative_zero = each<Encode>(items);
    sort_keys(items, length);
    each<Decode>(items);
    if (std::is_floating_point_v<T> && has_negative_zero) restore_zeros();
  }
};

template <class T>
void sort_lines(const RoutineCall& call) {
  using Key = typename Keys<T>::Key;
  const std::int64_t stride = call.numbers[0];
  const std::int64_t length = call.numbers[1];
  const std::int64_t lines = length == 0 ? 0 : stride * call.numbers[2];
  const bool has_places = call.numbers[5] != 0;
  const Keys<T> keys({is_signed(element_of(call.type)), call.numbers[3] != 0, call.numbers[4] != 0});
  const T* source = call.input<T>(0);
  T* sorted = call.output<T>(1);
  double* positions = has_places ? call.output<double>(2) : nullptr;
  const bool is_in_place = stride == 1 && (has_places || sizeof(T) == sizeof(Key));
  share(lines, kWorkPerItem * static_cast<double>(lines * length), [&](std::int64_t first, std::int64_t last) {
    const Scratch<Key> room(is_in_place ? 0 : length * (has_places ? 8 / sizeof(Key) : 1));
    for (std::int64_t page = first / stride, across = first % stride; first++ < last;) {
      const std::int64_t start = across + page * stride * length;
      const Line<T> line{keys,   source + start, sorted + start, has_places ? positions + start : nullptr,
                         stride, length};
      void* items = !is_in_place ? room.data() : has_places ? static_cast<void*>(line.positions) : line.sorted;
      has_places ? line.sort_with_places(static_cast<std::uint64_t*>(items))
                 : line.sort_values(static_cast<Key*>(items));
      if (++across == stride) across = 0, ++page;
    }
  });
}

template <class T>
void select_in_columns(const RoutineCall& call) {
  const std::int64_t length = call.numbers[0];
  const std::int64_t columns = call.numbers[1];
  const std::int64_t count = call.numbers[2];
  const Keys<T> keys({.is_signed = is_signed(element_of(call.type))});
  const T* source = call.input<T>(0);
  const auto* ranks = call.input<double>(1);
  T* values = call.output<T>(2);
  if (length == 0) return static_cast<void>(std::fill_n(values, columns * count, T{}));
  const auto place = [&](std::int64_t i) {
    return static_cast<std::int64_t>(std::clamp<double>(ranks[i], 1, length)) - 1;
  };
  share(columns, kWorkPerItem * static_cast<double>(columns * length), [&](std::int64_t first, std::int64_t last) {
    const Scratch<typename Keys<T>::Key> items(length);
    const Scratch<std::int64_t> places(count);
    for (std::int64_t column = first; column < last; ++column) {
      for (std::int64_t i = 0; i < count; ++i) places[i] = place(column * count + i);
      sort_keys(reinterpret_cast<std::uint64_t*>(places.data()), count);
      Line<T>{keys, source + column * length, nullptr, nullptr, 1, length}.template each<typename Line<T>::Encode>(
          items.data());
      sort_keys(items.data(), length, std::span(places.data(), count));
      for (std::int64_t i = column * count; i < (column + 1) * count; ++i) values[i] = keys.decode(items[place(i)]);
    }
  });
}

template <class Visitor>
void with_sorted_type(const RoutineCall& call, Visitor visit) {
  with_type(element_of(call.type), [&]<class T>(T zero) {
    if constexpr (std::is_integral_v<T>) {
      visit(static_cast<std::make_unsigned_t<T>>(zero));
    } else {
      visit(zero);
    }
  });
}

}  // namespace

void sort(const RoutineCall& call) {
  with_sorted_type(call, [&]<class T>(T) { sort_lines<T>(call); });
}

void select(const RoutineCall& call) {
  with_sorted_type(call, [&]<class T>(T) { select_in_columns<T>(call); });
}

}  // namespace matfuse::runtime
