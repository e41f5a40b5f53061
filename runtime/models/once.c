// Models of pthread_once and std::call_once, which show the call that the library would hide.
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

// The states of a pthread_once_t, which other threads may pass to the real function meanwhile.
enum { FRESH, RUNNING, DONE };

// Waits until the flag is done, or this thread is the one to run its function.
__attribute__((nothrow)) bool fx_claim_once(int *flag) {
  for (int state = FRESH; !__atomic_compare_exchange_n(flag, &state, RUNNING, false,
                                                       __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE);
       state = FRESH) {
    if (state & DONE)
      return false;
    sched_yield();
  }
  return true;
}

__attribute__((nothrow)) void fx_end_once(int *flag, int state) {
  __atomic_store_n(flag, state, __ATOMIC_RELEASE);
  syscall(SYS_futex, flag, FUTEX_WAKE_PRIVATE, INT_MAX);
}

struct attempt {
  int *flag, outcome;
};

static void finish(const struct attempt *attempt) { fx_end_once(attempt->flag, attempt->outcome); }

__attribute__((always_inline)) int fx_model_pthread_once(int *flag, void (*run)(void)) {
  if (fx_claim_once(flag)) {
    // An exception leaves the flag fresh.
    __attribute__((cleanup(finish))) struct attempt attempt = {flag, FRESH};
    run();
    attempt.outcome = DONE;
  }
  return 0;
}

extern __thread void (*once_call)(void) __asm__("_ZSt11__once_call");

__attribute__((always_inline)) void fx_model___once_proxy(void) { once_call(); }
