//===- Declarations.cpp - Specs in metadata, in the C header and on the command line ----------===//
//   define float @f(float %x) !fluxion.differentiable !0
//   !0 = !{!"wrt(0) vjp($1)", ptr @f_vjp}
//   !fluxion.witnesses = !{!{ptr @f, !0}}      !fluxion.version = !{!{i32 1}}
//===------------------------------------------------------------------------------------------===//
#include "Request/Declarations.h"

#include "Request/Definer.h"
#include "Request/StandIns.h"
#include "Support/Editing.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace fluxion {

static constexpr StringLiteral ListMetadata = "fluxion.witnesses",
                               VersionMetadata = "fluxion.version";
static constexpr StringLiteral ReleaseName = "fluxion_release";
static constexpr unsigned FormatVersion = 1;

namespace {

struct Bundle {
  StringLiteral Marker;
  SmallVector<Kind, 2> Kinds; ///< Of the members after the original.
};

struct Parsed {
  Declaration From;
  Spec Clauses;
};

class Declarer {
public:
  Declarer(Requests &Wanted, Witnesses &Known, raw_ostream *Types)
      : M(Wanted.module()), Wanted(Wanted), Known(Known), Types(Types) {}
  void run(ArrayRef<Declaration> All);

private:
  Error parse(const Declaration &D);
  Error addWitnesses(const Parsed &P);
  Error define(const Parsed &P);
  Error defineNamed(const Parsed &P, const Signature &Sig, Definer &Maker, Kind K, StringRef Name);
  Error lowerBundle(CallBase &Call, const Bundle &Form);
  void lowerBundles();

  Module &M;
  Requests &Wanted;
  Witnesses &Known;
  raw_ostream *Types;
  DenseMap<const Function *, Parsed> GenericSignatures;
  std::vector<Parsed> Specs;
};

} // namespace

static std::array<Bundle, 2> bundles() {
  return {{{"fluxion.linear_function", {Kind::Transpose}},
           {"fluxion.differentiable_function", {Kind::JVP, Kind::VJP}}}};
}

bool hasDeclarations(const Module &M) {
  const Function *Release = M.getFunction(ReleaseName);
  return M.getNamedMetadata(ListMetadata) || M.getNamedMetadata(VersionMetadata) ||
         (Release && Release->isDeclaration()) || any_of(M, [](const Function &F) {
           return F.hasMetadata(SpecMetadata) ||
                  (F.isDeclaration() && any_of(bundles(), [&](const Bundle &Form) {
                     return F.getName().starts_with(Form.Marker);
                   }));
         });
}

/// Each function with each of its specs, once.
static SetVector<std::pair<Function *, MDNode *>> listedSpecs(Module &M) {
  SetVector<std::pair<Function *, MDNode *>> Found;
  for (Function &F : M) {
    SmallVector<MDNode *> Attached;
    F.getMetadata(SpecMetadata, Attached);
    for (MDNode *Node : Attached)
      Found.insert({&F, Node});
  }
  if (const NamedMDNode *List = M.getNamedMetadata(ListMetadata))
    for (const MDNode *Entry : List->operands()) {
      auto *Node =
          Entry->getNumOperands() == 2 ? dyn_cast_or_null<MDNode>(Entry->getOperand(1)) : nullptr;
      auto *F = Node ? mdconst::dyn_extract_or_null<Function>(Entry->getOperand(0)) : nullptr;
      if (F)
        Found.insert({F, Node});
      else if (!Node ||
               Entry->getOperand(0)) // An optimizer leaves null for a function that it erased.
        report(M.getContext(), {},
               "an entry of !" + ListMetadata +
                   " is not a function and a spec; write it as !{ptr @f, !0}");
    }
  return Found;
}

void recordDeclarations(Module &M) {
  const auto Listed = listedSpecs(M);
  if (Listed.empty())
    return;
  LLVMContext &C = M.getContext();
  NamedMDNode *List = M.getOrInsertNamedMetadata(ListMetadata);
  List->clearOperands();
  SmallVector<GlobalValue *> Kept;
  for (auto [F, Node] : Listed) {
    List->addOperand(MDNode::get(C, {ConstantAsMetadata::get(F), Node}));
    Kept.push_back(F);
    for (const MDOperand &Operand : Node->operands())
      if (auto *Rule = mdconst::dyn_extract_or_null<Function>(Operand))
        Kept.push_back(Rule);
  }
  appendToCompilerUsed(M, Kept);
  if (NamedMDNode *Version = M.getOrInsertNamedMetadata(VersionMetadata);
      !Version->getNumOperands())
    Version->addOperand(MDNode::get(
        C, ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(C), FormatVersion))));
}

