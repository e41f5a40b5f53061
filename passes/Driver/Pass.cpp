//===- Pass.cpp - The module pass -------------------------------------------------------------===//
#include "Driver/Pass.h"

#include "Driver/Worklist.h"
#include "Driver/Wrappers.h"
#include "Request/Enzyme.h"
#include "Support/Editing.h"

using namespace llvm;

namespace fluxion {

static void lowerEnzymeCalls(Requests &Wanted) {
  Module &M = Wanted.module();
  for (CallBase *Call : enzymeCalls(M))
    if (Error E = lowerEnzymeCall(*Call, Wanted)) {
      Value *Operand = enzymeTarget(*Call);
      const Function *Target = Operand ? knownFunction(Operand) : nullptr;
      reportRefusal(M.getContext(), std::move(E), Target ? sourceName(*Target) : "", siteOf(*Call));
      replaceCall(*Call, nullptr);
    }
  eraseEnzymeMarkers(M);
}

bool differentiate(Module &M, const PassSettings &Settings) {
  if (enzymeCalls(M).empty())
    return false;
  Engine Builder(M, Settings.Opts, [](Function &, bool) -> Function * { return nullptr; });
  Requests Wanted(M, Builder.runtime());
  inlineWrappers(M, Builder.optimizer(), Builder.runtime());
  lowerEnzymeCalls(Wanted);
  Worklist(Wanted, Builder).run(Settings.Analysis);
  Builder.finish();
  return true;
}

} // namespace fluxion
