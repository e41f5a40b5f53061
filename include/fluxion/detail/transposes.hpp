// The transpose of a linear function, as an object that can be called and transposed again.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef FLUXION_DETAIL_TRANSPOSES_HPP
#define FLUXION_DETAIL_TRANSPOSES_HPP

#include <fluxion/detail/maps.hpp>

namespace fluxion::detail {

template <class... T> struct like_option {
  std::tuple<T...> shapes;
};

struct multiplying : visitor {
  template <class F> void floats(const F *x, const F *y, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      if constexpr (sizeof(F) > sizeof(double))
        sum += double(x[i] * y[i]); // Only the slope counts, and that is not rounded.
      else
        sum += double(x[i]) * double(y[i]);
  }
  double sum = 0;
};

/// The transpose of a linear function is the gradient of `<f(x), cotangent>`, at any x.
template <class F, class Parameters, class Positions, class... Options> struct linear_call;
template <class F, class... P, std::size_t... K, class... Options>
struct linear_call<F, list<P...>, indices<K...>, Options...> {
  template <std::size_t I> using type = std::remove_cvref_t<nth<I, P...>>;
  template <std::size_t I>
  static constexpr mode mode_at = declared_mode<nth<I, P...>, I, Options...>();
  template <std::size_t I>
  using bound_at = bound<mode_at<I>, nth<I, P...>,
                         std::conditional_t<mode_at<I> == mode::inout, type<I>, const type<I>> &>;
  using plain_call = call<F, bound_at<K>...>;
  using result = typename plain_call::result;
  using maps = typename plain_call::maps;
  using pairing = std::conditional_t<differentiable<result>, double, void>;
  using derivative = pairing (*)(handle_t<F>, void *, repeat<P, void *>..., void *,
                                 repeat<P, void *>..., void *);

  static_assert((is_valid_wrt<Options, P...> && ...),
                "fluxion: wrt must list parameters that have tangents, in rising order");
  static_assert(plain_call::template count<mode::out> == 0,
                "fluxion: a parameter that a linear function changes must be in wrt");
  static_assert(plain_call::template count<mode::wrt, mode::inout> > 0,
                "fluxion: the function has no parameter in which it could be linear");
  static_assert(differentiable<result> || plain_call::template count<mode::inout> > 0,
                "fluxion: the function has no result with a tangent");

  static pairing paired(handle_t<F> f, [[maybe_unused]] void *cotangent, repeat<P, void *>... x) {
    if constexpr (differentiable<result>) {
      multiplying product;
      detail::zip(result(detail::invoke(f, bound_at<K>::restore(x)...)),
                  *static_cast<const result *>(cotangent), product);
      return product.sum;
    } else {
      detail::invoke(f, bound_at<K>::restore(x)...);
    }
  }

  FLUXION_INLINE_ static derivative derive(F &f) {
    return request<pairing>("transpose", paired, f, static_cast<void *>(nullptr),
                            bound_at<K>::probe...);
  }

  static result call_original(F &f, const std::array<void *, sizeof...(P)> &given) {
    return detail::invoke(handle_of(f), bound_at<K>::restore(given[K])...);
  }

  /// \p given points to the constant parameters and to the tangents of the inout ones.
  template <std::size_t... W, std::size_t... U, class... Shape>
  static auto run(derivative transposed, F &f, void *cotangent,
                  std::array<void *, sizeof...(P)> given, indices<W...>, indices<U...>,
                  const Shape &...shapes) {
    std::tuple<type<W>...> inputs{fluxion::zero_tangent(shapes)...},
        tangents{fluxion::zero_tangent(shapes)...};
    std::tuple<type<U>...> changed{fluxion::zero_tangent(*static_cast<type<U> *>(given[U]))...};
    std::array<void *, sizeof...(P)> shadows = given;
    std::apply([&](auto &...x) { ((given[W] = detail::erase(x)), ...); }, inputs);
    std::apply([&](auto &...x) { ((given[U] = detail::erase(x)), ...); }, changed);
    std::apply([&](auto &...x) { ((shadows[W] = detail::erase(x)), ...); }, tangents);
    transposed(handle_of(f), cotangent, given[K]..., nullptr, shadows[K]..., nullptr);
    return std::apply([](auto &...x) { return detail::pack(std::move(x)...); }, tangents);
  }
};

template <class F, class Call, class Constant = typename Call::maps::template of<mode::constant>,
          class Wrt = typename Call::maps::template of<mode::wrt>,
          class Inout = typename Call::maps::template of<mode::inout>,
          class Results = std::conditional_t<differentiable<typename Call::result>,
                                             list<typename Call::result>, list<>>>
struct transposed;

template <class F, class Call, std::size_t... C, std::size_t... W, std::size_t... U, class... R>
struct transposed<F, Call, indices<C...>, indices<W...>, indices<U...>, list<R...>> {
  template <std::size_t I> using type = typename Call::template type<I>;
  /// Whether \p Options ask for the transpose in the cotangent alone, which is the original.
  template <class... Options>
  static constexpr bool is_undone_by =
      sizeof...(U) == 0 &&
      (sizeof...(C) == 0 ? !(excludes<Options, 0> || ...)
                         : (std::same_as<Options, wrt_option<sizeof...(C)>> || ...));

  FLUXION_INLINE_ auto undone() const {
    if constexpr (sizeof...(C) == 0 && !method<F>)
      return original;
    else
      return [f = original](const type<C> &...constants, const type<W> &...x) {
        std::array<void *, Call::maps::count> given{};
        ((given[C] = detail::erase(constants)), ...);
        ((given[W] = detail::erase(x)), ...);
        return Call::call_original(const_cast<F &>(f), given);
      };
  }

  FLUXION_INLINE_ auto operator()(const type<C> &...constants, const R &...cotangent,
                                  type<U> &...tangents) const {
    std::array<void *, Call::maps::count> given{};
    ((given[C] = detail::erase(constants)), ...);
    ((given[U] = detail::erase(tangents)), ...);
    void *const seeds[] = {detail::erase(cotangent)..., nullptr};
    // A functor's type names its code, so an outer derivative need not guess the target.
    auto chosen = derivative;
    if constexpr (!named<F>)
      chosen = Call::derive(original);
    return std::apply(
        [&](const auto &...shape) {
          return Call::run(chosen, original, seeds[0], given, indices<W...>(), indices<U...>(),
                           shape...);
        },
        shapes);
  }

  mutable F original;
  typename Call::derivative derivative;
  std::tuple<type<W>...> shapes;
};

/// The shapes that a `like` among the options gives, or else those of \p Shapes made from nothing.
template <class Shapes> Shapes shapes_in() { return Shapes(); }
template <class Shapes, class Option, class... Rest>
Shapes shapes_in(const Option &option, const Rest &...rest) {
  if constexpr (requires { option.shapes; }) {
    static_assert(std::is_constructible_v<Shapes, decltype(option.shapes)>,
                  "fluxion: like needs one value for each parameter that the transpose returns");
    return Shapes(option.shapes);
  } else {
    return shapes_in<Shapes>(rest...);
  }
}

/// The parameters of a generic callable are the types in its `like`.
template <class F, class... T>
auto linear_parameters(const like_option<T...> &, const auto &...) -> list<const T &...>
  requires(!requires { typename signature<F>::parameters; });
template <class F> auto linear_parameters(const auto &...) -> typename signature<F>::parameters;

} // namespace fluxion::detail

#endif
