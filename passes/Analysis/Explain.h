//===- Explain.h - Tell the user what is active, and which built-in rules apply ---------------===//
#ifndef FLUXION_ANALYSIS_EXPLAIN_H
#define FLUXION_ANALYSIS_EXPLAIN_H

#include "Analysis/Findings.h"

namespace fluxion {

/// The remark that precedes all others of one job.
void announce(const Program &P, const Job &Wanted);

void explainActivity(const Findings &Found);

} // namespace fluxion

#endif
