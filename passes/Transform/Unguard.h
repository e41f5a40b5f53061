//===- Unguard.h - Replace many guards by one test --------------------------------------------===//
#ifndef FLUXION_TRANSFORM_UNGUARD_H
#define FLUXION_TRANSFORM_UNGUARD_H

#include "llvm/IR/Function.h"

namespace fluxion {

/// Gives each run of guarded products a copy with plain ones, which is taken if all its factors
/// are finite. No derivative of \p F may be taken afterwards.
void unguardProducts(llvm::Function &F);

} // namespace fluxion

#endif
