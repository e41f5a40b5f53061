//===- LinkTime.cpp - Carry requests and rules from an LTO compile to its link step -----------===//
// Between the two steps LLVM optimizes each file. It would put 1 for x under `x == 1`, so
// equalities compare fenced copies. It would inline a function whose rule is in another file, so
// calls go through a weak alias, which LLVM does not look behind until the link step.
//===------------------------------------------------------------------------------------------===//
#include "Driver/LinkTime.h"

#include "Request/KnownValues.h"
#include "Request/Markers.h"
#include "Signature/Abi.h"
#include "Support/Editing.h"
#include "Support/Operations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace fluxion {

static constexpr StringLiteral Fenced = "fluxion-fenced", SavedPrefix = "fluxion_saved.";

LinkTime linkTimeOf(const Module &M) {
  // Clang sets these flags before it runs the pipeline.
  if (const auto *IsThin = mdconst::dyn_extract_or_null<ConstantInt>(M.getModuleFlag("ThinLTO")))
    return IsThin->isZero() ? LinkTime::Full : LinkTime::Thin;
  return M.getModuleFlag("EnableSplitLTOUnit") ? LinkTime::Thin : LinkTime::None;
}

// The operands are the purpose, the target, a text, the union of a pattern, and for each pointee a
// global of an empty array of it. The text has one digit each for the part, the form, the need of
// the value, the result's role, the width and the parameters' roles, and then the subject.
static constexpr unsigned FirstPointee = 4, FirstRoleDigit = 5;

void emitDeferred(IRBuilderBase &B, const Request &Asked, unsigned Part) {
  const Job &J = Asked.Wanted;
  Function &F = *Asked.functions()[Part];
  Module &M = *F.getParent();
  auto Digit = [](auto Number) { return char('0' + static_cast<int>(Number)); };
  std::string Text{Digit(Part), Digit(J.Kind), Digit(J.NeedsValue), Digit(J.Result),
                   Digit(J.Width)};
  append_range(Text, map_range(J.Params, Digit));
  SmallVector<Value *> Operands{B.CreateGlobalString(DeferredPurpose), J.Target,
                                B.CreateGlobalString(Text + Asked.Subject),
                                J.Union ? J.Union : Constant::getNullValue(B.getPtrTy())};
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
  J.Width = Text[4] - '0';
  J.Union = knownFunction(Marker.getArgOperand(3));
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

/// Whether the link step may differentiate \p F itself: it is the user's, or a rule's stand-in.
static bool isSource(const Function &F) {
  return !F.getName().starts_with("fluxion.") || F.getName().starts_with("fluxion.rule.");
}

void saveOperations(Module &M) {
  for (Function &Operation : make_early_inc_range(M))
    for (User *U : make_early_inc_range(Operation.users())) {
      const Op Kind = operationOf(U);
      auto *Call = dyn_cast<CallInst>(U);
      if (Kind == Op::None || Kind == Op::Compare || Call->getCalledFunction() != &Operation ||
          !isSource(*Call->getFunction()))
        continue;
      auto *Twin = cast<Function>(M.getOrInsertFunction((SavedPrefix + Operation.getName()).str(),
                                                        Operation.getFunctionType(),
                                                        Operation.getAttributes())
                                      .getCallee());
      Call->setCalledFunction(Twin);
      if (!Twin->isDeclaration())
        continue;
      Twin->setLinkage(GlobalValue::WeakAnyLinkage);
      Twin->setVisibility(GlobalValue::HiddenVisibility);
      IRBuilder<> B(BasicBlock::Create(M.getContext(), "entry", Twin));
      emitReturn(B, Kind == Op::Shadow ? cast<Value>(Constant::getNullValue(B.getPtrTy()))
                                       : Twin->getArg(0));
    }
}

static bool mayHaveRule(const Function &F) {
  return !F.isDeclaration() && F.hasExternalLinkage() && !F.hasComdat() &&
         any_of(F.getFunctionType()->params(),
                [](const Type *Ty) { return Ty->isPointerTy() || holdsFloats(Ty); });
}

void protectUntilLinkTime(Module &M) {
  for (Function &F : M) {
    for (FCmpInst *Compare : collect<FCmpInst>(F))
      for (Use &Operand : Compare->operands())
        if (Compare->isEquality() && !isa<Constant>(Operand) && isSource(F)) {
          CallInst *Fence = IRBuilder<>(Compare).CreateArithmeticFence(Operand, Operand->getType());
          Fence->addFnAttr(Attribute::get(M.getContext(), Fenced));
          Operand = Fence;
        }
    auto IsCall = [](const Use &U) {
      return isa<CallBase>(U.getUser()) && cast<CallBase>(U.getUser())->isCallee(&U);
    };
    if (mayHaveRule(F) && any_of(F.uses(), IsCall)) {
      auto *Alias = GlobalAlias::create(GlobalValue::WeakAnyLinkage, SavedPrefix + F.getName(), &F);
      Alias->setVisibility(GlobalValue::HiddenVisibility);
      F.replaceUsesWithIf(Alias, IsCall);
    }
  }
}

bool dropProtection(Module &M) {
  bool Changed = false;
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases()))
    if (Alias.getName().starts_with(SavedPrefix)) {
      Alias.replaceAllUsesWith(Alias.getAliasee());
      Alias.eraseFromParent();
      Changed = true;
    }
  for (Function &F : M) {
    if (StringRef Name = F.getName(); Name.consume_front(SavedPrefix)) {
      F.deleteBody();
      F.setName(Name.str());
      Changed = true;
    }
    for (IntrinsicInst *Call : collect<IntrinsicInst>(F))
      if (Call->getIntrinsicID() == Intrinsic::arithmetic_fence && Call->hasFnAttr(Fenced)) {
        replaceCall(*Call, Call->getArgOperand(0));
        Changed = true;
      }
  }
  return Changed;
}

} // namespace fluxion
