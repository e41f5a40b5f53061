//===- Enzyme.cpp - Calls that were written for Enzyme ----------------------------------------===//
// Each call becomes a call of a thunk with the same operands, which fits them to a job:
//   __enzyme_autodiff(f, enzyme_dup, x, dx, t)   =>   dt = gradient(x, t, dx, 1.0)
//===------------------------------------------------------------------------------------------===//
#include "Request/Enzyme.h"

#include "Signature/Abi.h"
#include "Support/Bytes.h"
#include "Support/Editing.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace fluxion {

namespace {

enum class Entry : uint8_t {
  Unknown,
  Reverse,
  Forward,
  FirstSweep,
  SecondSweep,
  TapeSize,
  Identity
};

/// What a call passes for one of the target's IR parameters.
struct Passed {
  Role Kind = Role::Constant;
  Value *Primal = nullptr;
  SmallVector<Value *, 1> Tangents; ///< One for each direction.
  Type *Returned = nullptr; ///< The type of a struct in memory whose gradient the call returns.
};

/// Reads one call from left to right, and writes its thunk on the way.
class Lowering {
public:
  Lowering(CallBase &Call, Function &Target, Requests &Wanted);
  Error run();
  Function &thunk() const { return *Thunk; }

private:
  StringRef peekMarker() const;
  Error readOptions();
  Error readParameter(SourceParameter Param, unsigned Number);
  Expected<SmallVector<Value *>> take(SourceParameter Param, const Twine &What);
  Expected<Value *> take(Type *Ty, const Twine &What);
  Error readEnd();

  Job makeJob() const;
  SmallVector<Value *> firstArguments(const Job &J);
  SmallVector<Value *> emitFused();
  SmallVector<Value *> emitFirstSweep();
  SmallVector<Value *> emitSecondSweep();
  void appendGradients(Value *Packed, unsigned First, unsigned Count,
                       SmallVectorImpl<Value *> &Out);
  Error deliver(ArrayRef<Value *> Results);

  Value *zeroedSlot(Type *Ty);
  Value *loadTangents(const Passed &P, Type *Ty);
  Value *recordField(Value *Record, unsigned Index) {
    return B.CreateConstGEP1_32(B.getPtrTy(), Record, Index);
  }

  CallBase &Call;
  Function &Target;
  Requests &Wanted;
  const DataLayout &DL;
  Entry Kind;
  IRBuilder<> B;
  Function *Thunk;
  unsigned Next; ///< The operand that is read next.
  SmallVector<Passed> Params;
  bool ReturnsPrimal = false;
  unsigned Width = 1;
  Value *Seed = nullptr, *Tape = nullptr, *TapeBuffer = nullptr;
};

} // namespace

/// The identifier that begins with \p Prefix in the symbol \p Name, which may be mangled.
static StringRef identifierIn(StringRef Name, StringRef Prefix) {
  const size_t At = Name.find(Prefix);
  if (At == StringRef::npos)
    return "";
  const StringRef Before = Name.take_front(At);
  unsigned Length = 0;
  if (Name.starts_with("_Z") || Name.starts_with("_R"))
    for (const unsigned Digits : {2, 1})
      if (!Before.rtrim('_').take_back(Digits).getAsInteger(10, Length))
        return Name.substr(At, Length);
  return Name.drop_front(At).split('.').first;
}

static Entry entryOf(const CallBase &Call) {
  return StringSwitch<Entry>(identifierIn(Call.getCalledOperand()->getName(), "__enzyme_"))
      .StartsWith("__enzyme_autodiff", Entry::Reverse)
      .StartsWith("__enzyme_fwddiff", Entry::Forward)
      .StartsWith("__enzyme_augmentfwd", Entry::FirstSweep)
      .StartsWith("__enzyme_reverse", Entry::SecondSweep)
      .StartsWith("__enzyme_augmentsize", Entry::TapeSize)
      .StartsWith("__enzyme_virtualreverse", Entry::Identity)
      .Default(Entry::Unknown);
}

