//===- Finish.cpp - Leave the module fit for any back end -------------------------------------===//
#include "Transform/Finish.h"

#include "Prepare/Loops.h"
#include "Prepare/TypeHints.h"
#include "Support/Editing.h"
#include "Support/Evolution.h"
#include "Support/Origin.h"
#include "Support/Strides.h"
#include "Transform/Lower.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace fluxion {

static bool isOurs(const GlobalValue &G) {
  return G.getName().starts_with("fluxion.") &&
         (G.hasLocalLinkage() || G.getName().starts_with("fluxion.op."));
}

/// Erases our private functions and messages, unless the user's code reaches them.
static void eraseUnused(Module &M) {
  SetVector<const Value *> Reached;
  for (const GlobalValue &G : M.global_values())
    if (!isOurs(G))
      Reached.insert(&G);
  addMentioned(Reached);
  SmallVector<GlobalValue *> Unused;
  for (GlobalValue &G : M.global_values())
    if (!Reached.contains(&G))
      Unused.push_back(&G);
  for (GlobalValue *G : Unused)
    if (auto *F = dyn_cast<Function>(G))
      F->dropAllReferences();
  for (GlobalValue *G : Unused) {
    G->replaceAllUsesWith(PoisonValue::get(G->getType()));
    G->eraseFromParent();
  }
}

/// At -O0, x86's instruction selector takes `inttoptr (bitcast double)` for an address as it is,
/// although the bits are in a vector register. A union in registers gives that.
static void separateFloatsFromAddresses(Function &F) {
  for (IntToPtrInst *Address : collect<IntToPtrInst>(F))
    if (auto *Bits = dyn_cast<BitCastInst>(Address->getOperand(0)))
      Address->setOperand(0, IRBuilder<>(Address).CreateFreeze(Bits));
}

/// At -O0, a debug value can get ahead of a landing pad's label. The register allocator then puts
/// its reloads before the label, where the unwinder skips them.
static void dropDebugValuesOfLandingPads(Function &F) {
  for (LandingPadInst *Pad : collect<LandingPadInst>(F))
    for (Instruction &I : *Pad->getParent())
      I.dropDbgRecords();
}

/// Whether code after \p L uses a value of its last iteration, other than a variable of the loop.
static bool leavesLastValue(Loop &L) {
  const auto IsVariable = [&](const User *V) {
    return isa<PHINode>(V) && cast<PHINode>(V)->getParent() == L.getHeader();
  };
  return any_of(findDefsUsedOutsideOfLoop(&L), [&](const Instruction *I) {
    return !IsVariable(I) && none_of(I->users(), IsVariable);
  });
}

/// Whether \p L only counts, and fills the members of records.
static bool fillsRecords(const Loop &L, ScalarEvolution &SE) {
  bool Stores = false;
  for (BasicBlock *BB : L.blocks())
    for (Instruction &I : *BB)
      if (auto *Store = dyn_cast<StoreInst>(&I)) {
        const std::optional<int64_t> Stride =
            strideOf(SE.getSCEV(Store->getPointerOperand()), L, SE);
        if (Stride && static_cast<uint64_t>(std::abs(*Stride)) ==
                          byteSize(I.getDataLayout(), getLoadStoreType(&I)))
          return false;
        Stores |= Stride.has_value();
      }
  return Stores && none_of(L.getHeader()->phis(),
                           [](const PHINode &Phi) { return Phi.getType()->isFPOrFPVectorTy(); });
}

/// LLVM 22 may vectorize a loop with one record to a vector, and then takes the last values from
/// the wrong lane. A loop that fills a shadow can meet this where the original does not.
static void protectLastValues(Function &F) {
  if (!hasLoop(F) || isHuge(F))
    return;
  Evolution E(F);
  for (Loop *L : E.LI.getLoopsInPreorder())
    if (L->isInnermost() && leavesLastValue(*L) && fillsRecords(*L, E.SE))
      addStringMetadataToLoop(L, "llvm.loop.vectorize.width", 1);
}

static void verify(Function &F) {
  if (!verifyFunction(F, &errs()))
    return;
  errs() << F;
  report_fatal_error("Fluxion made invalid IR; please report this with the program");
}

void finishModule(Module &M) {
  eraseUnused(M);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    lowerRemainingOperations(F);
    if (!F.getName().starts_with("fluxion."))
      continue;
    separateFloatsFromAddresses(F);
    dropDebugValuesOfLandingPads(F);
    protectLastValues(F);
    removeTypeHints(F);
    finishLocations(F);
    verify(F);
  }
  for (Function &F : make_early_inc_range(M))
    if (isOurs(F) && F.isDeclaration() && F.use_empty())
      F.eraseFromParent();
}

} // namespace fluxion
