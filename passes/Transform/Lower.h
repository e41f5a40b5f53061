//===- Lower.h - Replace Fluxion's operations by ordinary instructions ------------------------===//
#ifndef FLUXION_TRANSFORM_LOWER_H
#define FLUXION_TRANSFORM_LOWER_H

#include "Support/Runtime.h"
#include "Transform/Scopes.h"

namespace fluxion {

/// Lowers all but the operations that an outer derivative has rules for.
void lowerShadowOperations(llvm::Function &F, Runtime &RT, Scopes &Aliasing);

/// Lowers the rest, once no derivative of \p F is to be taken.
void lowerRemainingOperations(llvm::Function &F);

} // namespace fluxion

#endif