SmallVector<CallBase *> enzymeCalls(Module &M) {
  SmallVector<CallBase *> Calls;
  auto IsEntry = [](const Function &F) {
    // A program may define the entry as a stub, so that it links without a plugin.
    const StringRef Name = F.getName();
    return Name.contains("__enzyme_") &&
           (F.isDeclaration() ||
            (!Name.starts_with("fluxion") &&
             (Name.contains("__enzyme_autodiff") || Name.contains("__enzyme_fwddiff"))));
  };
  if (none_of(M, IsEntry))
    return Calls;
  for (Function &Host : M)
    for (CallBase *Call : collect<CallBase>(Host))
      if (const auto *Callee = dyn_cast<Function>(Call->getCalledOperand());
          Callee && IsEntry(*Callee))
        Calls.push_back(Call);
  return Calls;
}

static unsigned targetIndex(const CallBase &Call) { return Call.hasStructRetAttr() ? 1 : 0; }

Value *enzymeTarget(const CallBase &Call) {
  const bool HasOne = entryOf(Call) != Entry::Unknown && entryOf(Call) < Entry::TapeSize &&
                      targetIndex(Call) < Call.arg_size();
  return HasOne ? Call.getArgOperand(targetIndex(Call)) : nullptr;
}

/// The name of \p V if it has the form of a marker, known or not.
static StringRef markerName(Value *V) {
  if (const auto *Wrapped = dyn_cast<MetadataAsValue>(V)) {
    const auto *Text = dyn_cast<MDString>(Wrapped->getMetadata());
    return Text ? Text->getString() : "";
  }
  V = lookThrough(V);
  if (auto *Load = dyn_cast<LoadInst>(V))
    V = lookThrough(Load->getPointerOperand());
  const auto *G = dyn_cast<GlobalVariable>(V);
  const bool Fits = G && !holdsFloats(G->getValueType()) && !G->getValueType()->isPointerTy();
  return Fits ? identifierIn(G->getName(), "enzyme_") : "";
}

static bool isActivity(StringRef Name) {
  return is_contained(
      {"enzyme_const", "enzyme_dup", "enzyme_dupnoneed", "enzyme_dupv", "enzyme_out"}, Name);
}

static bool isOption(StringRef Name) {
  return is_contained({"enzyme_width", "enzyme_primal_return", "enzyme_runtime_activity",
                       "enzyme_allocated", "enzyme_tape"},
                      Name);
}

bool isEnzymeMarker(Value *V) { return isActivity(markerName(V)) || isOption(markerName(V)); }

void eraseEnzymeMarkers(Module &M) {
  for (GlobalVariable &G : M.globals())
    if (G.isDeclaration() && isEnzymeMarker(&G) && G.getValueType()->isSized()) {
      G.setInitializer(Constant::getNullValue(G.getValueType()));
      G.setVisibility(GlobalValue::DefaultVisibility);
      G.setLinkage(GlobalValue::PrivateLinkage);
    }
}

/// \p V as the type \p Ty that it had before it was promoted, or null if it cannot be one.
static Value *convert(IRBuilderBase &B, Value *V, Type *Ty) {
  Type *From = V->getType();
  const DataLayout &DL = B.GetInsertBlock()->getDataLayout();
  if (From == Ty)
    return V;
  if (From->isFloatingPointTy() && Ty->isFloatingPointTy())
    return B.CreateFPCast(V, Ty);
  if (From->isIntegerTy() && Ty->isIntegerTy())
    return Ty->isIntegerTy(1) ? B.CreateIsNotNull(V) : B.CreateSExtOrTrunc(V, Ty);
  const bool AreWords = From->isIntOrPtrTy() && Ty->isIntOrPtrTy();
  return AreWords && byteSize(DL, From) == byteSize(DL, Ty) ? B.CreateBitOrPointerCast(V, Ty)
                                                            : nullptr;
}

