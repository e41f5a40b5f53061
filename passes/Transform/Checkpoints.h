//===- Checkpoints.h - Rerun marked code in place of taping it --------------------------------===//
#ifndef FLUXION_TRANSFORM_CHECKPOINTS_H
#define FLUXION_TRANSFORM_CHECKPOINTS_H

#include "Analysis/Reruns.h"
#include "Transform/Linearize.h"

namespace fluxion {

/// Logs what each write to state overwrites. Call it right after linearizing.
void logWrites(const Reruns &Plan, Runtime &RT);

/// Hands the sweeps of each marked loop to the runtime's schedule. Call it once they are built.
void scheduleReruns(const Reruns &Plan, LinearizedProgram &Code, Runtime &RT);

} // namespace fluxion

#endif
