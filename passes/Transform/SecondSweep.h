//===- SecondSweep.h - Give each linearized function its second sweep and its tape ------------===//
#ifndef FLUXION_TRANSFORM_SECONDSWEEP_H
#define FLUXION_TRANSFORM_SECONDSWEEP_H

#include "Analysis/Overwrites.h"
#include "Analysis/Scratch.h"
#include "Transform/Linearize.h"
#include "Transform/Scopes.h"

namespace fluxion {

/// What the stages of one job share.
struct Workshop {
  const Job &Wanted;
  const Options &Opts;
  const Findings &Found;
  const Overwrites &Accesses;
  const ScratchClasses &Scratch;
  Runtime &RT;
  Scopes &Aliasing;
};

/// Returns the size of the entry's record.
uint64_t buildSecondSweeps(LinearizedProgram &Code, const Workshop &Shop);

} // namespace fluxion

#endif
