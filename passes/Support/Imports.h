//===- Imports.h - The marks on derivatives that pass between modules -------------------------===//
#ifndef FLUXION_SUPPORT_IMPORTS_H
#define FLUXION_SUPPORT_IMPORTS_H

#include "llvm/ADT/StringRef.h"

namespace fluxion {

/// On a function that may use globals, and on its imported sweeps. The value is its source name.
constexpr llvm::StringLiteral ImportedAttribute = "fluxion-imported";
/// On the target of a job whose sweeps other modules call.
constexpr llvm::StringLiteral ExportedAttribute = "fluxion-exported";

} // namespace fluxion

#endif
