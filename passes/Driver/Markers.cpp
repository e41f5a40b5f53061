//===- Markers.cpp - What the C and C++ headers say to the pass -------------------------------===//
// The first operand of a marker call decides what the others are:
//   gradient, vjp, ...   adapter, n, [callable], n layouts   gives the derivative's address
//   batch                function, callable or 0, mode, is of gradient, width, union   gives a
//   sweep checkpoint           step                                gives a loop that calls the step
//   rule.vjp, ...        original, forward, reverse, wrt mask, count, is qualified, is self last
//   rule.function        the user's function, for the other rule markers of the same host
//   c.derive, c.rule     function, spec, kind, function
//   inactive             function, [is qualified]
//   rule, original       nothing; in a stand-in, gives that function's address
//   opaque               function, arguments
//   linear               the operation's operands, and a mask of the pointers that are only read
//   shadow, defer, ...   the operands of the operation with that name
//===------------------------------------------------------------------------------------------===//
#include "Driver/Markers.h"

#include "Driver/Batches.h"
#include "Driver/LinkTime.h"
#include "Driver/Wrappers.h"
#include "Library/Library.h"
#include "Prepare/MarkedLoops.h"
#include "Request/Definer.h"
#include "Request/StandIns.h"
#include "Support/Editing.h"
#include "Support/Operations.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace fluxion {

namespace {

struct Annotation {
  Function *Of;
  StringRef Text;
  SmallVector<Constant *> Args;
};

class MarkerLowering {
public:
  MarkerLowering(Requests &Wanted, Witnesses &Known, Optimizer &Opt,
                 SmallVectorImpl<Declaration> &Declared)
      : M(Wanted.module()), Wanted(Wanted), Known(Known), Opt(Opt), Declared(Declared) {}
  void run();

private:
  Function &specialize(Function &Adapter, ArrayRef<Value *> Callable);
  Error lowerRequest(CallBase &Marker, Form Kind);
  Error lowerBatch(CallBase &Marker);
  Error addRule(CallBase &Marker, Function &Original, Function &Rule);
  Error readRules(CallBase &Closing);
  Error readC(CallBase &Marker);
  Error lower(CallBase &Marker);
  void readAnnotation(const Annotation &Note);

  Module &M;
  Requests &Wanted;
  Witnesses &Known;
  Optimizer &Opt;
  SmallVectorImpl<Declaration> &Declared;
  std::map<std::vector<Value *>, Function *> Specialized;
  std::string Subject; ///< The function that the marker at hand is about.
};

} // namespace

static StringRef stringAt(Value *V) {
  StringRef Text;
  return getConstantStringInfo(lookThrough(V), Text) ? Text : "";
}

static uint64_t numberAt(const CallBase &Marker, unsigned Index) {
  const auto *Number =
      Index < Marker.arg_size() ? dyn_cast<ConstantInt>(Marker.getArgOperand(Index)) : nullptr;
  return Number ? Number->getLimitedValue() : 0;
}

static Function *functionAt(const CallBase &Marker, unsigned Index) {
  return Index < Marker.arg_size() ? knownFunction(Marker.getArgOperand(Index)) : nullptr;
}

static Error malformed(const CallBase &Marker) {
  return refuseRequest(
      "this Fluxion does not know the marker '" + purposeOf(Marker) + "' in this form",
      "use the headers that came with the plugin, and load it in the compile step");
}

SmallVector<CallBase *> markerCalls(Module &M) {
  SmallVector<CallBase *> Calls;
  Function *Marker = M.getFunction(MarkerName);
  if (!Marker)
    return Calls;
  SmallPtrSet<const Function *, 16> Hosts;
  for (const User *U : Marker->users())
    if (const auto *Call = dyn_cast<CallBase>(U))
      Hosts.insert(Call->getFunction());
  for (Function &F : M)
    if (Hosts.contains(&F))
      copy_if(collect<CallBase>(F), std::back_inserter(Calls),
              [&](const CallBase *Call) { return Call->getCalledOperand() == Marker; });
  return Calls;
}

StringRef purposeOf(const CallBase &Marker) {
  return Marker.arg_empty() ? "" : stringAt(Marker.getArgOperand(0));
}