/// The value of type \p Ty whose floats are all one.
static Value *ones(IRBuilderBase &B, Type *Ty) {
  Value *Whole = Constant::getNullValue(Ty);
  for (const Piece P : scalarsOf(B.GetInsertBlock()->getDataLayout(), Ty))
    if (P.Ty->isFloatingPointTy())
      Whole = insertPiece(B, Whole, ConstantFP::get(P.Ty, 1), P.Offset);
  return Whole;
}

/// The operands of \p Call, with zero in place of a marker that is metadata.
static SmallVector<Value *> plainOperands(const CallBase &Call) {
  SmallVector<Value *> Operands(Call.args());
  for (Value *&Operand : Operands)
    if (isa<MetadataAsValue>(Operand))
      Operand = ConstantInt::get(Type::getInt32Ty(Call.getContext()), 0);
  return Operands;
}

Lowering::Lowering(CallBase &Call, Function &Target, Requests &Wanted)
    : Call(Call), Target(Target), Wanted(Wanted), DL(Target.getDataLayout()), Kind(entryOf(Call)),
      B(Call.getContext()),
      Thunk(beginFunction(B, FunctionType::get(Call.getType(), typesOf(plainOperands(Call)), false),
                          "call." + stemOf(Target), *Call.getFunction())),
      Next(targetIndex(Call) + 1), Params(Target.arg_size()) {}

StringRef Lowering::peekMarker() const {
  Value *Operand = Next < Call.arg_size() ? Call.getArgOperand(Next) : nullptr;
  return Operand && isEnzymeMarker(Operand) ? markerName(Operand) : "";
}

Value *Lowering::zeroedSlot(Type *Ty) {
  AllocaInst *Slot = createEntryAlloca(*Thunk, Ty);
  B.CreateMemSet(Slot, B.getInt8(0), DL.getTypeAllocSize(Ty), Slot->getAlign());
  return Slot;
}

Value *Lowering::loadTangents(const Passed &P, Type *Ty) {
  SmallVector<Value *> Loaded(Width, Constant::getNullValue(Ty));
  for (auto [Slot, Tangent] : zip(P.Tangents, Loaded))
    Tangent = B.CreateLoad(Ty, Slot);
  return packBatch(B, Loaded);
}

Expected<Value *> Lowering::take(Type *Ty, const Twine &What) {
  if (Next == Call.arg_size() || !peekMarker().empty())
    return refuseRequest("the call lacks " + What,
                         "pass every argument, each 'enzyme_dup' one followed by its shadow");
  Value *Given = Thunk->getArg(Next++);
  if (Ty->isPointerTy() && isZero(Call.getArgOperand(Next - 1)))
    return Constant::getNullValue(Ty);
  if (Value *Converted = convert(B, Given, Ty))
    return Converted;
  return refuseRequest(What + " has the type " + printed(*Given->getType()) + " and should have " +
                           printed(*Ty),
                       "pass a value of the parameter's type, such as 2.0 for 2");
}

/// A struct may be in registers for the target and in memory for the call, or the other way round.
Expected<SmallVector<Value *>> Lowering::take(SourceParameter Param, const Twine &What) {
  const Argument &Head = *Target.getArg(Param.First);
  const bool Exists = Next < Call.arg_size() && peekMarker().empty();
  SmallVector<Value *> Parts;
  if (Exists && Head.hasByValAttr() && !Call.getArgOperand(Next)->getType()->isPointerTy()) {
    const uint64_t Size = DL.getTypeAllocSize(Head.getParamByValType());
    Parts.push_back(zeroedSlot(ArrayType::get(B.getInt128Ty(), divideCeil(Size, 16) + 1)));
    for (uint64_t At = 0; At < Size && Next < Call.arg_size(); At += SourceParameter::PartBytes)
      B.CreateAlignedStore(Thunk->getArg(Next++), B.CreatePtrAdd(Parts[0], B.getInt64(At)),
                           Align(1));
    if (Size <= uint64_t(2) * SourceParameter::PartBytes)
      return Parts;
    return refuseRequest(What + " should be a struct", "pass the whole struct");
  }
  const bool InMemory =
      Exists && Call.isByValArgument(Next) && (Param.Count > 1 || !Head.getType()->isPointerTy());
  Value *Struct = InMemory ? Thunk->getArg(Next++) : nullptr;
  for (unsigned Part = 0; Part < Param.Count; ++Part) {
    Type *Ty = Target.getArg(Param.First + Part)->getType();
    Expected<Value *> Taken =
        Struct
            ? B.CreateAlignedLoad(Ty, B.CreateConstGEP1_32(B.getInt64Ty(), Struct, Part), Align(1))
            : take(Ty, What);
    if (!Taken)
      return Taken.takeError();
    Parts.push_back(*Taken);
  }
  return Parts;
}

