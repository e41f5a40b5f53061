// The arguments of a request, their order in a linear map, and the adapter that the plugin sees.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef FLUXION_DETAIL_ARGUMENTS_HPP
#define FLUXION_DETAIL_ARGUMENTS_HPP

#include <fluxion/detail/tangent.hpp>
#include <fluxion/fluxion.h>

#include <array>
#include <cstdint>

// The plugin inlines these first, so that it sees which function a request names. UBSan's
// checks would hide that, since they take the address of each variable.
#define FLUXION_INLINE_ [[gnu::always_inline, clang::no_sanitize("undefined")]] inline

namespace fluxion::detail {

/// Calls the marker as an instruction of the plugin's, with operands of exact types.
template <class R, class... A> FLUXION_INLINE_ R operation(const char *name, A... operands) {
  const auto untyped = reinterpret_cast<void (*)()>(fluxion_plugin_not_loaded);
  return reinterpret_cast<R (*)(const char *, A...)>(untyped)(name, operands...);
}

template <class... T> struct list {
  static constexpr std::size_t size = sizeof...(T);
};
template <std::size_t I, class... T> using nth = __type_pack_element<I, T...>;
template <class, class T> using repeat = T;
template <std::size_t, class T> using repeat_at = T;
template <std::size_t... I> using indices = std::index_sequence<I...>;

/// The result and the parameters of a callable, the object first, where its type shows them.
template <class F> struct signature {};
template <class R, class... P, bool N> struct signature<R (*)(P...) noexcept(N)> {
  using result = R;
  using parameters = list<P...>;
};
#define FLUXION_METHOD_(qualifiers, Self)                                                          \
  template <class R, class C, class... P, bool N>                                                  \
  struct signature<R (C::*)(P...) qualifiers noexcept(N)> : signature<R (*)(Self, P...)> {         \
    using without_self = signature<R (*)(P...)>;                                                   \
  }
FLUXION_METHOD_(, C &);
FLUXION_METHOD_(&, C &);
FLUXION_METHOD_(const, const C &);
FLUXION_METHOD_(const &, const C &);
#undef FLUXION_METHOD_
template <class F>
  requires requires { typename signature<decltype(&F::operator())>::without_self; }
struct signature<F> : signature<decltype(&F::operator())>::without_self {};

template <class F>
concept method = std::is_member_function_pointer_v<std::remove_cvref_t<F>>;
template <class F>
concept named = method<F> || std::is_pointer_v<std::decay_t<F>>;

/// Parameter \p I of \p F, or void if that is not known.
template <class F, std::size_t I> consteval auto parameter_of() {
  if constexpr (requires { requires I < signature<std::decay_t<F>>::parameters::size; })
    return []<class... P>(list<P...>) {
      return std::type_identity<nth<I, P...>>();
    }(typename signature<std::decay_t<F>>::parameters());
  else
    return std::type_identity<void>();
}

template <class T> struct plain {
  using type = T;
};
template <eigen_dense T> struct plain<T> {
  using type = typename T::PlainObject;
};
/// The type that holds the value of a \p T, which may be a reference or an Eigen expression.
template <class T> using plain_t = typename plain<std::remove_cvref_t<T>>::type;

enum class mode : std::uint8_t { constant, wrt, inout, out, supplied };

struct nothing {};
template <class T> using or_nothing = std::conditional_t<std::is_void_v<T>, nothing, T>;

/// \p T and \p Tangent are references to the caller's objects, or values that were temporaries.
template <mode M, class T, class Tangent = nothing> struct argument {
  T value;
  [[no_unique_address]] Tangent tangent;
};

template <class T> inline constexpr bool is_argument = false;
template <mode M, class T, class D> inline constexpr bool is_argument<argument<M, T, D>> = true;

template <class T>
concept data_pointer = std::is_pointer_v<T> && !std::is_function_v<std::remove_pointer_t<T>>;

/// An argument as the adapter gets it: the address of a \p T, or the pointer that it is.
template <class T> void *erase(T &x) {
  if constexpr (data_pointer<std::remove_const_t<T>>)
    return const_cast<void *>(static_cast<const void *>(x));
  else
    return const_cast<void *>(static_cast<const void *>(std::addressof(x)));
}

/// The plugin reads the layout of \p T from this function's one instruction.
template <class T> const T *layout(const T *object) { return object + 1; }

/// An argument that has met its parameter, of the type \p Parameter.
template <mode M, class Parameter, class T, class Tangent = nothing> struct bound {
  using object = std::remove_reference_t<T>;
  using type = std::remove_const_t<object>;
  using pointee = std::conditional_t<data_pointer<type>, std::remove_pointer_t<type>, type>;
  static constexpr mode how = M;
  static constexpr bool adds_to_caller =
      data_pointer<type> || is_span<type> ||
      (std::is_lvalue_reference_v<Tangent> && !std::is_const_v<std::remove_reference_t<Tangent>>);

  static constexpr auto probe = [] {
    if constexpr (M == mode::constant)
      return static_cast<void *>(nullptr);
    else
      return &layout<
          std::conditional_t<std::is_void_v<pointee>, char, std::remove_const_t<pointee>>>;
  }();

  static decltype(auto) restore(void *erased) {
    constexpr bool is_consumed =
        std::is_rvalue_reference_v<Parameter> ||
        (std::is_class_v<Parameter> && !std::is_copy_constructible_v<type>);
    if constexpr (data_pointer<type>)
      return static_cast<type>(erased);
    else if constexpr (is_consumed && M == mode::constant && !std::is_reference_v<T>)
      return std::move(*static_cast<object *>(erased));
    else if constexpr (is_consumed)
      return type(*static_cast<object *>(erased));
    else
      return *static_cast<object *>(erased);
  }

  T value;
  [[no_unique_address]] Tangent tangent;
};

template <class Parameter, mode M, class T, class D>
auto bind_wrapped(const argument<M, T, D> &given) {
  auto &x = const_cast<argument<M, T, D> &>(given);
  if constexpr (M == mode::constant && !std::is_reference_v<T> && !std::is_copy_constructible_v<T>)
    return bound<M, Parameter, T>{std::move(x.value), {}};
  else if constexpr (M != mode::supplied)
    return bound<M, Parameter, T &>{x.value, {}};
  else if constexpr (std::is_reference_v<D>)
    return bound<M, Parameter, T &, D>{x.value, x.tangent};
  else
    return bound<M, Parameter, T &, const D &>{x.value, x.tangent};
}

/// A bare argument is differentiated as the parameter's type, unless that is an integer.
template <class Parameter, class A> auto bind(A &&x) {
  using Given = std::remove_cvref_t<A>;
  using Declared = std::remove_cvref_t<Parameter>;
  using Deciding = std::conditional_t<std::is_void_v<Declared>, Given, Declared>;
  if constexpr (is_argument<Given>) {
    return bind_wrapped<Parameter>(x);
  } else if constexpr (std::is_integral_v<Deciding> || std::is_enum_v<Deciding>) {
    return bound<mode::constant, Parameter, A &>{x, {}};
  } else {
    constexpr bool converts = differentiable<Declared> && !std::derived_from<Given, Declared> &&
                              std::convertible_to<A, Declared>;
    using Held = std::conditional_t<converts, Declared, plain_t<Given>>;
    if constexpr (std::same_as<Held, Given> && !real<Held>)
      return bound<mode::wrt, Parameter, const Held &>{x, {}};
    else
      return bound<mode::wrt, Parameter, const Held>{Held(std::forward<A>(x)), {}};
  }
}

/// The order of parameters in a linear map.
template <bool SelfLast, mode... M> struct order {
  static constexpr std::size_t count = sizeof...(M);

  template <mode... Wanted> static consteval auto select() {
    constexpr auto found = [] {
      const mode modes[] = {M..., mode::constant};
      std::array<std::size_t, count + 1> at{}; // The last entry counts the others.
      for (std::size_t i = 0; i < count; ++i)
        if (const std::size_t k = SelfLast ? (i + 1) % count : i; ((modes[k] == Wanted) || ...))
          at[at[count]++] = k;
      return at;
    }();
    return [&]<std::size_t... I>(indices<I...>) {
      return indices<found[I]...>();
    }(std::make_index_sequence<found[count]>());
  }
  template <mode... Wanted> using of = decltype(select<Wanted...>());
};

/// Nothing, the one value, or a tuple.
template <class... T> auto pack(T &&...values) {
  if constexpr (sizeof...(T) == 1)
    return std::remove_cvref_t<nth<0, T...>>(std::forward<T>(values)...);
  else if constexpr (sizeof...(T) > 1)
    return std::tuple<std::remove_cvref_t<T>...>(std::forward<T>(values)...);
}

/// The result of a function that returns \p R, given the types of its inout parameters.
template <class R, class... Inout>
using result_of =
    std::conditional_t<std::is_lvalue_reference_v<R> &&
                           (std::is_convertible_v<Inout *, std::remove_reference_t<R> *> || ...),
                       void, plain_t<R>>;

/// Room for a result that another function constructs. It starts as zero, as a shadow must.
template <class T> class room {
public:
  room() = default;
  room(const room &) = delete;
  room &operator=(const room &) = delete;
  ~room() {
    if (filled_)
      get()->T::~T();
  }

  void *address() { return bytes_; }
  T *get() { return std::launder(reinterpret_cast<T *>(bytes_)); }
  /// To be called once the object exists.
  T &claim() { return filled_ = true, *get(); }

private:
  alignas(T) unsigned char bytes_[sizeof(T)] = {};
  bool filled_ = false;
};
template <class T> using room_for = room<or_nothing<T>>;

template <class F>
using handle_t = std::conditional_t<named<F>, std::decay_t<F>, std::remove_reference_t<F> *>;

template <class F> FLUXION_INLINE_ handle_t<F> handle_of(F &f) {
  if constexpr (named<F>)
    return f;
  else
    return std::addressof(f);
}

template <class H, class... A>
FLUXION_INLINE_ auto invoke(H f, A &&...x) -> decltype((*f)(std::forward<A>(x)...)) {
  return (*f)(std::forward<A>(x)...);
}
template <method H, class S, class... A>
FLUXION_INLINE_ auto invoke(H f, S &&self, A &&...x) -> decltype((self.*f)(std::forward<A>(x)...)) {
  return (self.*f)(std::forward<A>(x)...);
}
template <method H, class S, class... A>
FLUXION_INLINE_ auto invoke(H f, S *self, A &&...x) -> decltype((self->*f)(std::forward<A>(x)...)) {
  return (self->*f)(std::forward<A>(x)...);
}

/// Asks the plugin for the derivative of \p adapter, which takes \p f and then one pointer for each
/// of \p layouts. That derivative takes these, then a shadow for each, then a `sweeps *`.
template <class R, class F, class Adapter, class... Layout>
FLUXION_INLINE_ auto request(const char *kind, Adapter adapter, F &f, Layout... layouts) {
  using Derivative =
      R (*)(handle_t<F>, repeat<Layout, void *>..., repeat<Layout, void *>..., void *);
  const int count = sizeof...(Layout);
  if constexpr (named<F>)
    return reinterpret_cast<Derivative>(
        fluxion_plugin_not_loaded(kind, adapter, count, handle_of(f), layouts...));
  else
    return reinterpret_cast<Derivative>(
        fluxion_plugin_not_loaded(kind, adapter, count, layouts...));
}

/// A callable with bound arguments.
template <class F, class... B> struct call {
  static constexpr bool arguments_have_tangents =
      ((B::how == mode::constant || B::how == mode::supplied ||
        (differentiable<typename B::type> && !std::is_array_v<typename B::type>)) &&
       ...);
  static constexpr bool is_invocable =
      requires(handle_t<F> f) { detail::invoke(f, B::restore(nullptr)...); };
  static constexpr bool is_valid = arguments_have_tangents && is_invocable;

  static consteval bool check() {
    static_assert(arguments_have_tangents,
                  "fluxion: an argument has no tangent type; wrap it in fluxion::constant, or give "
                  "a pointer, array or span its tangent with fluxion::with_tangent");
    static_assert(!arguments_have_tangents || is_invocable,
                  "fluxion: the function cannot be called with these arguments; one that it "
                  "changes needs fluxion::inout or fluxion::out");
    return is_valid;
  }

  static consteval auto deduce_result() {
    if constexpr (is_invocable)
      return std::type_identity<
          result_of<decltype(detail::invoke(std::declval<handle_t<F>>(), B::restore(nullptr)...)),
                    std::conditional_t<B::how == mode::inout || B::how == mode::out,
                                       typename B::type, nothing>...>>();
    else
      return std::type_identity<void>();
  }
  using result = typename decltype(deduce_result())::type;
  using maps = order<method<F>, B::how...>;
  template <mode... M> static constexpr std::size_t count = maps::template of<M...>::size();

  static constexpr mode result_mode = differentiable<result> ? mode::wrt : mode::constant;
  static constexpr auto result_probe = bound<result_mode, void, or_nothing<result>>::probe;

  static result returning(handle_t<F> f, repeat<B, void *>... x) {
    return detail::invoke(f, B::restore(x)...);
  }
  static void storing(handle_t<F> f, [[maybe_unused]] void *place, repeat<B, void *>... x) {
    if constexpr (std::is_void_v<result>)
      detail::invoke(f, B::restore(x)...);
    else
      ::new (place) result(detail::invoke(f, B::restore(x)...));
  }
};

/// Each argument has a shadow of its own, so one that changes must be no other.
template <class... B> void require_distinct(B &...x) {
  if constexpr (((B::how == mode::inout || B::how == mode::out) || ...)) {
    const auto overlaps = [&]<class C>(C &changed) {
      const auto start = reinterpret_cast<std::uintptr_t>(std::addressof(changed.value));
      const auto meets = [&]<class O>(O &other) {
        const auto at = reinterpret_cast<std::uintptr_t>(std::addressof(other.value));
        return O::how != mode::constant && at < start + sizeof changed.value &&
               start < at + sizeof other.value;
      };
      return (C::how == mode::inout || C::how == mode::out) && (meets(x) + ...) > 1;
    };
    if ((overlaps(x) || ...))
      fail("an argument that is marked inout or out overlaps another argument; pass a copy");
  }
}

struct matching : visitor {
  void floats(auto *, auto *, std::size_t) {}
};

struct reserving : matching {
  template <class C> void shape(C &value, C &tangent) { reserve_like(value, tangent); }
};

/// The caller's tangent for \p x, checked against it.
template <class B> void *supplied_shadow(B &x) {
  if constexpr (B::how != mode::supplied) {
    return nullptr;
  } else {
    if constexpr (is_span<typename B::type>)
      require_shape(x.value.size() == x.tangent.size());
    else if constexpr (!std::is_const_v<typename B::object> && B::adds_to_caller)
      detail::zip(x.value, x.tangent, reserving());
    else
      detail::zip(x.value, x.tangent, matching());
    require_exact_type(x.value);
    return detail::erase(x.tangent);
  }
}

} // namespace fluxion::detail

#endif
