//===- Teams.cpp - Run the sweeps of a parallel region on a team of threads -------------------===//
// Each thread has its own tape and record, and its second sweep mirrors its own first. Between two
// points of synchronization, a place that one thread wrote was touched by no other, so only the
// transposes of reads can meet. Those are additions, which commute.
//===------------------------------------------------------------------------------------------===//
#include "Transform/Teams.h"

#include "Analysis/Parallelism.h"
#include "Prepare/Regions.h"
#include "Support/Editing.h"
#include "Support/Operations.h"

using namespace llvm;

namespace fluxion {

/// Gives all calls of \p Sweep to a new function of its type, whose entry \p B is left in.
static Function *intercept(IRBuilderBase &B, Function &Sweep) {
  Function *Fork = beginFunction(B, Sweep.getFunctionType(), "fork." + stemOf(Sweep), Sweep);
  Fork->setDoesNotThrow();
  Sweep.replaceAllUsesWith(Fork);
  return Fork;
}

/// `void (tape, record, arguments)`, which calls \p Sweep with the tape and record of one thread.
static Function *createThread(Function &Sweep, bool HasRecord) {
  IRBuilder<> B(Sweep.getContext());
  Function *Thread = beginFunction(
      B, FunctionType::get(B.getVoidTy(), SmallVector<Type *>(3, B.getPtrTy()), false),
      "thread." + stemOf(Sweep), Sweep);
  StructType *Ty = StructType::get(B.getContext(), Sweep.getFunctionType()->params());
  SmallVector<Value *> Args{Thread->getArg(0)};
  for (const unsigned Index : seq<unsigned>(1, Sweep.arg_size()))
    Args.push_back(
        B.CreateLoad(Ty->getElementType(Index), B.CreateStructGEP(Ty, Thread->getArg(2), Index)));
  if (HasRecord)
    Args.back() = Thread->getArg(1);
  B.CreateCall(&Sweep, Args);
  B.CreateRetVoid();
  return Thread;
}

static void fork(const Linearized &Own, Function &Sweep, size_t Globals, Runtime &RT) {
  IRBuilder<> B(Sweep.getContext());
  Function *Fork = intercept(B, Sweep);
  const SmallVector<Value *> Args(make_pointer_range(Fork->args()));
  StructType *Ty = StructType::get(B.getContext(), typesOf(Args));
  Value *Block = B.CreateAlloca(Ty);
  for (auto [Index, Arg] : enumerate(Args))
    B.CreateStore(Arg, B.CreateStructGEP(Ty, Block, Index));
  RT.call(B, &Sweep == Own.First ? "team_first" : "team_second",
          {Args.front(), B.getInt64(Globals), createThread(Sweep, Own.Second), Block,
           Own.Second ? Args.back() : Constant::getNullValue(B.getPtrTy()),
           B.getInt64(Own.ThreadRecordSize)});
  B.CreateRet(PoisonValue::get(Fork->getReturnType()));
}

static bool hasAtomicSum(const Type *Ty) { return Ty->isFloatTy() || Ty->isDoubleTy(); }

static void addAtomically(CallBase &Add, Runtime &RT) {
  IRBuilder<> B(&Add);
  Value *Term = writtenOperand(Add);
  Type *Scalar = Term->getType()->getScalarType();
  if (!hasAtomicSum(Scalar)) {
    emitAtomicLock(B, /*Takes=*/true);
    insertAfter(B, Add);
    return emitAtomicLock(B, /*Takes=*/false);
  }
  const ShadowAddress To = ShadowAddress::of(Add);
  const auto *Vector = dyn_cast<FixedVectorType>(Term->getType());
  for (const unsigned Lane : seq(Vector ? Vector->getNumElements() : 1))
    RT.call(B, Scalar->isFloatTy() ? "add_shared_float" : "add_shared_double",
            {To.Present, B.CreateConstGEP1_64(Scalar, To.Pointer, Lane),
             Vector ? B.CreateExtractElement(Term, Lane) : Term});
  Add.eraseFromParent();
}

static void moveBackAtomically(CallBase &Move, StringRef Type, Runtime &RT) {
  if (RT.typeOf("move_back_shared_" + Type))
    return Move.setCalledFunction(RT.get("move_back_shared_" + Type));
  IRBuilder<> B(&Move);
  emitAtomicLock(B, /*Takes=*/true);
  insertAfter(B, Move);
  emitAtomicLock(B, /*Takes=*/false);
}

static void protectSums(Function &F, const DenseSet<unsigned> &Shared, Runtime &RT) {
  for (CallBase *Call : collect<CallBase>(F))
    if (StringRef Name = Call->getCalledOperand()->getName();
        Name.consume_front(Runtime::Prefix) && Name.consume_front("move_back_"))
      moveBackAtomically(*Call, Name.split('.').first, RT);
    else if (operationOf(Call) == Op::Add && Shared.contains(ShadowAddress::of(*Call).Class))
      addAtomically(*Call, RT);
}

void forkTeams(LinearizedProgram &Code, const Findings &Found, Runtime &RT) {
  if (none_of(Found.Code.functions(), [](const Function *F) { return isRegion(*F); }))
    return;
  const DenseSet<unsigned> Shared = sharedClasses(Found);
  for (auto &[F, Own] : Code.Functions)
    for (Function *Sweep : {Own.First, Own.Second}) {
      if (Sweep && isConcurrent(*F))
        protectSums(*Sweep, Shared, RT);
      if (Sweep && isRegion(*F))
        fork(Own, *Sweep, Found.shadowedGlobals().size(), RT);
    }
}

} // namespace fluxion