Error Lowering::readOptions() {
  for (StringRef Name; isOption(Name = peekMarker());) {
    ++Next;
    ReturnsPrimal |= Name == "enzyme_primal_return";
    if (Name == "enzyme_primal_return" || Name == "enzyme_runtime_activity")
      continue;
    const bool IsTape = Name == "enzyme_tape";
    Expected<Value *> Operand =
        take(IsTape ? cast<Type>(B.getPtrTy()) : B.getInt64Ty(), "the value of '" + Name + "'");
    if (!Operand)
      return Operand.takeError();
    const auto *Number = dyn_cast<ConstantInt>(lookThrough(Call.getArgOperand(Next - 1)));
    if (Name == "enzyme_width") {
      const uint64_t Asked = Number ? Number->getLimitedValue() : 0;
      if (Error E = checkDirections(Asked))
        return E;
      if (Asked != Width && (Kind > Entry::Forward || any_of(Params, [](const Passed &P) {
                               return P.Kind != Role::Constant;
                             })))
        return refuseRequest(
            "'enzyme_width' is out of place",
            "put it before the arguments of __enzyme_autodiff or __enzyme_fwddiff");
      Width = Asked;
    } else if (Kind != Entry::FirstSweep && Kind != Entry::SecondSweep) {
      return refuseRequest("'" + Name + "' belongs to __enzyme_augmentfwd and __enzyme_reverse",
                           "leave it out");
    } else if (IsTape) {
      TapeBuffer = *Operand;
    } else {
      emitStop(B, Wanted.runtime(),
               "'enzyme_allocated' is too small; __enzyme_augmentsize gives the size",
               B.CreateICmpUGE(*Operand, B.getInt64(DL.getPointerSize())));
    }
  }
  return Error::success();
}

/// Whether operand \p Index and the next are the two halves of one struct.
static bool passesStruct(const CallBase &Call, unsigned Index, const Argument &Head) {
  if (Index < Call.arg_size() && Call.isByValArgument(Index))
    return true;
  if (Index + 1 >= Call.arg_size())
    return false;
  // Clang promises `noundef` for each scalar, and not for the parts of a struct.
  if (!Head.hasAttribute(Attribute::NoUndef))
    return !Call.paramHasAttr(Index, Attribute::NoUndef);
  return true;
}

