//===- Patterns.h - Run the linear part on sets of inputs -------------------------------------===//
#ifndef FLUXION_TRANSFORM_PATTERNS_H
#define FLUXION_TRANSFORM_PATTERNS_H

#include "Transform/Linearize.h"

namespace fluxion {

/// Rewrites a pushforward whose tangents name sets, which \p Union unites.
llvm::Error lowerToSets(LinearizedProgram &Code, llvm::Function &Union);

} // namespace fluxion

#endif