static bool isKnownVersion(const MDNode *Entry) {
  const auto *Number = Entry->getNumOperands() == 1
                           ? mdconst::dyn_extract_or_null<ConstantInt>(Entry->getOperand(0))
                           : nullptr;
  return Number && Number->getValue() == FormatVersion;
}

SmallVector<Declaration, 0> takeDeclarations(Module &M) {
  SmallVector<Declaration, 0> Found;
  if (const NamedMDNode *Version = M.getNamedMetadata(VersionMetadata);
      Version && !all_of(Version->operands(), isKnownVersion)) {
    report(M.getContext(), {},
           "the module's !" + VersionMetadata + " is not " + Twine(FormatVersion) +
               ", the only format that this Fluxion reads; use a newer Fluxion");
    return Found;
  }
  for (auto [F, Node] : listedSpecs(M)) {
    F->eraseMetadata(M.getMDKindID(SpecMetadata));
    const auto *Text =
        Node->getNumOperands() ? dyn_cast_or_null<MDString>(Node->getOperand(0)) : nullptr;
    if (!Text) {
      report(M.getContext(), {F, "", {}},
             "the !" + SpecMetadata + " of '" + sourceName(*F) +
                 "' does not begin with a spec; write it as !{!\"wrt(0)\"}");
      continue;
    }
    Declaration &D = Found.emplace_back();
    D.Of = F;
    D.Text = Text->getString();
    D.Site.Function = F;
    D.Exports = true;
    for (const MDOperand &Operand : drop_begin(Node->operands()))
      D.Operands.push_back(mdconst::dyn_extract_or_null<Function>(Operand));
  }
  for (const StringRef Name : {ListMetadata, VersionMetadata})
    if (NamedMDNode *Node = M.getNamedMetadata(Name))
      Node->eraseFromParent();
  return Found;
}

Error Declarer::parse(const Declaration &D) {
  const auto Generic = GenericSignatures.find(D.Of);
  const bool Inherits = Generic != GenericSignatures.end() && Generic->second.From.Text != D.Text;
  Expected<Spec> Clauses = Spec::parse(D.Text, M, Inherits ? &Generic->second.Clauses : nullptr);
  if (!Clauses)
    return Clauses.takeError();
  if (D.Style == Convention::C && !Clauses->Rules.empty())
    return refuseRequest("a spec in C names no rule", "register it with FLUXION_RULE");
  if (D.Defines)
    Clauses->Emits.emplace_back(*D.Defines, D.Operands[0]->getName().str());
  // C gives a first sweep and its map in two lines.
  for (Parsed &Other : Specs)
    if (D.Supplies && Other.From.Supplies && Other.From.Of == D.Of &&
        Other.Clauses.Wrt == Clauses->Wrt && Other.Clauses.Unmet == Clauses->Unmet &&
        !Other.Clauses.Rules.contains(*D.Supplies)) {
      Other.From.Operands.push_back(D.Operands[0]);
      Other.Clauses.Rules[*D.Supplies] = Other.From.Operands.size();
      Other.Clauses.Pointers.merge(Clauses->Pointers);
      Other.Clauses.SelfFirst |= Clauses->SelfFirst;
      return Error::success();
    }
  if (D.Supplies)
    Clauses->Rules[*D.Supplies] = 1;
  if (Clauses->SelfFirst && (!Clauses->Self || Clauses->Rules.empty()))
    return refuseRequest("'self_first' describes a rule for a function with a 'self'",
                         "add both, or leave it out");
  Specs.push_back({D, std::move(*Clauses)});
  return Error::success();
}

Error Declarer::addWitnesses(const Parsed &P) {
  Function &F = *P.From.Of;
  const Spec &Clauses = P.Clauses;
  if (Clauses.Rules.empty() && !Clauses.IsInactive && P.From.Exports)
    Known.addDeclaration(F, Clauses.Unmet);
  if (!Clauses.Unmet.empty())
    return Clauses.Emits.empty() ? Error::success()
                                 : refuseRequest("it is differentiable only where " +
                                                     Clauses.Unmet + ", which does not hold",
                                                 "use types that meet the requirement");
  if (Clauses.IsInactive) {
    Known.addInactive(F);
    return Error::success();
  }
  Expected<Signature> Sig = Signature::of(F, Clauses, P.From.Style);
  if (!Sig)
    return Sig.takeError();
  if (!Clauses.Rules.empty())
    return addRules(*Sig, Clauses, P.From.Operands, P.From.Style, Known, Wanted.runtime());
  if (F.isDeclaration() && P.From.Exports)
    return Known.add(importedWitness(*Sig, Clauses.IsLinear, Wanted.runtime()));
  return Error::success();
}

