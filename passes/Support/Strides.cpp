//===- Strides.cpp - Addresses that move by a constant in each iteration of a loop ------------===//
#include "Support/Strides.h"

#include "Compat.h"

#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace fluxion {

std::optional<int64_t> strideOf(const SCEV *Address, const Loop &L, ScalarEvolution &SE) {
  const auto *Moving = dyn_cast<SCEVAddRecExpr>(Address);
  const auto *Step = Moving && Moving->getLoop() == &L
                         ? dyn_cast<SCEVConstant>(Moving->getStepRecurrence(SE))
                         : nullptr;
  return Step ? Step->getAPInt().trySExtValue() : std::nullopt;
}

std::pair<const SCEV *, const SCEV *> extremesOf(const SCEV *Address, ScalarEvolution &SE) {
  const auto &Moving = *cast<SCEVAddRecExpr>(Address);
  const SCEV *First = Moving.getStart(),
             *Last = Moving.evaluateAtIteration(SE.getBackedgeTakenCount(Moving.getLoop()), SE);
  if (SE.isKnownNegative(Moving.getStepRecurrence(SE)))
    std::swap(First, Last);
  return {First, Last};
}

std::optional<StridedRange> emitStridedRange(Value *Pointer, uint64_t Size, const Loop &L,
                                             ScalarEvolution &SE, int64_t Widest) {
  const SCEV *Address = SE.getSCEV(Pointer), *Repeats = SE.getBackedgeTakenCount(&L);
  const std::optional<int64_t> Stride = strideOf(Address, L, SE);
  if (!Stride || std::abs(*Stride) > Widest || isa<SCEVCouldNotCompute>(Repeats) ||
      !L.getLoopPreheader())
    return std::nullopt;
  const SCEV *Lowest = extremesOf(Address, SE).first;
  Instruction *Start = L.getLoopPreheader()->getTerminator();
  auto Expander = compat::makeExpander<SCEVExpander>(SE, SE.getDataLayout());
  if (!Expander.isSafeToExpandAt(Lowest, Start) || !Expander.isSafeToExpandAt(Repeats, Start))
    return std::nullopt;
  IRBuilder<> B(Start);
  Value *Count =
      B.CreateZExtOrTrunc(Expander.expandCodeFor(Repeats, nullptr, Start), B.getInt64Ty());
  return StridedRange{
      Expander.expandCodeFor(Lowest, nullptr, Start),
      B.CreateAdd(B.CreateMul(Count, B.getInt64(std::abs(*Stride))), B.getInt64(Size)), *Stride};
}

} // namespace fluxion
