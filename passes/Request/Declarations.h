//===- Declarations.h - Specs in metadata, in the C header and on the command line ------------===//
#ifndef FLUXION_REQUEST_DECLARATIONS_H
#define FLUXION_REQUEST_DECLARATIONS_H

#include "Request/Witnesses.h"
#include "Signature/Signature.h"

namespace fluxion {

constexpr llvm::StringLiteral SpecMetadata = "fluxion.differentiable";

struct Declaration {
  llvm::Function *Of = nullptr;
  std::string Text;
  Frame Site;
  llvm::SmallVector<llvm::Function *> Operands; ///< What the text calls `$1`, `$2`.
  Convention Style = Convention::IR;
  bool Exports = false; ///< Other modules may rely on it, having seen only the declaration.
  /// The C header gives one function by its address: one to define, or a rule.
  std::optional<Kind> Defines, Supplies;
};

/// Whether \p M has a spec in metadata, or calls a bundle marker.
bool hasDeclarations(const llvm::Module &M);

/// Lists the specs of \p M in named metadata, which unlike an attachment survives any linking.
void recordDeclarations(llvm::Module &M);

/// Removes the specs from the metadata of \p M, and returns them.
llvm::SmallVector<Declaration, 0> takeDeclarations(llvm::Module &M);

/// Registers the rules, and then defines the derivatives, that \p All and the bundle markers
/// declare. It reports what is wrong, and prints the type of each derivative to \p Types, if given.
void declare(llvm::ArrayRef<Declaration> All, Requests &Wanted, Witnesses &Known,
             llvm::raw_ostream *Types);

} // namespace fluxion

#endif
