// Fluxion for C++20.
//
//   auto [y, g] = fluxion::value_with_gradient(multiply, 3.0, 4.0);  // 12, tuple(4, 3)
//   auto dw = fluxion::gradient(loss, weights, fluxion::constant(data));
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef FLUXION_FLUXION_HPP
#define FLUXION_FLUXION_HPP

#if __cplusplus < 202002L
#error "fluxion: this header needs C++20; pass -std=c++20"
#endif

#include <fluxion/check.hpp>
#include <fluxion/checkpoints.hpp>
#include <fluxion/detail/rules.hpp>
#include <fluxion/detail/transposes.hpp>
#include <fluxion/matrices.hpp>

namespace fluxion {

/// An argument that is neither differentiated nor a result. It is not copied.
template <class T> auto constant(T &&x) {
  using Held =
      std::conditional_t<std::is_function_v<std::remove_reference_t<T>>, std::decay_t<T>, T>;
  return detail::argument<detail::mode::constant, Held>{std::forward<T>(x), {}};
}

/// An argument that is differentiated and changed. Its tangent is updated in place.
template <class T> auto inout(T &x) { return detail::argument<detail::mode::inout, T &>{x, {}}; }

/// An argument that is a result, and whose old value is a constant.
template <class T> auto out(T &x) { return detail::argument<detail::mode::out, T &>{x, {}}; }

/// An argument with the caller's own tangent: a gradient is added to it, and a derivative takes it
/// as the direction. \p x may be a pointer or a span.
template <class T, class D> auto with_tangent(T &&x, D &&dx) {
  using detail::argument, detail::mode;
  using Value = std::remove_cvref_t<T>;
  using View = std::decay_t<T>;
  if constexpr (std::same_as<Value, std::remove_cvref_t<D>> && !std::is_pointer_v<Value>) {
    return argument<mode::supplied, T, D>{std::forward<T>(x), std::forward<D>(dx)};
  } else {
    constexpr bool is_view = std::is_pointer_v<View> || detail::is_span<View>;
    static_assert((is_view || (detail::real<View> && !std::is_reference_v<D>)) &&
                      std::is_constructible_v<View, D>,
                  "fluxion: a tangent must have the type of its value");
    return argument<mode::supplied, View, View>{x, View(dx)};
  }
}

/// The value of \p x, with no derivative.
template <class T> auto without_derivative(const T &x);

/// Options of `transpose` and of rules. The object of a method is parameter 0.
template <std::size_t... I> inline constexpr detail::wrt_option<I...> wrt;
inline constexpr detail::self_first_option self_first;
/// The shapes of what a transpose returns, where its types do not fix them.
template <class... T> auto like(const T &...x) {
  return detail::like_option<detail::plain_t<T>...>{{x...}};
}

namespace detail {

struct detaching : visitor {
  template <class F> void floats(F *, F *x, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      x[i] = operation<F>("detach", x[i]);
  }
};

template <bool WithValue, class F, std::size_t... I, class... B>
FLUXION_INLINE_ auto gradient(F &f, indices<I...>, B... x) {
  using Call = call<F, B...>;
  using R = typename Call::result;
  if constexpr (Call::check()) {
    constexpr bool is_scalar = real<R> && Call::template count<mode::inout, mode::out> == 0;
    static_assert(is_scalar, "fluxion: a gradient needs a function whose only result is one float; "
                             "use fluxion::pullback");
    static_assert(Call::template count<mode::wrt, mode::supplied> > 0,
                  "fluxion: every argument is constant");
    static_assert(((B::how != mode::supplied || B::adds_to_caller) && ...),
                  "fluxion: a gradient is added to the tangent in with_tangent, so that must be a "
                  "variable that is not const");
    if constexpr (is_scalar) {
      std::tuple<own_shadow<B>...> shadows(x...);
      [[maybe_unused]] const R value = request<R>(WithValue ? "value_with_gradient" : "gradient",
                                                  Call::returning, f, B::probe...)(
          handle_of(f), detail::erase(x.value)..., std::get<I>(shadows).address()..., nullptr);
      return [&]<std::size_t... W>(indices<W...>) {
        if constexpr (!WithValue)
          return detail::pack(std::move(std::get<W>(shadows).tangent)...);
        else if constexpr (sizeof...(W) == 0)
          return value;
        else
          return std::pair{value, detail::pack(std::move(std::get<W>(shadows).tangent)...)};
      }(typename Call::maps::template of<mode::wrt>());
    }
  }
}

template <bool WithValue, class F, std::size_t... I, class... B>
FLUXION_INLINE_ auto derivative(F &f, indices<I...>, B... x) {
  using Call = call<F, B...>;
  using R = typename Call::result;
  if constexpr (Call::check()) {
    constexpr std::size_t bare = Call::template count<mode::wrt>,
                          supplied = Call::template count<mode::supplied>;
    constexpr bool has_direction =
        bare == 0 ? supplied > 0
                  : bare == 1 && ((B::how != mode::wrt || real<typename B::type>) && ...);
    constexpr bool has_result = differentiable<R> || (!WithValue && supplied > 0);
    static_assert(
        has_direction && Call::template count<mode::inout, mode::out> == 0,
        "fluxion: a derivative needs a direction: one bare float, or fluxion::with_tangent around "
        "each argument that is not constant; or use fluxion::differential");
    static_assert(has_result, "fluxion: the function returns nothing that has a tangent");
    if constexpr (has_direction && has_result) {
      const auto seed = []<class Bound>(Bound &given) {
        own_shadow<Bound> shadow(given);
        if constexpr (Bound::how == mode::wrt)
          shadow.tangent = 1;
        return shadow;
      };
      std::tuple<own_shadow<B>...> shadows(seed(x)...);
      room_for<R> value, shadow;
      request<void>("pushforward", Call::storing, f, Call::result_probe,
                    B::probe...)(handle_of(f), value.address(), detail::erase(x.value)...,
                                 shadow.address(), std::get<I>(shadows).address()..., nullptr);
      value.claim();
      if constexpr (differentiable<R>) {
        R tangent = fluxion::zero_tangent(value.claim());
        detail::zip(shadow.claim(), tangent, copying());
        if constexpr (WithValue)
          return std::pair<R, R>(std::move(value.claim()), std::move(tangent));
        else
          return tangent;
      }
    }
  }
}

enum class product : std::uint8_t { gradient, derivative, pullback, differential };

template <product Wanted, bool WithValue, class F, std::size_t... I, class... A>
FLUXION_INLINE_ auto differentiate(F &f, indices<I...> all, A &&...x) {
#define FLUXION_BOUND_                                                                             \
  detail::bind<typename decltype(parameter_of<F, I>())::type>(std::forward<A>(x))...
  if constexpr (Wanted == product::gradient)
    return detail::gradient<WithValue>(f, all, FLUXION_BOUND_);
  else if constexpr (Wanted == product::derivative)
    return detail::derivative<WithValue>(f, all, FLUXION_BOUND_);
  else
    return detail::linearize<Wanted == product::pullback, WithValue>(f, all, FLUXION_BOUND_);
#undef FLUXION_BOUND_
}

} // namespace detail

#define FLUXION_DEFINE_(name)                                                                      \
  template <class F, class... A> FLUXION_INLINE_ auto name(F &&f, A &&...x) {                      \
    return detail::differentiate<detail::product::name, false>(f, std::index_sequence_for<A...>(), \
                                                               std::forward<A>(x)...);             \
  }                                                                                                \
  template <class F, class... A> FLUXION_INLINE_ auto value_with_##name(F &&f, A &&...x) {         \
    return detail::differentiate<detail::product::name, true>(f, std::index_sequence_for<A...>(),  \
                                                              std::forward<A>(x)...);              \
  }

