// What the macros of rules expand to: finding the original, and checking the rule against it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef FLUXION_DETAIL_RULES_HPP
#define FLUXION_DETAIL_RULES_HPP

#include <fluxion/detail/stand_ins.hpp>

#include <string_view>

namespace fluxion::detail {

template <rule_kind Kind, class Rule, bool SelfLast, class R, class... Options, class... P>
auto stand_ins_for(list<P...>)
    -> stand_ins<Kind, Rule, SelfLast, R (*)(P...), std::index_sequence_for<P...>, Options...>;

template <rule_kind Kind> consteval void check_rule(auto fits) {
  static_assert(
      fits || Kind != rule_kind::vjp,
      "fluxion: a VJP takes the function's parameters and returns std::pair{value, pullback}, or "
      "the pullback alone for a void function; the pullback takes the tangents of the result and "
      "of the inout parameters, and returns those of the other parameters, self last");
  static_assert(fits || Kind != rule_kind::jvp,
                "fluxion: a JVP takes the function's parameters and returns std::pair{value, "
                "differential}, or the differential alone for a void function; the differential "
                "takes the tangents of the parameters, self last, and returns that of the result");
  static_assert(
      fits || Kind != rule_kind::transpose,
      "fluxion: a transpose takes the parameters that are not in wrt, then the tangents of the "
      "result and of the inout parameters, and returns those of the other parameters in wrt");
}

struct method_words {
  void *code;
  std::ptrdiff_t adjustment;
};

template <class F> FLUXION_INLINE_ void *code_of(F f) {
  if constexpr (method<F>)
    return __builtin_bit_cast(method_words, f).code;
  else
    return reinterpret_cast<void *>(f);
}

/// What FLUXION_VIRTUAL puts before the member pointer: a lambda that makes the qualified call.
template <class Lambda> struct qualified {
  explicit qualified(Lambda) {}

  template <class Self, class... P> FLUXION_INLINE_ static void *code(list<Self, P...>) {
    return code_of(&Lambda::template operator()<std::remove_reference_t<Self>, P...>);
  }
};

/// The value in what a VJP or a JVP returns.
template <class Made> struct value_in {
  using type = void;
};
template <class Made>
  requires(std::tuple_size<Made>::value == 2)
struct value_in<Made> : std::tuple_element<0, Made> {};

/// The function that a rule is for. The rule's parameters choose among its overloads.
template <rule_kind Kind, class Rule, class Shim, class Parameters, class... Options>
struct subject;
template <rule_kind Kind, class Rule, class Shim, class Self, class... Rest, class... Options>
struct subject<Kind, Rule, Shim, list<Self, Rest...>, Options...> {
  static constexpr bool is_changed =
      std::is_reference_v<Self> && !std::is_const_v<std::remove_reference_t<Self>>;
  static constexpr bool is_transpose = Kind == rule_kind::transpose;
  using Linear = or_nothing<typename signature<Rule>::result>;

  // Only this one can choose from a set that holds templates.
  FLUXION_INLINE_ subject(typename value_in<typename signature<Rule>::result>::type (*f)(Self,
                                                                                         Rest...))
    requires(!is_transpose)
  {
    choose(f);
  }
  template <named F> FLUXION_INLINE_ subject(F f) { choose(f); }
  template <class R>
    requires(!is_transpose)
  FLUXION_INLINE_ subject(R (*f)(Self, Rest...)) {
    choose(f);
  }
  template <class R, class C>
    requires is_changed
  FLUXION_INLINE_ subject(R (C::*f)(Rest...)) {
    choose(f);
  }
  template <class R, class C>
    requires(!is_changed)
  FLUXION_INLINE_ subject(R (C::*f)(Rest...) const) {
    choose(f);
  }
  template <class R>
    requires is_transpose
  FLUXION_INLINE_ subject(R (*f)(Linear)) {
    choose(f);
  }
  template <class R>
    requires is_transpose
  FLUXION_INLINE_ subject(R (*f)(const Linear &)) {
    choose(f);
  }

  template <class F> FLUXION_INLINE_ void choose(F f) {
    using R = typename signature<F>::result;
    constexpr typename signature<F>::parameters parameters;
    constexpr bool self_last = method<F> && !(std::same_as<Options, self_first_option> || ...);
    constexpr bool lists_parameters = []<class... P>(list<P...>) {
      return (is_valid_wrt<Options, P...> && ...);
    }(parameters);
    static_assert(lists_parameters,
                  "fluxion: wrt must list parameters that have tangents, in rising order");
    using S = decltype(stand_ins_for<Kind, Rule, self_last, R, Options...>(parameters));
    static_assert(
        !std::is_reference_v<R> || !S::has_value,
        "fluxion: a function with a rule may return a reference only to an inout parameter");
    check_rule<Kind>(std::bool_constant<S::fits() || !lists_parameters>());
    if constexpr (S::fits() && std::is_void_v<Shim>)
      S::declare(code_of(f), false);
    else if constexpr (S::fits())
      S::declare(Shim::code(parameters), true);
  }
};

template <rule_kind Kind, class Rule, class Shim, class... Options>
using subject_t = std::type_identity_t<
    subject<Kind, Rule, Shim, typename signature<Rule>::parameters, Options...>>;

template <rule_kind Kind, class Rule, class... Options>
FLUXION_INLINE_ void add_rule(subject_t<Kind, Rule, void, Options...>, Rule rule, Options...) {
  fluxion_plugin_not_loaded("rule.function", rule);
}
template <rule_kind Kind, class Lambda, class Rule, class... Options>
FLUXION_INLINE_ void add_rule(qualified<Lambda>,
                              subject_t<Kind, Rule, qualified<Lambda>, Options...>, Rule rule,
                              Options...) {
  fluxion_plugin_not_loaded("rule.function", rule);
}

/// A where clause as Clang 19 can test it, in which one ill-formed part fails the whole.
template <bool Holds, bool IsWellFormed, bool HasAlternatives> consteval bool clause_holds() {
  static_assert(
      IsWellFormed || !HasAlternatives,
      "fluxion: Clang 19 cannot try each side of an || in a where clause; give the clause "
      "a name as a concept");
  return Holds;
}

consteval bool has_alternatives(std::string_view clause) {
  return clause.find("||") != clause.npos || clause.find(" or ") != clause.npos;
}

/// The rule under a where clause. Its own type stands for the function's, which is not known yet.
template <rule_kind Kind, auto rule> [[gnu::used]] void annotated_rule() {
  using Rule = decltype(rule);
  using R = typename value_in<typename signature<Rule>::result>::type;
  constexpr typename signature<Rule>::parameters parameters;
  using Free = decltype(stand_ins_for<Kind, Rule, false, R>(parameters));
  using Method = decltype(stand_ins_for<Kind, Rule, true, R>(parameters));
  check_rule<Kind>(std::bool_constant<Free::fits() || Method::fits()>());
  if constexpr (Free::fits())
    Free::declare(nullptr, false);
  if constexpr (Method::fits())
    Method::declare(nullptr, false);
  fluxion_plugin_not_loaded("rule.function", rule);
}

template <class F> FLUXION_INLINE_ void add_inactive(F f) {
  fluxion_plugin_not_loaded("inactive", code_of(f));
}
template <class Lambda, class F> FLUXION_INLINE_ void add_inactive(qualified<Lambda>, F) {
  fluxion_plugin_not_loaded("inactive",
                            qualified<Lambda>::code(typename signature<F>::parameters()), 1);
}

} // namespace fluxion::detail

#endif
