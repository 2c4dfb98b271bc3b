// A program on Taichi's own C++ wrapper. usage: taichi_wrapper MODULE
#include <cstdio>
#include <taichi/cpp/taichi.hpp>

int main(int /*count*/, char** words) {
  const ti::Runtime runtime(TI_ARCH_X64);
  const ti::AotModule module = runtime.load_aot_module(words[1]);
  const auto x = runtime.allocate_ndarray<float>({2}, {2}, true);
  const auto totals = runtime.allocate_ndarray<float>({2}, {}, true);
  x.write(std::vector<float>{1, 2, 3, 4});

  ti::Kernel turn = module.get_kernel("turn");
  turn[0] = x;
  turn[1] = std::vector<std::vector<float>>{{1, 2}, {3, 4}};
  turn[2] = 0.5F;
  turn[3] = totals;
  turn.launch();
  ti::ComputeGraph grow = module.get_compute_graph("grow");
  grow["u"] = totals;
  grow["by"] = 100;
  grow.launch();
  runtime.wait();

  std::vector<float> sums(2);
  totals.read(sums);
  std::printf("%g %g, error %d\n", sums[0], sums[1], static_cast<int>(ti::get_last_error().error));
}
