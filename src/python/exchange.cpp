#include "python/exchange.hpp"

#include <algorithm>

#include "python/dlpack.hpp"

namespace matfuse::python {
namespace {

/// DLPackExchangeAPI, which is newer than Debian's header.
struct Table {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const Table* older;
  std::array<void*, 3> owning_functions;
  int (*describe)(void* object, DLTensor* tensor);
  int (*current_stream)(DLDeviceType kind, std::int32_t device, void** stream);
};

struct Producer {
  nb::handle type;
  const Table* table;
  bool is_torch;
};

// A subclass inherits the table, but may hold other values than its memory does.
const Table* table_of(nb::handle type) {
  constexpr const char* kCapsuleName = "dlpack_exchange_api";
  const nb::object capsule = type.attr("__dict__").attr("get")("__dlpack_c_exchange_api__");
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName) == 0) return nullptr;
  const auto* table = static_cast<const Table*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName));
  while (table != nullptr && table->major_version != 1) table = table->older;
  return table != nullptr && table->describe != nullptr ? table : nullptr;
}

Producer producer_of(nb::handle object) {
  constexpr std::size_t kMostRemembered = 32;
  static std::vector<Producer> known;
  const nb::handle type = object.type();
  const auto found = std::ranges::find_if(known, [&](const Producer& producer) { return producer.type.is(type); });
  if (found != known.end()) return *found;
  const Table* table = table_of(type);
  const Producer producer{type, table, table != nullptr && library_of(object) == "torch"};
  if (table != nullptr || known.size() < kMostRemembered) known.emplace_back(producer).type.inc_ref();
  return producer;
}

nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

bool answers_yes(nb::handle object, nb::handle method) { return object.attr(method)().ptr() == Py_True; }

// PyTorch leaves these out of the description.
bool has_hidden_state(nb::handle tensor, DLDataType type) {
  static const std::array kNames{interned("requires_grad"), interned("is_conj"), interned("is_neg")};
  return nb::getattr(tensor, kNames[0]).ptr() == Py_True ||
         (type.code == kDLComplex && answers_yes(tensor, kNames[1])) || answers_yes(tensor, kNames[2]);
}

}  // namespace

bool has_exchange(nb::handle object) { return producer_of(object).table != nullptr; }

std::optional<Exchanged> exchange(nb::handle object) {
  const auto [type, table, is_torch] = producer_of(object);
  if (table == nullptr) return {};
  Exchanged result{};
  const DLDevice& place = result.tensor.device;
  if (table->describe(object.ptr(), &result.tensor) != 0) return PyErr_Clear(), std::nullopt;
  if (is_torch && has_hidden_state(object, result.tensor.dtype)) return {};
  if (place.device_type == kDLCPU) return result;
  if (place.device_type != kDLCUDA || place.device_id != 0) return {};
  if (table->current_stream(kDLCUDA, 0, &result.stream) != 0) throw nb::python_error();
  return result;
}

}  // namespace matfuse::python
