//===- Enzyme.h - Calls that were written for Enzyme ------------------------------------------===//
#ifndef FLUXION_REQUEST_ENZYME_H
#define FLUXION_REQUEST_ENZYME_H

#include "Request/Request.h"

namespace fluxion {

/// The calls of the functions whose names contain `__enzyme_`.
llvm::SmallVector<llvm::CallBase *> enzymeCalls(llvm::Module &M);

/// The operand of such a call that must be a known function, or null if it needs none.
llvm::Value *enzymeTarget(const llvm::CallBase &Call);

/// Whether \p V is a marker such as `enzyme_dup`.
bool isEnzymeMarker(llvm::Value *V);

/// Replaces \p Call by a call of its derivative. On failure, \p Call is untouched.
llvm::Error lowerEnzymeCall(llvm::CallBase &Call, Requests &Wanted);

/// Removes the references to markers, which programs declare and never define.
void eraseEnzymeMarkers(llvm::Module &M);

} // namespace fluxion

#endif
