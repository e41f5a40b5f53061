//===- Worklist.h - Give every request its derivative, inner ones first -----------------------===//
#ifndef FLUXION_DRIVER_WORKLIST_H
#define FLUXION_DRIVER_WORKLIST_H

#include "Request/Request.h"
#include "Transform/Engine.h"

#include "llvm/ADT/SetVector.h"

namespace fluxion {

class Worklist {
public:
  Worklist(Requests &Wanted, Engine &Builder) : Wanted(Wanted), Builder(Builder) {}

  /// Defines the functions of all requests. With \p Analysis, it also prints that for each one.
  void run(llvm::StringRef Analysis);

private:
  enum class State : uint8_t { Waiting, Started, Done, Failed };
  struct Item {
    Request *Asked = nullptr;
    State Progress = State::Waiting;
    llvm::SetVector<Item *> Inner;    ///< The requests that the target calls.
    llvm::SetVector<Item *> Possible; ///< Those that it may reach through a function pointer.
  };

  void findInner(Item &Outer);
  void visit(Item &Next, llvm::StringRef Analysis);
  llvm::Error derive(Item &Next, llvm::StringRef Analysis);

  Requests &Wanted;
  Engine &Builder;
  std::deque<Item> Items;
  llvm::DenseMap<const llvm::Function *, Item *> Owners;
};

} // namespace fluxion

#endif