static SmallVector<Annotation> annotationsOf(Module &M) {
  constexpr unsigned ArgumentsField = 4;
  SmallVector<Annotation> Found;
  GlobalVariable *All = M.getNamedGlobal("llvm.global.annotations");
  if (!All || !All->hasInitializer())
    return Found;
  for (Value *Each : All->getInitializer()->operand_values()) {
    auto *Entry = dyn_cast<ConstantStruct>(Each);
    Function *F = Entry && Entry->getNumOperands() > ArgumentsField
                      ? knownFunction(Entry->getOperand(0))
                      : nullptr;
    if (!F || !stringAt(Entry->getOperand(1)).starts_with("fluxion."))
      continue;
    Annotation &Note = Found.emplace_back(Annotation{F, stringAt(Entry->getOperand(1)), {}});
    if (auto *Args = dyn_cast<GlobalVariable>(Entry->getOperand(ArgumentsField));
        Args && Args->hasInitializer())
      while (Constant *Arg = Args->getInitializer()->getAggregateElement(Note.Args.size()))
        Note.Args.push_back(Arg);
  }
  return Found;
}

bool usesHeaders(Module &M) { return !markerCalls(M).empty() || !annotationsOf(M).empty(); }

static std::optional<Form> formOf(const CallBase &Marker) {
  return StringSwitch<std::optional<Form>>(purposeOf(Marker))
      .EndsWith("gradient", Form::Gradient)
      .Case("pushforward", Form::Pushforward)
      .Case("vjp", Form::VJP)
      .Case("jvp", Form::JVP)
      .Case("transpose", Form::Transpose)
      .Default(std::nullopt);
}

static constexpr unsigned FirstCallableOperand = 3;

SmallVector<Value *> callableOperands(const CallBase &Marker) {
  if (is_contained({"batch", "checkpoint"}, purposeOf(Marker)))
    return {Marker.arg_begin() + 1,
            Marker.arg_begin() + std::min(Marker.arg_size(), FirstCallableOperand)};
  const uint64_t Layouts = numberAt(Marker, 2);
  if (!formOf(Marker) || Marker.arg_size() < FirstCallableOperand + Layouts)
    return {};
  return {Marker.arg_begin() + FirstCallableOperand, Marker.arg_end() - Layouts};
}

/// A copy of \p Adapter that calls the callable directly, if that is a constant.
Function &MarkerLowering::specialize(Function &Adapter, ArrayRef<Value *> Callable) {
  std::vector<Value *> Key;
  for (Value *Part : Callable) {
    Function *Named = Part->getType()->isPointerTy() ? knownFunction(Part) : nullptr;
    Key.push_back(Named ? Named : dyn_cast<Constant>(Part));
  }
  Key.push_back(&Adapter);
  Function *&Copy = Specialized[Key];
  if (!Copy) {
    Copy = clonePrivately(Adapter, "adapter");
    for (auto [Param, Given] : zip(Copy->args(), drop_end(Key)))
      if (Given && Given->getType() == Param.getType())
        Param.replaceAllUsesWith(Given);
    simplifyHost(*Copy, Opt);
  }
  return *Copy;
}

static Type *probedType(Function &Probe) {
  const SmallVector<GetElementPtrInst *> Steps = collect<GetElementPtrInst>(Probe);
  Type *Ty = Steps.empty() ? nullptr : Steps.front()->getSourceElementType();
  return Ty && !Ty->isIntegerTy(8) ? Ty : nullptr;
}

/// What the user would call the function that \p Adapter runs.
static std::string subjectOf(Function &Adapter) {
  for (const CallBase *Call : collect<CallBase>(Adapter))
    if (const Function *Callee = Call->getCalledFunction(); Callee && !Callee->isIntrinsic()) {
      ItaniumPartialDemangler Parts;
      const bool IsHelper =
          isInHeader({Callee, "", {}}) ||
          (!Parts.partialDemangle(Callee->getName().str().c_str()) && Parts.isCtorOrDtor());
      if (!IsHelper)
        return sourceName(*Callee);
    }
  return "the callable";
}

