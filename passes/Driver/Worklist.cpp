//===- Worklist.cpp - Give every request its derivative, inner ones first ---------------------===//
#include "Driver/Worklist.h"

#include "Support/Editing.h"

using namespace llvm;

namespace fluxion {

void Worklist::findInner(Item &Outer) {
  // The functions that are certainly called come first, then those that may be.
  SetVector<Function *> Reached;
  SmallPtrSet<FunctionType *, 4> IndirectTypes;
  Reached.insert(Outer.Asked->Wanted.Target);
  size_t Next = 0;
  auto Follow = [&](SetVector<Item *> &Found) {
    for (; Next < Reached.size(); ++Next) {
      if (Item *Inner = Owners.lookup(Reached[Next]))
        Found.insert(Inner);
      for (CallBase *Call : collect<CallBase>(*Reached[Next]))
        if (Function *Callee = knownFunction(Call->getCalledOperand()))
          Reached.insert(Callee);
        else
          IndirectTypes.insert(Call->getFunctionType());
    }
  };
  Follow(Outer.Inner);
  for (size_t Known = 0; Known < IndirectTypes.size();) {
    Known = IndirectTypes.size();
    for (Function &F : Wanted.module())
      if (IndirectTypes.contains(F.getFunctionType()) && F.hasAddressTaken())
        Reached.insert(&F);
    Follow(Outer.Possible);
  }
  Outer.Possible.remove(&Outer);
}

/// Starts the body of a function that a request has declared.
static void beginBody(IRBuilderBase &B, Function &Declared) {
  Declared.deleteBody();
  Declared.setLinkage(GlobalValue::InternalLinkage);
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "entry", &Declared));
}

Error Worklist::derive(Item &Next, StringRef Analysis) {
  const Request &Asked = *Next.Asked;
  if (!Analysis.empty())
    if (Error E = Builder.print(Asked.Wanted, Analysis, errs()))
      return E;
  Expected<Derivative> Built = Builder.derive(Asked.Wanted);
  if (!Built)
    return Built.takeError();
  for (auto [Declared, Body] :
       zip(Asked.functions(), std::array{Built->First, Built->Second, Built->Release})) {
    IRBuilder<> B(Declared->getContext());
    beginBody(B, *Declared);
    B.SetCurrentDebugLocation(describeGenerated(*Declared, *Asked.Wanted.Target));
    emitReturn(B, callWithAbi(B, *Body, argumentsOf(*Declared)));
  }
  return Error::success();
}

void Worklist::visit(Item &Next, StringRef Analysis) {
  if (Next.Progress != State::Waiting)
    return;
  Next.Progress = State::Started;
  for (Item *Inner : concat<Item *const>(Next.Inner, Next.Possible))
    visit(*Inner, Analysis);
  auto AnyInner = [&](State Progress) {
    return any_of(Next.Inner, [&](const Item *Inner) { return Inner->Progress == Progress; });
  };
  if (AnyInner(State::Failed)) {
    Next.Progress = State::Failed;
    return;
  }
  Error E = AnyInner(State::Started)
                ? refuseRequest("it needs its own derivative, and so derivatives of every order",
                                "move the request out of the function, or give the function a rule")
                : derive(Next, Analysis);
  Next.Progress = E ? State::Failed : State::Done;
  reportRefusal(Wanted.module().getContext(), std::move(E), Next.Asked->Subject, Next.Asked->Site);
}

void Worklist::run(StringRef Analysis) {
  for (Request &Asked : Wanted.all()) {
    Items.emplace_back().Asked = &Asked;
    for (const Function *F : Asked.functions())
      Owners[F] = &Items.back();
  }
  for (Item &Outer : Items) {
    findInner(Outer);
    for (Item *Inner : concat<Item *const>(Outer.Inner, Outer.Possible))
      Inner->Asked->Wanted.IsNested = true;
  }
  for (Item &Next : Items)
    visit(Next, Analysis);
  for (const Item &Next : Items)
    if (Next.Progress == State::Failed)
      for (Function *Declared : Next.Asked->functions()) {
        IRBuilder<> B(Declared->getContext());
        beginBody(B, *Declared);
        B.CreateIntrinsic(B.getVoidTy(), Intrinsic::trap, {});
        B.CreateUnreachable();
      }
}

} // namespace fluxion