Error Lowering::readParameter(SourceParameter Param, unsigned Number) {
  if (Error E = readOptions())
    return E;
  const StringRef Marker = peekMarker();
  const std::string What = "argument " + utostr(Number);
  Next += Marker.empty() ? 0 : 1;
  Value *Stride = nullptr;
  if (Marker == "enzyme_dupv")
    if (Error E = take(B.getInt64Ty(), "the stride of " + What).moveInto(Stride))
      return E;
  const Argument &Head = *Target.getArg(Param.First);
  if (Param.Count > 1 && !passesStruct(Call, Next, Head)) {
    // The call passes the members one by one.
    Next -= Marker.empty() ? 0 : 1;
    if (Error E = readParameter({Param.First, 1}, Number))
      return E;
    return readParameter({Param.First + 1, 1}, Number);
  }

  const auto Parts =
      make_range(Target.arg_begin() + Param.First, Target.arg_begin() + Param.First + Param.Count);
  const bool HasPointer =
      any_of(Parts, [](const Argument &A) { return A.getType()->isPointerTy(); });
  const bool HasFloats = any_of(Parts, [](const Argument &A) { return holdsFloats(A.getType()); });
  const bool HidesFloats = any_of(Parts, hidesFloats), IsForward = Kind == Entry::Forward;
  const bool IsDup =
      Marker.empty() ? HasPointer || (HasFloats && IsForward) : Marker.starts_with("enzyme_dup");
  const bool IsOut = Marker.empty() ? HasFloats && !IsDup : Marker == "enzyme_out";
  const bool ReturnsStruct = IsOut && Head.hasByValAttr() && Kind == Entry::Reverse;
  if (IsOut && !ReturnsStruct && (IsForward || HasPointer || !(HasFloats || HidesFloats)))
    return refuseRequest(
        What + " cannot be 'enzyme_out', which is for floats passed by value in reverse mode",
        "mark it 'enzyme_dup' and pass a shadow, or mark it 'enzyme_const'");

  Expected<SmallVector<Value *>> Primal = take(Param, What);
  if (!Primal)
    return Primal.takeError();
  const bool ShadowIsCopied =
      Head.hasByValAttr() && Next < Call.arg_size() &&
      (Call.isByValArgument(Next) || !Call.getArgOperand(Next)->getType()->isPointerTy());
  if (IsDup && !IsForward && (HasFloats || !HasPointer || ShadowIsCopied))
    return refuseRequest(What + " is passed by value, so its shadow cannot receive a gradient",
                         "mark it 'enzyme_out', or pass it by pointer");
  if (Stride && Width > 1 && (Param.Count > 1 || !HasPointer || ShadowIsCopied))
    return refuseRequest(What + " cannot be 'enzyme_dupv', which is for pointers",
                         "mark it 'enzyme_dup' and pass one tangent for each direction");
  SmallVector<SmallVector<Value *>> Tangents;
  for (const unsigned Direction : seq(IsDup ? Width : 0))
    if (Stride && Direction)
      Tangents.push_back({B.CreatePtrAdd(Tangents.back()[0], Stride)});
    else if (Error E = take(Param, "the shadow of " + What).moveInto(Tangents.emplace_back()))
      return E;

  for (auto [Index, Part] : enumerate(Parts)) {
    Passed &P = Params[Part.getArgNo()];
    P.Primal = (*Primal)[Index];
    P.Returned = ReturnsStruct ? Head.getParamByValType() : nullptr;
    while (ReturnsStruct && P.Tangents.size() < Width)
      P.Tangents.push_back(zeroedSlot(P.Returned));
    for (const ArrayRef<Value *> Tangent : Tangents)
      P.Tangents.push_back(Tangent[Index]);
    if (!IsDup && !IsOut)
      continue;
    if (Part.getType()->isPointerTy())
      P.Kind = Role::Shadow;
    else if (holdsFloats(Part.getType()) || hidesFloats(Part))
      P.Kind = Role::Value;
    else if (IsOut)
      P.Returned = Part.getType();
  }
  return Error::success();
}

Error Lowering::readEnd() {
  if (Error E = readOptions())
    return E;
  if (Kind == Entry::SecondSweep) {
    if (Next < Call.arg_size() && holdsFloats(Call.getArgOperand(Next)->getType()) &&
        holdsFloats(Target.getReturnType()))
      if (Error E = take(Target.getReturnType(), "the seed").moveInto(Seed))
        return E;
    if (Error E = readOptions())
      return E;
    if (TapeBuffer)
      Tape = B.CreateAlignedLoad(B.getPtrTy(), TapeBuffer, Align(1));
    else if (Error E = take(B.getPtrTy(), "the tape").moveInto(Tape))
      return E;
  }
  if (Next == Call.arg_size())
    return Error::success();
  return refuseRequest("the call has " + Twine(Call.arg_size() - Next) + " operands too many",
                       Kind == Entry::Forward
                           ? "pass no tangent for an integer or an 'enzyme_const' argument"
                           : "pass shadows only for pointers that are not 'enzyme_const'");
}

