// A rule reaches the plugin as stand-ins: functions with the original's signature, which the plugin
// differentiates in its place. They run the rule out of its sight, and hand it the linear map.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef FLUXION_DETAIL_STAND_INS_HPP
#define FLUXION_DETAIL_STAND_INS_HPP

#include <fluxion/detail/maps.hpp>

namespace fluxion::detail {

enum class rule_kind : std::uint8_t { vjp, jvp, transpose };

/// Gives a shadow the shape that a rule has given its value, and keeps the storage that it drops.
struct reshaping : matching {
  template <class C> void shape(C &value, C &shadow) {
    bool fits = detail::same_size(value, shadow);
    if constexpr (growable<C>) {
      fits = value.capacity() == shadow.capacity() &&
             (value.size() >= shadow.size() ||
              std::is_trivially_destructible_v<typename C::value_type>);
      while (fits && shadow.size() > value.size())
        shadow.pop_back();
      while (fits && shadow.size() < value.size()) {
        shadow.push_back(value[shadow.size()]);
        detail::zip(value[shadow.size() - 1], shadow.back(), emptying());
      }
    }
    if (fits)
      return;
    dropped.push_back(std::make_shared<C>(std::move(shadow)));
    std::destroy_at(std::addressof(shadow));
    detail::zip(value, *std::construct_at(std::addressof(shadow), value), emptying());
  }
  std::vector<std::shared_ptr<void>> &dropped;
};

/// Gives each float of the second object the derivative of the same float of the first.
struct attaching : visitor {
  template <class F> void floats(const F *tangent, F *value, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      value[i] = operation<F>("attach", value[i], tangent[i]);
  }
};

/// Looks for floats and containers in a range of addresses.
struct locating : visitor {
  template <class F> void floats(const F *first, const F *, std::size_t count) {
    const auto at = reinterpret_cast<std::uintptr_t>(first);
    found |= count != 0 && at < end && start < at + (count * sizeof(F));
  }
  template <class C> void shape(C &container, C &) {
    floats<C>(std::addressof(container), nullptr, 1);
  }
  std::uintptr_t start, end;
  bool found = false;
};

/// Whether \p part lies in \p whole, or in memory that it owns.
template <class T, class U> bool lies_in(const T &part, const U &whole) {
  const auto start = reinterpret_cast<std::uintptr_t>(std::addressof(part));
  locating search{{}, start, start + sizeof(T)};
  if constexpr (std::is_trivially_copyable_v<U>)
    search.floats<U>(std::addressof(whole), nullptr, 1);
  else
    detail::zip(whole, whole, search);
  return search.found;
}

/// Element \p I of what `pack` made of \p Count values.
template <std::size_t I, std::size_t Count, class T> decltype(auto) unpack(T &packed) {
  if constexpr (Count == 1)
    return packed;
  else
    return std::get<I>(packed);
}

template <class Packed, class... T> consteval bool packs() {
  if constexpr (sizeof...(T) <= 1)
    return (std::convertible_to<Packed, T> && ...);
  else
    return std::convertible_to<Packed, std::tuple<T...>> &&
           requires { std::tuple_size<std::remove_cvref_t<Packed>>::value; };
}

template <rule_kind Kind, class Rule, bool SelfLast, class Original, class Positions,
          class... Options>
struct stand_ins;
template <rule_kind Kind, class Rule, bool SelfLast, class R, class... P, std::size_t... K,
          class... Options>
struct stand_ins<Kind, Rule, SelfLast, R (*)(P...), indices<K...>, Options...> {
  using original_type = R (*)(P...);
  template <std::size_t I> using type = std::remove_cvref_t<nth<I, P...>>;
  template <std::size_t I>
  static constexpr mode mode_at = declared_mode<nth<I, P...>, I, Options...>();
  template <std::size_t I> static constexpr bool is_written = port<mode_at<I>, nothing>::is_written;
  using value_type = result_of<R, std::conditional_t<is_written<K>, type<K>, nothing>...>;
  using types = typing<SelfLast, value_type, modes<mode_at<K>...>, type<K>...>;
  template <std::size_t I> using port_at = typename types::template port_at<I>;
  using held_value = typename types::result_port::type;
  static constexpr std::size_t count = sizeof...(P);
  static constexpr bool has_value = !std::is_void_v<value_type>;

