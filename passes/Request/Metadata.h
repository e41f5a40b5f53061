//===- Metadata.h - The specs that a module carries in its metadata ---------------------------===//
#ifndef FLUXION_REQUEST_METADATA_H
#define FLUXION_REQUEST_METADATA_H

#include "Request/Declarations.h"

namespace fluxion {

constexpr llvm::StringLiteral SpecMetadata = "fluxion.differentiable";

bool hasSpecs(const llvm::Module &M);

/// Lists the specs of \p M in named metadata, which unlike an attachment survives any linking.
void recordDeclarations(llvm::Module &M);

/// Removes the specs from the metadata of \p M, and returns them.
llvm::SmallVector<Declaration, 0> takeDeclarations(llvm::Module &M);

} // namespace fluxion

#endif
