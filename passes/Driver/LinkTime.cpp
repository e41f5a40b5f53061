//===- LinkTime.cpp - Carry requests and rules from an LTO compile to its link step -----------===//
// Between the two steps LLVM optimizes each file. It would put 1 for x under `x == 1`, so
// equalities compare fenced copies; and it would inline a function whose rule is in another file.
//===------------------------------------------------------------------------------------------===//
#include "Driver/LinkTime.h"

#include "Driver/Markers.h"
#include "Signature/Abi.h"
#include "Support/Editing.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace fluxion {

static constexpr StringLiteral Fenced = "fluxion-fenced";

LinkTime linkTimeOf(const Module &M) {
  // Clang sets these flags before it runs the pipeline.
  if (const auto *IsThin = mdconst::dyn_extract_or_null<ConstantInt>(M.getModuleFlag("ThinLTO")))
    return IsThin->isZero() ? LinkTime::Full : LinkTime::Thin;
  return M.getModuleFlag("EnableSplitLTOUnit") ? LinkTime::Thin : LinkTime::None;
}

// The operands are the purpose, the target, a text, and for each pointee a global of an empty array
// of it. The text has one digit each for the part, the form, the need of the value, the result's
// role and the parameters' roles, and then the subject.
static constexpr unsigned FirstPointee = 3, FirstRoleDigit = 4;

void emitDeferred(IRBuilderBase &B, const Request &Asked, unsigned Part) {
  const Job &J = Asked.Wanted;
  Function &F = *Asked.functions()[Part];
  Module &M = *F.getParent();
  auto Digit = [](auto Number) { return char('0' + static_cast<int>(Number)); };
  std::string Text{Digit(Part), Digit(J.Kind), Digit(J.NeedsValue), Digit(J.Result)};
  append_range(Text, map_range(J.Params, Digit));
  SmallVector<Value *> Operands{B.CreateGlobalString(DeferredPurpose), J.Target,
                                B.CreateGlobalString(Text + Asked.Subject)};
  for (Type *Pointee : J.Pointees) {
    Constant *Empty = Pointee ? Constant::getNullValue(ArrayType::get(Pointee, 0)) : nullptr;
    Operands.push_back(
        Empty ? new GlobalVariable(M, Empty->getType(), false, GlobalValue::PrivateLinkage, Empty)
              : Constant::getNullValue(B.getPtrTy()));
  }
  CallInst *Address = B.CreateCall(
      M.getOrInsertFunction(MarkerName, FunctionType::get(B.getPtrTy(), B.getPtrTy(), true)),
      Operands);
  Address->setCannotMerge();
  emitReturn(B, B.CreateCall(F.getFunctionType(), Address, argumentsOf(F)));
}

bool resumeDeferred(CallBase &Marker, Requests &Wanted) {
  Job J;
  J.Target = Marker.arg_size() >= FirstPointee ? knownFunction(Marker.getArgOperand(1)) : nullptr;
  StringRef Text;
  if (!J.Target || !getConstantStringInfo(Marker.getArgOperand(2), Text) ||
      Text.size() < FirstRoleDigit + J.Target->arg_size())
    return false;
  J.Kind = static_cast<Form>(Text[1] - '0');
  J.NeedsValue = Text[2] != '0';
  J.Result = static_cast<Role>(Text[3] - '0');
  for (const char Digit : Text.substr(FirstRoleDigit, J.Target->arg_size()))
    J.Params.push_back(static_cast<Role>(Digit - '0'));
  for (const Value *Operand : drop_begin(Marker.args(), FirstPointee)) {
    const auto *Empty = dyn_cast<GlobalVariable>(Operand);
    J.Pointees.push_back(Empty && Empty->getValueType()->isArrayTy()
                             ? Empty->getValueType()->getArrayElementType()
                             : nullptr);
  }
  const unsigned Part = Text[0] - '0';
  if (Part >= (J.isSplit() ? 3 : 1))
    return false;
  replaceCall(Marker,
              Wanted.add(J, siteOf(Marker), Text.drop_front(FirstRoleDigit + J.Params.size()))
                  .functions()[Part]);
  return true;
}

static bool mayHaveRule(const Function *F) {
  return F && !F->isDeclaration() && F->hasExternalLinkage() &&
         any_of(F->getFunctionType()->params(),
                [](const Type *Ty) { return Ty->isPointerTy() || holdsFloats(Ty); });
}

void protectUntilLinkTime(Module &M) {
  for (Function &F : M) {
    // A rule's stand-in is kept for the link step, and nothing ever calls it.
    if (F.isDeclaration() && F.getName().starts_with("fluxion.op."))
      F.setLinkage(GlobalValue::ExternalWeakLinkage);
    for (FCmpInst *Compare : collect<FCmpInst>(F))
      for (Use &Operand : Compare->operands())
        if (Compare->isEquality() && !isa<Constant>(Operand)) {
          CallInst *Fence = IRBuilder<>(Compare).CreateArithmeticFence(Operand, Operand->getType());
          Fence->addFnAttr(Attribute::get(M.getContext(), Fenced));
          Operand = Fence;
        }
    for (CallBase *Call : collect<CallBase>(F))
      if (mayHaveRule(Call->getCalledFunction()))
        pin(*Call);
  }
}

bool dropProtection(Module &M) {
  bool Changed = unpinAll(M);
  for (Function &F : M)
    for (IntrinsicInst *Call : collect<IntrinsicInst>(F))
      if (Call->getIntrinsicID() == Intrinsic::arithmetic_fence && Call->hasFnAttr(Fenced)) {
        replaceCall(*Call, Call->getArgOperand(0));
        Changed = true;
      }
  return Changed;
}

} // namespace fluxion
