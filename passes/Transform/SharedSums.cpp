//===- SharedSums.cpp - Let threads add to the same shadows -----------------------------------===//
// Between two points of synchronization, a place that one thread wrote was touched by no other, so
// only the transposes of reads can meet. Those are additions, which commute. One that walks through
// an array goes to a private buffer, which is merged later; any other locks its page.
//===------------------------------------------------------------------------------------------===//
#include "Transform/SharedSums.h"

#include "Analysis/Parallelism.h"
#include "Compat.h"
#include "Prepare/Regions.h"
#include "Rules/MathRules.h"
#include "Support/Diagnostics.h"
#include "Support/Editing.h"
#include "Support/Evolution.h"
#include "Support/Operations.h"
#include "Transform/Restructure.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace fluxion {

static StringRef nameOf(const Type *Ty) {
  return Ty->isDoubleTy() ? "double" : Ty->isFloatTy() ? "float" : "";
}

static bool maySynchronize(const Instruction &I) {
  return isa<CallBase>(I) && I.mayWriteToMemory() && !accessesShadow(operationOf(&I)) &&
         !isa<IntrinsicInst>(I) && !mathRuleFor(I) && !Runtime::isCall(&I, "tape_alloc");
}

/// Whether this thread has just written the place, which then is its own.
static bool followsStore(const Instruction &Add) {
  for (const Instruction *I = Add.getPrevNode(); I && !maySynchronize(*I); I = I->getPrevNode())
    if (operationOf(I) == Op::Store && I->getOperand(0) == Add.getOperand(0) &&
        writtenOperand(*I)->getType() == writtenOperand(Add)->getType())
      return true;
  return false;
}

/// Whether \p Add may be put off until \p L ends.
static bool canWait(const Instruction &Add, const Loop &L, ScalarEvolution &SE) {
  const auto MayMeet = [&](const Instruction &I) {
    const Op Kind = operationOf(&I);
    if (!accessesShadow(Kind) || Kind == Op::Add)
      return maySynchronize(I);
    return Kind == Op::Move || (ShadowAddress::of(I).Class == ShadowAddress::of(Add).Class &&
                                (!isIndependent(L) ||
                                 isa<SCEVConstant>(SE.getMinusSCEV(
                                     SE.getSCEV(I.getOperand(0)), SE.getSCEV(Add.getOperand(0))))));
  };
  return L.isLoopSimplifyForm() && L.getExitBlock() &&
         none_of(L.blocks(), [&](const BasicBlock *BB) { return any_of(*BB, MayMeet); });
}

namespace {
struct Buffering {
  Instruction *Add, *Start, *End; ///< The buffer is in use from before Start to before End.
  Value *Lowest, *Bytes;
};
} // namespace

static std::optional<Buffering> planBuffer(Instruction &Add, Evolution &E, SCEVExpander &Expander) {
  constexpr int64_t WidestStride = 64;
  Type *Ty = writtenOperand(Add)->getType();
  const Loop *L = E.LI.getLoopFor(Add.getParent());
  const auto *Address = dyn_cast<SCEVAddRecExpr>(E.SE.getSCEV(Add.getOperand(0)));
  if (!Address || Address->getLoop() != L || nameOf(Ty->getScalarType()).empty() ||
      !canWait(Add, *L, E.SE))
    return std::nullopt;
  const auto *Step = dyn_cast<SCEVConstant>(Address->getStepRecurrence(E.SE));
  const SCEV *Repeats = E.SE.getBackedgeTakenCount(L);
  const int64_t Stride = Step ? Step->getAPInt().getSExtValue() : 0;
  if (!Stride || std::abs(Stride) > WidestStride || 8 * Stride % Ty->getScalarSizeInBits() != 0 ||
      isa<SCEVCouldNotCompute>(Repeats))
    return std::nullopt;
  const SCEV *Lowest =
      Stride > 0 ? Address->getStart() : Address->evaluateAtIteration(Repeats, E.SE);
  Instruction *Start = L->getLoopPreheader()->getTerminator();
  if (!Expander.isSafeToExpandAt(Lowest, Start) || !Expander.isSafeToExpandAt(Repeats, Start))
    return std::nullopt;

  while (L->getParentLoop() && canWait(Add, *L->getParentLoop(), E.SE))
    L = L->getParentLoop();
  IRBuilder<> B(Start);
  Value *Count =
      B.CreateZExtOrTrunc(Expander.expandCodeFor(Repeats, nullptr, Start), B.getInt64Ty());
  return Buffering{&Add, Start, &*L->getExitBlock()->getFirstInsertionPt(),
                   Expander.expandCodeFor(Lowest, nullptr, Start),
                   B.CreateAdd(B.CreateMul(Count, B.getInt64(std::abs(Stride))),
                               B.getInt64(byteSize(Add.getModule()->getDataLayout(), Ty)))};
}

