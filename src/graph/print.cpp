#include <fmt/core.h>

#include "format/routines.hpp"
#include "graph/passes.hpp"

namespace matfuse::graph {
namespace {

template <class Items, class Spell>
std::string join(const Items& items, Spell spell) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + spell(item);
  return text;
}

std::string list(const Exprs& all) {
  return join(all, [](Expr e) { return to_string(e); });
}

std::string declare(Expr symbol) {
  const std::string shape = symbol.is_array() ? "[" + list(extents_of(symbol)) + "]" : "";
  return fmt::format("{}: {}{}", to_string(symbol), name_of(symbol.type()), shape);
}

std::string assign(const Exprs& results) { return results.empty() ? "" : join(results, declare) + " = "; }

std::string assignment_sign(const Output& output) {
  return !output.accumulates ? "=" : output.combiner == Op::Add ? "+=" : fmt::format("{}=", info(output.combiner).name);
}

class Printer {
 public:
  explicit Printer(const Function& function) : function_(function) {
    const auto spell = [](const Parameter& p) {
      return p.array ? declare(p.array) : p.name + ": " + to_string(p.type);
    };
    line(fmt::format("function {}({})", function.name, join(function.parameters, spell)));
    print(function.body);
  }

  const std::string& text() const { return text_; }

 private:
  void line(const std::string& content) { text_ += std::string(2 * depth_, ' ') + content + "\n"; }

  void print(const Region& region) {
    ++depth_;
    for (const Statement& statement : region) {
      site_ = &function_.sites[statement.site];
      std::visit([&](const auto& node) { print(node); }, statement.node);
    }
    --depth_;
  }

  void print(const Map& map) {
    if (!map.axes.empty()) {
      const auto spell = [](Expr axis) { return to_string(axis) + " < " + to_string(axis[0]); };
      line(fmt::format("{}map {}", map.is_ordered ? "ordered " : "", join(map.axes, spell)));
    }
    for (const Output& output : map.outputs) {
      const std::string at = output.result.is_array() ? " at [" + list(output.at) + "]" : "";
      const std::string base = output.base ? " from " + to_string(output.base) : "";
      line(fmt::format("{}{}{}{} {} {}", map.axes.empty() ? "" : "  ", declare(output.result), base, at,
                       assignment_sign(output), to_string(output.value)));
    }
  }

  void print(const Grow& grow) { line(assign({grow.result}) + "grow " + to_string(grow.base)); }

  void print(const Reshape& reshape) { line(assign({reshape.result}) + "reshape " + to_string(reshape.base)); }

  void print(const Check& check) {
    std::string message;
    for (const std::string& piece : site_->pieces) message += (&piece == site_->pieces.data() ? "" : "_") + piece;
    line(fmt::format("check {} else \"{}\"", to_string(check.ok), message));
  }

  void print(const LibraryCall& call) {
    line(fmt::format("{}{}({}; {})", assign(call.results), abi::info(call.routine).name, list(call.arrays),
                     list(call.numbers)));
  }

  void print(const If& branch) {
    line(fmt::format("{}L{}: if {}", assign(branch.results), branch.label, to_string(branch.condition)));
    print(branch.then);
    line("else");
    print(branch.otherwise);
  }

  void print(const Block& block) {
    line(fmt::format("{}L{}: block", assign(block.results), block.label));
    print(block.body);
  }

  void print(const Loop& loop) {
    const std::string trips = loop.trips ? fmt::format(" {} < {}", to_string(loop.counter), to_string(loop.trips)) : "";
    line(fmt::format("{}L{}: loop{} with ({}) = ({})", assign(loop.results), loop.label, trips, list(loop.carried),
                     list(loop.initial)));
    print(loop.body);
  }

  void print(const Subroutine& subroutine) {
    line(fmt::format("L{}: subroutine({})", subroutine.label, join(subroutine.parameters, declare)));
    print(subroutine.body);
  }

  void print(const Call& call) {
    line(fmt::format("{}call L{} ({})", assign(call.results), call.callee, list(call.arguments)));
  }

  void print(const Exit& exit) {
    line(fmt::format("{} L{} ({})", exit.breaks ? "break" : "exit", exit.label, list(exit.values)));
  }

  void print(const Return& end) {
    line("return " + join(end.results, [](const Result& result) { return to_string(result.array); }));
  }

  void print(const Kernel& kernel) {
    const std::string results = join(kernel.results, [](const KernelResult& result) {
      return declare(result.array) + (result.base ? " from " + to_string(result.base) : "");
    });
    line(fmt::format("{} = kernel ({}) < ({}), lanes {}", results, list(kernel.counters), list(kernel.extents),
                     name_of(kernel.lanes)));
    print(kernel.body);
  }

  const Function& function_;
  const Site* site_ = nullptr;
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace

std::string to_string(Function& function) { return Printer(function).text(); }

}  // namespace matfuse::graph
