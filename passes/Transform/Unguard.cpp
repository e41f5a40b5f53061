//===- Unguard.cpp - Replace many guards by one test ------------------------------------------===//
//   a = scale(d, p)        if (isfinite(p + q)) { a = d * p; b = a * q; }
//   b = scale(a, q)   =>   else { a = scale(d, p); b = scale(a, q); }
//===------------------------------------------------------------------------------------------===//
#include "Transform/Unguard.h"

#include "Rules/MathRules.h"
#include "Support/Editing.h"
#include "Support/Operations.h"
#include "Transform/Linear.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace fluxion {

using Run = SmallVector<Instruction *>;

static bool isScale(const Instruction *I) { return operationOf(I) == Op::Scale; }

/// In a loop that vectorizes, a guard is a cheap mask and a branch is ruinous.
static bool mayVectorize(const Loop *L) {
  return L && L->isAnnotatedParallel() && none_of(*L->getHeader(), [](const Instruction &I) {
           const MathRule *Rule = isa<CallBase>(I) ? mathRuleFor(I) : nullptr;
           const auto *Next = isa<PHINode>(I)
                                  ? dyn_cast<FPMathOperator>(
                                        cast<PHINode>(I).getIncomingValueForBlock(I.getParent()))
                                  : nullptr;
           return (Rule && !is_contained<StringRef>(
                               {"fma", "fabs", "copysign", "fmax", "floor", "sqrt"}, Rule->Name)) ||
                  (Next && !Next->hasAllowReassoc() && is_contained(Next->operands(), &I));
         });
}

/// The stretches of \p BB from one guarded product to another in which only shadows are written.
static void findRuns(BasicBlock &BB, SmallVectorImpl<Run> &Runs) {
  constexpr unsigned FewestProducts = 4;
  Run Current;
  for (Instruction &I : BB) {
    if (I.isTerminator() || isa<AllocaInst>(I) ||
        (I.mayHaveSideEffects() && !accessesShadow(operationOf(&I)))) {
      while (!Current.empty() && !isScale(Current.back()))
        Current.pop_back();
      if (count_if(Current, isScale) >= FewestProducts)
        Runs.push_back(Current);
      Current.clear();
    } else if (isScale(&I) || !Current.empty()) {
      Current.push_back(&I);
    }
  }
}

/// Removes the values that must be finite if the others are.
static void dropImplied(SetVector<Value *> &Tested) {
  constexpr size_t MostVisits = 1024;
  SetVector<const Value *> Implied;
  const auto AddOperands = [&](const Value *V) {
    const MathRule *Rule = isa<Instruction>(V) ? mathRuleFor(*cast<Instruction>(V)) : nullptr;
    if (Rule && is_contained<StringRef>(
                    {"fadd", "fsub", "fmul", "fma", "fneg", "fdiv", "sqrt", "sin", "cos", "log"},
                    Rule->Name))
      for (const unsigned Operand : seq<unsigned>(Rule->Name == "fdiv" ? 1 : Rule->Operands.size()))
        Implied.insert(cast<User>(V)->getOperand(Operand));
  };
  for_each(Tested, AddOperands);
  for (size_t Next = 0; Next < std::min(Implied.size(), MostVisits); ++Next)
    AddOperands(Implied[Next]);
  Tested.remove_if([&](const Value *V) {
    return Implied.contains(V) ||
           (isa<Constant>(V) && (isZero(V) || cast<Constant>(V)->isFiniteNonZeroFP()));
  });
}

static Value *emitAllFinite(IRBuilderBase &B, ArrayRef<Value *> Values) {
  MapVector<Type *, Value *> Sums;
  for (Value *V : Values)
    Sums[V->getType()] = emitSum(B, Sums.lookup(V->getType()), V);
  Value *All = B.getTrue();
  for (auto [Ty, Sum] : Sums) {
    Value *IsFinite =
        B.CreateFCmpOLT(B.CreateUnaryIntrinsic(Intrinsic::fabs, Sum), ConstantFP::getInfinity(Ty));
    All = B.CreateAnd(Ty->isVectorTy() ? B.CreateAndReduce(IsFinite) : IsFinite, All);
  }
  return B.CreateFreeze(All);
}

static void unguard(const Run &Whole) {
  // What depends on no product and on no shadow moves up, where the test can see it.
  Instruction *First = Whole.front();
  SmallPtrSet<const Value *, 32> Stays;
  for (Instruction *I : Whole)
    if (isScale(I) || accessesShadow(operationOf(I)) ||
        any_of(I->operands(), [&](const Value *V) { return Stays.contains(V); }))
      Stays.insert(I);
    else
      I->moveBefore(*First->getParent(), First->getIterator());

  // A guard on both sides also needs a finite tangent, so all that goes into that is tested.
  SetVector<Value *> Tested, Tangents;
  SmallVector<Instruction *> Plain;
  for (Instruction *I : Whole)
    if (isScale(I) && !Stays.contains(I->getOperand(1))) {
      Plain.push_back(I);
      Tested.insert(I->getOperand(1));
      if (!isZero(I->getOperand(2)))
        Tangents.insert(I->getOperand(0));
    }
  for (size_t Next = 0; Next < Tangents.size(); ++Next)
    if (Value *V = Tangents[Next]; !Stays.contains(V))
      Tested.insert(V);
    else if (operationOf(V) == Op::Load)
      erase_if(Plain, [](const Instruction *I) { return !isZero(I->getOperand(2)); });
    else
      for (Value *Operand : cast<User>(V)->operands())
        if (Operand->getType()->isFPOrFPVectorTy())
          Tangents.insert(Operand);
  dropImplied(Tested);

  BasicBlock *Fork = First->getParent(), *Guarded = Fork->splitBasicBlock(First, "guarded");
  BasicBlock *Join = Guarded->splitBasicBlock(Whole.back()->getNextNode(), "joined");
  ValueToValueMapTy Map;
  BasicBlock *Fast = CloneBasicBlock(Guarded, Map, "", Fork->getParent());
  Fast->moveAfter(Fork);
  remapInstructionsInBlocks(Fast, Map);
  IRBuilder<> B(Fork->getTerminator());
  B.CreateCondBr(emitAllFinite(B, Tested.getArrayRef()), Fast, Guarded,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
  Fork->getTerminator()->eraseFromParent();
  for (Instruction &I : *Guarded)
    if (I.isUsedOutsideOfBlock(Guarded)) {
      PHINode *Either = IRBuilder<>(Join, Join->begin()).CreatePHI(I.getType(), 2);
      I.replaceUsesOutsideBlock(Either, Guarded);
      Either->addIncoming(&I, Guarded);
      Either->addIncoming(Map[&I], Fast);
    }
  for (const Instruction *Scale : Plain) {
    auto *Copy = cast<CallInst>(Map[Scale]);
    B.SetInsertPoint(Copy);
    replaceCall(*Copy, emitProduct(B, Copy->getOperand(0), Copy->getOperand(1)));
  }
}

void unguardProducts(Function &F) {
  const LoopInfo Loops{DominatorTree(F)};
  SmallVector<Run> Runs;
  for (BasicBlock &BB : F)
    if (!mayVectorize(Loops.getLoopFor(&BB)))
      findRuns(BB, Runs);
  for_each(reverse(Runs), unguard);
}

} // namespace fluxion