Job Lowering::makeJob() const {
  Job J;
  J.Target = &Target;
  J.Width = Width;
  J.Kind = Kind == Entry::Forward ? Form::Pushforward : Form::Gradient;
  if (Kind == Entry::FirstSweep || Kind == Entry::SecondSweep)
    J.Kind = Form::VJP;
  for (const Argument &Param : Target.args()) {
    J.Params.push_back(Params[Param.getArgNo()].Kind);
    J.Pointees.push_back(Param.getPointeeInMemoryValueType());
  }
  Type *Returned = Target.getReturnType();
  if (holdsFloats(Returned) || (Kind == Entry::Forward && resultHidesFloats(Target)))
    J.Result = Role::Value;
  else if (Returned->isPointerTy() && Kind == Entry::Forward && Call.getType()->isPointerTy())
    J.Result = Role::Shadow;
  J.NeedsValue = ReturnsPrimal || J.isSplit();
  return J;
}

SmallVector<Value *> Lowering::firstArguments(const Job &J) {
  SmallVector<Value *> Args(map_range(Params, [](const Passed &P) { return P.Primal; }));
  for (const Role Next : {Role::Shadow, Role::Value})
    for (const Passed &P : Params)
      if (P.Kind == Next && (Next == Role::Shadow || J.Kind == Form::Pushforward))
        Args.push_back(packBatch(B, P.Tangents));
  if (J.Kind == Form::Gradient && J.Result == Role::Value)
    Args.push_back(ones(B, J.batchOf(Target.getReturnType())));
  return Args;
}

void Lowering::appendGradients(Value *Packed, unsigned First, unsigned Count,
                               SmallVectorImpl<Value *> &Out) {
  for (const Passed &P : Params)
    if (P.Kind == Role::Value)
      Out.push_back(unpack(B, Packed, First++, Count));
    else if (P.Returned)
      Out.push_back(loadTangents(P, P.Returned));
}

SmallVector<Value *> Lowering::emitFused() {
  const Job J = makeJob();
  Value *Packed = B.CreateCall(Wanted.add(J, siteOf(Call)).First, firstArguments(J));
  const unsigned First = J.returnsValue() ? 1 : 0;
  const unsigned Count = First + (J.isReverse() ? J.typesOf(Role::Value).size()
                                                : unsigned(J.Result != Role::Constant));
  const Argument *Memory = resultParameter(Target);
  SmallVector<Value *> Results;
  if (First)
    Results.push_back(unpack(B, Packed, 0, Count));
  if (Memory && ReturnsPrimal)
    Results.push_back(
        B.CreateLoad(Memory->getParamStructRetType(), Params[Memory->getArgNo()].Primal));
  if (J.isReverse())
    appendGradients(Packed, First, Count, Results);
  else if (Memory)
    Results.push_back(loadTangents(Params[Memory->getArgNo()], Memory->getParamStructRetType()));
  else if (Count > First)
    Results.push_back(unpack(B, Packed, First, Count));
  return Results;
}

// What a program knows as the tape is a record of the job's tape, its pullback, its release, a
// hash of its roles, and the shadows. The second sweep may thus be in another module.
enum RecordField : uint8_t { TapeField, PullbackField, ReleaseField, RolesField, FirstShadowField };

static Value *rolesCode(IRBuilderBase &B, const Job &J) {
  uint64_t Code = 0;
  for (const Role Param : J.Params)
    Code = (Code * 3) + static_cast<unsigned>(Param);
  return B.CreateIntToPtr(B.getInt64(Code), B.getPtrTy());
}

