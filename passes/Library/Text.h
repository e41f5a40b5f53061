//===- Text.h - Recognize strings, streams, locales and standard exceptions -------------------===//
#ifndef FLUXION_LIBRARY_TEXT_H
#define FLUXION_LIBRARY_TEXT_H

#include "llvm/IR/Function.h"

namespace fluxion {

/// Whether \p F handles text alone. Such a function is never inlined: a string's pointer to its own
/// buffer would merge the fields of whatever holds the string.
bool isText(const llvm::Function &F);

/// The type of the number that \p F reads from a stream into its second argument, if it is a float.
llvm::Type *extractedFloatType(const llvm::Function &F);

} // namespace fluxion

#endif
