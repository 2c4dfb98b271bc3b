#include "loop/gpu/encoded_maps.hpp"

#include <bit>

#include "loop/gpu/nvidia.hpp"
#include "loop/schedules.hpp"

namespace matfuse::loop {

constexpr std::int64_t kMapBytes = abi::TensorLayout::kEncodedBytes;

EncodedMaps::EncodedMaps(Builder& host, Value launch, std::size_t count)
    : host_(host),
      launch_(launch),
      room_(static_cast<int>(std::bit_ceil(count))),
      maps_(host.stack(room_ * kMapBytes)) {
  // A replay compares the words, also of maps that are not used.
  for (std::int64_t word = 0; word < room_ * kMapBytes / size_of(Element::I64); ++word)
    host.store(maps_, host.integer(word), host.integer(0));
}

Value EncodedMaps::add(Value data, const Values& layout) {
  const Value map = host_.address(maps_, host_.integer(count_++), kMapBytes);
  return ne(host_.call(abi::Import::EncodeTensorMap, Element::I32, {launch_, map, data, pack(host_, layout)}), 0);
}

Values EncodedMaps::pass_to(Value address) const {
  nvidia::add_tensor_maps(address, room_);
  Values words;
  while (std::ssize(words) < room_ * kMapBytes / size_of(Element::I64))
    words.push_back(host_.load(Element::I64, maps_, host_.integer(std::ssize(words))));
  return words;
}

}  // namespace matfuse::loop
