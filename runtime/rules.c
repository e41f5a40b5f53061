// The helpers of rules.h.
#include "rules.h"

void fx_overwrite(void *pointer) { (void)pointer; }

FX_INLINE void *fx_identity(struct fx_tape *tape, unsigned facts, void *data) {
  (void)tape, (void)facts;
  return data;
}
