// SSE and AVX intrinsics on active values.
// REQUIRES: avx2
// RUN: %fluxion_cc -O0 -mavx2 -mfma -mf16c %s -o %t && %t
// RUN: %fluxion_cc -O2 -mavx2 -mfma -mf16c -ffast-math %s -o %t && %t
#include "check.h"
#include <immintrin.h>

static double sse(const double *x, int n) {
  const __m128d a = _mm_loadu_pd(x), b = _mm_set_pd(x[2], x[n - 1]);
  const __m128d magnitude = _mm_andnot_pd(_mm_set1_pd(-0.0), a), less = _mm_cmplt_pd(a, b);
  __m128d v = _mm_or_pd(_mm_and_pd(less, _mm_sqrt_pd(magnitude)), _mm_andnot_pd(less, b));
  v = _mm_addsub_pd(_mm_max_pd(v, a), _mm_min_sd(_mm_xor_pd(b, _mm_set1_pd(-0.0)), a));
  v = _mm_mul_pd(_mm_hadd_pd(v, a), _mm_dp_pd(a, b, 0x33));
  v = _mm_add_pd(v, _mm_blendv_pd(a, _mm_floor_pd(b), a));
  return _mm_cvtsd_f64(_mm_div_sd(v, _mm_unpackhi_pd(v, v))) * _mm_movemask_pd(a);
}

static double avx(const double *x, int n) {
  const __m256d a = _mm256_loadu_pd(x);
  const __m256i mask = _mm256_set_epi64x(0, -(n > 2), -1, -1);
  __m256d v = _mm256_fmadd_pd(a, _mm256_permute4x64_pd(a, 0x1b), _mm256_maskload_pd(x + 1, mask));
  v = _mm256_fmaddsub_pd(v, _mm256_i32gather_pd(x, _mm_set_epi32(0, n - 1, 0, 2), 8), a);
  v = _mm256_blendv_pd(v, _mm256_sqrt_pd(_mm256_mul_pd(v, v)), _mm256_cmp_pd(a, v, _CMP_GT_OQ));
  v = _mm256_hsub_pd(_mm256_min_pd(v, a), _mm256_permutevar_pd(v, mask));
  __asm__("vfmadd231pd %[a], %[b], %[c]"
          : [c] "+x"(v)
          : [a] "x"(a), [b] "x"(a * a)); // As in Eigen.
  double out[4] = {1, 1, 1, x[0]};
  _mm256_maskstore_pd(out, mask, _mm256_permute2f128_pd(v, a, 0x21));
  return out[0] * out[1] + out[2] * out[3] + _mm_cvtsd_f64(_mm256_castpd256_pd128(v));
}

static double single(const double *x, int n) {
  const __m128 a = _mm256_cvtpd_ps(_mm256_loadu_pd(x)), square = _mm_mul_ps(a, a);
  __m128 v = _mm_add_ps(_mm_movehl_ps(a, square), _mm_sqrt_ss(square));
  v = _mm_hadd_ps(_mm_max_ps(v, a), _mm_shuffle_ps(a, v, 0x4e));
  v = _mm_castsi128_ps(_mm_alignr_epi8(_mm_castps_si128(v), _mm_castps_si128(a), 12));
  const __m128d low = _mm_cvtps_pd(_mm_dp_ps(v, a, 0xf1));
  return _mm_cvtsd_f64(low) / n;
}

// Halves travel as integers.
static double through_halves(double x) {
  unsigned short halves[8];
  _mm_storeu_si128((__m128i *)halves, _mm_cvtps_ph(_mm_set_ps(0, 0, (float)(3 * x), 1), 0));
  return _cvtsh_ss(halves[1]) * x;
}

int main(void) {
  CHECK_CLOSE(__enzyme_autodiff_double((void *)through_halves, 0.5), 3, 0);
  CHECK_CLOSE(__enzyme_fwddiff_double((void *)through_halves, 0.5, 1.0), 3, 0);
  const double x[] = {0.7, -1.3, 0.43, 2.11};
  CHECK_DERIVATIVES(sse, x, 4);
  CHECK_DERIVATIVES(avx, x, 4);
  CHECK_DERIVATIVES_WITH(single, x, 4, 1e-2, 1e-4);
  return CHECK_RESULT();
}
