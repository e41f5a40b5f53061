//===- Wrappers.h - Inline the functions that stand between a request and its target ----------===//
#ifndef FLUXION_DRIVER_WRAPPERS_H
#define FLUXION_DRIVER_WRAPPERS_H

#include "Prepare/Optimizer.h"
#include "Support/Runtime.h"

namespace fluxion {

/// Moves each request outwards until its target and its markers are constants, if they ever are.
void inlineWrappers(llvm::Module &M, Optimizer &Opt, Runtime &RT);

} // namespace fluxion

#endif
