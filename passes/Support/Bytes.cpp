//===- Bytes.cpp - View a register as bytes ---------------------------------------------------===//
#include "Support/Bytes.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace fluxion {

static const DataLayout &layoutOf(const IRBuilderBase &B) {
  return B.GetInsertBlock()->getModule()->getDataLayout();
}

static unsigned memberCount(Type *Aggregate) {
  return Aggregate->isStructTy() ? Aggregate->getStructNumElements()
                                 : Aggregate->getArrayNumElements();
}

uint64_t byteSize(const DataLayout &DL, Type *Ty) {
  return Ty->isSized() ? DL.getTypeStoreSize(Ty).getKnownMinValue() : 0;
}

uint64_t memberOffset(const DataLayout &DL, Type *Aggregate, ArrayRef<unsigned> Indices) {
  uint64_t Offset = 0;
  for (const unsigned Index : Indices) {
    Type *Member = ExtractValueInst::getIndexedType(Aggregate, Index);
    auto *Struct = dyn_cast<StructType>(Aggregate);
    Offset += Struct ? DL.getStructLayout(Struct)->getElementOffset(Index)
                     : Index * DL.getTypeAllocSize(Member);
    Aggregate = Member;
  }
  return Offset;
}

static void addScalars(const DataLayout &DL, Piece Whole, uint64_t Limit, Pieces &Scalars) {
  if (auto *Vector = dyn_cast<FixedVectorType>(Whole.Ty)) {
    for (unsigned I = 0; I < Vector->getNumElements(); ++I)
      Scalars.push_back({Whole.Offset + (I * DL.getTypeSizeInBits(Vector->getElementType()) / 8),
                         Vector->getElementType()});
  } else if (Whole.Ty->isAggregateType()) {
    for (unsigned I = 0, E = memberCount(Whole.Ty); I < E; ++I) {
      const uint64_t Offset = Whole.Offset + memberOffset(DL, Whole.Ty, I);
      if (Offset > Limit)
        return;
      addScalars(DL, {Offset, ExtractValueInst::getIndexedType(Whole.Ty, I)}, Limit, Scalars);
    }
  } else if (Whole.Ty->isSized()) {
    Scalars.push_back(Whole);
  }
}

Pieces scalarsOf(const DataLayout &DL, Type *Ty, uint64_t Limit) {
  Pieces Scalars;
  addScalars(DL, {0, Ty}, Limit, Scalars);
  return Scalars;
}

/// Reinterprets \p V as \p Ty, which has the same size. Neither is an aggregate.
static Value *reinterpret(IRBuilderBase &B, Value *V, Type *Ty) {
  if (V->getType() == Ty)
    return V;
  if (V->getType()->isPtrOrPtrVectorTy())
    V = B.CreatePtrToInt(V, layoutOf(B).getIntPtrType(V->getType()));
  if (Ty->isPtrOrPtrVectorTy())
    return B.CreateIntToPtr(B.CreateBitCast(V, layoutOf(B).getIntPtrType(Ty)), Ty);
  return B.CreateBitCast(V, Ty);
}

static Value *asInteger(IRBuilderBase &B, Value *V) {
  return reinterpret(B, V, B.getIntNTy(layoutOf(B).getTypeSizeInBits(V->getType())));
}

/// The member of \p Aggregate in which the byte at \p Offset lies.
static unsigned memberAt(const DataLayout &DL, Type *Aggregate, uint64_t Offset) {
  if (auto *Struct = dyn_cast<StructType>(Aggregate))
    return DL.getStructLayout(Struct)->getElementContainingOffset(Offset);
  return Offset / DL.getTypeAllocSize(Aggregate->getArrayElementType());
}

