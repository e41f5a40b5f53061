//===- Restructure.h - Reshape the loops of a derivative so that they vectorize ---------------===//
#ifndef FLUXION_TRANSFORM_RESTRUCTURE_H
#define FLUXION_TRANSFORM_RESTRUCTURE_H

#include "Transform/Scopes.h"

namespace fluxion {

/// Expects simplified loops, and operations on shadows that are not yet lowered.
void restructureLoops(llvm::Function &F, const Scopes &Aliasing);

} // namespace fluxion

#endif
