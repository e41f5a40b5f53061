//===- Mirror.cpp - The blocks of a second sweep, and what they stand for ---------------------===//
#include "Transform/Mirror.h"

using namespace llvm;

namespace fluxion {

bool Mirror::contains(const Value *V) const {
  if (const auto *Arg = dyn_cast<Argument>(V))
    return Arg->getParent() == Own.Second;
  const auto *I = dyn_cast<Instruction>(V);
  return I && Originals.contains(I->getParent());
}

const Loop *Mirror::regionOf(const Loop *L) const {
  while (L && !Fused.contains(L))
    L = L->getParentLoop();
  return L;
}

Nest::Position Mirror::positionOf(const Instruction &I) const {
  const auto Known = Positions.find(&I);
  return Known != Positions.end() ? Known->second
                                  : Order.intervalOf(Originals.lookup(I.getParent())).Last;
}

} // namespace fluxion
