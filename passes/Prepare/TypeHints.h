//===- TypeHints.h - What the source declared about the bytes that an access touches ----------===//
#ifndef FLUXION_PREPARE_TYPEHINTS_H
#define FLUXION_PREPARE_TYPEHINTS_H

#include "Support/Bytes.h"

namespace fluxion {

/// Notes on each memcpy, memmove and memset the type by which its pointers are indexed elsewhere in
/// \p F, before the optimizer removes that evidence.
void hintCopiedTypes(llvm::Function &F);

/// The type of the elements that \p Copy touches, or null. The range starts at an element.
llvm::Type *hintedElementType(const llvm::Instruction &Copy);

/// The declared type of the object, or of the array's elements, that \p Pointer points to; or null.
llvm::Type *declaredPointee(const llvm::Value *Pointer);

/// The scalar type under which TBAA files \p Access, or null. Integers and pointers count only as
/// members of a struct, since programs read floats through casts to them.
llvm::Type *aliasType(const llvm::Instruction &Access);

} // namespace fluxion

#endif
