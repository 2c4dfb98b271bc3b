// Whether the passes of a counted loop can run in any order.
#pragma once

#include "graph/ir.hpp"

namespace matfuse::plan {

/// How the passes share a value that the loop carries.
struct Sharing {
  enum class Role : std::uint8_t {
    Last,         ///< A scalar that no pass reads.
    Reduced,      ///< A scalar that passes only combine terms with.
    Sliced,       ///< An array of which no pass touches what another writes.
    Accumulated,  ///< An array whose elements passes only combine terms with, by +, min or max.
  };
  Role role = Role::Last;
  graph::Op combiner = graph::Op::Add;
  graph::ExprSet versions{};  ///< The symbols that the value goes through in a pass.
  /// What each update of an accumulated array adds, by the version that it defines.
  graph::ExprMap<graph::Expr> terms{};
};

struct Independence {
  std::vector<Sharing> slots;
  std::string obstacle;  ///< Why the passes must run in order. Empty if they need not.
};

/// None if the value may go from one pass to another.
std::optional<Sharing> sharing_of(graph::Loop& loop, std::size_t slot);

Independence find_independence(graph::Function& function, graph::Loop& loop);

}  // namespace matfuse::plan
