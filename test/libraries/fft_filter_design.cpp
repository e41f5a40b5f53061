// Denoising error of a resonant low-pass filter applied in the frequency domain: a recursive FFT on
// valarray slices, with complex products, quotients, exp, sqrt, abs and arg.
// RUN: %fluxion_cxx -O0 %s -o %t && %t
// RUN: %fluxion_cxx -O2 %s -o %t && %t
#include "check.h"
#include <complex>
#include <numbers>
#include <stdexcept>
#include <valarray>

using Complex = std::complex<double>;
using Spectrum = std::valarray<Complex>;
using namespace std::complex_literals;
using std::numbers::pi;

static void fft(Spectrum &a) {
  const size_t n = a.size();
  if (n <= 1)
    return;
  if (n % 2)
    throw std::invalid_argument("the length must be a power of two");
  Spectrum even = a[std::slice(0, n / 2, 2)], odd = a[std::slice(1, n / 2, 2)];
  fft(even);
  fft(odd);
  for (size_t k = 0; k < n / 2; k++) {
    const Complex twiddled = std::polar(1.0, -2 * pi * k / n) * odd[k];
    a[k] = even[k] + twiddled;
    a[k + n / 2] = even[k] - twiddled;
  }
}

static void inverse_fft(Spectrum &a) {
  a = a.apply([](Complex z) { return std::conj(z); });
  fft(a);
  a = a.apply([](Complex z) { return std::conj(z); }) / Complex(a.size());
}

static Complex response(const double *x, double frequency) {
  const double cutoff = x[0], quality = x[1], lead = x[2], skin_loss = x[3];
  const Complex s = 1i * frequency / cutoff;
  return std::exp(1i * frequency * lead) / (s * s + s / quality + 1.0) /
         std::sqrt(1.0 + skin_loss * s);
}

static double denoising_error(const double *x, int) {
  const int n = 64;
  std::valarray<double> time(n), filtered(n);
  for (int k = 0; k < n; k++)
    time[k] = 2 * pi * k / n;
  const std::valarray<double> clean = std::sin(2.0 * time) + 0.5 * std::cos(3.0 * time);
  const std::valarray<double> noisy = std::tanh(x[4] * (clean + 0.3 * std::sin(19.0 * time)));
  Spectrum spectrum(n);
  for (int k = 0; k < n; k++)
    spectrum[k] = noisy[k];
  fft(spectrum);
  for (int k = 0; k < n; k++)
    spectrum[k] *= response(x, k <= n / 2 ? k : k - n);
  inverse_fft(spectrum);
  for (int k = 0; k < n; k++)
    filtered[k] = spectrum[k].real();
  const std::valarray<double> error = filtered - clean;
  return (error * error).sum() / n + std::abs(response(x, 19)) +
         std::pow(std::arg(response(x, 3)), 2);
}

int main() {
  const double x[] = {6.5, 0.8, 0.15, 0.3, 0.9};
  CHECK_DERIVATIVES(denoising_error, x, 5);
  return CHECK_RESULT();
}
