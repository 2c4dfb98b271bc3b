// The array graph: SSA statements in nested regions. An array is defined by an expression for its elements,
// so slices, transposes, expansion, gathers, concatenation and contractions need no operations of their own.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "base/source.hpp"
#include "format/abi.hpp"
#include "format/argument_type.hpp"
#include "scalar/expr.hpp"

namespace matfuse::graph {

using scalar::Expr;
using scalar::ExprMap;
using scalar::Exprs;
using scalar::ExprSet;
using scalar::Kind;
using scalar::Op;
using scalar::Pool;
using scalar::Reducer;

struct Statement;
/// Ends in an Exit, a Return, a Check that always fails, or a statement that control never leaves.
using Region = std::list<Statement>;

/// result[at] = value. Other elements are those of `base`, where there is one.
struct Output {
  Expr result;
  Expr base;
  Exprs at;
  Expr value;
  bool accumulates = false;  ///< The value joins the element, in a way that other items of a kernel cannot disturb:
  Op combiner = Op::Add;     ///< by this, which may also be Min or Max.
};

/// Evaluates its outputs at every point of `axes`. With no axes and a scalar result, it names a number.
struct Map {
  Exprs axes;
  std::vector<Output> outputs;
  bool is_ordered = false;  ///< Points may write to one place, and the last in column-major order wins.
  bool transposes =
      false;  ///< In a kernel, it copies between an item's own array and the item's short slice of another.
};

/// `base`, padded with zeros to the extents of `result`.
struct Grow {
  Expr result;
  Expr base;
  int axis;  ///< The one that is likely to go on growing, and so should be the slowest in memory; or -1.
};

/// The memory of `base` under other extents.
struct Reshape {
  Expr result;
  Expr base;
};

/// Stops the program, with the statement's site as the message, unless `ok`.
struct Check {
  Expr ok;
  Exprs details;
};

struct LibraryCall {
  abi::Routine routine;
  Class type;
  bool is_complex;
  Exprs results;
  Exprs arrays;
  Exprs numbers;
};

struct If {
  int label;
  Expr condition;
  Exprs results;
  Region then;
  Region otherwise;
};

/// A region that can be left early.
struct Block {
  int label;
  Exprs results;
  Region body;
};

/// Runs `trips` times, or until it is left if that is null. The results are the last values of `carried`.
struct Loop {
  int label;
  Expr counter;
  Expr trips;
  Exprs carried;
  Exprs initial;
  Exprs results;
  Region body;
  bool is_parfor = false;
  bool is_fallback = false;  ///< It runs only where an assumption failed, so compile time matters more than speed.
  std::string obstacle{};    ///< Why the planner leaves its passes in order.
};

/// A function that is compiled once and called, so that it can recurse. These come first in a function's body,
/// and use nothing from outside. An Exit to the label returns.
struct Subroutine {
  int label;
  Exprs parameters;
  Exprs returned;
  Region body;
};

struct Call {
  int callee;
  Exprs arguments;
  Exprs results;
};

/// Gives an enclosing If or Block its results, or a Loop its next values.
struct Exit {
  int label;
  Exprs values;
  bool breaks = false;
};

struct Result {
  Class type;
  bool is_complex;  ///< Then the array's elements alternate real and imaginary parts.
  Exprs shape;
  Expr array;
};

struct Return {
  std::vector<Result> results;
  Exprs state;
};

/// Where a kernel finds its vector lanes, or the threads of a GPU block.
enum class Lanes : std::uint8_t {
  AcrossItems,  ///< Each lane runs the body for an item of its own.
  WithinItem,   ///< The lanes share the maps and reductions of one item.
  Unused,       ///< Each item is a task for a thread, whose body is host code.
};

constexpr std::string_view name_of(Lanes lanes) {
  return lanes == Lanes::AcrossItems ? "across items" : lanes == Lanes::WithinItem ? "within an item" : "in tasks";
}

/// An array that a kernel fills. It starts as `base`, and may otherwise take over the memory of a `reusable`.
struct KernelResult {
  Expr array;
  Expr base;
  Exprs reusable;
  Expr inside{};  ///< The array as an item finds it, where items update it in steps. See Symbol::home.
};

/// How the blocks of a GPU copy a kernel's operands to shared memory, a box at a time. The reads of such a kernel keep
/// their subscripts.
struct Boxing {
  enum class Kind : std::uint8_t { None, Product, TensorMaps };
  Kind kind = Kind::None;
  std::vector<std::int64_t> tile{};  ///< How many items a block takes along each counter, for tensor maps.
  Exprs arguments{};                 ///< Those that are read through tensor maps.
};

constexpr std::string_view name_of(Boxing::Kind kind) {
  return kind == Boxing::Kind::None ? "none" : kind == Boxing::Kind::Product ? "tensor cores" : "tensor maps";
}

/// Runs `body` once for each value of `counters`, in any order. Maps in it write to the kernel's results;
/// all other arrays that it defines are local to an item. Only the planner makes these.
struct Kernel {
  Exprs counters;  ///< The first varies fastest.
  Exprs extents;
  std::vector<KernelResult> results;
  Region body;
  Lanes lanes = Lanes::AcrossItems;
  bool is_tiled = false;     ///< Some array is contiguous along the second counter, so items go in square blocks.
  bool interleaves = false;  ///< Neighbouring items are contiguous, so neighbouring GPU threads are in other teams.
  bool runs_passes = false;  ///< Its items are the passes of a loop.
  bool shares_rows = false;  ///< Items that differ only in the first counter add to the same memory.
  bool is_rare = false;      ///< As for a statement.
  Expr work{};               ///< The cost of an item, in simple instructions, as a double.
  Expr span{};               ///< The length of the loops that lanes within an item share.
  Boxing boxing{};
  /// How many elements of an item's arrays each GPU thread holds in registers: along a slice, which is then not empty
  /// and no longer than a block's threads can hold, or along both axes of a stencil's tile.
  std::vector<int> held{};
};

struct Statement {
  using Node =
      std::variant<Map, Grow, Reshape, Check, LibraryCall, If, Block, Loop, Exit, Return, Kernel, Subroutine, Call>;
  Node node;
  int site = 0;
  bool is_on_host = false;       ///< In a program for a GPU, all of it runs on the CPU.
  bool is_seldom_short = false;  ///< Another version of it takes many short reductions.
  bool is_rare = false;          ///< It seldom runs, so compile time matters more than speed.

