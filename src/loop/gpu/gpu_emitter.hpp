#pragma once

#include "loop/kernel_emitter.hpp"

namespace matfuse::loop {

/// The registers that the threads of a multiprocessor share.
inline constexpr int kRegisterFile = 1 << 16;

/// The body of a GPU kernel, with what it takes to launch it.
///
/// A *fixed* value is one that the host computes and the device's compiler gets as a constant. One text thus serves
/// every size of team and every alignment, but each new set of values is compiled anew, so they must be few.
class GpuEmitter : public KernelEmitter {
 public:
  GpuEmitter(Builder& builder, const Launcher& launcher, graph::Kernel& kernel);

  Value block_index() const { return block_; }
  /// Of an I64 or a Bool that the host can compute.
  Value fixed(Expr value);
  /// Of an I64 that is known only once the kernel has been written.
  Value fixed(std::function<Value()> on_host);
  /// By a divisor that the host can compute.
  Value quotient(Value dividend, Expr divisor);
  /// Of a number below the product of the radices, the least significant first.
  Values digits_of(Value number, const Exprs& radices);
  /// The host's call, which gives 0 on success.
  Value launch(Value launch, Expr blocks, Expr threads, Expr shared_bytes, const Values& trailing_words = {});

  /// A thread's lanes are either neighbours, which move as one where they are aligned, or lie as far apart as there are
  /// threads that work side by side. Either way the threads' accesses coalesce.
  struct Spacing {
    Value are_neighbours;
    Value are_aligned;
  };
  /// Decides by the accesses that follow, where the lanes `may` be neighbours and unless they `must`.
  Spacing choose_spacing(Expr may, bool must);
  /// Neighbours then need `count` to be a multiple of `lanes`.
  void need_multiple(Expr count, int lanes);
  /// Under this mask, neighbours that are aligned are all active or all not.
  void trust_mask(Value mask) { even_mask_ = mask; }
  /// Accesses at a border are few, and have no say in whether the others are aligned.
  void without_alignment(const Action& body);
  /// Lets a schedule keep an array in memory of its own.
  void place(Expr array, Value pointer) { placed_[array] = {pointer}; }
  /// Of an array that the kernel reads.
  Value address_of(Expr array) { return memory(array, abi::Access::Read).pointer; }
  /// A value of the host's, as the next parameter.
  Value capture(Value value) { return captures_.capture(value); }
  bool is_on_host(Expr e) { return !captures_.is_inner(e); }

 protected:
  Memory memory(Expr array, abi::Access access) override;
  Value import(Expr e) override;
  Value compute_read(Expr e) override;
  void store(Expr array, Expr position, Value value) override;
  Value known_steps(Expr extent) override;

 private:
  bool chooses_array(Expr e);
  Expr chosen_array(Expr e);
  Value reciprocal(Expr divisor);
  Expr is_multiple(Expr e, int lanes);
  std::uint8_t alignment_hint(Expr position, const Memory& memory, Element type);

  Value block_;
  graph::ExprMap<Memory> placed_;
  graph::ExprMap<Expr> chosen_;
  graph::ExprMap<Value> fixed_;
  graph::ExprMap<Value> reciprocals_;
  bool has_spacing_ = false;
  Value even_mask_;
  Expr strides_fit_;
  std::vector<std::pair<Value, int>>
      aligned_;  ///< Addresses on the host, and the bytes that they must be a multiple of.
};

/// The lanes of a thread, for a kernel that moves its arrays in vectors.
int gpu_lanes(graph::Kernel& kernel);
/// Random numbers come in blocks, which only neighbours can share.
bool draws(graph::Kernel& kernel);
/// The same small index. The driver would keep the addresses and tests that come from one in registers, from a load to
/// a much later store, but it does not see through an exchange. The whole warp must come here.
Value disguised(Value index);
/// The least n up to `most` for which 2^n is `value` or more.
Expr ceil_log2(Expr value, int most);
/// For a kernel whose threads hold the patches of a stencil's tile.
Value launch_patches(Builder& b, const Launcher& launcher, Value launch, graph::Kernel& kernel);
/// The builder of a new kernel.
std::unique_ptr<Builder> begin_gpu_kernel(const Launcher& launcher, const plan::Machine& machine);

}  // namespace matfuse::loop
