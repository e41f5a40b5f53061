//===- Explanation.h - Fluxion's remarks, by derivative and by source line --------------------===//
#ifndef FLUXION_OPT_EXPLANATION_H
#define FLUXION_OPT_EXPLANATION_H

#include "Support/Printable.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/raw_ostream.h"

#include <map>

namespace fluxion {

class Explanation {
public:
  void add(const llvm::OptimizationRemark &Remark) {
    const bool IsTitle = Remark.getRemarkName() == "Derivative";
    if (IsTitle || Sections.empty())
      Sections.emplace_back();
    if (IsTitle) {
      Sections.back().Title = Remark.getMsg();
      return;
    }
    const llvm::DiagnosticLocation At = Remark.getLocation();
    const Place Where = At.isValid() ? Place(At.getRelativePath(), At.getLine())
                                     : Place(Remark.getFunction().getName(), 0);
    ++Sections.back().Lines[Where][Remark.getMsg()];
  }

  void print(llvm::raw_ostream &OS) const {
    if (Sections.empty())
      OS << "the input asks for no derivative\n";
    for (const Section &S : Sections) {
      OS << S.Title << "\n";
      for (const auto &[Where, Messages] : S.Lines)
        for (const auto &[Message, Count] : Messages)
          OS << "  " << asText(Where.first)
             << (Where.second ? ":" + std::to_string(Where.second) : "") << ": " << Message
             << (Count > 1 ? " (" + std::to_string(Count) + " times)" : "") << "\n";
    }
  }

private:
  /// A file and a line, or without debug info a function and zero.
  using Place = std::pair<std::string, unsigned>;
  /// How often each message came, since inlining and unrolling repeat a line.
  using Tally = llvm::MapVector<std::string, unsigned, std::map<std::string, unsigned>>;
  struct Section {
    std::string Title;
    std::map<Place, Tally> Lines;
  };
  std::vector<Section> Sections;
};

} // namespace fluxion

#endif