  template <class T>
  T* as() {
    return std::get_if<T>(&node);
  }
  template <class T>
  const T* as() const {
    return std::get_if<T>(&node);
  }
};

/// A place in the source, and what to say if something fails there.
struct Site {
  Trace trace;
  std::vector<std::string> pieces;  ///< A run-time number goes between each two.
  bool must_run = false;            ///< The check matters even for an element that nothing uses.
};

/// An argument, and the symbols that take their values from it.
struct Parameter {
  std::string name;
  ArgumentType type;
  Expr array;  ///< Without axes of extent 1, and led by one of extent 2 if complex. Null for a constant.
  Exprs extents;
  Exprs strides;
  /// For a large variable of a graph, which result is its new value. The program may then use up its memory.
  std::optional<std::size_t> successor{};
  bool is_on_device = false;        ///< It is known to arrive there, however small it is.
  std::vector<std::int64_t> box{};  ///< For a tensor map, along each axis of `array`.
};

struct Function {
  std::unique_ptr<Pool> pool = std::make_unique<Pool>();
  std::string name;
  std::vector<Parameter> parameters;
  Exprs state;                                                          ///< The words of abi::State on entry.
  Expr threads = pool->symbol(Element::I64, {}, {1, 1024}, "threads");  ///< How many are free, wherever it is read.
  Region body;
  std::vector<Site> sites;
  Layout order = Layout::ColumnMajor;  ///< Of intermediate arrays and results.
  int label_count = 0;
  std::vector<std::string> warnings;
};

inline const Exprs& extents_of(Expr array) { return array.symbol().extents; }
inline Expr element_count(Expr array) { return scalar::product(array.pool(), extents_of(array)); }
Exprs extents_of(const Map& map);
/// Whether the statement's regions are run by the host program, or by tasks.
bool holds_host_code(const Statement& statement);
/// Whether the map only names scalars.
bool is_let(const Map& map);
/// A map that defines all of `result`.
Map fill(Expr result, Expr value);

}  // namespace matfuse::graph
