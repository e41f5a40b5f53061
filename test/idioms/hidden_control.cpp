// Code whose calls or memory libstdc++ or the compiler supplies: call_once, pmr resources,
// exceptions that carry a value, streams and coroutines.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: not %fluxion_cxx -DREFUSED -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK-DAG: a pointer to active data is thrown
// CHECK-DAG: active data reaches the caller in memory that comes without a shadow from
#include "check.h"
#include <coroutine>
#include <memory_resource>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <vector>

#ifdef REFUSED
static double throws_pointer(double x) {
  try {
    throw &x;
  } catch (const double *caught) {
    return *caught;
  }
}

static void append(std::pmr::vector<double> &v) { v.push_back(v[0] * v[0]); }

double refused(std::pmr::vector<double> &v, std::pmr::vector<double> &dv) {
  __enzyme_autodiff_void((void *)append, &v, &dv);
  return __enzyme_autodiff_double((void *)throws_pointer, 1.0);
}
#else
static double once(const double *x, int n) {
  std::once_flag flag;
  double product = 1;
  for (int i = 0; i < n; i++)
    try {
      std::call_once(flag, [&] {
        product *= x[i];
        if (i == 0)
          throw 0;
      });
    } catch (int) {
      product *= product;
    }
  return product;
}

static double in_arena(const double *x, int n) {
  std::byte buffer[32];
  std::pmr::monotonic_buffer_resource arena(buffer, sizeof buffer);
  std::pmr::vector<double> v(&arena);
  for (int i = 0; i < n; i++)
    v.push_back(x[i] * x[0]);
  return v[1] * v.back();
}

struct Diverged : std::runtime_error {
  explicit Diverged(double residual) : runtime_error("diverged"), residual(residual) {}
  double residual;
};

static double carried(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    try {
      if (x[i] < 0)
        throw Diverged(x[i] * x[0]);
      throw std::vector<double>(x, x + n);
    } catch (const Diverged &error) {
      sum += error.residual * x[2];
    } catch (const std::vector<double> &values) {
      sum += values[i] * values[1];
    }
  return sum;
}

struct Logged {
  std::ostringstream log;
  double value;
};

static double logged(const double *x, int) {
  Logged state{.value = x[0] * x[1]};
  state.log << state.value;
  return state.log.str().empty() ? 0 : state.value;
}

struct Generator {
  struct promise_type {
    Generator get_return_object() {
      return {std::coroutine_handle<promise_type>::from_promise(*this)};
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(double next) { return value = next, std::suspend_always(); }
    void return_void() {}
    void unhandled_exception() {}
    double value;
  };
  std::coroutine_handle<promise_type> handle;
};

static Generator powers(double base) {
  for (double power = base;; power *= base)
    co_yield power;
}

static double generated(const double *x, int n) {
  const Generator terms = powers(x[0]);
  double sum = 0;
  for (int i = 0; i < n; i++) {
    terms.handle.resume();
    sum += terms.handle.promise().value * x[i];
  }
  terms.handle.destroy();
  return sum;
}

int main() {
  const double x[] = {0.7, -1.3, 0.43, 2.11, -0.25};
  CHECK_DERIVATIVES(once, x, 5);
  CHECK_DERIVATIVES(in_arena, x, 5);
  CHECK_DERIVATIVES(carried, x, 5);
  CHECK_DERIVATIVES(logged, x, 5);
  CHECK_DERIVATIVES(generated, x, 5);
  return CHECK_RESULT();
}
#endif
