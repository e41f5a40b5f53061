//===- EnzymeCalls.h - Answer a call that was written for Enzyme ------------------------------===//
#ifndef FLUXION_REQUEST_ENZYMECALLS_H
#define FLUXION_REQUEST_ENZYMECALLS_H

#include "Request/Request.h"

namespace fluxion {

/// Replaces \p Call by a call of its derivative. On failure, \p Call is untouched.
llvm::Error lowerEnzymeCall(llvm::CallBase &Call, Requests &Wanted);

} // namespace fluxion

#endif
