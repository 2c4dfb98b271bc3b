#include "target/optimizer.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/DCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>
#include <llvm/Transforms/Utils/Mem2Reg.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include <algorithm>

#include "format/abi.hpp"
#include "target/mask_splitting.hpp"

namespace matfuse::target {
namespace {

constexpr std::string_view kLoopAttribute = "matfuse-loop";
constexpr std::size_t kManyLoops = 200;  // Some of LLVM's passes take time in the square of their number.

template <class... Analyses, class Manager>
void register_analyses(Manager& manager) {
  (manager.registerPass([] { return Analyses(); }), ...);
}

bool calls(const llvm::Instruction& instruction, std::initializer_list<abi::Import> imports) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && std::ranges::any_of(imports, [&](abi::Import import) {
           return std::string_view(callee->getName()) == abi::kImportNames[static_cast<int>(import)];
         });
}

// Where these calls are, the time goes to them and not to the code in between.
int count_runtime_calls(llvm::ArrayRef<llvm::BasicBlock*> blocks) {
  using enum abi::Import;
  int count = 0;
  for (const llvm::BasicBlock* block : blocks) {
    for (const llvm::Instruction& instruction : *block)
      count += calls(instruction, {Allocate, RunOnCpu, RunOnDevice, RunTasks, CallLibrary}) ? 1 : 0;
  }
  return count;
}

std::size_t count_outer_loops(llvm::Function& function) {
  if (function.size() < kManyLoops) return 0;
  const llvm::DominatorTree dominators(function);
  return llvm::LoopInfo(dominators).getTopLevelLoops().size();
}

bool is_mostly_glue(llvm::Function& function) {
  constexpr int kManyCalls = 48;
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  for (llvm::BasicBlock& block : function) blocks.push_back(&block);
  return !function.hasFnAttribute(kLoopAttribute) &&
         (count_runtime_calls(blocks) > kManyCalls || count_outer_loops(function) > kManyLoops);
}

// mem2reg walks all the code that follows a variable's stores. This looks only between them and its loads.
void promote_variables(llvm::Function& function) {
  for (llvm::Instruction& instruction : function.getEntryBlock()) {
    auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (variable == nullptr || variable->use_empty() || !llvm::isAllocaPromotable(variable)) continue;
    llvm::SmallVector<llvm::Instruction*> accesses;
    for (llvm::User* user : variable->users()) accesses.push_back(llvm::cast<llvm::Instruction>(user));
    llvm::SSAUpdater updater;
    llvm::LoadAndStorePromoter(llvm::SmallVector<const llvm::Instruction*>(accesses.begin(), accesses.end()), updater)
        .run(accesses);
  }
}

bool computes(const llvm::Loop& loop) {
  constexpr int kFewCalls = 4;
  constexpr int kOperationsPerCall = 8;
  int operations = 0;
  for (const llvm::BasicBlock* block : loop.getBlocks())
    operations += static_cast<int>(llvm::count_if(
        *block, [](const llvm::Instruction& i) { return i.isBinaryOp() && i.getType()->isFloatingPointTy(); }));
  return count_runtime_calls(loop.getBlocks()) <= kFewCalls + operations / kOperationsPerCall;
}

void find_computing_loops(const std::vector<llvm::Loop*>& loops, std::vector<std::vector<llvm::BasicBlock*>>& found) {
  for (const llvm::Loop* loop : loops) {
    if (!computes(*loop)) {
      find_computing_loops(loop->getSubLoops(), found);
      continue;
    }
    std::vector<llvm::BasicBlock*>& blocks = found.emplace_back(loop->getBlocks().vec());
    // The ways to fail go with the loop, or all the numbers that they quote would be its results.
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop->getUniqueExitBlocks(exits);
    for (llvm::BasicBlock* exit : exits) {
      const bool fails =
          std::ranges::any_of(*exit, [](const llvm::Instruction& i) { return calls(i, {abi::Import::Fail}); });
      if (fails && exit->getSinglePredecessor() != nullptr && exit->getSingleSuccessor() != nullptr)
        blocks.push_back(exit);
    }
  }
}

// A long host function would take most of the compile time. Its own loops become functions, which are optimised, and
// the rest is compiled as quickly as LLVM can.
void keep_only_glue(llvm::Function& function) {
  std::vector<std::vector<llvm::BasicBlock*>> loops;
  {
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo nest(dominators);
    find_computing_loops(nest.getTopLevelLoops(), loops);
  }
  const llvm::CodeExtractorAnalysisCache cache(function);
  for (const std::vector<llvm::BasicBlock*>& blocks : loops) {
    llvm::Function* extracted = llvm::CodeExtractor(blocks).extractCodeRegion(cache);
    if (extracted == nullptr) continue;
    extracted->setLinkage(llvm::Function::ExternalLinkage);
    extracted->setVisibility(llvm::Function::HiddenVisibility);
    extracted->addFnAttr(kLoopAttribute);
  }
  function.addFnAttr(llvm::Attribute::OptimizeNone);
  function.addFnAttr(llvm::Attribute::NoInline);
}

}  // namespace

void optimize(llvm::Module& module, llvm::TargetMachine& machine) {
  using namespace llvm;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  ModuleAnalysisManager modules;
  register_analyses<PassInstrumentationAnalysis>(loops);
  register_analyses<PassInstrumentationAnalysis, AssumptionAnalysis, BasicAA, AAManager, BlockFrequencyAnalysis,
                    BranchProbabilityAnalysis, DominatorTreeAnalysis, PostDominatorTreeAnalysis, LoopAnalysis,
                    MemorySSAAnalysis, OptimizationRemarkEmitterAnalysis, ScalarEvolutionAnalysis,
                    TargetLibraryAnalysis>(functions);
  functions.registerPass([&] { return machine.getTargetIRAnalysis(); });
  functions.registerPass([&] { return LoopAnalysisManagerFunctionProxy(loops); });
  functions.registerPass([&] { return ModuleAnalysisManagerFunctionProxy(modules); });
  loops.registerPass([&] { return FunctionAnalysisManagerLoopProxy(functions); });

  FunctionPassManager tidy;
  tidy.addPass(PromotePass());
  tidy.addPass(DCEPass());
  // A GPU's lanes are registers of their own.
  if (machine.getTargetTriple().isNVPTX()) tidy.addPass(ScalarizerPass());
  tidy.addPass(SimplifyCFGPass());
  tidy.addPass(EarlyCSEPass());

  FunctionPassManager improve;
  improve.addPass(InstCombinePass());
  LoopPassManager loop_passes;
  loop_passes.addPass(LoopRotatePass());
  loop_passes.addPass(LICMPass(LICMOptions()));
  improve.addPass(createFunctionToLoopPassAdaptor(std::move(loop_passes), true));
  improve.addPass(EarlyCSEPass());
  improve.addPass(SimplifyCFGPass());
  // The loops that are taken out of a function come after it.
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    if (count_outer_loops(function) > kManyLoops) promote_variables(function);
    tidy.run(function, functions);
    if (is_mostly_glue(function)) {
      keep_only_glue(function);
    } else {
      improve.run(function, functions);
      if (machine.getTargetTriple().isX86()) {
        const TargetTransformInfo& processor = functions.getResult<TargetIRAnalysis>(function);
        split_masks(function, processor.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector));
      }
    }
    functions.clear();
  }
}

}  // namespace matfuse::target
