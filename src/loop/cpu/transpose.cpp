#include "loop/cpu/transpose.hpp"

namespace matfuse::loop {

// Swaps ever smaller blocks across the diagonal.
void transpose(Values& rows) {
  const int size = static_cast<int>(rows.size());
  for (int half = size / 2; half > 0; half /= 2) {
    std::vector<int> upper;
    std::vector<int> lower;
    for (int lane = 0; lane < size; ++lane) {
      upper.push_back((lane & half) == 0 ? lane : size + lane - half);
      lower.push_back((lane & half) == 0 ? lane + half : size + lane);
    }
    for (int row = 0; row < size; ++row) {
      if ((row & half) != 0) continue;
      const Value a = rows[row];
      rows[row] = a.builder->shuffle(a, rows[row + half], upper);
      rows[row + half] = a.builder->shuffle(a, rows[row + half], lower);
    }
  }
}

}  // namespace matfuse::loop
