#include "compiler/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include <set>
#include "base/rebind.hpp"
#include "compiler/page.hpp"
#include "compiler/provenance.hpp"
#include "format/routines.hpp"
#include "graph/passes.hpp"
#include "graph/traverse.hpp"
#include "loop/lower.hpp"
#include "plan/gpu/residence.hpp"
#include "scalar/print.hpp"

namespace matfuse::compiler {
namespace {

using namespace graph;
using Json = nlohmann::ordered_json;

Json texts(const Exprs& all) {
  Json list = Json::array();
  for (const Expr e : all) list.push_back(scalar::spelled_out(e));
  return list;
}

class Reporter {
 public:
  Reporter(Function& function, const Target& target)
      : function_(function), device_(target.machine.device), provenance_(function) {
    const std::vector<plan::Refusal> refusals = plan_kernels(function, target.machine);
    const std::string level = target.machine.device == Device::Vulkan
                                  ? format::vulkan_level(target.machine.sm, target.machine.warp_size)
                              : target.machine.is_gpu() ? fmt::format("sm_{}", target.machine.sm)
                                                        : std::string(name_of(target.machine.isa));
    report = {{"function", function.name}, {"target", fmt::format("{}:{}", name_of(target.machine.device), level)}};
    for (const char* list :
         {"kernels", "allocations", "library_calls", "host_loops", "subroutines", "waits", "not_fused"})
      report[list] = Json::array();
    flows_ = provenance_.flows();
    if (target.machine.is_gpu()) residence_.emplace(function);
    visit(function.body, Json::array(), false);
    for (auto refusal = refusals.rbegin(); refusal != refusals.rend(); ++refusal) {
      if (!refusal->reason.empty())
        report["not_fused"].push_back({{"where", where(refusal->site)}, {"reason", refusal->reason}});
    }
  }

  Json report;

 private:
  std::string where(int site) const { return place_of(function_, site); }

  void add_allocation(Expr array, int site) {
    if (array.is_array())
      report["allocations"].push_back(
          {{"where", where(site)}, {"type", name_of(array.type())}, {"extents", texts(extents_of(array))}});
  }

  void add_kernel(Statement& statement, const Json& conditions, bool in_loop) {
    Kernel& kernel = *statement.as<Kernel>();
    int reductions = 0;
    for_each_node(kernel.body, [&](Expr e) { reductions += e.is(Kind::Reduce) ? 1 : 0; });
    const Flow& flow = flows_.at(&kernel);
    report["kernels"].push_back({{"where", where(statement.site)},
                                 {"items", texts(kernel.extents)},
                                 {"lanes", name_of(kernel.lanes)},
                                 {"device", name_of(device_)},
                                 {"boxes", name_of(kernel.boxing.kind)},
                                 {"from_loop", kernel.runs_passes},
                                 {"results", kernel.results.size()},
                                 {"reductions", reductions},
                                 {"contains_loop", has_loop(kernel.body)},
                                 {"launched_in_loop", in_loop},
                                 {"when", conditions},
                                 {"lines", flow.places},
                                 {"arguments", flow.arguments},
                                 {"after", flow.producers},
                                 {"bytes", scalar::spelled_out(flow.bytes)}});
    for (const KernelResult& result : kernel.results) {
      if (!result.base) add_allocation(result.array, statement.site);
    }
  }

  void add_loop(const Loop& loop, int site, const Json& conditions) {
    report["host_loops"].push_back(
        {{"where", where(site)}, {"reason", loop.obstacle}, {"kernels_on", name_of(device_)}, {"when", conditions}});
  }

  void add_wait(Statement& statement, bool in_loop) {
    if (device_ == Device::Cpu || statement.as<Kernel>() != nullptr || plan::is_fallback(statement)) return;
    bool waits = false;
    for_each_operand(statement, [&](Expr& e) { waits |= residence_->needs_fetch(e); });
    if (waits) report["waits"].push_back({{"where", where(statement.site)}, {"in_loop", in_loop}});
  }

  void visit(Region& region, const Json& conditions, bool in_loop) {
    for (Statement& statement : region) {
      add_wait(statement, in_loop);
      const Rebind placed(device_, statement.is_on_host ? Device::Cpu : device_);
      if (statement.as<Kernel>() != nullptr) {
        add_kernel(statement, conditions, in_loop);
        if (holds_host_code(statement)) visit(statement.as<Kernel>()->body, conditions, true);
      } else if (auto* branch = statement.as<If>()) {
        for (const bool is_then : {true, false}) {
          Json inner = conditions;
          inner.push_back(to_string(is_then ? branch->condition : ~branch->condition));
          visit(is_then ? branch->then : branch->otherwise, inner, in_loop);
        }
      } else if (const auto* map = statement.as<Map>()) {
        for (const Output& output : map->outputs) {
          if (!output.base) add_allocation(output.result, statement.site);
        }
      } else if (const auto* call = statement.as<LibraryCall>()) {
        report["library_calls"].push_back(
            {{"where", where(statement.site)}, {"routine", abi::info(call->routine).name}});
        for (const Expr result : call->results) add_allocation(result, statement.site);
      } else {
        if (const auto* loop = statement.as<Loop>()) add_loop(*loop, statement.site, conditions);
        if (statement.as<Subroutine>() != nullptr) report["subroutines"].push_back({{"where", where(statement.site)}});
        for_each_region(statement,
                        [&](Region& inner) { visit(inner, conditions, in_loop || statement.as<Loop>() != nullptr); });
      }
    }
  }

