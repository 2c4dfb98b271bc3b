#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <mutex>

#include <algorithm>
#include <atomic>
#include <future>
#include "base/diagnostic.hpp"
#include "target/linker.hpp"
#include "target/llvm_emitter.hpp"
#include "target/optimizer.hpp"
#include "target/ptx_negations.hpp"

namespace matfuse::target {
namespace {

struct Processor {
  std::string triple;
  std::string name;
  std::string features;
};

Processor host_processor(Isa isa) {
  if (isa == Isa::AArch64) return {"aarch64-unknown-linux-gnu", "generic", "+neon"};
  const char* name = isa == Isa::Avx512 ? "x86-64-v4" : isa == Isa::Avx2 ? "x86-64-v3" : "x86-64";
  return {"x86_64-unknown-linux-gnu", name, isa == Isa::Avx512 ? "-prefer-256-bit" : ""};
}

Processor gpu_processor(int sm) {
  return {"nvptx64-nvidia-cuda", "sm_" + std::to_string(sm), sm >= 90 ? "+ptx80" : sm >= 87 ? "+ptx78" : "+ptx71"};
}

std::unique_ptr<llvm::TargetMachine> make_machine(const Processor& processor) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    for (const auto initialize :
         {LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter,
          LLVMInitializeAArch64TargetInfo, LLVMInitializeAArch64Target, LLVMInitializeAArch64TargetMC,
          LLVMInitializeAArch64AsmPrinter, LLVMInitializeNVPTXTargetInfo, LLVMInitializeNVPTXTarget,
          LLVMInitializeNVPTXTargetMC, LLVMInitializeNVPTXAsmPrinter}) {
      initialize();
    }
    // It would abort the process. Its other allocations, which use `new`, throw already.
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  });
  std::string failure;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(processor.triple, failure);
  ensure(target != nullptr, failure);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(processor.triple, processor.name, processor.features, options, llvm::Reloc::PIC_));
}

using Part = std::vector<const loop::Function*>;

Part all_of(const loop::Unit& unit) {
  Part all;
  for (const loop::Function& function : unit) all.push_back(&function);
  return all;
}

// Parts that threads can compile side by side, the largest first. They depend on the code alone.
std::vector<Part> parts_of(const loop::Unit& unit) {
  constexpr std::size_t kSmallestPart = 500;
  constexpr std::size_t kMostParts = 16;
  Part all = all_of(unit);
  std::ranges::sort(all, std::greater(),
                    [](const loop::Function* f) { return std::pair(f->instructions.size(), f->name); });
  std::size_t total = 0;
  for (const loop::Function* function : all) total += function->instructions.size();
  const std::size_t wanted = std::max(kSmallestPart, total / kMostParts);
  std::vector<Part> parts;
  std::size_t size = wanted;
  for (const loop::Function* function : all) {
    if (size >= wanted) parts.emplace_back(), size = 0;
    parts.back().push_back(function);
    size += function->instructions.size();
  }
  return parts;
}

void side_by_side(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t i = next++; i < count; i = next++) task(i);
  };
  std::vector<std::future<void>> helpers(
      std::min<std::size_t>(count, std::max(std::thread::hardware_concurrency(), 1U)) - 1);
  for (std::future<void>& helper : helpers) helper = std::async(work);
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

class Passes final : public llvm::legacy::PassManager {
 public:
  Passes(const llvm::Module& module, bool is_gpu) {
    // The GPU's own compiler reduces strength, and does so once fixed values are known. LLVM would spend a register
    // pair on each lane's address.
    if (is_gpu) left_out_ = {"Loop Strength Reduction"};
    // These take quadratic time in long runs of code.
    constexpr unsigned kManyInstructions = 10000;
    const auto is_long = [](const llvm::Function& function) {
      return function.getInstructionCount() > kManyInstructions;
    };
    if (!is_gpu && llvm::any_of(module, is_long))
      left_out_.append({"Machine code sinking", "Machine Instruction Scheduler"});
  }

  void add(llvm::Pass* pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    if (!llvm::is_contained(left_out_, pass->getPassName())) PassManager::add(owned.release());
  }

 private:
  llvm::SmallVector<llvm::StringRef> left_out_;
};

class Compilation {
 public:
  Compilation(const loop::Unit& unit, const Processor& processor) : Compilation(unit, all_of(unit), processor) {}

