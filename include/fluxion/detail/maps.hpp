// Differentials and pullbacks. The plugin's sweeps work on shadows; a closure owns
// these, adds its arguments to them before a sweep, and afterwards reads and clears them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef FLUXION_DETAIL_MAPS_HPP
#define FLUXION_DETAIL_MAPS_HPP

#include <fluxion/detail/arguments.hpp>

#include <mutex>
#include <vector>

namespace fluxion::detail {

/// The floats of a shadow as they lie at one moment. They stay there when a container in it later
/// grows or dies, since no sweep frees memory. Each function takes the shadow's present address.
template <class T> class window {
public:
  static constexpr bool is_flat = std::is_trivially_copyable_v<T>;

  window(const T &value, void *shadow) : zero_(fluxion::zero_tangent(value)) {
    if constexpr (!is_flat)
      if (shadow)
        detail::zip(value, *static_cast<T *>(shadow),
                    recording{{}, runs_, static_cast<char *>(shadow)});
  }

  T read(void *shadow) const {
    T tangent = zero_;
    visit(tangent, shadow, [](auto &given, auto &held) { given = held; });
    return tangent;
  }
  void read_into(T &tangent, void *shadow) const {
    if constexpr (is_flat)
      detail::zip(read(shadow), tangent, copying());
    else
      tangent = read(shadow);
  }
  void add(const T &tangent, void *shadow) const {
    visit(tangent, shadow, [](auto &given, auto &held) { held += given; });
  }
  void clear(void *shadow) const {
    visit(zero_, shadow, [](auto &, auto &held) { held = 0; });
  }

private:
  struct run {
    char *address; ///< Null for floats inside the object, which are at `offset`.
    std::size_t offset, count;
  };

  struct recording : visitor {
    void floats(auto *, auto *held, std::size_t count) {
      const std::size_t offset =
          reinterpret_cast<std::uintptr_t>(held) - reinterpret_cast<std::uintptr_t>(start);
      runs.push_back(
          {offset < sizeof(T) ? nullptr : reinterpret_cast<char *>(held), offset, count});
    }
    std::vector<run> &runs;
    char *start;
  };

  template <class Each> struct replaying : visitor {
    template <class F> void floats(F *given, F *held, std::size_t count) {
      if constexpr (!is_flat) {
        held = reinterpret_cast<F *>(next->address ? next->address : start + next->offset);
        ++next;
      }
      for (std::size_t i = 0; i < count; ++i)
        Each()(given[i], held[i]);
    }
    const run *next;
    char *start;
  };

  template <class Each> void visit(const T &tangent, void *shadow, Each) const {
    if constexpr (is_flat) {
      if (shadow)
        detail::zip(tangent, *static_cast<T *>(shadow), replaying<Each>{{}, nullptr, nullptr});
    } else if (shadow && !runs_.empty()) {
      detail::zip(tangent, zero_, replaying<Each>{{}, runs_.data(), static_cast<char *>(shadow)});
    } else {
      detail::zip(tangent, zero_, matching());
    }
  }

  T zero_;
  [[no_unique_address]] std::conditional_t<is_flat, nothing, std::vector<run>> runs_;
};

/// The windows on one parameter or result: before the call if it is read, after if it is written.
template <mode M, class T> struct port {
  static constexpr bool is_used = M == mode::wrt || M == mode::inout || M == mode::out;
  static constexpr bool is_written = M == mode::inout || M == mode::out;
  using type = T;
  using passed = std::conditional_t<M == mode::inout, T &, const T &>;

  void open([[maybe_unused]] const T &value, [[maybe_unused]] void *shadow) {
    if constexpr (is_used)
      before.emplace(value, shadow);
  }
  void close([[maybe_unused]] const T &value, [[maybe_unused]] void *shadow) {
    if constexpr (is_written)
      after.emplace(value, shadow);
  }
  void clear([[maybe_unused]] void *shadow) const {
    if constexpr (is_used)
      for (const auto *side : {&before, &after})
        if (*side)
          (*side)->clear(shadow);
  }

  std::conditional_t<is_used, std::optional<window<T>>, nothing> before, after;
};

/// The types of the linear maps. The result counts as one more parameter, which is `out`.
template <bool SelfLast, class R, class Modes, class... T> struct typing;
template <bool SelfLast, class R, mode... M, class... T>
struct typing<SelfLast, R, list<std::integral_constant<mode, M>...>, T...> {
  static constexpr std::size_t result_index = sizeof...(T);
  using result_port = port<differentiable<R> ? mode::out : mode::constant, or_nothing<R>>;
  using ports = std::tuple<port<M, T>..., result_port>;
  template <std::size_t I> using port_at = std::tuple_element_t<I, ports>;

