// Compares a gradient with finite differences, for C++20. fluxion.hpp includes this.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef FLUXION_CHECK_HPP
#define FLUXION_CHECK_HPP

#include <fluxion/check.h>
#include <fluxion/matrices.hpp>

#include <algorithm>
#include <limits>

namespace fluxion {

/// The worst entry of a gradient. It is true if all entries agree.
struct gradient_check : fluxion_check {
  explicit operator bool() const { return ok; }
  void print(FILE *to = stdout) const { fluxion_print_check(to, *this); }
};

/// Compares \p gradient, from any source, with the slopes of \p f at \p x.
template <class F, class X, class G>
gradient_check check_gradient(F &&f, const X &x, const G &gradient) {
  using Flat = detail::flat<std::remove_reference_t<F>, detail::plain_t<X>>;
  const detail::plain_t<X> &plain = x;
  const detail::plain_t<G> &plain_gradient = gradient;
  Flat call(f, plain);
  detail::doubles given(plain_gradient);
  detail::require_size(given.size() == call.cols);
  double epsilon = DBL_EPSILON;
  detail::for_floats(plain, [&]<class T>(T &) {
    epsilon = std::max<double>(epsilon, std::numeric_limits<T>::epsilon());
  });
  const auto value = [](const double *point, void *data) { return Flat::number({}, point, data); };
  return {fluxion_compare_(value, call.point.data(), &call, call.cols, given.data(), epsilon)};
}

/// Checks the gradient that reverse mode gives, with the rules that \p f meets.
template <class F, class X> FLUXION_INLINE_ gradient_check check_gradient(F &&f, const X &x) {
  using Flat = detail::flat<std::remove_reference_t<F>, detail::plain_t<X>>;
  const detail::plain_t<X> &plain = x;
  Flat call(f, plain);
  call.rows = 1;
  std::vector<double> gradient(call.cols);
  double value = 0, seed = 1;
  FLUXION_SWEEP_(&Flat::vector, Flat::callable(f), "reverse", 0, 1, 0)
  (call.point.data(), &value, &call, gradient.data(), call.cols, &seed, 1);
  return fluxion::check_gradient(f, plain, gradient);
}

} // namespace fluxion

#endif