  Function& function_;
  Device device_;
  Provenance provenance_;
  std::map<const Kernel*, Flow> flows_;
  std::optional<plan::Residence> residence_;
};

std::string joined(const Json& list, std::string_view separator, std::string_view if_empty) {
  std::string text;
  for (const Json& item : list) text.append(text.empty() ? "" : separator).append(item.get<std::string>());
  return text.empty() ? std::string(if_empty) : text;
}

std::string as_text(const Json& report) {
  const auto field = [](const Json& item, const char* name) { return item[name].get<std::string>(); };
  std::string text = fmt::format("{} for {}\n", field(report, "function"), field(report, "target"));
  const auto is_elsewhere = [&](const Json& item, const char* name) {
    return !field(report, "target").starts_with(field(item, name));
  };
  // A line that several copies of a loop give is shown once.
  const auto section = [&](const char* title, const char* list, const std::function<std::string(const Json&)>& line) {
    std::set<std::string> shown;
    if (!report[list].empty()) text += fmt::format("\n{}\n", title);
    for (const Json& item : report[list]) {
      const std::string entry = fmt::format("  {}: {}\n", field(item, "where"), line(item));
      if (shown.insert(entry.substr(0, entry.find('\n'))).second) text += entry;
    }
  };
  section("Kernels", "kernels", [&](const Json& k) {
    constexpr std::size_t kLongestCondition = 100;
    const std::string when = joined(k["when"], " and ", "");
    return fmt::format("{} {}, {}{}{}{}{}{}{}{}", joined(k["items"], " x ", "1"),
                       k["from_loop"] ? "items of a parallel loop" : "items",
                       field(k, "lanes") == name_of(Lanes::Unused) ? "" : "lanes ", field(k, "lanes"),
                       field(k, "boxes") == name_of(Boxing::Kind::None) ? "" : ", with " + field(k, "boxes"),
                       is_elsewhere(k, "device") ? ", on the host" : "",
                       k["contains_loop"] ? ", with a loop inside" : "",
                       k["launched_in_loop"] ? ", launched in a loop" : "", when.empty() ? "" : "\n      when ",
                       when.size() > kLongestCondition ? "sizes or values call for it" : when);
  });
  section("Allocations", "allocations",
          [&](const Json& a) { return fmt::format("{}[{}]", field(a, "type"), joined(a["extents"], ", ", "")); });
  section("Library calls", "library_calls", [&](const Json& call) { return field(call, "routine"); });
  section("Loops on the host", "host_loops", [&](const Json& loop) {
    return fmt::format("runs in order{}{}{}", field(loop, "reason").empty() ? "" : ", since ", field(loop, "reason"),
                       is_elsewhere(loop, "kernels_on") ? "; its arrays stay on the host throughout" : "");
  });
  section("Recursive calls, on the host", "subroutines", [](const Json&) { return "compiled once, and called"; });
  section("Values that the host waits for", "waits",
          [](const Json& wait) { return wait["in_loop"] ? "in each pass" : "once"; });
  section("Not fused into its users", "not_fused", [&](const Json& refusal) { return field(refusal, "reason"); });
  return text;
}

}  // namespace

std::string show(const Entry& entry, const Target& target, Stage stage) {
  Function function = build_graph(entry);
  if (stage != Stage::Graph) plan_kernels(function, target.machine);
  if (stage <= Stage::Plan) return to_string(function);
  const loop::Program program = loop::lower(function, target.machine);
  switch (stage) {
    case Stage::Loops: return to_string(program);
    case Stage::Asm: return target::host_assembly(program.host, target.machine.isa);
    case Stage::Spirv: return target::spirv_assembly(program, target.machine);
    case Stage::Ptx: return target::compile_ptx(program.device, target.machine.sm);
    default:
      return target::host_llvm(program.host, target.machine.isa) +
             (program.device.empty() || target.machine.device != Device::Cuda
                  ? ""
                  : target::device_llvm(program.device, target.machine.sm));
  }
}

std::string explain(const Entry& entry, const Target& target, bool as_json) {
  Function function = build_graph(entry);
  const Json report = Reporter(function, target).report;
  return as_json ? report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n" : as_text(report);
}

std::string explain_as_page(const Entry& entry, const Target& target) {
  Function function = build_graph(entry);
  std::vector<const SourceFile*> files{&entry.function.unit->source};
  for (const Site& site : function.sites) {
    if (!site.trace.empty() && !site.trace[0].file->builtin && std::ranges::count(files, site.trace[0].file) == 0)
      files.push_back(site.trace[0].file);
  }
  return page_of(Reporter(function, target).report, files);
}

}  // namespace matfuse::compiler
