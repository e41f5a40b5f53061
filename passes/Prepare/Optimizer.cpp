//===- Optimizer.cpp - LLVM's passes, run on one private function at a time -------------------===//
#include "Prepare/Optimizer.h"

#include "Prepare/Equalities.h"
#include "Prepare/Loops.h"
#include "Prepare/TypeHints.h"
#include "Prepare/Unions.h"
#include "Support/Editing.h"
#include "Support/Evolution.h"
#include "Support/Operations.h"
#include "Support/Promote.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace fluxion {

struct Optimizer::Managers {
  Managers() {
    Builder.registerModuleAnalyses(Modules);
    Builder.registerCGSCCAnalyses(Components);
    Builder.registerFunctionAnalyses(Functions);
    Builder.registerLoopAnalyses(Loops);
    Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  }

  void run(Function &F, StringRef Pipeline) {
    auto [Entry, IsNew] = Pipelines.try_emplace(Pipeline);
    if (IsNew)
      cantFail(Builder.parsePassPipeline(Entry->second, Pipeline));
    Entry->second.run(F, Functions);
    Functions.clear(F, F.getName());
  }

  /// GVN would carry `a[i + 1]` in a register to where the next iteration reads `a[i]`. That chains
  /// the iterations of the second sweep together, so it sees no counter's previous value.
  void numberValues(Function &F, StringRef Pipeline, bool IsReverse) {
    SmallVector<WeakVH> Veils;
    for (const LoopInfo Nests{DominatorTree(F)}; const Loop *L : Nests.getLoopsInPreorder())
      for (PHINode &Phi : L->getHeader()->phis())
        if (IsReverse && L->isInnermost() && Phi.getType()->isIntegerTy()) {
          IRBuilder<> B(L->getHeader(), L->getHeader()->getFirstInsertionPt());
          CallInst *Veil = emitOperation(B, Op::Detach, Phi.getType(), &Phi);
          Phi.replaceUsesWithIf(Veil, [&](const Use &U) { return U.getUser() != Veil; });
          Veils.emplace_back(Veil);
        }
    run(F, Pipeline);
    for (Value *Veil : Veils)
      if (auto *Call = cast_or_null<CallInst>(Veil))
        replaceCall(*Call, Call->getArgOperand(0));
  }

  PassBuilder Builder;
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  StringMap<FunctionPassManager> Pipelines;
};

Optimizer::Optimizer() : Passes(std::make_unique<Managers>()) {}
Optimizer::~Optimizer() = default;

/// Only InstCombine would look past the members that were inserted into a constant aggregate.
static void foldExtractions(Function &F) {
  for (ExtractValueInst *I : collect<ExtractValueInst>(F))
    if (Value *Member = FindInsertedValue(I->getAggregateOperand(), I->getIndices())) {
      I->replaceAllUsesWith(Member);
      I->eraseFromParent();
    }
}

/// An address that is rounded as `a / n * n` is seen to stay in its block as `a - a % n`.
static void restateRoundings(Function &F) {
  using namespace PatternMatch;
  for (IntToPtrInst *Address : collect<IntToPtrInst>(F)) {
    Value *Whole = nullptr, *Unit = nullptr, *Rounded = Address->getOperand(0);
    IRBuilder<> B(Address);
    if (match(Rounded, m_c_Mul(m_UDiv(m_Value(Whole), m_Value(Unit)), m_Deferred(Unit))))
      Address->setOperand(0, B.CreateSub(Whole, B.CreateURem(Whole, Unit)));
    else if (match(Rounded, m_Shl(m_LShr(m_Value(Whole), m_Value(Unit)), m_Deferred(Unit))))
      Address->setOperand(
          0, B.CreateAnd(Whole, B.CreateShl(Constant::getAllOnesValue(Whole->getType()), Unit)));
  }
}

/// SROA would walk the whole function once for each of these.
static void promoteScalars(Function &F) {
  SmallVector<AllocaInst *> Scalars = collect<AllocaInst>(F);
  erase_if(Scalars, [](AllocaInst *Slot) {
    return !Slot->isStaticAlloca() || !isAllocaPromotable(Slot) ||
           any_of(Slot->users(), [](User *U) {
             return !isa<LoadInst, StoreInst>(U) && !cast<Instruction>(U)->isLifetimeStartOrEnd();
           });
  });
  for (AllocaInst *Slot : Scalars)
    for (User *U : make_early_inc_range(Slot->users()))
      if (!isa<LoadInst, StoreInst>(U))
        cast<Instruction>(U)->eraseFromParent();
  DominatorTree DT(F);
  promoteSlots(Scalars, DT, /*StartAtZero=*/false);
}

/// Appends the loads and stores through \p Pointer. False if it has any other use.
static bool findFixedAccesses(Instruction &Pointer, SmallVectorImpl<Instruction *> &Accesses) {
  return all_of(Pointer.uses(), [&](const Use &U) {
    auto &I = *cast<Instruction>(U.getUser());
    if (auto *Offset = dyn_cast<GetElementPtrInst>(&I))
      return Offset->hasAllConstantIndices() && findFixedAccesses(I, Accesses);
    if (!isa<LoadInst, StoreInst>(I))
      return I.isLifetimeStartOrEnd();
    Accesses.push_back(&I);
    return U.getOperandNo() == isa<StoreInst>(I) && !I.isVolatile();
  });
}

