// What the schedule of checkpoints and their pool of blocks know of each other.
#ifndef FLUXION_RUNTIME_CHECKPOINTS_H
#define FLUXION_RUNTIME_CHECKPOINTS_H

#include "tape.h"

struct fx_bin;

// Call it before changing state, so that the change can be undone.
void fx_log_write(struct fx_tape *tape, void *address, size_t size);

// The list of bins. It exists once a checkpoint has begun.
struct fx_bin **fx_bins_of(const struct fx_tape *tape);
void fx_free_bins(struct fx_bin *bin);

#endif
