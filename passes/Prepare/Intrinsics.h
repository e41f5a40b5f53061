//===- Intrinsics.h - Restate intrinsics and assembly in operations that have rules -----------===//
#ifndef FLUXION_PREPARE_INTRINSICS_H
#define FLUXION_PREPARE_INTRINSICS_H

#include "llvm/IR/IRBuilder.h"

namespace fluxion {

/// Rewrites \p Call if it is an intrinsic, assembly or an Eigen kernel that is made of simpler
/// operations. The call keeps giving the value, and those operations give the derivative.
void restateCall(llvm::CallBase &Call);

/// Emits at \p B what the x86 instruction in \p Call computes, or gives null.
llvm::Value *emitX86Equivalent(llvm::IRBuilderBase &B, llvm::CallBase &Call);

/// Replaces a masked load, store or gather of x86 by LLVM's own. Returns whether \p Call was one.
bool replaceX86MemoryAccess(llvm::CallBase &Call);

/// Gives `(x + 2^52) - 2^52` and its kin, which round x, the slope zero.
void markRounding(llvm::Function &F);

/// Whether \p V is a sum with an offset so large that no fraction is left.
bool shiftsFractionOut(llvm::Value *V);

/// Splits each `getelementptr` on vectors into one per lane.
void scalarizeAddresses(llvm::Function &F);

} // namespace fluxion

#endif
