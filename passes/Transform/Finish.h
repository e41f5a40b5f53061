//===- Finish.h - Leave the module fit for any back end ---------------------------------------===//
#ifndef FLUXION_TRANSFORM_FINISH_H
#define FLUXION_TRANSFORM_FINISH_H

#include "llvm/IR/Module.h"

namespace fluxion {

/// Lowers Fluxion's operations in all of \p M, erases the private `fluxion.*` functions that
/// nothing uses, and verifies the rest.
void finishModule(llvm::Module &M);

} // namespace fluxion

#endif
