//===- Runtime.h - Copy functions of the embedded runtime into a module -----------------------===//
#ifndef FLUXION_SUPPORT_RUNTIME_H
#define FLUXION_SUPPORT_RUNTIME_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace fluxion {

/// Imports the C code of runtime/ on demand, so that users have nothing to link. A function `fx_f`
/// arrives as the private function `fluxion.rt.f`.
class Runtime final : llvm::ValueMaterializer {
public:
  static constexpr llvm::StringLiteral Prefix = "fluxion.rt.";

  explicit Runtime(llvm::Module &M) : M(M) {}

  /// The type of `fx_<Name>`, or null if there is no such function.
  llvm::FunctionType *typeOf(const llvm::Twine &Name);
  llvm::Function *get(const llvm::Twine &Name);
  /// Calls `fx_<Name>`, widening or narrowing integer arguments to fit.
  llvm::CallInst *call(llvm::IRBuilderBase &B, const llvm::Twine &Name,
                       llvm::ArrayRef<llvm::Value *> Args);
  /// The type of `struct fx_<Name>`.
  llvm::Type *structType(llvm::StringRef Name);

  /// Whether \p V is a call of `fx_<Name>`.
  static bool isCall(const llvm::Value *V, llvm::StringRef Name);

private:
  llvm::Module &source();
  llvm::Value *materialize(llvm::Value *V) override;
  void define(llvm::GlobalValue &From, llvm::GlobalValue &To);

  llvm::Module &M;
  std::unique_ptr<llvm::Module> Source;
  llvm::DenseMap<llvm::GlobalValue *, llvm::WeakVH> Imported;
  llvm::SmallVector<llvm::GlobalValue *> Undefined;
};

/// Emits code that stops the program with \p Message: always, or unless \p Holds is true.
void emitStop(llvm::IRBuilderBase &B, Runtime &RT, const llvm::Twine &Message,
              llvm::Value *Holds = nullptr);

/// Makes the models that were inlined into \p F name \p Request when they stop the program.
void nameRequestInFailures(llvm::Function &F, llvm::StringRef Request, Runtime &RT);

} // namespace fluxion

#endif
