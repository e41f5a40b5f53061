#define CHECK(f) dx = 0; call gradient(f, point, dx); call check(#f, f, dx, derivative(f, point, direction))