Error MarkerLowering::lowerRequest(CallBase &Marker, Form Kind) {
  Function *Adapter = functionAt(Marker, 1);
  const uint64_t Count = numberAt(Marker, 2);
  if (!Adapter || Adapter->isDeclaration() || Count > Adapter->arg_size() ||
      Count + FirstCallableOperand > Marker.arg_size())
    return malformed(Marker);
  Job J;
  J.Target = &specialize(*Adapter, callableOperands(Marker));
  J.Kind = Kind;
  J.NeedsValue = purposeOf(Marker) == "value_with_gradient";
  J.Result = Adapter->getReturnType()->isVoidTy() ? Role::Constant : Role::Value;
  J.Params.assign(Adapter->arg_size() - Count, Role::Constant);
  J.Pointees.resize(J.Params.size());
  for (const unsigned Index : seq<unsigned>(Marker.arg_size() - Count, Marker.arg_size())) {
    Function *Probe = functionAt(Marker, Index);
    J.Params.push_back(Probe ? Role::Shadow : Role::Constant);
    J.Pointees.push_back(Probe ? probedType(*Probe) : nullptr);
  }
  const Request &Asked = Wanted.add(J, siteOf(Marker), subjectOf(*J.Target));

  // The header passes a shadow for every pointer, and last a place for the second sweep.
  IRBuilder<> B(M.getContext());
  SmallVector<Type *> Params(Adapter->getFunctionType()->params());
  Params.append(Count + 1, B.getPtrTy());
  Function *Thunk = beginFunction(B, FunctionType::get(Adapter->getReturnType(), Params, false),
                                  "call." + stemOf(*Adapter), *Marker.getFunction());
  SmallVector<Value *> Args = argumentsOf(*Thunk);
  Value *Sweeps = Args.back();
  Args.truncate(J.Params.size());
  for (auto [Index, Given] : enumerate(J.Params))
    if (Given == Role::Shadow)
      Args.push_back(Thunk->getArg(Index + Count));
  if (J.Result == Role::Value)
    Args.push_back(ConstantFP::get(Adapter->getReturnType(), 1));
  Value *Result = B.CreateCall(Asked.First, Args);
  if (J.isSplit())
    B.CreateStore(pack(B, {Result, closureSweep(Asked), Asked.Release}), Sweeps);
  emitReturn(B, J.Result == Role::Value && !J.returnsValue()
                    ? Constant::getNullValue(Adapter->getReturnType())
                    : Result);
  // The header keeps the address of a function's transpose, and calls it later.
  const bool IsKept = Kind == Form::Transpose && !callableOperands(Marker).empty();
  replaceCall(Marker, IsKept ? asCallTarget(*Thunk) : Thunk);
  return Error::success();
}

Error MarkerLowering::lowerBatch(CallBase &Marker) {
  Batch Asked{functionAt(Marker, 1), stringAt(Marker.getArgOperand(3)), numberAt(Marker, 4) != 0,
              static_cast<unsigned>(numberAt(Marker, 5)), functionAt(Marker, 6)};
  if (!Asked.Target)
    return refuseRequest("the function is not known at compile time", "name it in the macro");
  Subject = sourceName(*Asked.Target);
  if (Marker.getArgOperand(2)->getType()->isPointerTy() && !Asked.Target->arg_empty()) {
    Function *Named = functionAt(Marker, 2);
    Subject = Named ? sourceName(*Named) : "the callable";
    Function *&Bound = Specialized[{Asked.Target, Named, nullptr}];
    if (!Bound)
      simplifyHost(*(Bound = bindCallable(*Asked.Target, Named)), Opt);
    Asked.Target = Bound;
  }
  Expected<Function *> Sweep = defineBatch(Asked, Wanted, siteOf(Marker), Subject);
  if (Sweep)
    replaceCall(Marker, *Sweep);
  return Sweep.takeError();
}

static Error lowerCheckpoint(CallBase &Marker) {
  Function *Body = functionAt(Marker, 1), *Loop = Body ? createMarkedLoop(*Body) : nullptr;
  if (!Loop)
    return refuseRequest("a checkpoint does not name a function of the right type",
                         "name a void (void *), or a void or bool (size_t, void *)");
  replaceCall(Marker, Loop);
  return Error::success();
}

