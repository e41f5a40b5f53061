//===- Origins.cpp - Which pointers may come without a shadow ---------------------------------===//
#include "Analysis/Origins.h"

#include "Analysis/Moves.h"
#include "Library/Library.h"
#include "Support/Bytes.h"
#include "Support/Operations.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace fluxion {

static constexpr uint8_t PointerWidths[] = {MemoryGraph::PointerSize, MemoryGraph::PointerSize};

bool isShadowableGlobal(const Value *Object) {
  const auto *Global = dyn_cast<GlobalVariable>(Object);
  return Global && !Global->isConstant() &&
         byteSize(Global->getParent()->getDataLayout(), Global->getValueType());
}

/// Whether \p U points into the same block as its operand \p Base.
static bool offsets(const Instruction &U, const Value &Base) {
  if (isa<GetElementPtrInst>(U))
    return U.getOperand(0) == &Base;
  if (const auto *Call = dyn_cast<CallBase>(&U)) {
    const std::optional<unsigned> Inside = describe(*Call).find("RW");
    return Call->getIntrinsicID() == Intrinsic::threadlocal_address ||
           (Inside && Call->getArgOperand(*Inside) == &Base);
  }
  return addressOperand(U) == &Base;
}

static bool returnsForeign(const Program &P, const CallBase &Call) {
  const LibraryCall Row = describe(Call);
  const Op Kind = operationOf(&Call);
  return !P.calleeOf(Call) && !isa<IntrinsicInst>(Call) &&
         (Kind == Op::None || Kind == Op::Shadow) && Row.Kind != Effect::Allocates &&
         Row.Kind != Effect::AllocatesOnTape && !Row.find("RW");
}

Origins::Origins(const Program &P, const Job &Wanted, const MemoryGraph &G)
    : G(G), Found(G, {PointerWidths, Facts::Forward, 0, false}) {
  const auto SeedOf = [&](const Node &N) -> Facts::Mask {
    const Value *V = N.Register;
    if (!V) {
      const bool HasConstant = any_of(N.Objects, [](const Value *O) { return isa<Constant>(O); });
      return (N.is(Node::Foreign) || N.hasMutableGlobal() ? Foreign : 0) |
             (N.is(Node::Visible | Node::Callback | Node::Thrown) || HasConstant ? Unsure : 0);
    }
    if (const auto *Arg = dyn_cast<Argument>(V); Arg && Arg->getParent() == &P.entry())
      return Wanted.Params[Arg->getArgNo()] == Role::Shadow ? 0 : Foreign;
    if (isa<Constant>(V)) {
      const Value *Object = getUnderlyingObject(V);
      const auto *Global = dyn_cast<GlobalVariable>(Object);
      if (isShadowableGlobal(Object))
        return G[G.pointeeOf(Object)->Node].is(Node::Written) ? 0 : Unsure;
      return Global && !Global->isConstant() ? Foreign : Unsure;
    }
    return isa<CallBase>(V) && returnsForeign(P, *cast<CallBase>(V)) ? Foreign : 0;
  };
  for (const NodeId Id : seq<NodeId>(0, G.size()))
    if (G.isRoot(Id) && !G[Id].Slots.empty())
      for (const Facts::Mask Seed = SeedOf(G[Id]);
           const int64_t Offset : make_first_range(G[Id].Slots))
        Found.add({Id, Offset}, Seed);
  Found.spread([&](Value &Base) {
    for (const User *U : Base.users())
      if (const auto Register = G.registerOf(U);
          Register && isa<Instruction>(U) && offsets(*cast<Instruction>(U), Base))
        Found.add(*Register, of(&Base));
  });
}

Facts::Mask Origins::of(const Value *Pointer) const {
  const std::optional<Cell> Register = G.registerOf(Pointer);
  return Register ? Found.at(*Register) : Facts::Mask{Unsure};
}

} // namespace fluxion