SmallVector<Value *> Lowering::emitFirstSweep() {
  const Job J = makeJob();
  const Request &Split = Wanted.add(J, siteOf(Call));
  const SmallVector<Value *> Args = firstArguments(J);
  Value *Packed = B.CreateCall(Split.First, Args);
  const unsigned Count = J.returnsValue() ? 2 : 1;
  SmallVector<Value *> Fields{unpack(B, Packed, Count - 1, Count), Split.Second, Split.Release,
                              rolesCode(B, J)};
  append_range(Fields, drop_begin(Args, Params.size()));
  Value *Record =
      callLibrary(B, "malloc", B.getPtrTy(), B.getInt64(Fields.size() * DL.getPointerSize()));
  emitStop(B, Wanted.runtime(), "out of memory for the tape", B.CreateIsNotNull(Record));
  for (auto [Index, Field] : enumerate(Fields))
    B.CreateStore(Field, recordField(Record, Index));

  SmallVector<Value *> Results;
  if (TapeBuffer)
    B.CreateAlignedStore(Record, TapeBuffer, Align(1));
  else
    Results.push_back(Record);
  if (J.returnsValue() && (TapeBuffer || !Call.getType()->isPointerTy()))
    Results.push_back(unpack(B, Packed, 0, Count));
  return Results;
}

SmallVector<Value *> Lowering::emitSecondSweep() {
  const Job J = makeJob();
  auto Read = [&](unsigned Index) { return B.CreateLoad(B.getPtrTy(), recordField(Tape, Index)); };
  const StringRef Message =
      "__enzyme_reverse needs the markers and shadows that __enzyme_augmentfwd had";
  emitStop(B, Wanted.runtime(), Message, B.CreateICmpEQ(Read(RolesField), rolesCode(B, J)));
  const SmallVector<Value *> First = firstArguments(J);
  for (auto [Index, Shadow] : enumerate(drop_begin(First, Params.size())))
    emitStop(B, Wanted.runtime(), Message, B.CreateICmpEQ(Read(FirstShadowField + Index), Shadow));

  SmallVector<Value *> Args{Read(TapeField)}, Results;
  if (J.Result == Role::Value)
    Args.push_back(Seed ? Seed : ones(B, Target.getReturnType()));
  Value *Packed = B.CreateCall(J.secondType(), Read(PullbackField), Args);
  B.CreateCall(FunctionType::get(B.getVoidTy(), B.getPtrTy(), false), Read(ReleaseField), Args[0]);
  callLibrary(B, "free", B.getVoidTy(), Tape);
  appendGradients(Packed, 0, J.typesOf(Role::Value).size(), Results);
  return Results;
}

/// Returns \p Results as the call's type: scalar by scalar, or else as the bytes of their struct.
Error Lowering::deliver(ArrayRef<Value *> Results) {
  Type *Ty = Call.hasStructRetAttr() ? Call.getParamStructRetType(0) : Call.getType();
  Value *Whole = Ty->isVoidTy() ? nullptr : Constant::getNullValue(Ty);
  if (!Results.empty() && (Call.hasStructRetAttr() || !Call.use_empty())) {
    Value *Packed = pack(B, Results);
    const Pieces From = scalarsOf(DL, Packed->getType()), To = scalarsOf(DL, Ty);
    auto IsAlike = [](Piece X, Piece Y) {
      return X.Ty->isFloatingPointTy() == Y.Ty->isFloatingPointTy();
    };
    const bool ByScalar = std::ranges::equal(From, To, IsAlike);
    const bool IsCoerced = any_of(To, [](Piece P) { return P.Ty->isIntegerTy(); }) ||
                           any_of(From, [](Piece P) { return P.Ty->isIntegerTy(); });
    const bool ByBytes =
        IsCoerced && !From.empty() && From.size() != To.size() &&
        From.back().Offset + byteSize(DL, From.back().Ty) <= byteSize(DL, Ty) &&
        alignTo(byteSize(DL, Ty), 8) == alignTo(byteSize(DL, Packed->getType()), 8);
    auto Mismatch = [&] {
      return refuseRequest("the call returns " + printed(*Ty) + " and the derivative gives " +
                               printed(*Packed->getType()),
                           "declare it with that result, as a struct if there are several");
    };
    if (!ByScalar && !ByBytes)
      return Mismatch();
    for (auto [Index, P] : enumerate(From)) {
      Value *Scalar = extractPiece(B, Packed, P);
      if (ByScalar && !(Scalar = convert(B, Scalar, To[Index].Ty)))
        return Mismatch();
      Whole = insertPiece(B, Whole, Scalar, ByScalar ? To[Index].Offset : P.Offset);
    }
  }
  if (Call.hasStructRetAttr())
    B.CreateAlignedStore(Whole, Thunk->getArg(0), Call.getParamAlign(0));
  emitReturn(B, Whole);
  return Error::success();
}

