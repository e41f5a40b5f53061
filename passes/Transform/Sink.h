//===- Sink.h - Move linear work into the branch that uses it ---------------------------------===//
#ifndef FLUXION_TRANSFORM_SINK_H
#define FLUXION_TRANSFORM_SINK_H

#include "Transform/Linear.h"

namespace fluxion {

/// The second sweep then skips that work wherever the first skipped the branch.
void sinkLinearWork(Linearized &Own);

} // namespace fluxion

#endif