/// `gradient(f, x...)`: the tangents of the bare arguments, for a function that returns one float.
FLUXION_DEFINE_(gradient)
/// `derivative(f, x...)`: the tangent of the result, in the direction that the arguments give.
FLUXION_DEFINE_(derivative)
/// `pullback(f, x...)`: runs f, and returns the map from the results' tangents to the arguments'.
FLUXION_DEFINE_(pullback)
/// `differential(f, x...)`: runs f, and returns the map from the arguments' tangents to the
/// results'.
FLUXION_DEFINE_(differential)

#undef FLUXION_DEFINE_

/// The transpose of a function that is linear in the parameters that `wrt` lists, or in all.
template <class F, class... Options>
FLUXION_INLINE_ auto transpose(F f, const Options &...options) {
  constexpr bool has_parameters = requires { detail::linear_parameters<F>(options...); };
  static_assert(has_parameters, "fluxion: the transpose of a generic callable needs fluxion::like "
                                "as its first option, to fix its parameters' types");
  if constexpr (requires { requires F::template is_undone_by<Options...>; }) {
    return f.undone();
  } else if constexpr (has_parameters) {
    using Parameters = decltype(detail::linear_parameters<F>(options...));
    using Call =
        detail::linear_call<F, Parameters, std::make_index_sequence<Parameters::size>, Options...>;
    using Transposed = detail::transposed<F, Call>;
    const auto derivative = Call::derive(f);
    return Transposed{std::move(f), derivative,
                      detail::shapes_in<decltype(Transposed::shapes)>(options...)};
  }
}

