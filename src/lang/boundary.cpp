#include "lang/boundary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "lang/handle_targets.hpp"
#include "view/elements.hpp"
#include "view/layout.hpp"

namespace matfuse::lang {
namespace {

using Kind = ValueType::Kind;

Tensor constant_input(graph::Pool& pool, const ArgumentType& type, const graph::Shape& shape) {
  const Element element = element_of(type.type);
  std::vector<graph::Number> elements;
  for (std::size_t at = 0; at < type.constant->size(); at += size_of(element) * (type.is_complex ? 2UL : 1UL)) {
    const auto part = [&](std::size_t offset) {
      return pool.constant(scalar::Constant::from_memory(element, type.constant->data() + offset));
    };
    elements.push_back({part(at), type.is_complex ? part(at + size_of(element)) : Expr()});
  }
  return graph::from_elements(type.type, shape, elements);
}

Tensor array_input(graph::Builder& b, const std::string& name, const ArgumentType& type) {
  graph::Pool& pool = b.pool();
  graph::Parameter& parameter = b.function().parameters.emplace_back(graph::Parameter{name, type});
  for (const std::int64_t extent : type.extents) {
    const scalar::Interval range{extent == kLongExtent ? 2.0 : 0.0, static_cast<double>(abi::kMaxExtent)};
    const std::string label = fmt::format("{}.size{}", name, parameter.extents.size() + 1);
    parameter.extents.push_back(extent < 0 ? pool.symbol(Element::I64, {}, range, label) : pool.integer(extent));
  }
  const graph::Shape shape = parameter.extents;
  if (type.constant) return constant_input(pool, type, shape);
  parameter.strides = view::dense_strides(shape, type.layout);
  Exprs extents;
  Exprs strides;
  if (type.is_complex || graph::stored_extents(shape).empty()) {
    extents.push_back(pool.integer(type.is_complex ? 2 : 1));
    strides.push_back(pool.integer(1));
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].is(1)) continue;
    if (type.layout == Layout::Strided)
      parameter.strides[axis] = pool.symbol(Element::I64, {}, {}, fmt::format("{}.stride{}", name, axis + 1));
    extents.push_back(shape[axis]);
    strides.push_back(parameter.strides[axis] * (type.is_complex ? 2 : 1));
  }
  parameter.array = pool.symbol(element_of(type.type), extents, {}, name);
  parameter.array.symbol().strides = strides;
  const Tensor stored = graph::from_array(type.type, shape, parameter.array, type.is_complex);
  return graph::fits_registers(shape) ? b.tabulate(type.type, shape, [&](const Exprs& i) { return stored.at(i); })
                                      : stored;
}

graph::Message complaint_about(const std::string& name, std::string_view text, const Exprs& numbers) {
  graph::Message message(fmt::format("the view '{}' cannot be read: ", name));
  for (const Expr number : numbers) {
    const std::size_t mark = text.find("{}");
    message << text.substr(0, mark) << number;
    text.remove_prefix(mark + 2);
  }
  return message << text;
}

Tensor view_input(graph::Builder& b, const ValueType& type) {
  const ViewCompilationArg view = ViewCompilationArg::parse(type.view);
  std::vector<view::Elements> buffers;
  for (const ViewCompilationArg::Buffer& buffer : view.buffers()) {
    const ValueType& item = type.items.at(buffers.size());
    const Tensor x = array_input(b, item.name, item.array);
    if (const auto* map = view.as<ViewCompilationArg::TensorMap>()) {
      graph::Parameter& parameter = b.function().parameters.back();
      for (std::size_t axis = 0; axis < map->box.size(); ++axis) {
        if (!x.extent(static_cast<int>(axis)).is(1)) parameter.box.push_back(map->box[axis]);
      }
    }
    Exprs extents;
    while (extents.size() < buffer.extents.size()) extents.push_back(x.extent(static_cast<int>(extents.size())));
    buffers.push_back({extents, [x](const Exprs& indices) { return x.at(indices).re; }});
  }
  const view::Demands demands{b.pool(),
                              [&](Expr ok, std::string_view text, const Exprs& numbers) {
                                b.check(ok, complaint_about(type.name, text, numbers));
                              },
                              [&](Expr ok, Expr value, std::string_view text, const Exprs& numbers) {
                                return b.checked(ok, value, complaint_about(type.name, text, numbers), false);
                              }};
  const view::Elements elements = view::elements_of(view, buffers, demands);
  graph::Shape shape = elements.extents;
  shape.resize(std::max<std::size_t>(shape.size(), 2), b.pool().integer(1));
  return b.tabulate(view::class_of(view), shape, [&](Exprs indices) {
    indices.resize(elements.extents.size(), b.pool().integer(0));
    return graph::Number{elements.at(indices)};
  });
}

