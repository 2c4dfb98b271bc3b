#include "target/spirv/memory.hpp"

#include <algorithm>
#include <bit>

#include "base/diagnostic.hpp"
#include "format/shaders.hpp"

namespace matfuse::target::spirv {
namespace {

constexpr int kWordBytes = sizeof(Word);

Scalars pack(const Scalars& lanes) {
  Scalars words;
  int bytes = 0;
  for (const Scalar lane : lanes) {
    for (const Scalar part : to_words(lane)) {
      if (bytes % kWordBytes == 0) words.push_back(part);
      if (bytes % kWordBytes != 0) words.back() = words.back() | part << 8 * (bytes % kWordBytes);
    }
    bytes += size_of(lane.type);
  }
  return words;
}

Scalar unpack(const Scalars& words, Element type, int lane) {
  const int start = lane * size_of(type);
  const Scalar first = words[start / kWordBytes];
  if (size_of(type) > kWordBytes) return from_words(type, {first, words[start / kWordBytes + 1]});
  return from_words(type, {start % kWordBytes == 0 ? first : first >> 8 * (start % kWordBytes)});
}

Scalar mask_of(int bytes, Scalar shift) {
  return shift.writer->integer((std::int64_t{1} << 8 * bytes) - 1, shift.type) << shift;
}

}  // namespace

Memory Memory::of_block(Writer& w, Element cell) {
  const Word length =
      w.declare(spv::OpSpecConstantOp,
                {spv::OpUDiv, w.specialization(abi::kSharedBytes, Element::U32).id, w.integer(size_of(cell)).id},
                w.type_of(Element::U32));
  const Word type = w.declare(spv::OpTypeArray, {w.type_of(cell), length});
  return {w, spv::StorageClassWorkgroup, cell, w.variable(spv::StorageClassWorkgroup, type)};
}

Memory Memory::of_thread(Writer& w, std::uint64_t bytes) {
  const Scalar length =
      w.integer(std::max<std::int64_t>(static_cast<std::int64_t>(bytes + kWordBytes - 1) / kWordBytes, 1));
  const Word type = w.declare(spv::OpTypeArray, {w.type_of(Element::U32), length.id});
  return {w, spv::StorageClassFunction, Element::U32, w.variable(spv::StorageClassFunction, type)};
}

Memory::Cell Memory::cell_at(Scalar address, Element cell) const {
  const Word type = w_->pointer_to(space_, w_->type_of(cell));
  const Scalar low = convert(Element::U32, address);
  const Scalar skipped = low & (size_of(cell) - 1);
  return {is_device()
              ? w_->emit(spv::OpConvertUToPtr, type, {(address - convert(address.type, skipped)).id})
              : w_->emit(spv::OpAccessChain, type, {array_, (low >> std::countr_zero<unsigned>(size_of(cell))).id}),
          convert(cell, skipped << 3)};
}

Word Memory::type_in_device(int bytes) const {
  ensure(std::has_single_bit<unsigned>(bytes) && bytes <= 4 * kWordBytes, "no access has this size");
  if (bytes == kWordBytes) return w_->type_of(Element::U32);
  if (bytes > kWordBytes)
    return w_->declare(spv::OpTypeVector, {w_->type_of(Element::U32), static_cast<Word>(bytes / kWordBytes)});
  w_->require(bytes == 1 ? spv::CapabilityStorageBuffer8BitAccess : spv::CapabilityStorageBuffer16BitAccess);
  return w_->declare(spv::OpTypeInt, {static_cast<Word>(8 * bytes), 0});
}

// The operands of a store, or of a load if `value` is 0. Barriers order only the accesses that are not private.
Words Memory::access(Word pointer, Word value, int bytes, bool is_private) const {
  Words operands{pointer};
  if (value != 0) operands.push_back(value);
  if (space_ == spv::StorageClassFunction) return operands;
  operands.push_back(is_private ? spv::MemoryAccessMaskNone : spv::MemoryAccessNonPrivatePointerMask);
  if (!is_device()) return operands;
  operands.back() |= spv::MemoryAccessAlignedMask;
  operands.push_back(bytes);
  return operands;
}

Scalars Memory::load_words(Scalar address, int bytes, bool is_invariant) const {
  Scalars words;
  if (!is_device()) {
    for (int done = 0; done < bytes; done += kWordBytes) {
      const Cell cell = cell_at(address + done, cell_);
      const Scalar whole = w_->compute(spv::OpLoad, cell_, access(cell.pointer, 0, bytes, false));
      words.push_back(
          convert(Element::U32, std::min(bytes, kWordBytes) < size_of(cell_) ? whole >> cell.shift : whole));
    }
    return words;
  }
  const Word type = type_in_device(bytes);
  const Word pointer = w_->emit(spv::OpConvertUToPtr, w_->pointer_to(space_, type), {address.id});
  const Word whole = w_->emit(spv::OpLoad, type, access(pointer, 0, bytes, is_invariant));
  if (bytes < kWordBytes) return {w_->compute(spv::OpUConvert, Element::U32, {whole})};
  if (bytes == kWordBytes) return {{w_, whole, Element::U32}};
  for (int k = 0; k < bytes / kWordBytes; ++k)
    words.push_back(w_->compute(spv::OpCompositeExtract, Element::U32, {whole, static_cast<Word>(k)}));
  return words;
}

Scalars Memory::load(Scalar address, Element type, int lanes, bool is_invariant) const {
  const Scalars words = load_words(address, lanes * size_of(type), is_invariant);
  Scalars values;
  for (int lane = 0; lane < lanes; ++lane) values.push_back(unpack(words, type, lane));
  return values;
}

void Memory::store_in_cell(Scalar address, int bytes, Scalar word) const {
  const Cell cell = cell_at(address, cell_);
  if (bytes == size_of(cell_)) return w_->effect(spv::OpStore, access(cell.pointer, word.id, bytes, false));
  const Scalar kept = ~mask_of(bytes, cell.shift);
  const Scalar placed = convert(cell_, word) << cell.shift;
  if (space_ == spv::StorageClassFunction)
    return w_->effect(spv::OpStore,
                      {cell.pointer, ((w_->compute(spv::OpLoad, cell_, {cell.pointer}) & kept) | placed).id});
  // Other threads may be storing to the rest of the cell.
  atomic(spv::OpAtomicAnd, cell.pointer, cell_, {kept});
  atomic(spv::OpAtomicOr, cell.pointer, cell_, {placed});
}

void Memory::store(Scalar address, const Scalars& lanes) const {
  const int bytes = static_cast<int>(lanes.size()) * size_of(lanes[0].type);
  const Scalars words = pack(lanes);
  if (!is_device()) {
    for (int done = 0; done < bytes; done += kWordBytes)
      store_in_cell(address + done, std::min(bytes, kWordBytes), words[done / kWordBytes]);
    return;
  }
  const Word type = type_in_device(bytes);
  Words parts;
  for (const Scalar word : words) parts.push_back(word.id);
  const Word whole = bytes == kWordBytes
                         ? parts[0]
                         : w_->emit(bytes < kWordBytes ? spv::OpUConvert : spv::OpCompositeConstruct, type, parts);
  const Word pointer = w_->emit(spv::OpConvertUToPtr, w_->pointer_to(space_, type), {address.id});
  w_->effect(spv::OpStore, access(pointer, whole, bytes, false));
}

Scalar Memory::atomic(spv::Op op, Word pointer, Element type, const Scalars& operands) const {
  if (type == Element::U64) w_->require(spv::CapabilityInt64Atomics);
  const Word relaxed = w_->integer(spv::MemorySemanticsMaskNone).id;
  Words all{pointer, w_->integer(is_device() ? spv::ScopeQueueFamily : spv::ScopeWorkgroup).id, relaxed};
  if (op == spv::OpAtomicCompareExchange) all.push_back(relaxed);
  for (const Scalar operand : operands) all.push_back(operand.id);
  return w_->compute(op, type, all);
}

// Without an instruction of their own, floats and small integers replace their cell until no other thread has come
// between, which every device can do.
void Memory::accumulate(Op op, Scalar address, Scalar term, bool adds_floats) const {
  if (space_ == spv::StorageClassFunction)
    return store(address, {apply(op, {load(address, term.type, 1, false)[0], term})});
  if (op == Op::Add && is_float(term.type) && adds_floats && is_device()) {
    w_->require(term.type == Element::F32 ? spv::CapabilityAtomicFloat32AddEXT : spv::CapabilityAtomicFloat64AddEXT);
    const Word pointer = w_->emit(spv::OpConvertUToPtr, w_->pointer_to(space_, w_->type_of(term.type)), {address.id});
    atomic(spv::OpAtomicFAddEXT, pointer, term.type, {term});
    return;
  }
  const int bytes = size_of(term.type);
  const Element type = bytes > kWordBytes ? Element::U64 : cell_;
  const Cell cell = cell_at(address, type);
  const bool is_whole = bytes == size_of(type);
  if (is_whole && is_integer(term.type)) {
    atomic(op == Op::Add   ? spv::OpAtomicIAdd
           : op == Op::Max ? spv::OpAtomicSMax
                           : spv::OpAtomicSMin,
           cell.pointer, type, {term});
    return;
  }
  const Word expected = w_->variable(spv::StorageClassFunction, w_->type_of(type));
  w_->effect(spv::OpStore,
             {expected, w_->emit(spv::OpLoad, w_->type_of(type), access(cell.pointer, 0, size_of(type), false))});
  w_->loop(true, spv::LoopControlMaskNone, [&](Word end) {
    const Scalar before = w_->compute(spv::OpLoad, type, {expected});
    const Scalar part =
        is_whole ? bitcast(term.type, before) : from_words(term.type, {convert(Element::U32, before >> cell.shift)});
    const Scalar sum = apply(op, {part, term});
    const Scalar after = is_whole
                             ? bitcast(type, sum)
                             : (before & ~mask_of(bytes, cell.shift)) | convert(type, to_words(sum)[0]) << cell.shift;
    const Scalar found = atomic(spv::OpAtomicCompareExchange, cell.pointer, type, {after, before});
    w_->effect(spv::OpStore, {expected, found.id});
    w_->leave_if(eq(found, before), end);
  });
}

Scalar Memory::claim(Scalar address, Scalar value) const {
  return eq(atomic(spv::OpAtomicCompareExchange, cell_at(address, cell_).pointer, cell_, {value, w_->integer(0)}), 0);
}

void emit_barrier(Writer& w, bool is_of_subgroup) {
  const Word semantics = spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsUniformMemoryMask |
                         spv::MemorySemanticsWorkgroupMemoryMask | spv::MemorySemanticsMakeAvailableMask |
                         spv::MemorySemanticsMakeVisibleMask;
  const auto wait_for = [&](spv::Scope threads) {
    w.effect(spv::OpControlBarrier,
             {w.integer(threads).id, w.integer(spv::ScopeWorkgroup).id, w.integer(semantics).id});
  };
  if (!is_of_subgroup) return wait_for(spv::ScopeWorkgroup);
  // Lavapipe's subgroups run in step anyway. It takes any barrier for the block's, and drops all that are waiting at
  // one as soon as another has ended.
  w.when(eq(w.specialization(abi::kIsLavapipe, Element::U32), 0), [&] { wait_for(spv::ScopeSubgroup); });
}

}  // namespace matfuse::target::spirv
