//===- Contract.h - Fuse the product that comes last into its sum -----------------------------===//
#ifndef FLUXION_TRANSFORM_CONTRACT_H
#define FLUXION_TRANSFORM_CONTRACT_H

#include "llvm/IR/Function.h"

namespace fluxion {

/// Touches only the arithmetic of tangents, which it knows by their flags.
void contractProducts(llvm::Function &F);

} // namespace fluxion

#endif
