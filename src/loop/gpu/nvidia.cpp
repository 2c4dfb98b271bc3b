#include "loop/gpu/nvidia.hpp"

#include <fmt/format.h>

namespace matfuse::loop::nvidia {
namespace {

constexpr Type kWord{Element::U32};

std::string registers(std::size_t first, std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(fmt::format("${}", first + names.size()));
  return fmt::format("{{{}}}", fmt::join(names, ", "));
}

}  // namespace

Value permute_bytes(Value low, Value high, Value selector) {
  return low.builder->assembly("prmt.b32 $0, $1, $2, $3;", kWord, {low, high, selector});
}

Value funnel(Value low, Value high, int distance) {
  return low.builder->assembly(fmt::format("shf.r.wrap.b32 $0, $1, $2, {};", distance), kWord, {low, high});
}

Value mask_and_flip(Value word, std::uint32_t mask, std::uint32_t flips) {
  return word.builder->assembly(fmt::format("lop3.b32 $0, $1, {}, {}, 0x6A;", mask, flips), kWord, {word});
}

Value shared_address(Builder& b) {
  const Value memory = b.emit(Opcode::SharedMemory, {Element::Pointer});
  return convert(Element::U32, b.assembly("cvta.to.shared.u64 $0, $1;", Type{Element::U64}, {memory}));
}

// Before sm_90, there is only the fused form.
Value add_pairs(Value a, Value b) {
  return a.builder->assembly("fma.rn.bf16x2 $0, $1, $2, $3;", kWord, {a, like(a, kPairOfOnes), b});
}

// It counts as having effects, so that it stays where all the warp's threads reach it.
Values multiply_fragments(const Values& left, const Values& right, const Values& sums) {
  Builder& b = *left[0].builder;
  Values operands = left;
  for (const Values* more : {&right, &sums}) operands.insert(operands.end(), more->begin(), more->end());
  const Value all = b.assembly(fmt::format("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {}, {}, {}, {};",
                                           registers(0, 4), registers(4, 4), registers(8, 2), registers(10, 4)),
                               Type{Element::F32, 4}, operands, true);
  return {b.lane(all, 0), b.lane(all, 1), b.lane(all, 2), b.lane(all, 3)};
}

void copy_async(Value happens, Value to, Value from, int bytes) {
  const char* cache = bytes == kWidestAccess ? "cg" : "ca";
  to.builder->assembly(fmt::format("@$0 cp.async.{}.shared.global.L2::128B [$1], [$2], {};", cache, bytes), {},
                       {happens, to, from});
}

void commit_copies(Builder& b) { b.assembly("cp.async.commit_group;", {}, {}); }

void wait_for_copies(Builder& b, int groups_left) {
  b.assembly(fmt::format("cp.async.wait_group {};", groups_left), {}, {});
}

Value tensor_maps(Builder& b) {
  return b.assembly("cvta.param.u64 $0, $1;", Type{Element::U64}, {b.assembly("", Type{Element::U64}, {})});
}

// The runtime may rename a kernel, but not its parameters.
void add_tensor_maps(Value address, int count) {
  Function& kernel = address.builder->function();
  kernel.instructions[address.definition().operands[0]].text =
      fmt::format("mov.u64 $0, {}_param_{};", kernel.name, kernel.parameters.size());
  kernel.parameters.push_back({Element::U64, count * abi::TensorLayout::kEncodedBytes / size_of(Element::U64)});
}

void init_barrier(Value barrier) {
  barrier.builder->assembly("mbarrier.init.shared::cta.b64 [$0], 1; fence.proxy.async.shared::cta;", {}, {barrier});
}

void expect_bytes(Value barrier, Value bytes) {
  barrier.builder->assembly("mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;", {}, {barrier, bytes});
}

void wait_for_phase(Value barrier, Value parity) {
  Builder& b = *barrier.builder;
  b.repeat_while(
      [&] {
        return ~b.assembly("mbarrier.try_wait.parity.shared::cta.b64 $0, [$1], $2;", Type{Element::Bool},
                           {barrier, parity}, true);
      },
      [] {});
}

void copy_tensor(Value to, Value barrier, Value map, const Values& coordinates, const Values& window_offsets) {
  Values operands{shared_address(*to.builder) + convert(Element::U32, to), barrier, map};
  for (const Value coordinate : coordinates) operands.push_back(convert(Element::I32, coordinate));
  const std::string offsets = window_offsets.empty() ? "" : ", " + registers(operands.size(), window_offsets.size());
  for (const Value offset : window_offsets) operands.push_back(convert(Element::U16, offset));
  to.builder->assembly(
      fmt::format(
          "cp.async.bulk.tensor.{}d.shared::cluster.global.{}.mbarrier::complete_tx::bytes [$0], [$2, {}], [$1]{};",
          coordinates.size(), offsets.empty() ? "tile" : "im2col", registers(3, coordinates.size()), offsets),
      {}, operands);
}

}  // namespace matfuse::loop::nvidia
