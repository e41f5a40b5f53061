//===- Markers.h - What the C and C++ headers say to the pass ---------------------------------===//
#ifndef FLUXION_DRIVER_MARKERS_H
#define FLUXION_DRIVER_MARKERS_H

#include "Prepare/Optimizer.h"
#include "Request/Declarations.h"

namespace fluxion {

/// The one function that the headers call. Its first operand is a string that says what for.
constexpr llvm::StringLiteral MarkerName = "fluxion_plugin_not_loaded";

llvm::SmallVector<llvm::CallBase *> markerCalls(llvm::Module &M);
llvm::StringRef purposeOf(const llvm::CallBase &Marker);

/// Whether \p M calls the marker, or has one of the headers' annotations.
bool usesHeaders(llvm::Module &M);

/// The operands that stand for the function pointer or member pointer of a request.
llvm::SmallVector<llvm::Value *> callableOperands(const llvm::CallBase &Marker);

/// Turns the marker calls and annotations into requests, witnesses and \p Declared.
void lowerMarkers(Requests &Wanted, Witnesses &Known, Optimizer &Opt,
                  llvm::SmallVectorImpl<Declaration> &Declared);

} // namespace fluxion

#endif