  template <mode... Wanted> using of = typename order<SelfLast, M...>::template of<Wanted...>;
  template <std::size_t... I>
  static auto after_result(indices<I...>)
      -> std::conditional_t<differentiable<R>, indices<result_index, I...>, indices<I...>>;

  template <bool Reverse>
  using taken = std::conditional_t<Reverse, decltype(after_result(of<mode::inout, mode::out>())),
                                   of<mode::wrt, mode::inout>>;
  template <bool Reverse>
  using returned =
      std::conditional_t<Reverse, of<mode::wrt>, decltype(after_result(of<mode::out>()))>;
};
template <mode... M> using modes = list<std::integral_constant<mode, M>...>;

/// What a first sweep leaves for the second. The plugin knows this layout.
struct sweeps {
  void *tape = nullptr;
  void (*run)(void *tape, void *owner, short) = nullptr;
  void (*release)(void *) = nullptr;
};

/// The zeroed shadow that a request makes for one argument.
template <class B> struct own_shadow {
  static constexpr bool exists = port<B::how, typename B::type>::is_used;

  static auto make(B &x) {
    if constexpr (exists)
      return fluxion::zero_tangent(x.value);
    else
      return supplied_shadow(x);
  }
  explicit own_shadow(B &x) : tangent(make(x)) {}

  void *address() {
    if constexpr (exists)
      return std::addressof(tangent);
    else
      return tangent;
  }

  std::conditional_t<exists, typename B::type, void *> tangent;
};

/// What the copies of a closure share.
template <class Call, bool SelfLast, class... B> struct closure_state {
  using types = typing<SelfLast, typename Call::result, modes<B::how...>, typename B::type...>;

  explicit closure_state(B &...x) : shadows(x...) {}
  closure_state(const closure_state &) = delete;
  closure_state &operator=(const closure_state &) = delete;
  ~closure_state() {
    if (second.release)
      second.release(second.tape);
  }

  template <std::size_t I> void *shadow() {
    if constexpr (I == sizeof...(B))
      return result.address();
    else
      return std::get<I>(shadows).address();
  }

  std::tuple<own_shadow<B>...> shadows;
  room_for<std::conditional_t<differentiable<typename Call::result>, typename Call::result, void>>
      result;
  typename types::ports ports;
  sweeps second;
  std::mutex in_use;
};

template <bool Reverse, class State, class Taken = typename State::types::template taken<Reverse>,
          class Returned = typename State::types::template returned<Reverse>>
class closure;

template <bool Reverse, class State, std::size_t... I, std::size_t... O>
class closure<Reverse, State, indices<I...>, indices<O...>> {
  template <std::size_t K> using port_at = typename State::types::template port_at<K>;

public:
  explicit closure(std::shared_ptr<State> state) : state_(std::move(state)) {}

  auto operator()(typename port_at<I>::passed... tangents) const
      -> decltype(detail::pack(std::declval<typename port_at<O>::type>()...)) {
    const std::scoped_lock lock(state_->in_use);
    (side<I, Reverse>().add(tangents, state_->template shadow<I>()), ...);
    state_->second.run(state_->second.tape, state_.get(), 0);
    (update<I>(tangents), ...);
    const clear_on_exit guard{*state_};
    return detail::pack(side<O, !Reverse>().read(state_->template shadow<O>())...);
  }

private:
  struct clear_on_exit {
    State &state;
    ~clear_on_exit() {
      (std::get<I>(state.ports).clear(state.template shadow<I>()), ...);
      (std::get<O>(state.ports).clear(state.template shadow<O>()), ...);
    }
  };

