//===- Optimizer.h - LLVM's passes, run on one private function at a time ---------------------===//
#ifndef FLUXION_PREPARE_OPTIMIZER_H
#define FLUXION_PREPARE_OPTIMIZER_H

#include "llvm/IR/Function.h"

#include <memory>

namespace fluxion {

/// Runs only passes that keep derivatives, and keeps no analysis from one call to the next.
/// InstCombine is not among them: it would turn floats into integers and forget array bounds.
class Optimizer {
public:
  Optimizer();
  ~Optimizer();

  /// Cheap enough to run on every function: promotes stack slots and folds constants.
  void simplify(llvm::Function &F);
  /// Also rotates loops, hoists, removes redundant loads and unrolls small loops.
  void optimize(llvm::Function &F, bool IsReverse);
  /// Removes the loads that new alias information has made redundant or invariant.
  void hoist(llvm::Function &F, bool IsReverse);
  /// Tidies generated code and rotates its loops.
  void tidy(llvm::Function &F);

  void scalarizeMaskedAccesses(llvm::Function &F);
  void makeReducible(llvm::Function &F);
  /// Turns each coroutine into ordinary functions, which the compiler would do only later.
  void splitCoroutines(llvm::Module &M);

private:
  void promote(llvm::Function &F);

  struct Managers;
  std::unique_ptr<Managers> Passes;
};

} // namespace fluxion

#endif