  /// A transpose is the pullback, and the function is its own differential.
  template <bool Reverse>
  static auto linear_map(Rule rule, original_type original, std::remove_reference_t<P> &...x) {
    const auto keep = []<std::size_t I>(auto &given) {
      if constexpr (mode_at<I> == mode::constant)
        return given;
      else
        return nothing();
    };
    return [rule, original,
            kept = std::tuple<decltype(keep.template operator()<K>(x))...>(
                keep.template operator()<K>(x)...)](auto &...tangents) mutable -> decltype(auto) {
      if constexpr (Reverse) {
        (void)original;
        return [&]<std::size_t... C>(indices<C...>) {
          return rule(std::get<C>(kept)..., tangents...);
        }(typename types::template of<mode::constant>());
      } else {
        (void)rule;
        std::array<void *, count> given{std::addressof(std::get<K>(kept))...};
        [&]<std::size_t... I>(indices<I...>) {
          ((given[I] = std::addressof(tangents)), ...);
        }(typename types::template taken<false>());
        return original(*static_cast<type<K> *>(given[K])...);
      }
    };
  }

  /// A map gets a tangent for each argument, so one that changes must share no float with another.
  template <std::size_t I> static void require_alone(std::remove_reference_t<P> &...x) {
    const auto check = [&]<std::size_t J>([[maybe_unused]] const auto &other) {
      if constexpr (I != J && is_written<I> && port_at<J>::is_used &&
                    std::is_reference_v<nth<J, P...>>)
        if (const auto &changed = std::get<I>(std::tie(x...));
            lies_in(changed, other) || lies_in(other, changed))
          fail("an argument that is marked inout or out overlaps another argument of a function "
               "with a rule; pass a copy");
    };
    (check.template operator()<K>(x), ...);
  }

  /// Runs the rule, and returns the value and the map.
  template <bool Reverse>
  static auto apply(Rule rule, [[maybe_unused]] original_type original,
                    std::remove_reference_t<P> &...x) {
    if constexpr (Kind == rule_kind::transpose) {
      auto map = linear_map<Reverse>(rule, original, x...);
      if constexpr (has_value)
        return std::pair{original(x...), std::move(map)};
      else
        return original(x...), std::pair{nothing(), std::move(map)};
    } else if constexpr (has_value) {
      auto [value, map] = rule(x...);
      return std::pair{value_type(std::move(value)), std::move(map)};
    } else {
      return std::pair{nothing(), rule(x...)};
    }
  }

  template <class Map, std::size_t... I, std::size_t... O>
  static consteval bool maps(indices<I...>, indices<O...>) {
    if constexpr (std::is_invocable_v<Map, typename port_at<I>::passed...>)
      return packs<std::invoke_result_t<Map, typename port_at<I>::passed...>,
                   typename port_at<O>::type...>();
    return false;
  }

  static consteval bool fits() {
    constexpr bool reverse = Kind != rule_kind::jvp;
    constexpr typename types::template taken<reverse> taken;
    constexpr typename types::template returned<reverse> returned;
    if constexpr (Kind == rule_kind::transpose) {
      return [&]<std::size_t... C, std::size_t... I>(indices<C...>, indices<I...>) {
        return maps<Rule>(indices<C..., I...>(), returned) && !((mode_at<K> == mode::out) || ...);
      }(typename types::template of<mode::constant>(), taken);
    } else if constexpr (std::is_invocable_v<Rule, std::remove_reference_t<P> &...>) {
      using Made = std::invoke_result_t<Rule, std::remove_reference_t<P> &...>;
      if constexpr (!has_value)
        return maps<std::add_lvalue_reference_t<Made>>(taken, returned);
      else if constexpr (requires { requires std::tuple_size<Made>::value == 2; })
        return std::convertible_to<std::tuple_element_t<0, Made>, value_type> &&
               maps<std::tuple_element_t<1, Made> &>(taken, returned);
    }
    return false;
  }

  template <bool Reverse>
  using outcome =
      decltype(apply<Reverse>(nullptr, nullptr, std::declval<std::remove_reference_t<P> &>()...));

  template <bool Reverse> struct record {
    typename types::ports ports;
    std::vector<std::shared_ptr<void>> dropped;
    std::optional<typename outcome<Reverse>::second_type> map;
  };

