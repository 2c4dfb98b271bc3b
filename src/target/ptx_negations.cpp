#include "target/ptx_negations.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace matfuse::target {
namespace {

struct Line {
  explicit Line(llvm::StringRef text) {
    const auto [instruction, rest] = llvm::getToken(text);
    std::tie(name, bits) = instruction.split(".s");
    if (bits == "16" || bits == "32" || bits == "64") llvm::SplitString(rest, operands, " \t,;");
  }

  llvm::StringRef name;
  llvm::StringRef bits;
  llvm::SmallVector<llvm::StringRef> operands;  ///< Empty unless it works on signed integers.
};

void rewrite_function(llvm::StringRef text, std::string& out) {
  llvm::StringSet<> compared;
  for (const llvm::StringRef each : llvm::split(text, '\n')) {
    if (const Line line(each); line.bits != "64" && (line.name == "min" || line.name == "max"))
      compared.insert(line.operands.begin(), line.operands.end());
  }
  llvm::ListSeparator separator("\n");
  for (const llvm::StringRef each : llvm::split(text, '\n')) {
    const Line line(each);
    const bool is_sub = line.name == "sub" && !line.operands.empty() && compared.contains(line.operands[0]);
    out += llvm::StringRef(separator);
    if (line.operands.empty() || (line.name != "neg" && !is_sub)) {
      out += each;
      continue;
    }
    const std::string bits = line.bits.str();
    out += fmt::format("\t{{ .reg .b{0} t; not.b{0} t, {1}; add.s{0} t, t, 1; add.s{0} {2}, t, {3}; }}", bits,
                       line.operands.back().str(), line.operands[0].str(), is_sub ? line.operands[1].str() : "0");
  }
}

}  // namespace

std::string with_negations_hidden(std::string_view ptx) {
  std::string out;
  constexpr llvm::StringLiteral kEndOfFunction = "\n}\n";
  llvm::ListSeparator separator(kEndOfFunction);
  for (const llvm::StringRef function : llvm::split(ptx, kEndOfFunction)) {
    out += llvm::StringRef(separator);
    rewrite_function(function, out);
  }
  return out;
}

}  // namespace matfuse::target
