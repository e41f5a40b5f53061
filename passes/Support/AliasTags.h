//===- AliasTags.h - Read the types in the TBAA tag of an access ------------------------------===//
#ifndef FLUXION_SUPPORT_ALIASTAGS_H
#define FLUXION_SUPPORT_ALIASTAGS_H

#include "llvm/IR/Instruction.h"

namespace fluxion {

/// The scalar type in the tag of \p Access, or null.
const llvm::MDNode *aliasTypeOf(const llvm::Instruction &Access);

/// \p Ty and the types above it, up to the root. Empty for null.
llvm::SmallVector<const llvm::MDNode *> ancestorsOf(const llvm::MDNode *Ty);

/// Empty for null.
llvm::StringRef nameOfAliasType(const llvm::MDNode *Ty);

} // namespace fluxion

#endif
