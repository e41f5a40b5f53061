// The energy of a chain of springs of length one. This file knows nothing of derivatives.
double energy(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i + 1 < n; i++) {
    const double stretch = x[i + 1] - x[i] - 1;
    sum += stretch * stretch / 2;
  }
  return sum;
}
