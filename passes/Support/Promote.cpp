//===- Promote.cpp - Turn many short-lived stack slots into registers -------------------------===//
#include "Support/Promote.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace fluxion {

/// The last block outside all loops that comes before each access to \p Slot.
static BasicBlock *startOfLife(AllocaInst &Slot, const DominatorTree &DT, const LoopInfo &LI) {
  const DomTreeNode *Start = nullptr;
  for (const User *Access : Slot.users())
    if (const DomTreeNode *Next = DT.getNode(cast<Instruction>(Access)->getParent()))
      for (Start = Start ? Start : Next; !DT.dominates(Start, Next);)
        Start = Start->getIDom();
  if (!Start)
    return Slot.getParent();
  while (const Loop *L = LI.getLoopFor(Start->getBlock()))
    Start = DT.getNode(L->getHeader())->getIDom();
  return Start->getBlock();
}

void promoteSlots(ArrayRef<AllocaInst *> Slots, DominatorTree &DT, bool StartAtZero) {
  DT.updateDFSNumbers();
  const LoopInfo LI(DT);
  for (AllocaInst *Slot : Slots) {
    BasicBlock *Start = startOfLife(*Slot, DT, LI);
    Type *Ty = Slot->getAllocatedType();
    IRBuilder<>(Start, Start == Slot->getParent() ? std::next(Slot->getIterator())
                                                  : Start->getFirstInsertionPt())
        .CreateStore(StartAtZero ? Constant::getNullValue(Ty) : PoisonValue::get(Ty), Slot);
    const SmallVector<Instruction *> Accesses(
        map_range(Slot->users(), [](User *Access) { return cast<Instruction>(Access); }));
    SSAUpdater Updater;
    LoadAndStorePromoter(SmallVector<const Instruction *>(Accesses.begin(), Accesses.end()),
                         Updater)
        .run(Accesses);
    Slot->eraseFromParent();
  }
}

BasicBlock *joinBetween(BasicBlock &Definition, BasicBlock &Use, DominatorTree &DT) {
  const DomTreeNode *Fork = DT.getNode(&Definition), *End = DT.getNode(&Use);
  while (!DT.dominates(Fork, End))
    Fork = Fork->getIDom();
  for (const DomTreeNode *Next : Fork->children())
    if (DT.dominates(Next, End))
      return Next->getBlock();
  return &Use;
}

} // namespace fluxion
