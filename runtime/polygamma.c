// The derivatives of log Gamma, which libm lacks: polygamma(0, x) is the digamma function.
#include <math.h>

// B_2, B_4, ..., B_20.
static const long double BERNOULLI[] = {1.0L / 6,       -1.0L / 30,      1.0L / 42, -1.0L / 30,
                                        5.0L / 66,      -691.0L / 2730,  7.0L / 6,  -3617.0L / 510,
                                        43867.0L / 798, -174611.0L / 330};

// Steps up by psi(x) = psi(x + 1) - 1 / x to where the asymptotic series has converged. Far below
// zero, the reflection formula first takes the place of most steps.
#define DEFINE_POLYGAMMA(type, suffix)                                                             \
  __attribute__((const, nothrow)) type fx_polygamma##suffix(int n, type x) {                       \
    if (x <= 0 && x == floor##suffix(x))                                                           \
      return NAN;                                                                                  \
    if (x < -64) {                                                                                 \
      const type fraction = x - floor##suffix(x), sign = n % 2 ? -1 : 1;                           \
      return fx_polygamma##suffix(n, fraction) +                                                   \
             sign * (fx_polygamma##suffix(n, 1 - x) - fx_polygamma##suffix(n, 1 - fraction));      \
    }                                                                                              \
    type factorial = 1, sum = 0;                                                                   \
    for (int k = 2; k <= n; k++)                                                                   \
      factorial *= k;                                                                              \
    while (x < 12 + n)                                                                             \
      sum += __builtin_powi##suffix(1 / x++, n + 1);                                               \
    const type power = __builtin_powi##suffix(1 / x, n);                                           \
    sum += (n ? power / n : -log##suffix(x)) + power / (2 * x);                                    \
    type term = power * (n + 1) / (2 * x * x);                                                     \
    for (int k = 1; k <= 10; k++) {                                                                \
      sum += (type)BERNOULLI[k - 1] * term;                                                        \
      term *= (2 * k + n) * (2 * k + n + 1) / ((2 * k + 1) * (2 * k + 2) * x * x);                 \
    }                                                                                              \
    return (n % 2 ? factorial : -factorial) * sum;                                                 \
  }

DEFINE_POLYGAMMA(double, )
DEFINE_POLYGAMMA(long double, l)