/// The method that the lambda of FLUXION_VIRTUAL calls. All its other calls copy arguments.
static Function *qualifiedCallee(Function *Shim) {
  for (const CallBase *Call : Shim ? collect<CallBase>(*Shim) : SmallVector<CallBase *>())
    if (Function *Callee = knownFunction(Call->getCalledOperand())) {
      const std::string Symbol = Callee->getName().str();
      if (ItaniumPartialDemangler Parts;
          !Parts.partialDemangle(Symbol.c_str()) && !Parts.isCtorOrDtor())
        return Callee;
    }
  return nullptr;
}

static Expected<Function *> originalAt(const CallBase &Marker, bool IsQualified) {
  Function *Named = functionAt(Marker, 1);
  if (Function *Original = IsQualified ? qualifiedCallee(Named) : Named)
    return Original;
  return refuseRequest("a rule is for a pointer that names no single function",
                       "write a virtual method as FLUXION_VIRTUAL(Class::method)");
}

/// The number of parameters that the symbol of \p F lists, which leaves out `this`.
static unsigned listedParameters(const Function &F) {
  const std::string Symbol = F.getName().str();
  ItaniumPartialDemangler Parts;
  char *Buffer = Parts.partialDemangle(Symbol.c_str())
                     ? nullptr
                     : Parts.getFunctionParameters(nullptr, nullptr);
  const StringRef Text = Buffer ? Buffer : "()";
  unsigned Count = Text == "()" ? 0 : 1;
  int Depth = 0;
  for (const char C : Text) {
    Depth += int(C == '(' || C == '<') - int(C == ')' || C == '>');
    Count += C == ',' && Depth == 1 ? 1 : 0;
  }
  std::free(Buffer);
  return Count;
}

/// Whether the function returns a reference to its first parameter, where its rule returns nothing.
static bool returnsFirst(const Function &StandIn, const Function &Original) {
  return StandIn.getReturnType()->isVoidTy() && !StandIn.hasStructRetAttr() &&
         !Original.arg_empty() && Original.getAttributes().getRetDereferenceableBytes() != 0 &&
         Original.getAttributes().getRetDereferenceableBytes() ==
             Original.getParamDereferenceableBytes(0);
}

/// Under a where clause a stand-in has the rule's type. That may differ from the function's in a
/// returned reference, and in numbers that one of them takes by reference.
static bool canAdapt(const Function &StandIn, const Function &Original) {
  auto Refers = [](const Argument &Reference, const Argument &Number) {
    return Reference.getDereferenceableBytes() ==
               Number.getParent()->getDataLayout().getTypeAllocSize(Number.getType()) &&
           !Number.getType()->isPointerTy();
  };
  return (StandIn.getReturnType() == Original.getReturnType() || returnsFirst(StandIn, Original)) &&
         std::ranges::equal(
             StandIn.args(), Original.args(), [&](const Argument &Own, const Argument &Given) {
               return Own.getType() == Given.getType() || Refers(Own, Given) || Refers(Given, Own);
             });
}

static Function *adapt(Function &StandIn, Function &Original) {
  if (StandIn.getFunctionType() == Original.getFunctionType())
    return &StandIn;
  IRBuilder<> B(Original.getContext());
  Function *F = beginStandIn(B, Original);
  SmallVector<Value *> Args = argumentsOf(*F);
  for (auto [Own, Arg] : zip_equal(StandIn.args(), Args))
    if (Own.getType() != Arg->getType() && Arg->getType()->isPointerTy()) {
      Arg = B.CreateAlignedLoad(Own.getType(), Arg, Align(1));
    } else if (Own.getType() != Arg->getType()) {
      Value *Slot = createEntryAlloca(*F, Arg->getType());
      B.CreateStore(std::exchange(Arg, Slot), Slot);
    }
  Value *Result = callWithAbi(B, StandIn, Args);
  emitReturn(B, returnsFirst(StandIn, Original) ? F->getArg(0) : Result);
  return F;
}

