//===- Promote.h - Turn many short-lived stack slots into registers ---------------------------===//
#ifndef FLUXION_SUPPORT_PROMOTE_H
#define FLUXION_SUPPORT_PROMOTE_H

#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

namespace fluxion {

/// Like PromoteMemToReg, but a slot costs only as much as the code between its accesses, and not a
/// walk over the function. Slots begin as zero with \p StartAtZero, and else as poison.
void promoteSlots(llvm::ArrayRef<llvm::AllocaInst *> Slots, llvm::DominatorTree &DT,
                  bool StartAtZero);

/// The first block after \p Definition through which all paths to \p Use lead.
llvm::BasicBlock *joinBetween(llvm::BasicBlock &Definition, llvm::BasicBlock &Use,
                              llvm::DominatorTree &DT);

} // namespace fluxion

#endif
