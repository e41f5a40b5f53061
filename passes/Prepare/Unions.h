//===- Unions.h - Keep SROA from cutting the floats in a union apart --------------------------===//
#ifndef FLUXION_PREPARE_UNIONS_H
#define FLUXION_PREPARE_UNIONS_H

#include "llvm/IR/Function.h"

namespace fluxion {

/// SROA splits a copy of a union where an access to a narrow member ends, which may be inside a
/// float. An unused load of the whole word beside each such access makes it keep that in one piece.
void bindUnionWords(llvm::Function &F);

} // namespace fluxion

#endif
