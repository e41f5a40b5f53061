//===- Request.cpp - The derivatives that a module asks for -----------------------------------===//
#include "Request/Request.h"

#include "Support/Editing.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace fluxion {

SmallVector<Function *, 3> Request::functions() const {
  if (Wanted.isSplit())
    return {First, Second, Release};
  return {First};
}

static auto keyOf(const Job &J) {
  return std::tie(J.Target, J.Kind, J.Params, J.Result, J.NeedsValue, J.Width, J.Union, J.Pointees);
}

Request &Requests::add(Job Wanted, const Frame &Site, StringRef Subject) {
  for (Request &Known : List)
    if (keyOf(Known.Wanted) == keyOf(Wanted))
      return Known;
  Request &New = List.emplace_back();
  New.Site = Site;
  New.Subject = Subject.empty() ? sourceName(*Wanted.Target) : Subject.str();
  Wanted.Description = "the derivative of '" + New.Subject + "'";
  auto Declare = [&](FunctionType *Ty, StringRef Part) {
    Function *F = createFunction(Ty, Part + "." + stemOf(*Wanted.Target), *Wanted.Target);
    F->setLinkage(GlobalValue::ExternalLinkage);
    return F;
  };
  New.First = Declare(Wanted.firstType(), "request");
  if (Wanted.isSplit()) {
    LLVMContext &C = M.getContext();
    New.Second = Declare(Wanted.secondType(), "map");
    New.Release =
        Declare(FunctionType::get(Type::getVoidTy(C), PointerType::getUnqual(C), false), "release");
  }
  New.Wanted = std::move(Wanted);
  return New;
}

bool isInHeader(const Frame &Place) {
  const StringRef Symbol = Place.Function ? Place.Function->getName() : "";
  return Symbol.starts_with("_ZN7fluxion") || Symbol.starts_with("_ZNK7fluxion") ||
         Symbol.starts_with("_ZZN7fluxion") || Symbol.starts_with("_ZZNK7fluxion") ||
         (Place.Location && Place.Location->getFilename().contains("include/fluxion/"));
}

Frame siteOf(const Instruction &Call) {
  const Function &Host = *Call.getFunction();
  for (const Frame &Place : framesOf(Call))
    if (!isInHeader(Place))
      return {&Host, Place.Name, Place.Location};
  return {&Host, sourceName(Host), Call.getDebugLoc()};
}

void emitStop(IRBuilderBase &B, Runtime &RT, const Twine &Message, Value *Holds) {
  Value *Text = B.CreateGlobalString(Message.str());
  if (Holds)
    RT.call(B, "require", {Holds, Text});
  else
    RT.call(B, "fail", {Constant::getNullValue(B.getPtrTy()), Text});
}

CallInst *callLibrary(IRBuilderBase &B, StringRef Name, Type *Result, ArrayRef<Value *> Args) {
  Module &M = *B.GetInsertBlock()->getModule();
  CallInst *Call = B.CreateCall(
      M.getOrInsertFunction(Name, FunctionType::get(Result, typesOf(Args), false)), Args);
  Call->setDoesNotThrow();
  return Call;
}

CallInst *callWithAbi(IRBuilderBase &B, Function &Callee, ArrayRef<Value *> Args) {
  CallInst *Call = B.CreateCall(&Callee, Args);
  Call->setAttributes(Callee.getAttributes().removeFnAttributes(B.getContext()));
  Call->setCallingConv(Callee.getCallingConv());
  return Call;
}

void emitReturn(IRBuilderBase &B, Value *Result) {
  if (B.getCurrentFunctionReturnType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Result);
}

SmallVector<Value *> argumentsOf(Function &F) {
  return SmallVector<Value *>(make_pointer_range(F.args()));
}

/// The one value that is ever stored in \p Slot, or null.
static Value *onlyStoredValue(AllocaInst &Slot) {
  if (!isAllocaPromotable(&Slot))
    return nullptr;
  return find_singleton<Value>(Slot.users(), [](User *U, bool) {
    auto *Store = dyn_cast<StoreInst>(U);
    return Store ? Store->getValueOperand() : nullptr;
  });
}

/// What a constant, or a private variable that is only ever read, holds at \p Address.
static Value *initialValue(Constant &Address, const LoadInst &Load) {
  const auto *G = dyn_cast<GlobalVariable>(&Address);
  if (G && G->hasLocalLinkage() && G->getValueType() == Load.getType() &&
      Load.getType()->isPointerTy() && all_of(G->users(), IsaPred<LoadInst>))
    return const_cast<Constant *>(G->getInitializer());
  // An integer may be a marker, which is known by its name and not by its value.
  return Load.getType()->isPointerTy()
             ? ConstantFoldLoadFromConstPtr(&Address, Load.getType(), Load.getDataLayout())
             : nullptr;
}

Value *lookThrough(Value *V) {
  constexpr unsigned LongestChain = 16;
  for (unsigned Step = 0; Step < LongestChain; ++Step) {
    Value *Next = nullptr;
    if (isa<PtrToIntOperator, BitCastOperator, IntToPtrInst, FreezeInst, SExtInst, ZExtInst>(V))
      Next = cast<User>(V)->getOperand(0);
    else if (const auto *Expr = dyn_cast<ConstantExpr>(V); Expr && Expr->isCast())
      Next = Expr->getOperand(0);
    else if (auto *Alias = dyn_cast<GlobalAlias>(V); Alias && !Alias->isInterposable())
      Next = Alias->getAliasee();
    else if (auto *Phi = dyn_cast<PHINode>(V))
      Next = Phi->hasConstantValue();
    else if (auto *Load = dyn_cast<LoadInst>(V)) {
      if (auto *Slot = dyn_cast<AllocaInst>(Load->getPointerOperand()))
        Next = onlyStoredValue(*Slot);
      else if (auto *Address = dyn_cast<Constant>(Load->getPointerOperand()))
        Next = initialValue(*Address, *Load);
    }
    if (!Next)
      break;
    V = Next;
  }
  return V;
}

Function *knownFunction(Value *V) { return dyn_cast<Function>(lookThrough(V)); }

} // namespace fluxion
