//===- Imports.h - The marks on derivatives that cover no globals -----------------------------===//
#ifndef FLUXION_SUPPORT_IMPORTS_H
#define FLUXION_SUPPORT_IMPORTS_H

#include "llvm/ADT/StringRef.h"

namespace fluxion {

/// On a function that may use globals, and on its imported sweeps. The value is its source name.
constexpr llvm::StringLiteral ImportedAttribute = "fluxion-imported";
/// On the target of a job whose sweeps other modules call.
constexpr llvm::StringLiteral ExportedAttribute = "fluxion-exported";
/// On a call that does nothing, where a rule takes the place of the function with this symbol.
constexpr llvm::StringLiteral RuledAttribute = "fluxion-ruled";

} // namespace fluxion

#endif