Error Lowering::run() {
  if (Target.isVarArg())
    return refuseRequest("it is variadic", "request the derivative of a function that calls it");
  if (Error E = readOptions())
    return E;
  if (const Argument *Memory = resultParameter(Target)) {
    if (Kind != Entry::Reverse && Kind != Entry::Forward)
      return refuseRequest("it returns a struct in memory, which cannot outlive the first sweep",
                           "write the result through a pointer parameter");
    Type *Ty = Memory->getParamStructRetType();
    Passed &P = Params[Memory->getArgNo()] = {Role::Shadow, zeroedSlot(Ty), {}};
    while (P.Tangents.size() < Width) {
      P.Tangents.push_back(zeroedSlot(Ty));
      if (Kind == Entry::Reverse)
        B.CreateStore(ones(B, Ty), P.Tangents.back());
    }
  }
  for (auto [Index, Param] : enumerate(sourceParameters(Target)))
    if (Error E = readParameter(Param, Index + 1))
      return E;
  if (Error E = readEnd())
    return E;
  if (Kind == Entry::FirstSweep)
    return deliver(emitFirstSweep());
  return deliver(Kind == Entry::SecondSweep ? emitSecondSweep() : emitFused());
}

/// A variable of the user's may be named like a marker, so it is blamed only if the call is wrong.
static Error blameUnknownMarker(CallBase &Call, Error E) {
  for (Value *Operand : Call.args())
    if (const StringRef Name = markerName(Operand); !Name.empty() && !isEnzymeMarker(Operand)) {
      consumeError(std::move(E));
      return refuseRequest(
          "the marker '" + Name + "' is not supported",
          "the markers are enzyme_const, enzyme_dup, enzyme_dupnoneed, enzyme_dupv, enzyme_out, "
          "enzyme_width, enzyme_primal_return, enzyme_runtime_activity, enzyme_allocated and "
          "enzyme_tape");
    }
  return E;
}

Error lowerEnzymeCall(CallBase &Call, Requests &Wanted) {
  const Entry Kind = entryOf(Call);
  const StringRef Name = identifierIn(Call.getCalledOperand()->getName(), "__enzyme_");
  if (Kind == Entry::Unknown)
    return refuseRequest(
        "'" + Name + "' is not supported",
        "use __enzyme_autodiff, __enzyme_fwddiff, __enzyme_augmentfwd or __enzyme_reverse");
  if (Kind == Entry::TapeSize && Call.getType()->isIntegerTy()) {
    replaceCall(Call, ConstantInt::get(Call.getType(), Call.getDataLayout().getPointerSize()));
    return Error::success();
  }
  if (Kind == Entry::Identity && Call.arg_size() == 1 &&
      Call.getArgOperand(0)->getType() == Call.getType()) {
    replaceCall(Call, Call.getArgOperand(0));
    return Error::success();
  }
  Value *Operand = enzymeTarget(Call);
  if (!Operand)
    return refuseRequest("'" + Name + "' is declared or called wrongly", "pass it a function");
  Function *Target = knownFunction(Operand);
  if (!Target)
    return lackingBody(
        refuseRequest("the function that is passed to '" + Name + "' is not known at compile time",
                      "name it in the call, or name a function that calls the pointer"));

  Lowering Work(Call, *Target, Wanted);
  if (Error E = Work.run()) {
    Work.thunk().eraseFromParent();
    return blameUnknownMarker(Call, std::move(E));
  }
  Call.replaceAllUsesWith(callLike(Call, &Work.thunk(), plainOperands(Call)));
  Call.eraseFromParent();
  return Error::success();
}

} // namespace fluxion