  template <bool Reverse>
  static void *first_sweep(Rule rule, original_type original, held_value *value,
                           held_value *value_shadow, std::remove_reference_t<P> *...x,
                           type<K> *...shadows) {
    (require_alone<K>(*x...), ...);
    auto kept = std::make_unique<record<Reverse>>();
    (std::get<K>(kept->ports).open(*x, shadows), ...);
    auto made = apply<Reverse>(rule, original, *x...);
    kept->map.emplace(std::move(made.second));
    const auto close = [&]<std::size_t I>(auto &changed, auto *shadow) {
      if constexpr (port_at<I>::is_written) {
        if (shadow)
          detail::zip(changed, *shadow, reshaping{{}, kept->dropped});
        std::get<I>(kept->ports).close(changed, shadow);
      }
    };
    (close.template operator()<K>(*x, shadows), ...);
    std::construct_at(value, std::move(made.first));
    if constexpr (differentiable<value_type>)
      if (value_shadow)
        ::new (value_shadow) value_type(fluxion::zero_tangent(*value));
    std::get<count>(kept->ports).close(*value, value_shadow);
    return kept.release();
  }

  template <bool Reverse, std::size_t... I, std::size_t... O, std::size_t... At>
  static void call_map(record<Reverse> &kept, const std::array<void *, count + 1> &shadows,
                       indices<I...>, indices<O...>, indices<At...>) {
    const auto side = [&]<std::size_t N>(bool after) -> const auto & {
      return after ? *std::get<N>(kept.ports).after : *std::get<N>(kept.ports).before;
    };
    const auto give = [&]<std::size_t N>(const typename port_at<N>::type &tangent) {
      side.template operator()<N>(!Reverse).add(tangent, shadows[N]);
    };
    const auto clear = [&]<std::size_t N>() {
      if constexpr (port_at<N>::is_written)
        side.template operator()<N>(true).clear(shadows[N]);
    };
    const auto update = [&]<std::size_t N>(auto &tangent) {
      if constexpr (!std::is_const_v<std::remove_reference_t<typename port_at<N>::passed>>)
        give.template operator()<N>(tangent);
    };
    [&](typename port_at<I>::type... tangents) {
      // The call overwrote its results, and so their old tangents or their cotangents.
      (clear.template operator()<K>(), ..., clear.template operator()<count>());
      if constexpr (sizeof...(O) == 0) {
        (*kept.map)(tangents...);
      } else {
        auto &&packed = (*kept.map)(tangents...);
        (give.template operator()<O>(detail::unpack<At, sizeof...(O)>(packed)), ...);
      }
      (update.template operator()<I>(tangents), ...);
    }(side.template operator()<I>(Reverse).read(shadows[I])...);
  }

  template <bool Reverse, std::size_t... I>
  static void second_sweep(void *kept, repeat_at<I, void *>... given) {
    std::array<void *, count + 1> shadows{};
    ((shadows[I] = given), ...);
    using returned = typename types::template returned<Reverse>;
    call_map(*static_cast<record<Reverse> *>(kept), shadows,
             typename types::template taken<Reverse>(), returned(),
             std::make_index_sequence<returned::size()>());
  }

  template <bool Reverse> static void release(void *kept) {
    delete static_cast<record<Reverse> *>(kept);
  }

  /// The shadow of \p x if a window must look inside it now.
  template <std::size_t I, class T> FLUXION_INLINE_ static std::remove_const_t<T> *shadow_of(T *x) {
    if constexpr (port_at<I>::is_used && !std::is_trivially_copyable_v<std::remove_const_t<T>>)
      return operation<std::remove_const_t<T> *>("shadow", x);
    else
      return nullptr;
  }

  template <std::size_t I>
  FLUXION_INLINE_ static void *address_of(held_value *value, std::remove_reference_t<P> *...x) {
    const void *const all[] = {x..., value};
    return const_cast<void *>(all[I]);
  }

  template <bool Reverse, std::size_t... I>
  FLUXION_INLINE_ static void attach_map(indices<I...>, void *kept, held_value *value,
                                         std::remove_reference_t<P> *...x) {
    constexpr std::uint64_t inputs = [] {
      std::uint64_t mask = 0, bit = 1;
      ((mask |= port_at<I>::is_written ? 0 : bit, bit <<= 1), ...);
      return mask;
    }();
    const auto sweep = &second_sweep<Reverse, I...>;
    operation<void>("linear", Reverse ? nullptr : sweep, Reverse ? sweep : nullptr, kept,
                    address_of<I>(value, x...)..., inputs);
    operation<void>("defer", &release<Reverse>, kept);
  }

  FLUXION_INLINE_ static R finish([[maybe_unused]] held_value &value,
                                  std::remove_reference_t<P> &...x) {
    if constexpr (has_value) {
      return std::move(value);
    } else if constexpr (!std::is_void_v<R>) {
      constexpr std::size_t inout = [] {
        std::size_t first = count;
        ((first =
              first == count && is_written<K> && std::is_convertible_v<type<K> &, R> ? K : first),
         ...);
        return first;
      }();
      return *static_cast<type<inout> *>(address_of<inout>(nullptr, std::addressof(x)...));
    }
  }

