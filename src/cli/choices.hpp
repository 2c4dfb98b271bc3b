// What the words of the command line mean to the compiler. A wrong one throws UsageError.
#pragma once

#include "cli/options.hpp"
#include "compiler/explain.hpp"
#include "compiler/signature.hpp"

namespace matfuse::cli {

/// In any case, as files from Windows may have it. `extension` is in lower case.
bool has_extension(std::string_view file, std::string_view extension);

inline constexpr std::string_view kAutomatic = "auto";
Device parse_device(const std::string& name);
std::vector<compiler::Target> parse_targets(const std::vector<std::string>& names);
compiler::Stage parse_stage(const std::string& name);
/// The types that --args gives, if it is there.
std::optional<compiler::Signature> parse_types(const Input& input);

/// The function in a file, with its types from --args or from its `arguments` block, and what --embed adds.
compiler::Entry load_entry(lang::Library& library, const Input& input, std::optional<int> nargout);

/// Throws Error if `file` is sure to be unwritable, so that this is known before a long run rather than after it.
void check_output_folder(const std::filesystem::path& file);

void print_warnings(const std::vector<std::string>& warnings);

}  // namespace matfuse::cli