  template <std::size_t K, bool After> const auto &side() const {
    const auto &both = std::get<K>(state_->ports);
    return After ? *both.after : *both.before;
  }
  template <std::size_t K> void update([[maybe_unused]] typename port_at<K>::passed tangent) const {
    if constexpr (!std::is_const_v<std::remove_reference_t<decltype(tangent)>>)
      side<K, !Reverse>().read_into(tangent, state_->template shadow<K>());
  }

  std::shared_ptr<State> state_;
};

/// Runs \p f once, and returns its pullback or differential, after its value if \p WithValue.
template <bool Reverse, bool WithValue, class F, std::size_t... I, class... B>
FLUXION_INLINE_ auto linearize(F &f, indices<I...>, B... x) {
  using Call = call<F, B...>;
  using R = typename Call::result;
  if constexpr (Call::check()) {
    static_assert(!WithValue || !std::is_void_v<R>,
                  "fluxion: the function returns no value; leave out value_with_");
    static_assert(differentiable<R> ||
                      Call::template count<mode::inout, mode::out, mode::supplied> > 0,
                  "fluxion: the function has no result with a tangent; return one, or mark an "
                  "argument with fluxion::inout or fluxion::out");
    static_assert(Call::template count<mode::wrt, mode::inout, mode::supplied> > 0,
                  "fluxion: every argument is constant");
    using State = closure_state<Call, method<F>, B...>;
    require_distinct(x...);
    auto state = std::make_shared<State>(x...);
    (std::get<I>(state->ports).open(x.value, state->template shadow<I>()), ...);
    room_for<R> value;
    request<void>(Reverse ? "vjp" : "jvp", Call::storing, f, Call::result_probe, B::probe...)(
        handle_of(f), value.address(), detail::erase(x.value)..., state->result.address(),
        state->template shadow<I>()..., &state->second);
    state->result.claim();
    (std::get<I>(state->ports).close(x.value, state->template shadow<I>()), ...);
    std::get<sizeof...(B)>(state->ports).close(value.claim(), state->result.address());
    closure<Reverse, State> map(std::move(state));
    if constexpr (WithValue && !std::is_void_v<R>)
      return std::pair<R, decltype(map)>(std::move(value.claim()), std::move(map));
    else
      return map;
  }
}

template <std::size_t... I> struct wrt_option {};
struct self_first_option {};

/// Whether \p Option is a `wrt` that leaves parameter \p K out.
template <class Option, std::size_t K> inline constexpr bool excludes = false;
template <std::size_t... I, std::size_t K>
inline constexpr bool excludes<wrt_option<I...>, K> = ((I != K) && ...);

template <class Option, class... P> inline constexpr bool is_valid_wrt = true;
template <std::size_t... I, class... P>
inline constexpr bool is_valid_wrt<wrt_option<I...>, P...> = [] {
  const bool can_be[] = {differentiable<std::remove_cvref_t<P>>..., false};
  std::size_t least = 0;
  return sizeof...(I) > 0 &&
         ((I >= std::exchange(least, I + 1) && I < sizeof...(P) && can_be[I]) && ...);
}();

/// How a rule or a transpose treats parameter \p K, of the declared type \p P.
template <class P, std::size_t K, class... Options> consteval mode declared_mode() {
  const bool is_wrt = !(excludes<Options, K> || ...);
  if (!differentiable<std::remove_cvref_t<P>>)
    return mode::constant;
  if (std::is_lvalue_reference_v<P> && !std::is_const_v<std::remove_reference_t<P>>)
    return is_wrt ? mode::inout : mode::out;
  return is_wrt ? mode::wrt : mode::constant;
}

} // namespace fluxion::detail

#endif
