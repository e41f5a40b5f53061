//===- Unguard.h - Replace many guards by one test --------------------------------------------===//
#ifndef FLUXION_TRANSFORM_UNGUARD_H
#define FLUXION_TRANSFORM_UNGUARD_H

#include "llvm/IR/Function.h"

namespace fluxion {

/// Tries each run of guarded products with plain ones first, and falls back on the guards if that
/// gives a NaN. No derivative of \p F may be taken afterwards.
void unguardProducts(llvm::Function &F);

} // namespace fluxion

#endif