static void addToBuffer(const Buffering &Plan, Runtime &RT) {
  Function &F = *Plan.Add->getFunction();
  const StringRef Name = nameOf(writtenOperand(*Plan.Add)->getType()->getScalarType());
  AllocaInst *Buffer = createEntryAlloca(F, RT.structType("buffer"), "buffer");
  IRBuilder<> B(Buffer->getNextNode());
  B.CreateStore(Constant::getNullValue(Buffer->getAllocatedType()), Buffer);
  B.SetInsertPoint(Plan.Start);
  Value *Private = RT.call(B, "buffer_" + Name, {Buffer, Plan.Lowest, Plan.Bytes});
  B.SetInsertPoint(Plan.Add);
  Plan.Add->setOperand(
      0, B.CreatePtrAdd(Private,
                        B.CreatePtrDiff(B.getInt8Ty(), Plan.Add->getOperand(0), Plan.Lowest)));
  B.SetInsertPoint(Plan.End);
  RT.call(B, "merge_" + Name, Buffer);
  for (BasicBlock &BB : F)
    if (isa<ReturnInst, ResumeInst>(BB.getTerminator())) {
      B.SetInsertPoint(BB.getTerminator());
      RT.call(B, "free_buffer", Buffer);
    }
}

/// The rarer types of float share one lock.
static void surroundWithLock(Instruction &I) {
  IRBuilder<> B(&I);
  emitAtomicLock(B, /*Takes=*/true);
  insertAfter(B, I);
  emitAtomicLock(B, /*Takes=*/false);
}

static void addUnderLock(Instruction &Add, Runtime &RT) {
  remark(Add, "Shared", [] { return "takes a lock to add to a shadow that threads share"; });
  Value *Term = writtenOperand(Add);
  Type *Scalar = Term->getType()->getScalarType();
  if (nameOf(Scalar).empty())
    return surroundWithLock(Add);
  IRBuilder<> B(&Add);
  const ShadowAddress To = ShadowAddress::of(Add);
  const auto *Vector = dyn_cast<FixedVectorType>(Term->getType());
  for (const unsigned Lane : seq(Vector ? Vector->getNumElements() : 1))
    RT.call(B, "add_shared_" + nameOf(Scalar),
            {To.Present, B.CreateConstGEP1_64(Scalar, To.Pointer, Lane),
             Vector ? B.CreateExtractElement(Term, Lane) : Term});
  Add.eraseFromParent();
}

static void protectMove(CallBase &Call, Runtime &RT) {
  StringRef Name = Call.getCalledOperand()->getName();
  if (!Name.consume_front(Runtime::Prefix) || !Name.consume_front("move_back_"))
    return;
  if (const std::string Shared = ("move_back_shared_" + Name.split('.').first).str();
      RT.typeOf(Shared))
    Call.setCalledFunction(RT.get(Shared));
  else
    surroundWithLock(Call);
}

void protectSharedSums(Function &Sweep, const Findings &Found, Runtime &RT) {
  const DenseSet<unsigned> Shared = sharedClasses(Found);
  const SmallVector<CallBase *> Calls = collect<CallBase>(Sweep);
  SmallVector<Buffering> Buffered;
  SmallVector<Instruction *> Locked;
  {
    Evolution E(Sweep);
    auto Expander = compat::makeExpander<SCEVExpander>(E.SE, Sweep.getParent()->getDataLayout());
    for (CallBase *Add : Calls) {
      if (operationOf(Add) != Op::Add || !Shared.contains(ShadowAddress::of(*Add).Class) ||
          followsStore(*Add))
        continue;
      if (const std::optional<Buffering> Plan = planBuffer(*Add, E, Expander))
        Buffered.push_back(*Plan);
      else
        Locked.push_back(Add);
    }
  }
  for (CallBase *Call : Calls)
    protectMove(*Call, RT);
  for (const Buffering &Plan : Buffered)
    addToBuffer(Plan, RT);
  for (Instruction *Add : Locked)
    addUnderLock(*Add, RT);
}

} // namespace fluxion
