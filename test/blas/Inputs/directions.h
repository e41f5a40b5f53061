// Checks `void call(REAL all[SIZE], int routine)`, which works in place, along a direction u:
// J u must match a finite difference, and <v, J u> must equal <transpose(J) v, u>.
static void check_direction(const char *name, int routine, const REAL *point) {
  const int is_single = sizeof(REAL) == sizeof(float);
  const double step = is_single ? 1e-2 : 1e-5;
  REAL u[SIZE], v[SIZE], above[SIZE], below[SIZE], x[SIZE], y[SIZE], ju[SIZE], jv[SIZE];
  for (int i = 0; i < SIZE; i++) {
    ju[i] = u[i] = sin(2.3 * i * i + 1), jv[i] = v[i] = cos(0.9 * i * i);
    above[i] = point[i] + step * u[i], below[i] = point[i] - step * u[i];
    x[i] = y[i] = point[i];
  }
  call(above, routine), call(below, routine);
  __enzyme_fwddiff_void((void *)call, x, ju, routine);
  __enzyme_autodiff_void((void *)call, y, jv, routine);
  REAL plain[SIZE];
  call(memcpy(plain, point, sizeof plain), routine);
  double left = 0, right = 0;
  for (int i = 0; i < SIZE; i++) {
    check_close(name, i, ju[i], (above[i] - below[i]) / (2 * step), is_single ? 2e-3 : 1e-8);
    check_close(name, i, x[i], plain[i], 0);
    check_close(name, i, y[i], plain[i], 0);
    left += v[i] * ju[i], right += jv[i] * u[i];
  }
  check_close(name, -1, right, left, is_single ? 1e-4 : 1e-12);
}
