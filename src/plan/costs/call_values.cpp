#include "plan/costs/call_values.hpp"

#include <algorithm>
#include <cmath>

namespace matfuse::plan {

using namespace graph;
using scalar::Constant;

CallValues::CallValues(const Function& function, std::span<const mf_array> arguments, int threads)
    : function_(function), arguments_(arguments) {
  assume(function.threads, threads);
  for (std::size_t i = 0; i < std::min(arguments.size(), function.parameters.size()); ++i) {
    const Parameter& parameter = function.parameters[i];
    const mf_array& array = arguments[i];
    most_elements_ = std::max(most_elements_, static_cast<double>(element_count(array)));
    for (int axis = 0; axis < std::ssize(parameter.extents); ++axis)
      assume(parameter.extents[axis], static_cast<double>(extent(array, axis)));
    for (int axis = 0; axis < std::min<int>(static_cast<int>(parameter.strides.size()), array.rank); ++axis)
      assume(parameter.strides[axis], static_cast<double>(array.strides[axis]));
  }
}

void CallValues::assume(Expr symbol, double value) {
  if (symbol.is(Kind::Symbol)) known_[symbol] = Constant::real(symbol.type(), value);
}

void CallValues::assume_middle(Expr counter, Expr extent) {
  if (counter) assume(counter, std::floor((count(extent) - 1) / 2));
}

std::optional<double> CallValues::operator()(Expr e) {
  const Known value = value_of(e);
  return value ? std::optional(value->as_real()) : std::nullopt;
}

double CallValues::count(Expr e) {
  constexpr double kModerate = 32;
  const double value = (e ? (*this)(e) : std::nullopt).value_or(kModerate);
  return value > 0 ? value : 0;
}

double CallValues::bytes(Expr array) {
  double total = size_of(array.type());
  for (const Expr extent : extents_of(array)) total *= count(extent);
  return total;
}

CallValues::Known CallValues::value_of(Expr e) {
  if (e.is(Kind::Constant)) return e.constant();
  if (const auto found = known_.find(e); found != known_.end()) return found->second;
  const Known value = compute(e);
  return known_[e] = value;
}

CallValues::Known CallValues::compute(Expr e) {
  if (e.is(Kind::Symbol)) return of_symbol(e);
  if (e.is(Kind::Read)) return of_element(e);
  if (e.is(Kind::Checked)) return value_of(e[1]);
  if (e.is(Kind::Cond) || e.is(Op::Select)) {
    const std::optional<double> condition = (*this)(e[0]);
    return condition ? value_of(e[*condition != 0 ? 1 : 2]) : std::nullopt;
  }
  return e.is(Kind::Apply) ? of_operation(e) : std::nullopt;
}

// An integer that the data decide is most likely how many elements pass some test.
CallValues::Known CallValues::of_symbol(Expr symbol) {
  const auto found = definitions_.find(symbol);
  const Known value = found != definitions_.end() ? value_of(found->second) : std::nullopt;
  if (value || symbol.type() != Element::I64) return value;
  return Constant::real(Element::I64,
                        std::max(std::min(std::floor(most_elements_ / 2), symbol->range.high), symbol->range.low));
}

CallValues::Known CallValues::of_element(Expr read) {
  const auto position = static_cast<std::size_t>(std::ranges::find(function_.parameters, read[0], &Parameter::array) -
                                                 function_.parameters.begin());
  if (position >= arguments_.size() || !read[1].is(0)) return {};
  const mf_array& array = arguments_[position];
  if (array.device != MF_CPU || element_count(array) != 1) return {};
  arguments_read_.insert(position);
  return Constant::from_memory(read.type(), array.data);
}

CallValues::Known CallValues::of_operation(Expr e) {
  if (e.is(Op::Near) || e.is(Op::Ahead) || e.is(Op::Decoded)) return value_of(e[0]);
  std::vector<Constant> operands;
  for (const Expr operand : e->operands) {
    const Known value = value_of(operand);
    if (!value) return {};
    operands.push_back(*value);
  }
  // Sizes are often powers. An estimate need not round as the program does.
  if (e.is(Op::Pow)) return Constant::real(e.type(), std::pow(operands[0].as_real(), operands[1].as_real()));
  if (e.is(Op::Log2)) return Constant::real(e.type(), std::log2(operands[0].as_real()));
  return scalar::fold(e->op, e.type(), operands);
}

}  // namespace matfuse::plan
