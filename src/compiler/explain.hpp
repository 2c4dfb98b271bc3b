#pragma once

#include "compiler/pipeline.hpp"

namespace matfuse::compiler {

enum class Stage : std::uint8_t { Graph, Plan, Loops, Llvm, Asm, Ptx, Spirv };

/// The program as it is after a stage.
std::string show(const Entry& entry, const Target& target, Stage stage);

/// Kernels, allocations, library calls and the reasons where fusion stopped: as JSON, or as text for people.
std::string explain(const Entry& entry, const Target& target, bool as_json);
/// The same as one HTML page, with the source coloured by kernel.
std::string explain_as_page(const Entry& entry, const Target& target);

}  // namespace matfuse::compiler
