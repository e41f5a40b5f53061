//===- Origins.h - Which pointers may come without a shadow -----------------------------------===//
#ifndef FLUXION_ANALYSIS_ORIGINS_H
#define FLUXION_ANALYSIS_ORIGINS_H

#include "Analysis/Facts.h"
#include "Prepare/Program.h"
#include "Signature/Job.h"

namespace fluxion {

class Origins {
public:
  Origins(const Program &P, const Job &Wanted, const MemoryGraph &G);

  /// Whether \p Pointer may refer to nameless memory that is older than the request.
  bool mayBeForeign(const llvm::Value *Pointer) const { return of(Pointer) & Foreign; }
  /// False only if \p Pointer has a shadow whenever its node needs one.
  bool mayLackShadow(const llvm::Value *Pointer) const { return of(Pointer) != 0; }

private:
  enum Kind : Facts::Mask { Foreign = 1, Unsure = 2 };

  Facts::Mask of(const llvm::Value *Pointer) const;

  const MemoryGraph &G;
  Facts Found;
};

/// Whether a request gives \p Object a shadow of its own when its node needs one.
bool isShadowableGlobal(const llvm::Value *Object);

} // namespace fluxion

#endif
