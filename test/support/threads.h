/* Compares derivatives on several numbers of threads with the serial ones. */
#ifndef THREADS_H
#define THREADS_H

#include "check.h"

/* Debian has <omp.h> for one version of LLVM at a time. */
#ifdef __cplusplus
extern "C" {
#endif
void omp_set_num_threads(int), omp_set_max_active_levels(int);
int omp_get_thread_num(void), omp_get_num_threads(void);
#ifdef __cplusplus
}
#endif

/* One thread must match finite differences, and 2 and 7 must match one to rounding, every time. */
#define CHECK_ON_THREADS(f, x, n)                                                                  \
  do {                                                                                             \
    double serial_[n] = {0}, scratch_[n], want_[n];                                                \
    omp_set_num_threads(1);                                                                        \
    for (int i_ = 0; i_ < (n); i_++)                                                               \
      want_[i_] = check_difference(f, x, n, i_, 1e-4);                                             \
    for (int run_ = 0; run_ < 11; run_++) {                                                        \
      omp_set_num_threads(run_ == 0 ? 1 : run_ % 2 ? 2 : 7);                                       \
      memset(scratch_, 0, sizeof scratch_);                                                        \
      CHECK_BOTH_MODES_(f, x, n, want_, scratch_, run_ ? 1e-11 : 1e-7);                            \
      if (run_ == 0) {                                                                             \
        __enzyme_autodiff_void((void *)f, enzyme_dup, x, serial_, enzyme_const, n);                \
        memcpy(want_, serial_, sizeof want_);                                                      \
      }                                                                                            \
    }                                                                                              \
  } while (0)

#endif
