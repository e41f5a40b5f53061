//===- Wrappers.cpp - Inline the functions that stand between a request and its target --------===//
//   double slope(double (*f)(double), double t) { return __enzyme_autodiff(f, t); }
//   slope(cubic, 2)   =>   __enzyme_autodiff(cubic, 2)
//===------------------------------------------------------------------------------------------===//
#include "Driver/Wrappers.h"

#include "Prepare/Clones.h"
#include "Prepare/Equalities.h"
#include "Request/Enzyme.h"
#include "Signature/Abi.h"
#include "Support/Editing.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace fluxion {

static constexpr unsigned DeepestWrapper = 12;

static SmallVector<CallBase *> callsOf(Function &F) {
  SmallVector<CallBase *> Calls;
  for (const Use &U : F.uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser());
        Call && Call->isCallee(&U) && Call->getCalledFunction() && Call->getFunction() != &F)
      Calls.push_back(Call);
  return Calls;
}

static bool receivesMarkers(Function &F, unsigned Depth = 0) {
  constexpr unsigned DeepestLook = 3;
  return !F.arg_empty() && Depth < DeepestLook &&
         any_of(
             callsOf(F),
             [&](CallBase *Call) {
               return any_of(Call->args(), isEnzymeMarker) ||
                      receivesMarkers(*Call->getFunction(), Depth + 1);
             });
}

static bool lacksTarget(const CallBase &Call) {
  Value *Target = enzymeTarget(Call);
  return Target && !knownFunction(Target);
}

static void simplify(Function &Host, Optimizer &Opt) {
  rememberAbi(Host);
  setFastMathAside(Host);
  Opt.simplify(Host);
  restoreFastMath(Host);
}

/// The functions with a request that depends on what their callers pass.
static SetVector<Function *> findWrappers(Module &M) {
  SetVector<Function *> Found;
  for (CallBase *Call : enzymeCalls(M))
    if (lacksTarget(*Call) || receivesMarkers(*Call->getFunction()))
      Found.insert(Call->getFunction());
  return Found;
}

/// Other modules may still call a wrapper whose calls in this one were all inlined.
static void retire(Function &Wrapper, Runtime &RT) {
  if (Wrapper.use_empty() && Wrapper.isDiscardableIfUnused())
    return Wrapper.eraseFromParent();
  for (CallBase *Call : enzymeCalls(*Wrapper.getParent()))
    if (Call->getFunction() == &Wrapper &&
        (lacksTarget(*Call) || Wrapper.hasFnAttribute("fluxion-wrapper"))) {
      IRBuilder<> B(Call);
      emitStop(B, RT,
               "'" + sourceName(Wrapper) +
                   "' was called with a function that is not known at compile time; "
                   "define it in the file that calls it, or link with -flto");
      replaceCall(*Call, nullptr);
    }
}

void inlineWrappers(Module &M, Optimizer &Opt, Runtime &RT) {
  SetVector<Function *> Inlined;
  for (unsigned Round = 0; Round < DeepestWrapper; ++Round) {
    for (Function *Host : findWrappers(M))
      simplify(*Host, Opt);
    SetVector<Function *> Callers;
    for (Function *Wrapper : findWrappers(M)) {
      if (receivesMarkers(*Wrapper))
        Wrapper->addFnAttr("fluxion-wrapper");
      for (CallBase *Call : Wrapper->isInterposable() || Wrapper->arg_empty()
                                ? SmallVector<CallBase *>()
                                : callsOf(*Wrapper)) {
        Function *Caller = Call->getFunction();
        rememberAbi(*Caller);
        if (inlineCall(*Call)) {
          Callers.insert(Caller);
          Inlined.insert(Wrapper);
        }
      }
    }
    if (Callers.empty())
      break;
    for (Function *Caller : Callers)
      simplify(*Caller, Opt);
  }
  for (Function *Wrapper : Inlined)
    retire(*Wrapper, RT);
}

} // namespace fluxion