Error Declarer::defineNamed(const Parsed &P, const Signature &Sig, Definer &Maker, Kind K,
                            StringRef Name) {
  const Function &Original = Sig.function();
  GlobalValue *Existing = M.getNamedValue(Name);
  auto *Named = dyn_cast_or_null<Function>(Existing);
  if (Existing && (!Named || !Named->isDeclaration()))
    return refuseRequest("'" + Name + "' is already defined",
                         "only declare it, or choose another name");
  Expected<Shape> S = Named ? Sig.match(*Named, K, P.From.Style) : Sig.shapeOf(K, P.From.Style);
  if (!S)
    return S.takeError();
  if (Types)
    *Types << nameOf(K) << " " << Name << ": " << *S->Type << "\n";
  if (Original.isDeclaration() && P.From.Exports && P.Clauses.Rules.empty())
    return Error::success(); // The module with the body defines it.
  Expected<Function *> Body = Maker.build(K, *S);
  if (!Body)
    return Body.takeError();
  if (!Named) {
    Named = declareShaped(Sig, *S, Name);
    Named->setVisibility(Original.getVisibility());
  }
  defineAs(*Named, **Body);
  if (Original.hasLinkOnceODRLinkage() || Original.hasWeakODRLinkage())
    Named->setLinkage(GlobalValue::WeakODRLinkage);
  return Error::success();
}

Error Declarer::define(const Parsed &P) {
  Function &F = *P.From.Of;
  const Spec &Clauses = P.Clauses;
  if (!Clauses.Unmet.empty() || Clauses.IsInactive)
    return Error::success();
  const Signature Sig = cantFail(Signature::of(F, Clauses, P.From.Style));
  Definer Maker(Sig, Known.entryFor(F, Sig.results()), Wanted, P.From.Site);
  for (const auto &[K, Name] : Clauses.Emits)
    if (Error E = defineNamed(P, Sig, Maker, K, Name))
      return E;
  if (Types && Clauses.Emits.empty())
    for (const Kind K : {Kind::JVP, Kind::Differential, Kind::VJP, Kind::Pullback})
      *Types << nameOf(K) << " of " << F.getName() << ": " << *Sig.shapeOf(K, P.From.Style).Type
             << "\n";
  if (F.isDeclaration() || !Clauses.Rules.empty())
    return Error::success();
  if (Clauses.IsLinear)
    Maker.checkLinearity();
  // Every module that uses a private or an inline function has its body.
  if (P.From.Exports && !F.isDiscardableIfUnused())
    Definer(Sig, F, Wanted, P.From.Site).exportSweeps();
  return Error::success();
}

