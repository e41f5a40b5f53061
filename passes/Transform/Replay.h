//===- Replay.h - Run the linear part again later, in its own order ---------------------------===//
#ifndef FLUXION_TRANSFORM_REPLAY_H
#define FLUXION_TRANSFORM_REPLAY_H

#include "Support/Runtime.h"
#include "Transform/Mirror.h"

namespace fluxion {

/// Builds the differential of \p Sweep: a copy of its control flow, with only the linear part.
void replay(Mirror &Sweep, Runtime &RT, bool UsesTripCounts);

} // namespace fluxion

#endif