/// SROA leaves a small matrix in memory if vectors that overlap each other are moved through it.
static void splitOverlappingVectors(Function &F) {
  for (AllocaInst *Slot : collect<AllocaInst>(F)) {
    SmallVector<Instruction *> Accesses;
    if (!findFixedAccesses(*Slot, Accesses))
      continue;
    for (Instruction *Access : Accesses) {
      Type *Ty = getLoadStoreType(Access);
      if (!isa<FixedVectorType>(Ty) || !Ty->isFPOrFPVectorTy())
        continue;
      IRBuilder<> B(Access);
      Value *Whole = isa<StoreInst>(Access) ? Access->getOperand(0) : PoisonValue::get(Ty);
      for (const unsigned Index : seq(cast<FixedVectorType>(Ty)->getNumElements())) {
        Value *Place = B.CreateConstInBoundsGEP1_64(Ty->getScalarType(),
                                                    getLoadStorePointerOperand(Access), Index);
        if (isa<StoreInst>(Access))
          B.CreateAlignedStore(B.CreateExtractElement(Whole, Index), Place, Align(1));
        else
          Whole = B.CreateInsertElement(
              Whole, B.CreateAlignedLoad(Ty->getScalarType(), Place, Align(1)), Index);
      }
      if (isa<LoadInst>(Access))
        Access->replaceAllUsesWith(Whole);
      Access->eraseFromParent();
    }
  }
}

void Optimizer::promote(Function &F) {
  bindUnionWords(F);
  Passes->run(F, "sroa<modify-cfg>");
  foldExtractions(F);
  restateRoundings(F);
  hideEqualities(F);
}

void Optimizer::simplify(Function &F) {
  if (isHuge(F))
    promoteScalars(F);
  Passes->run(F, "lower-expect,mem2reg");
  promote(F);
  hintCopiedTypes(F);
  Passes->run(F, "early-cse,simplifycfg");
}

/// Code without loops has no tape to shrink, and the user's pipeline optimizes its derivative
/// anyway. Once it outgrows the processor's caches, each further walk over it is dear.
static bool isWorthOptimizing(const Function &F) {
  constexpr unsigned MostInstructionsWithoutLoops = 20000;
  return !isHuge(F) && (F.getInstructionCount() <= MostInstructionsWithoutLoops || hasLoop(F));
}

/// Whether \p Store may be the body of a memcpy that is written as a loop.
static bool copiesByte(const StoreInst *Store) {
  const auto *Load = dyn_cast<LoadInst>(Store->getValueOperand());
  return Load && Load->getType()->isIntegerTy(8) &&
         is_contained(successors(Store->getParent()), Store->getParent());
}

void Optimizer::optimize(Function &F, bool IsReverse) {
  simplify(F);
  if (!isWorthOptimizing(F))
    return;
  Passes->run(F, "lower-constant-intrinsics,early-cse<memssa>,simplifycfg,"
                 "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm),simplifycfg");
  if (any_of(collect<StoreInst>(F), copiesByte)) // A float has a derivative only as a whole.
    Passes->run(F, "loop(loop-idiom)");
  Passes->run(F, "loop(loop-deletion,loop-unroll-full)");
  promote(F);
  Passes->numberValues(F, "gvn<no-pre>", IsReverse);
  Passes->run(F, "simplifycfg");
  splitOverlappingVectors(F);
  promote(F);
}

void Optimizer::hoist(Function &F, bool IsReverse) {
  if (!isWorthOptimizing(F))
    return;
  Passes->numberValues(F, "gvn<no-pre;no-load-pre>", IsReverse);
  Passes->run(F, "loop-mssa(licm),loop(indvars,loop-deletion),early-cse<memssa>,adce,simplifycfg");
  hideEqualities(F);
}

void Optimizer::tidy(Function &F) {
  if (!isWorthOptimizing(F))
    return;
  Passes->run(F, "early-cse,simplifycfg,loop-mssa(licm),adce,loop-simplify");
}

void Optimizer::scalarizeMaskedAccesses(Function &F) {
  Passes->run(F, "scalarize-masked-mem-intrin");
}

void Optimizer::splitCoroutines(Module &M) {
  if (none_of(M, [](const Function &F) { return F.getName().starts_with("llvm.coro."); }))
    return;
  ModulePassManager Pipeline;
  cantFail(
      Passes->Builder.parsePassPipeline(Pipeline, "coro-early,cgscc(coro-split),coro-cleanup"));
  Pipeline.run(M, Passes->Modules);
  Passes->Modules.clear();
}

void Optimizer::makeReducible(Function &F) {
  // LLVM 22 miscompiles a branch that has both of its successors in one cycle.
  Passes->run(F, "lower-switch,break-crit-edges,fix-irreducible");
}

} // namespace fluxion
