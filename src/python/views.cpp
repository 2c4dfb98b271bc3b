#include "python/views.hpp"

#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "io/quantize.hpp"
#include "io/weights.hpp"
#include "python/numpy.hpp"
#include "python/programs.hpp"
#include "view/elements.hpp"
#include "view/formats.hpp"

namespace matfuse::python {
namespace {

using nb::literals::operator""_a;

View make_view(const ViewCompilationArg& view, std::vector<nb::object> arrays) {
  View result{view, view::type_of(view), std::move(arrays)};
  try {
    Arguments parts(result.arrays.size());
    const std::vector<ViewCompilationArg::Buffer> buffers = view.buffers();
    for (std::size_t i = 0; i < result.arrays.size(); ++i) {
      const ElementType wanted = buffers[std::min(i, buffers.size() - 1)].element;
      const std::optional<ElementType> stored = parts.add_array(result.arrays[i], {view::stored_as(wanted)});
      if (stored && stored != wanted)
        throw Error(fmt::format("its array {} must hold {}, not {}", i + 1, to_string(wanted), to_string(*stored)));
    }
    result.shape = view::extents_of(view, parts.arrays());
  } catch (const Error& error) {
    throw Error(fmt::format("the view {} cannot be made: {}", view.to_string(), error.what()));
  }
  return result;
}

nb::object text_of(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "surrogateescape");
}

nb::object from_json(const nlohmann::ordered_json& value) {
  if (value.is_string()) return text_of(value.get_ref<const std::string&>());
  if (value.is_boolean()) return nb::bool_(value.get<bool>());
  if (value.is_number_unsigned()) return nb::int_(value.get<std::uint64_t>());
  if (value.is_number_integer()) return nb::int_(value.get<std::int64_t>());
  if (value.is_number()) return nb::float_(value.get<double>());
  if (value.is_null()) return nb::none();
  nb::list items;
  nb::dict fields;
  for (const auto& [key, item] : value.items())
    value.is_array() ? items.append(from_json(item)) : (void)(fields[text_of(key)] = from_json(item));
  return value.is_array() ? nb::object(items) : fields;
}

nb::object tensor_of(const io::Weights& weights, const std::string& name) {
  const io::WeightTensor& tensor = weights.at(name);
  std::vector<nb::object> arrays;
  for (const mf_array& array : tensor.arrays) arrays.push_back(share_as_ndarray(array, weights.memory));
  if (tensor.view->as<ViewCompilationArg::Array>() && view::is_class(tensor.view->element())) return arrays[0];
  if (tensor.view->as<ViewCompilationArg::Array>() && tensor.view->element() == ElementType::Half)
    return arrays[0].attr("view")("float16");
  return nb::cast(make_view(*tensor.view, std::move(arrays)));
}

View quantize(nb::handle weights, const std::string& format) {
  const mf_array array = view_of_ndarray(weights).array;
  if (array.type != MF_SINGLE || array.is_complex != 0 || !has_layout(array, Layout::RowMajor))
    throw Error("the weights must be dense rows of float32");
  const io::Array blocks = [&] {
    const nb::gil_scoped_release unlocked;
    return io::quantize(array, format);
  }();
  return make_view(ViewCompilationArg::parse(format + view::any_extents(array.rank)),
                   {share_as_ndarray(blocks.view, blocks.memory)});
}

nb::tuple shape_of(const View& self) { return nb::tuple(nb::cast(self.shape)); }

nb::object decode(nb::handle self, nb::handle dtype, std::optional<bool> copy) {
  if (copy == false) throw nb::value_error("a view cannot become a NumPy array without a copy");
  static auto* const identity = new Function("<view>", "function x = decode(x)\n");
  const nb::object decoded = identity->call(nb::make_tuple(self), {});
  return nb::module_::import_("numpy").attr("asarray")(decoded, dtype).attr("reshape")(self.attr("shape"));
}

// Small floats go as their bits, which a program leaves as they are.
View to_gpu(const View& self) {
  static auto* const identity = new Function(
      Origin{.file = "<view>", .placement = Placement::Cuda, .sources = {{"<view>", "function x = place(x)\n"}}});
  const std::vector<ViewCompilationArg::Buffer> buffers = self.view.buffers();
  std::vector<nb::object> arrays = self.arrays;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    Arguments part(1);
    part.add_array(arrays[i], {view::stored_as(buffers[i].element)});
    const mf_array& array = part.arrays()[0];
    if (array.device == MF_CPU && element_count(array) > 1)
      arrays[i] = identity->call(nb::make_tuple(share_as_ndarray(array, nullptr)), {});
  }
  return make_view(self.view, std::move(arrays));
}

View transposed(const View& self) {
  ViewCompilationArg::Permute reversal;
  for (int axis = self.view.rank(); axis-- > 0;) reversal.order.push_back(axis);
  return reversal.order.size() < 2 ? self : make_view(self.view.then(reversal), self.arrays);
}

}  // namespace

ValueType type_of_stored(ElementType element, int rank) {
  return view::type_of(ViewCompilationArg::Array{{element, std::vector(rank, ViewCompilationArg::kAnyExtent)}});
}

void bind_views(nb::module_& module) {
  nb::class_<View>(module, "View", "Arrays, and how elements are read from them: View('q4_0(:,:)', blocks).")
      .def("__init__",
           [](View* self, const std::string& type, const nb::args& given) {
             std::vector<nb::object> arrays;
             for (const nb::handle array : given) arrays.push_back(nb::borrow(array));
             new (self) View(make_view(ViewCompilationArg::parse(type), std::move(arrays)));
           })
      .def_prop_ro("type", [](const View& self) { return self.view.to_string(); })
      .def_prop_ro("arrays", [](const View& self) { return nb::tuple(nb::cast(self.arrays)); })
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("ndim", [](const View& self) { return self.view.rank(); })
      .def_prop_ro(
          "dtype",
          [](const View& self) { return dtype_of({.type = static_cast<mf_class>(view::class_of(self.view))}); })
      .def_prop_ro("T", transposed)
      .def("to_gpu", to_gpu, "The same view, of copies of its arrays that stay on the GPU.")
      .def("__array__", decode, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__reduce__",
           [](nb::handle self) {
             return nb::make_tuple(self.type(), nb::make_tuple(self.attr("type")) + self.attr("arrays"));
           })
      .def("__repr__", [](const View& self) {
        return fmt::format("<matfuse.View {} of shape {}>", self.view.to_string(), fmt::join(self.shape, "x"));
      });
  nb::class_<io::Weights>(module, "WeightsFile")
      .def("__init__",
           [](io::Weights* self, const std::filesystem::path& file) { new (self) io::Weights(io::open_weights(file)); })
      .def("names",
           [](const io::Weights& self) {
             nb::list names;
             for (const io::WeightTensor& tensor : self.tensors) names.append(text_of(tensor.name));
             return names;
           })
      .def("tensor", tensor_of)
      .def("metadata", [](const io::Weights& self) { return from_json(self.metadata); });
  module.def("quantize", quantize);
}

}  // namespace matfuse::python