  Compilation(const loop::Unit& unit, const Part& part, const Processor& processor)
      : machine_(make_machine(processor)), module_("matfuse", context_) {
    module_.setTargetTriple(processor.triple);
    module_.setDataLayout(machine_->createDataLayout());
    emit_llvm(unit, part, module_, machine_->getTargetTriple().isNVPTX());
    std::string complaint;
    llvm::raw_string_ostream out(complaint);
    if (llvm::verifyModule(module_, &out)) throw InternalError(complaint);
    optimize(module_, *machine_);
  }

  std::string text() const {
    std::string result;
    llvm::raw_string_ostream(result) << module_;
    return result;
  }

  /// Drops the helpers and tables that nothing uses, and renames the others.
  void make_private(const std::string& suffix) {
    std::vector<llvm::GlobalValue*> values;
    for (llvm::GlobalValue& value : module_.global_values()) {
      if (value.hasLocalLinkage() || llvm::isa<llvm::GlobalVariable>(value)) values.push_back(&value);
    }
    for (llvm::GlobalValue* value : values) {
      value->removeDeadConstantUsers();
      value->use_empty() ? value->eraseFromParent() : value->setName(value->getName().str() + suffix);
    }
  }

  std::string generate(llvm::CodeGenFileType type) { return generate(module_, type); }

  /// What the optimiser left as glue goes into an object of its own, by LLVM's quickest way.
  std::vector<std::string> objects() {
    constexpr auto kObject = llvm::CodeGenFileType::ObjectFile;
    if (llvm::none_of(module_, [](const llvm::Function& f) { return f.hasOptNone(); })) return {generate(kObject)};
    llvm::ValueToValueMapTy copies;
    const std::unique_ptr<llvm::Module> rest = llvm::CloneModule(module_, copies, [](const llvm::GlobalValue* value) {
      return !llvm::isa<llvm::Function>(value) || !llvm::cast<llvm::Function>(value)->hasOptNone();
    });
    for (llvm::Function& function : module_) {
      if (!function.hasOptNone()) function.deleteBody();
    }
    std::string optimized = generate(*rest, kObject);
    machine_->setOptLevel(llvm::CodeGenOptLevel::None);
    return {std::move(optimized), generate(kObject)};
  }

 private:
  std::string generate(llvm::Module& module, llvm::CodeGenFileType type) {
    llvm::SmallString<0> bytes;
    llvm::raw_svector_ostream out(bytes);
    Passes passes(module, machine_->getTargetTriple().isNVPTX());
    ensure(!machine_->addPassesToEmitFile(passes, out, nullptr, type), "LLVM cannot write this kind of file");
    passes.run(module);
    return std::string(bytes);
  }

  std::unique_ptr<llvm::TargetMachine> machine_;
  llvm::LLVMContext context_;
  llvm::Module module_;
};

}  // namespace

Image compile_host(const loop::Unit& unit, Isa isa) {
  const std::vector<Part> parts = parts_of(unit);
  std::vector<std::vector<std::string>> objects(parts.size());
  side_by_side(parts.size(),
               [&](std::size_t i) { objects[i] = Compilation(unit, parts[i], host_processor(isa)).objects(); });
  std::vector<std::string> all;
  for (std::vector<std::string>& some : objects) std::ranges::move(some, std::back_inserter(all));
  return link(all, isa);
}

// Each part has its own helpers and tables, so their texts can simply follow each other.
std::string compile_ptx(const loop::Unit& unit, int sm) {
  if (unit.empty()) return "";
  std::vector<Part> parts = parts_of(unit);
  std::vector<std::string> texts(parts.size());
  side_by_side(parts.size(), [&](std::size_t i) {
    std::erase_if(parts[i], [](const loop::Function* function) { return function->role == loop::Role::Helper; });
    for (const loop::Function& function : unit) {
      if (function.role == loop::Role::Helper) parts[i].push_back(&function);
    }
    Compilation compilation(unit, parts[i], gpu_processor(sm));
    compilation.make_private("_" + std::to_string(i));
    texts[i] = with_negations_hidden(compilation.generate(llvm::CodeGenFileType::AssemblyFile));
  });
  constexpr std::string_view kEndOfHeader = ".address_size 64";
  for (const std::string& text : std::span(texts).subspan(1))
    texts[0] += text.substr(text.find(kEndOfHeader) + kEndOfHeader.size());
  return std::move(texts[0]);
}

std::string host_assembly(const loop::Unit& unit, Isa isa) {
  return Compilation(unit, host_processor(isa)).generate(llvm::CodeGenFileType::AssemblyFile);
}

std::string host_llvm(const loop::Unit& unit, Isa isa) { return Compilation(unit, host_processor(isa)).text(); }

std::string device_llvm(const loop::Unit& unit, int sm) { return Compilation(unit, gpu_processor(sm)).text(); }

}  // namespace matfuse::target
