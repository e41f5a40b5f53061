//===- Imports.h - The mark on a function whose derivative another module exports -------------===//
#ifndef FLUXION_SUPPORT_IMPORTS_H
#define FLUXION_SUPPORT_IMPORTS_H

#include "llvm/ADT/StringRef.h"

namespace fluxion {

/// On such a function and on its first sweeps, if it may use globals. The value is its source name.
constexpr llvm::StringLiteral ImportedAttribute = "fluxion-imported";

} // namespace fluxion

#endif
