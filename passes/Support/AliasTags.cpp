//===- AliasTags.cpp - Read the types in the TBAA tag of an access ----------------------------===//
#include "Support/AliasTags.h"

#include "llvm/IR/Metadata.h"

using namespace llvm;

namespace fluxion {

const MDNode *aliasTypeOf(const Instruction &Access) {
  const MDNode *Tag = Access.getMetadata(LLVMContext::MD_tbaa);
  const auto *Ty =
      Tag && Tag->getNumOperands() >= 3 ? dyn_cast<MDNode>(Tag->getOperand(1)) : nullptr;
  return nameOfAliasType(Ty).empty() ? nullptr : Ty;
}

SmallVector<const MDNode *> ancestorsOf(const MDNode *Ty) {
  SmallVector<const MDNode *> Path;
  for (; Ty; Ty = Ty->getNumOperands() > 1 ? dyn_cast<MDNode>(Ty->getOperand(1)) : nullptr)
    Path.push_back(Ty);
  return Path;
}

StringRef nameOfAliasType(const MDNode *Ty) {
  const auto *Name = Ty && Ty->getNumOperands() ? dyn_cast<MDString>(Ty->getOperand(0)) : nullptr;
  return Name ? Name->getString() : "";
}

} // namespace fluxion
