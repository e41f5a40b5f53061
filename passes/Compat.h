//===- Compat.h - The differences between LLVM 19 and 22 --------------------------------------===//
// The only file that tests the LLVM version. Each wrapper has its LLVM 22 name.
//===------------------------------------------------------------------------------------------===//
#ifndef FLUXION_COMPAT_H
#define FLUXION_COMPAT_H

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace fluxion::compat {

inline llvm::Function *getOrInsertDeclaration(llvm::Module &M, llvm::Intrinsic::ID Id,
                                              llvm::ArrayRef<llvm::Type *> Types = {}) {
#if LLVM_VERSION_MAJOR >= 20
  return llvm::Intrinsic::getOrInsertDeclaration(&M, Id, Types);
#else
  return llvm::Intrinsic::getDeclaration(&M, Id, Types);
#endif
}

/// A template, so that only the files that expand SCEVs include the class.
template <class Expander, class Evolution>
Expander makeExpander(Evolution &SE, [[maybe_unused]] const llvm::DataLayout &DL) {
#if LLVM_VERSION_MAJOR >= 22
  return Expander(SE, "fluxion", /*PreserveLCSSA=*/false);
#else
  return Expander(SE, DL, "fluxion", /*PreserveLCSSA=*/false);
#endif
}

/// The object of a lifetime marker, which LLVM 19 puts after a size.
inline llvm::Value *lifetimeObject(const llvm::IntrinsicInst &Marker) {
  return Marker.getArgOperand(Marker.arg_size() - 1);
}

} // namespace fluxion::compat

#endif