  /// The stand-in whose second sweep calls the rule's map.
  template <bool Reverse> static R calling(P... x) {
    room<held_value> value;
    void *const kept = operation<void *>("opaque", &first_sweep<Reverse>, operation<Rule>("rule"),
                                         operation<original_type>("original"), value.get(),
                                         shadow_of<count>(value.get()), std::addressof(x)...,
                                         shadow_of<K>(std::addressof(x))...);
    attach_map<Reverse>(decltype(types::after_result(
                            typename types::template of<mode::wrt, mode::inout, mode::out>()))(),
                        kept, value.get(), std::addressof(x)...);
    return finish(value.claim(), x...);
  }

  template <std::size_t I>
  using own_copy =
      std::conditional_t<is_written<I>, type<I>, std::remove_reference_t<nth<I, P...>> &>;

  struct constant_run {
    explicit constant_run(Rule rule, std::remove_reference_t<P> &...x)
        : arguments(x...), made(apply<false>(rule, nullptr, std::get<K>(arguments)...)) {}
    std::tuple<own_copy<K>...> arguments;
    outcome<false> made;
  };

  static void run_on_copies(Rule rule, void *place, std::remove_reference_t<P> *...x) {
    (require_alone<K>(*x...), ...);
    ::new (place) constant_run(rule, *x...);
  }

  template <std::size_t... I, std::size_t... O, std::size_t... At>
  static void trace_map(constant_run &run,
                        std::tuple<std::remove_reference_t<P> &..., held_value &> all,
                        indices<I...>, indices<O...>, indices<At...>) {
    const auto set = [&]<std::size_t N>(const typename port_at<N>::type &tangent) {
      if constexpr (N < count)
        std::get<N>(all) = std::get<N>(run.arguments);
      detail::zip(tangent, std::get<N>(all), attaching());
    };
    const auto update = [&]<std::size_t N>(auto &tangent) {
      if constexpr (is_written<N>)
        set.template operator()<N>(tangent);
    };
    [&](typename port_at<I>::type... tangents) {
      if constexpr (sizeof...(O) == 0) {
        run.made.second(tangents...);
      } else {
        auto &&packed = run.made.second(tangents...);
        (set.template operator()<O>(detail::unpack<At, sizeof...(O)>(packed)), ...);
      }
      (update.template operator()<I>(tangents), ...);
    }(std::get<I>(all)...);
  }

  /// The stand-in that shows the plugin a differential. That is linear, so applied to the arguments
  /// themselves it has the rule's derivative, which the plugin can transpose.
  static R tracing(P... x) {
    room<constant_run> place;
    operation<void>("opaque", &run_on_copies, operation<Rule>("rule"), place.address(),
                    std::addressof(x)...);
    constant_run &run = place.claim();
    held_value value = run.made.first;
    using returned = typename types::template returned<false>;
    trace_map(run, {x..., value}, typename types::template taken<false>(), returned(),
              std::make_index_sequence<returned::size()>());
    return finish(value, x...);
  }

  /// Tells the plugin of the rule. \p original is null if an annotation names it, and the rule is
  /// then for methods or for other functions, as \p SelfLast says.
  FLUXION_INLINE_ static void declare(void *original, bool is_qualified_call) {
    // The ABI does not pass an empty class, so the plugin does not count one.
    constexpr auto counted = [] {
      std::pair<std::uint64_t, int> so_far;
      ((std::is_empty_v<P> && std::is_trivially_copyable_v<P>
            ? 0
            : so_far.first |= std::uint64_t(mode_at<K> != mode::constant) << so_far.second++),
       ...);
      return so_far;
    }();
    original_type forward = nullptr, reverse = nullptr;
    if constexpr (Kind != rule_kind::vjp)
      forward = &calling<false>;
    if constexpr (Kind == rule_kind::jvp)
      reverse = &tracing;
    else
      reverse = &calling<true>;
    fluxion_plugin_not_loaded(Kind == rule_kind::vjp   ? "rule.vjp"
                              : Kind == rule_kind::jvp ? "rule.jvp"
                                                       : "rule.transpose",
                              original, forward, reverse, counted.first, counted.second,
                              int(is_qualified_call), int(SelfLast));
  }
};

} // namespace fluxion::detail

#endif