template <class T> auto without_derivative(const T &x) {
  detail::plain_t<T> copy = x;
  detail::zip(copy, copy, detail::detaching());
  return copy;
}

} // namespace fluxion

/// `FLUXION_VJP(f, rule, options...)` at namespace scope makes `rule` the derivative of `f`, which
/// is `f`, `f<double, 3>`, `&Class::method` or `FLUXION_VIRTUAL(Class::method)`.
#define FLUXION_VJP(...) FLUXION_ADD_RULE_(vjp, __VA_ARGS__)
#define FLUXION_JVP(...) FLUXION_ADD_RULE_(jvp, __VA_ARGS__)
#define FLUXION_TRANSPOSE(...) FLUXION_ADD_RULE_(transpose, __VA_ARGS__)

#define FLUXION_VIRTUAL(...)                                                                       \
  ::fluxion::detail::qualified([](auto &self, auto &&...x) -> decltype(auto) {                     \
    return self.__VA_ARGS__(static_cast<decltype(x)>(x)...);                                       \
  }),                                                                                              \
      &__VA_ARGS__

/// On a function template: the rule applies to the instantiations that meet the clause.
#define FLUXION_VJP_WHERE(rule, ...) FLUXION_RULE_WHERE_(vjp, rule, __VA_ARGS__)
#define FLUXION_JVP_WHERE(rule, ...) FLUXION_RULE_WHERE_(jvp, rule, __VA_ARGS__)

/// On a function template: only the instantiations that meet the clause can be differentiated.
#define FLUXION_DIFFERENTIABLE_WHERE(...)                                                          \
  [[clang::annotate("fluxion.differentiable", FLUXION_HOLDS_(__VA_ARGS__), #__VA_ARGS__)]]

#define FLUXION_ADD_RULE_(kind, ...)                                                               \
  FLUXION_DECLARE_(::fluxion::detail::add_rule<::fluxion::detail::rule_kind::kind>(__VA_ARGS__))

// In a member template, Clang 19 crashes on a nested requirement when it instantiates the class.
#if __clang_major__ > 19
#define FLUXION_HOLDS_(...) requires { requires(__VA_ARGS__); }
#else
#define FLUXION_HOLDS_(...)                                                                        \
  ::fluxion::detail::clause_holds<requires { typename ::std::enable_if_t<(__VA_ARGS__)>; },        \
                                  requires { typename ::std::bool_constant<(__VA_ARGS__)>; },      \
                                  ::fluxion::detail::has_alternatives(#__VA_ARGS__)>()
#endif

// The unused argument depends on all that the lambda does. Without it, Clang would call the lambda
// of a member template as soon as it instantiates the class.
#define FLUXION_RULE_WHERE_(kind, rule, ...)                                                       \
  [[clang::annotate("fluxion.rule", [](bool) {                                                     \
    if constexpr (FLUXION_HOLDS_(__VA_ARGS__))                                                     \
      return +::fluxion::detail::annotated_rule<::fluxion::detail::rule_kind::kind, +rule>;        \
    else                                                                                           \
      return nullptr;                                                                              \
  }(FLUXION_DEPENDS_(rule, __VA_ARGS__)))]]
#define FLUXION_DEPENDS_(rule, ...)                                                                \
  requires {                                                                                       \
    typename ::std::enable_if_t<(__VA_ARGS__)>;                                                    \
    +rule;                                                                                         \
  }

#undef FLUXION_INACTIVE_
#define FLUXION_INACTIVE_(...) ::fluxion::detail::add_inactive(__VA_ARGS__)

#endif