Error MarkerLowering::addRule(CallBase &Marker, Function &Original, Function &Rule) {
  Subject = sourceName(Original);
  Witness W{&Original,
            Witness::VJP,
            std::string(Original.arg_size(), 'd'),
            "",
            Rule.getName().str(),
            functionAt(Marker, 2),
            functionAt(Marker, 3)};
  if (purposeOf(Marker) != "rule.vjp")
    W.From = purposeOf(Marker) == "rule.jvp" ? Witness::JVP : Witness::Transpose;
  if (!W.Reverse)
    return malformed(Marker);
  if (!canAdapt(*W.Reverse, Original))
    return refuseRequest("the rule '" + sourceName(Rule) + "' fits a function of the type " +
                             printed(*W.Reverse->getFunctionType()) + ", and this one has " +
                             printed(*Original.getFunctionType()),
                         "give the rule the function's own parameters and result");
  const SmallVector<SourceParameter> Params = sourceParameters(*W.Reverse);
  if (Params.size() != numberAt(Marker, 5))
    return refuseRequest("the parameters of '" + sourceName(Rule) +
                             "' cannot be told apart after the ABI has split them",
                         "pass its structs by reference, and load the plugin in the compile step");
  for (auto [Index, Param] : enumerate(Params))
    if (!(numberAt(Marker, 4) >> Index & 1))
      W.Covers.replace(Param.First, Param.Count, Param.Count, 'c');
  for (Function **StandIn : {&W.Forward, &W.Reverse}) {
    if (!*StandIn)
      continue;
    *StandIn = clonePrivately(**StandIn, "rule");
    for (CallBase *Call : markerCalls(M))
      if (Call->getFunction() == *StandIn)
        replaceCall(*Call, purposeOf(*Call) == "rule" ? &Rule : &Original);
    *StandIn = adapt(**StandIn, Original);
  }
  return Known.add(std::move(W));
}

Error MarkerLowering::readRules(CallBase &Closing) {
  Function *Host = Closing.getFunction(), *Rule = functionAt(Closing, 1);
  SmallVector<CallBase *> Offers = markerCalls(M);
  erase_if(Offers,
           [&](const CallBase *Call) { return Call->getFunction() != Host || Call == &Closing; });
  if (!Rule || Offers.empty())
    return refuseRequest("a rule is not a function that is known at compile time",
                         "name a function");
  if (!isZero(Offers[0]->getArgOperand(1))) {
    Expected<Function *> Original = originalAt(*Offers[0], numberAt(*Offers[0], 6));
    return Original ? addRule(*Offers[0], **Original, *Rule) : Original.takeError();
  }
  for (const Annotation &Note : annotationsOf(M)) {
    if (Note.Text != "fluxion.rule" || Note.Args.empty() || knownFunction(Note.Args[0]) != Host)
      continue;
    const bool IsMethod = listedParameters(*Note.Of) < listedParameters(*Rule);
    auto *Offer = find_if(
        Offers, [&](const CallBase *Call) { return (numberAt(*Call, 7) != 0) == IsMethod; });
    reportRefusal(M.getContext(),
                  Offer == Offers.end()
                      ? refuseRequest("the map of the rule '" + sourceName(*Rule) +
                                          "' has its tangents in the wrong order",
                                      "put them in the order of the parameters, with self last")
                      : addRule(**Offer, *Note.Of, *Rule),
                  sourceName(*Note.Of), {Note.Of, "", {}});
  }
  return Error::success();
}

Error MarkerLowering::readC(CallBase &Marker) {
  Declaration D;
  D.Of = functionAt(Marker, 1);
  D.Operands = {functionAt(Marker, 4)};
  StringRef Text;
  if (!D.Of || !D.Operands[0] || !getConstantStringInfo(lookThrough(Marker.getArgOperand(2)), Text))
    return refuseRequest("the macro needs a function, a string literal, a kind and a function",
                         "name both functions, and use no variable");
  Subject = sourceName(*D.Of);
  Expected<Kind> K = kindNamed(stringAt(Marker.getArgOperand(3)));
  if (!K)
    return K.takeError();
  D.Text = Text;
  D.Site = {Marker.getFunction(), "", Marker.getDebugLoc()};
  D.Style = Convention::C;
  (purposeOf(Marker) == "c.rule" ? D.Supplies : D.Defines) = *K;
  Declared.push_back(std::move(D));
  return Error::success();
}