// The elements of a short array, where they are known and a double holds each of them.
std::optional<std::string> constant_bytes(const Tensor& x) {
  constexpr std::int64_t kMostElements = 256;
  if (x.numel().integer().value_or(kMostElements + 1) > kMostElements) return {};
  const auto values = x.type == Class::Int64 || x.type == Class::UInt64 ? std::nullopt : constant_values(x);
  if (!values) return {};
  std::string bytes;
  with_type(element_of(x.type), [&]<class T>(T element) {
    for (const double value : *values) {
      element = static_cast<T>(value);
      bytes.append(reinterpret_cast<const char*>(&element), sizeof element);
    }
  });
  return bytes;
}

std::vector<std::int64_t> known_extents(const graph::Shape& shape) {
  std::vector<std::int64_t> extents;
  for (const Expr extent : shape) extents.push_back(extent.integer().value_or(kAnyExtent));
  return extents;
}

// Follows `array` back through the stores and growth at the top level of `region`, and gives what they began with.
// `places` gains the index of each store along each axis of `shape`, or -1 where it has several.
Expr origin_of(Expr array, const graph::Shape& shape, const graph::Region& region, std::vector<graph::Number>& places) {
  const std::size_t rank = graph::stored_extents(shape).size();
  for (auto statement = region.rbegin(); statement != region.rend() && graph::extents_of(array).size() == rank;
       ++statement) {
    if (const auto* grow = statement->as<graph::Grow>(); grow != nullptr && grow->result == array) array = grow->base;
    const auto* map = statement->as<graph::Map>();
    if (map == nullptr || map->outputs[0].result != array || !map->outputs[0].base) continue;
    auto index = map->outputs[0].at.begin();
    for (const Expr extent : shape) {
      const Expr at = extent.is(1) ? like(extent, 0) : *index++;
      places.push_back({at->levels == 0 && at->traits == 0 ? at : like(extent, -1)});
    }
    array = map->outputs[0].base;
  }
  return array;
}

}  // namespace

Value Boundary::take(const ValueType& type) {
  if (type.is(Kind::View)) return view_input(b_, type);
  if (type.is(Kind::Array)) {
    Tensor x = array_input(b_, type.name, type.array);
    x.stays_complex = type.array.is_complex && !type.is_shared();
    if (type.is_shared()) shared_arrays_.push_back(x);
    return x;
  }
  Value value = Value::of_kind(type.is(Kind::Handle) ? Value::Kind::Handle
                               : type.is(Kind::Cell) ? Value::Kind::Cell
                                                     : Value::Kind::Struct);
  if (type.is(Kind::Handle)) value.callee = callee_of(type.target, library_, entry_);
  graph::Shape shape;
  for (const std::int64_t extent : type.extents) shape.push_back(b_.pool().integer(extent));
  value.set_shape(shape);
  value.names = type.field_names;
  for (const ValueType& item : type.items) value.items.push_back(take(item));
  return value;
}

void Boundary::give_array(const Tensor& x) {
  results_.push_back({x.type, x.is_complex(), x.shape, b_.store_whole(x, x.is_complex())});
}

// Tells where `x`, which has just been given, differs from an old array, so that the runtime need not copy all of it.
std::int32_t Boundary::give_stores(const Tensor& x) {
  constexpr double kFewestElements = 1024;
  if (x.is_complex() || x.numel()->range.high < kFewestElements) return -1;
  std::vector<graph::Number> places;
  const Expr origin = origin_of(results_.back().array, x.shape, b_.region(), places);
  const auto is_one = [](Expr extent) { return extent.is(1); };
  const auto old = std::ranges::find_if(shared_arrays_, [&](const Tensor& y) {
    const Expr element = y.element.re;
    return !y.is_complex() && element.is(graph::Kind::Read) && element[0] == origin &&
           std::ranges::equal(x.shape, y.shape, {}, is_one, is_one);
  });
  if (old == shared_arrays_.end() || places.empty()) return -1;
  graph::Pool& pool = b_.pool();
  give_array(graph::from_elements(Class::Int64, {pool.integer(x.rank()), pool.integer(std::ssize(places) / x.rank())},
                                  places));
  return static_cast<std::int32_t>(old - shared_arrays_.begin());
}

