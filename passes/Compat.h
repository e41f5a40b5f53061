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

/// The number of the reals in Flang's type tables. That of the complex numbers is the next.
constexpr int FlangRealCategory = LLVM_VERSION_MAJOR >= 22 ? 2 : 1;

/// A template, so that only the files that expand SCEVs include the class.
template <class Expander, class Evolution>
Expander makeExpander(Evolution &SE, [[maybe_unused]] const llvm::DataLayout &DL) {
#if LLVM_VERSION_MAJOR >= 22
  return Expander(SE, "fluxion", /*PreserveLCSSA=*/false);
#else
  return Expander(SE, DL, "fluxion", /*PreserveLCSSA=*/false);
#endif
}

} // namespace fluxion::compat

#endif