/// A vector of \p P's type that covers \p Whole and has \p P as an element, if there is one.
static Type *vectorAround(const DataLayout &DL, Type *Whole, Piece P) {
  const uint64_t Bits = DL.getTypeSizeInBits(Whole), PieceBits = DL.getTypeSizeInBits(P.Ty);
  if (!Whole->isVectorTy() || P.Ty->isVectorTy() || Bits % PieceBits || P.Offset * 8 % PieceBits)
    return nullptr;
  return FixedVectorType::get(P.Ty, Bits / PieceBits);
}

Value *extractPiece(IRBuilderBase &B, Value *Whole, Piece P) {
  const DataLayout &DL = layoutOf(B);
  Type *Ty = Whole->getType();
  if (Ty == P.Ty)
    return Whole;
  if (Ty->isAggregateType()) {
    const unsigned Member = memberAt(DL, Ty, P.Offset);
    const uint64_t Inside = P.Offset - memberOffset(DL, Ty, Member);
    if (Inside >= byteSize(DL, ExtractValueInst::getIndexedType(Ty, Member)))
      return Constant::getNullValue(P.Ty); // Padding.
    return extractPiece(B, B.CreateExtractValue(Whole, Member), {Inside, P.Ty});
  }
  if (Type *Vector = vectorAround(DL, Ty, P))
    return B.CreateExtractElement(reinterpret(B, Whole, Vector), P.Offset / byteSize(DL, P.Ty));
  Value *Bits = asInteger(B, Whole);
  if (P.Offset)
    Bits = B.CreateLShr(Bits, P.Offset * 8);
  return reinterpret(B, B.CreateZExtOrTrunc(Bits, B.getIntNTy(DL.getTypeSizeInBits(P.Ty))), P.Ty);
}

Value *insertPiece(IRBuilderBase &B, Value *Whole, Value *Part, uint64_t Offset) {
  const DataLayout &DL = layoutOf(B);
  Type *Ty = Whole->getType();
  if (Ty == Part->getType())
    return Part;
  if (Ty->isAggregateType()) {
    const unsigned Member = memberAt(DL, Ty, Offset);
    const uint64_t Inside = Offset - memberOffset(DL, Ty, Member);
    if (Inside >= byteSize(DL, ExtractValueInst::getIndexedType(Ty, Member)))
      return Whole; // Padding.
    return B.CreateInsertValue(
        Whole, insertPiece(B, B.CreateExtractValue(Whole, Member), Part, Inside), Member);
  }
  if (Type *Vector = vectorAround(DL, Ty, {Offset, Part->getType()}))
    return reinterpret(B,
                       B.CreateInsertElement(reinterpret(B, Whole, Vector), Part,
                                             Offset / byteSize(DL, Part->getType())),
                       Ty);
  Value *Bits = asInteger(B, Whole), *PartBits = asInteger(B, Part);
  const unsigned Width = Bits->getType()->getIntegerBitWidth();
  const unsigned End =
      std::min<unsigned>(Width, (Offset * 8) + PartBits->getType()->getIntegerBitWidth());
  Value *Shifted = B.CreateZExtOrTrunc(PartBits, Bits->getType());
  if (Offset)
    Shifted = B.CreateShl(Shifted, Offset * 8);
  if (End - (Offset * 8) < Width)
    Shifted = B.CreateOr(Shifted, B.CreateAnd(Bits, ~APInt::getBitsSet(Width, Offset * 8, End)));
  return reinterpret(B, Shifted, Ty);
}

Value *isNonZero(IRBuilderBase &B, Value *V) {
  Type *Ty = V->getType();
  if (Ty->isAggregateType()) {
    Value *Any = B.getFalse();
    for (unsigned I = 0; I < memberCount(Ty); ++I)
      Any = B.CreateOr(isNonZero(B, B.CreateExtractValue(V, I)), Any);
    return Any;
  }
  if (Ty->isFPOrFPVectorTy())
    V = B.CreateFCmpUNE(V, Constant::getNullValue(Ty));
  return V->getType()->isIntegerTy(1) ? V : B.CreateIsNotNull(asInteger(B, V));
}

} // namespace fluxion
