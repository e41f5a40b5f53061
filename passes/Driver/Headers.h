//===- Headers.h - Answer the markers and annotations of the headers --------------------------===//
#ifndef FLUXION_DRIVER_HEADERS_H
#define FLUXION_DRIVER_HEADERS_H

#include "Prepare/Optimizer.h"
#include "Request/Declarations.h"

namespace fluxion {

/// Turns the marker calls and annotations into requests, witnesses and \p Declared.
void lowerMarkers(Requests &Wanted, Witnesses &Known, Optimizer &Opt,
                  llvm::SmallVectorImpl<Declaration> &Declared);

} // namespace fluxion

#endif