Error Declarer::lowerBundle(CallBase &Call, const Bundle &Form) {
  const SmallVector<Type *> Members(1 + Form.Kinds.size(), PointerType::getUnqual(M.getContext()));
  StructType *Ty = StructType::get(M.getContext(), Members);
  IRBuilder<> B(&Call);
  StringRef Name = Call.getCalledOperand()->getName().drop_front(Form.Marker.size());
  if (Name.consume_front("_extract.")) {
    const auto *Found = find_if(Form.Kinds, [&](Kind K) { return nameOf(K) == Name; });
    if (Found == Form.Kinds.end() && Name != "original")
      return refuseRequest("a bundle of " + Form.Marker + " has no '" + Name + "'",
                           "extract its original, or its " +
                               join(map_range(Form.Kinds, nameOf), " or "));
    if (Call.getFunctionType() != FunctionType::get(Members[0], Ty, false))
      return refuseRequest("the marker has the type " + printed(*Call.getFunctionType()),
                           "declare it as ptr (" + printed(*Ty) + ")");
    replaceCall(Call,
                B.CreateExtractValue(Call.getArgOperand(0),
                                     Name == "original" ? 0 : 1 + (Found - Form.Kinds.begin())));
    return Error::success();
  }
  auto *Expected =
      FunctionType::get(Ty, SmallVector<Type *>(Members.size() + 1, Members[0]), false);
  if (!Name.empty() || Call.getFunctionType() != Expected)
    return refuseRequest("'" + Call.getCalledOperand()->getName() + "' of type " +
                             printed(*Call.getFunctionType()) + " is no marker",
                         "declare " + Form.Marker + " as " + printed(*Expected));
  Function *F = knownFunction(Call.getArgOperand(0));
  StringRef Text;
  if (!F || !getConstantStringInfo(lookThrough(Call.getArgOperand(1)), Text))
    return refuseRequest("the function or the spec of a bundle is not a constant",
                         "name both in the call");
  auto Clauses = Spec::parse(Text, M);
  if (!Clauses)
    return Clauses.takeError();
  if (!Clauses->Unmet.empty())
    return refuseRequest("it is differentiable only where " + Clauses->Unmet +
                             ", which does not hold",
                         "use types that meet the requirement");
  auto Sig = Signature::of(*F, *Clauses, Convention::IR);
  if (!Sig)
    return Sig.takeError();
  Definer Maker(*Sig, Known.entryFor(*F, Sig->results()), Wanted, siteOf(Call));
  Value *Whole = B.CreateInsertValue(PoisonValue::get(Ty), F, 0);
  for (auto [Index, K] : enumerate(Form.Kinds)) {
    Value *Member = Call.getArgOperand(2 + Index);
    if (isZero(Member)) {
      const Shape S = Sig->shapeOf(K, Convention::IR);
      auto Body = Maker.build(K, S);
      if (!Body)
        return Body.takeError();
      Function *Passed = declareShaped(*Sig, S, F->getName() + "." + nameOf(K));
      defineAs(*Passed, **Body);
      Passed->setLinkage(GlobalValue::InternalLinkage);
      Member = Passed;
    } else if (const Function *Given = knownFunction(Member);
               Given && Given->getFunctionType() != Sig->shapeOf(K, Convention::IR).Type) {
      return Sig->mismatch(*Given, K, Convention::IR);
    }
    Whole = B.CreateInsertValue(Whole, Member, 1 + Index);
  }
  replaceCall(Call, Whole);
  return Error::success();
}

void Declarer::lowerBundles() {
  // In the order of the code, so that what is extracted from a bundle is a constant for the next.
  for (Function *Host : to_vector(make_pointer_range(M)))
    for (CallBase *Call : collect<CallBase>(*Host))
      for (const Bundle &Form : bundles()) {
        const auto *Marker = dyn_cast<Function>(Call->getCalledOperand());
        if (!Marker || !Marker->isDeclaration() || !Marker->getName().starts_with(Form.Marker))
          continue;
        if (Error E = lowerBundle(*Call, Form)) {
          const Function *F = Call->arg_empty() ? nullptr : knownFunction(Call->getArgOperand(0));
          reportRefusal(M.getContext(), std::move(E), F ? sourceName(*F) : "", siteOf(*Call));
          replaceCall(*Call, nullptr);
        }
        break;
      }
}

void Declarer::run(ArrayRef<Declaration> All) {
  auto Fails = [&](const Declaration &D, Error E) {
    const bool Failed = static_cast<bool>(E);
    reportRefusal(M.getContext(), std::move(E), sourceName(*D.Of), D.Site);
    return Failed;
  };
  for (const Declaration &D : All)
    if (std::optional<Spec> Clauses = expectedToOptional(Spec::parse(D.Text, M));
        Clauses && Clauses->IsGenericSignature && !D.Defines && !D.Supplies)
      GenericSignatures[D.Of] = {D, *Clauses};
  for (const Declaration &D : All)
    Fails(D, parse(D));
  std::erase_if(Specs, [&](const Parsed &P) { return Fails(P.From, addWitnesses(P)); });
  for (const Parsed &P : Specs)
    Fails(P.From, define(P));
  if (hasDeclarations(M))
    lowerBundles();
  if (Function *Release = M.getFunction(ReleaseName);
      Release && Release->isDeclaration() && !Release->use_empty())
    if (Function *Body = closureReleaser(*Release);
        Body->getFunctionType() == Release->getFunctionType()) {
      defineAs(*Release, *Body);
      Release->setLinkage(GlobalValue::LinkOnceODRLinkage);
    }
}

void declare(ArrayRef<Declaration> All, Requests &Wanted, Witnesses &Known, raw_ostream *Types) {
  Declarer(Wanted, Known, Types).run(All);
}

} // namespace fluxion