static void lowerOperation(CallBase &Marker) {
  SmallVector<Value *> Operands(drop_begin(Marker.args()));
  if (Function *Callee = functionAt(Marker, 1); Callee && purposeOf(Marker) == "opaque") {
    CallBase *Call = callLike(Marker, Callee, ArrayRef(Operands).drop_front());
    Call->addFnAttr(Attribute::get(Marker.getContext(), ModelledAttribute));
    Marker.replaceAllUsesWith(Call);
    Marker.eraseFromParent();
    return;
  }
  const Op Kind = StringSwitch<Op>(purposeOf(Marker))
                      .Case("linear", Op::Linear)
                      .Case("shadow", Op::Shadow)
                      .Case("defer", Op::Defer)
                      .Case("attach", Op::Attach)
                      .Case("detach", Op::Detach)
                      .Default(Op::None);
  if (Kind == Op::None)
    return;
  IRBuilder<> B(&Marker);
  const uint64_t Inputs = Kind == Op::Linear ? numberAt(Marker, Marker.arg_size() - 1) : 0;
  CallInst *Call = emitOperation(B, Kind, Marker.getType(),
                                 ArrayRef(Operands).drop_back(Kind == Op::Linear ? 1 : 0));
  for (const unsigned Index : seq<unsigned>(Call->arg_size()))
    if (Index >= 3 && (Inputs >> (Index - 3) & 1))
      Call->addParamAttr(Index, Attribute::get(B.getContext(), InputAttribute));
  replaceCall(Marker, Call);
}

/// Replaces \p Marker if it stands for a value, and else only reads it.
Error MarkerLowering::lower(CallBase &Marker) {
  const StringRef Purpose = purposeOf(Marker);
  if (const std::optional<Form> Kind = formOf(Marker))
    return lowerRequest(Marker, *Kind);
  if (Purpose == "batch" && Marker.arg_size() == 7)
    return lowerBatch(Marker);
  if (Purpose == "checkpoint")
    return lowerCheckpoint(Marker);
  if (Purpose == DeferredPurpose)
    return resumeDeferred(Marker, Wanted) ? Error::success() : malformed(Marker);
  if (Purpose == "rule.function")
    return readRules(Marker);
  if (Purpose == "c.derive" || Purpose == "c.rule")
    return readC(Marker);
  if (Purpose == "inactive") {
    Expected<Function *> Original = originalAt(Marker, numberAt(Marker, 2));
    if (Original)
      Known.addInactive(**Original);
    return Original.takeError();
  }
  return Purpose.starts_with("rule") || Purpose == "original" ? Error::success()
                                                              : malformed(Marker);
}

void MarkerLowering::readAnnotation(const Annotation &Note) {
  const bool IsLinear = Note.Text == "fluxion.linear";
  if (!IsLinear && Note.Text != "fluxion.differentiable")
    return;
  const bool IsUnmet = Note.Args.size() == 2 && Note.Args[0]->isNullValue();
  if (IsUnmet || (Note.Of->isDiscardableIfUnused() && !IsLinear))
    return Known.addDeclaration(*Note.Of, IsUnmet ? stringAt(Note.Args[1]) : "");
  Declaration &D = Declared.emplace_back();
  D.Of = Note.Of;
  D.Text = IsLinear ? "linear" : "";
  D.Site.Function = Note.Of;
  D.Exports = true;
}

void MarkerLowering::run() {
  for (CallBase *Marker : markerCalls(M))
    lowerOperation(*Marker);
  for (CallBase *Marker : markerCalls(M)) {
    const bool IsInMacro = Marker->getFunction()->getName().contains("fluxion_declaration_");
    const Frame Site =
        IsInMacro ? Frame{Marker->getFunction(), "", siteOf(*Marker).Location} : siteOf(*Marker);
    Subject.clear();
    Error E = lower(*Marker);
    reportRefusal(M.getContext(), std::move(E), Subject, Site);
  }
  for (CallBase *Marker : markerCalls(M))
    replaceCall(*Marker, nullptr);
  for (const Annotation &Note : annotationsOf(M))
    readAnnotation(Note);
  eraseUnusedHeaderFunctions(M);
}

void lowerMarkers(Requests &Wanted, Witnesses &Known, Optimizer &Opt,
                  SmallVectorImpl<Declaration> &Declared) {
  MarkerLowering(Wanted, Known, Opt, Declared).run();
}

} // namespace fluxion