ValueType Boundary::give_part(const Value& value, bool is_shared) {
  if (value.is(Value::Kind::Undefined)) return give_part(graph::empty_tensor(b_.pool()), is_shared);
  if (value.is(Value::Kind::Array)) {
    const Tensor& x = value.tensor;
    ValueType type{.array = {x.type, x.is_complex(), known_extents(x.shape)}};
    if (is_shared) type.array.constant = constant_bytes(x);
    const auto old = is_shared ? std::ranges::find(shared_arrays_, x) : shared_arrays_.end();
    if (old != shared_arrays_.end()) type.slot = static_cast<std::int32_t>(old - shared_arrays_.begin());
    if (type.slot >= 0) return type;
    give_array(x);
    if (is_shared) type.origin = give_stores(x);
    return type;
  }
  ValueType type{.kind = value.is(Value::Kind::Handle)   ? Kind::Handle
                         : value.is(Value::Kind::Cell)   ? Kind::Cell
                         : value.is(Value::Kind::Choice) ? Kind::Choice
                                                         : Kind::Struct,
                 .field_names = value.names};
  if (value.is_container()) type.extents = known_extents(value.shape(b_.pool()));
  if (type.is(Kind::Handle)) type.target = target_of(value.callee, library_);
  if (type.is(Kind::Choice)) give_array(graph::scalar_tensor(Class::Int64, {value.tag}));
  for (const Value& item : value.items) type.items.push_back(give_part(item, is_shared));
  return type;
}

ValueType Boundary::give(const Value& value, const std::string& name) {
  ValueType type = give_part(value, name.starts_with('@'));
  name_parts(type, name);
  return type;
}

void Boundary::give_changes(const ValueType& type, const Value& before, const Value& after, ValueTypes& outputs) {
  if (after == before) return;
  const auto refuse = [&](std::string_view what) {
    b_.reject(fmt::format("the graph's variable '{}' is {}, so it cannot become {}", type.name, to_string(type), what));
  };
  if (type.is(Kind::View) || type.is(Kind::Handle)) refuse("anything else");
  if (after.is(Value::Kind::Undefined)) refuse("undefined");
  if (after.kind != before.kind)
    refuse(after.is(Value::Kind::Choice) ? "of a type that depends on the data" : after.class_name());
  if (!type.is(Kind::Array)) {
    if (!after.has_layout_of(before)) refuse("one with other fields or another size");
    for (std::size_t i = 0; i < type.items.size(); ++i)
      give_changes(type.items[i], before.items[i], after.items[i], outputs);
    return;
  }
  const Tensor& old = before.tensor;
  Tensor x = after.tensor;
  if (x.type != old.type) refuse(name_of(x.type));
  if (x.is_complex() && !old.is_complex()) {
    const auto real_part = [&](const Exprs& indices) {
      const graph::Number z = after.tensor.at(indices);
      const graph::Message complaint(
          fmt::format("the graph's variable '{}' is real, so it cannot become complex", type.name));
      return graph::Number{b_.checked(eq(z.im, 0), z.re, complaint, true)};
    };
    x = b_.tabulate(x.type, x.shape, real_part);
  }
  if (old.is_complex() && !x.is_complex()) x.element.im = like(x.element.re, 0);
  give_array(x);
  outputs.push_back({.name = type.name, .array = {x.type, x.is_complex(), known_extents(x.shape)}});
  graph::Parameter& parameter = *std::ranges::find(b_.function().parameters, type.name, &graph::Parameter::name);
  if (parameter.array && parameter.type.layout != Layout::Strided && !graph::fits_registers(old.shape))
    parameter.successor = results_.size() - 1;
}

}  // namespace matfuse::lang
