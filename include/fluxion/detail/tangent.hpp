// Which types have tangents, and how to reach the floats in them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef FLUXION_DETAIL_TANGENT_HPP
#define FLUXION_DETAIL_TANGENT_HPP

#include <concepts>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <utility>

namespace fluxion {

/// Specialize this for a class that owns floats through a raw pointer. Its `static auto of(T &x)`
/// returns a `std::tuple` of references to the members and of spans over the owned memory.
template <class T> struct members {};

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void fail(const char *message) {
  std::fprintf(stderr, "fluxion: %s\n", message);
  std::abort();
}

inline void require_shape(bool holds) {
  if (!holds)
    fail(
        "a tangent does not have the shape of its value; fluxion::zero_tangent makes one that has");
}

template <class T>
concept real = std::floating_point<T> || std::same_as<T, _Float16>;
template <class T>
concept listed = requires(T &x) { members<T>::of(x); };
template <class T>
concept eigen_dense = requires {
  typename T::PlainObject;
  T::RowsAtCompileTime;
  T::InnerStrideAtCompileTime;
};
template <class T>
concept growable = requires(T &x) { x.reserve(x.capacity()); };
template <class T>
concept keyed = requires { typename T::key_type; };
template <class T>
concept mapped = requires { typename T::mapped_type; };
/// Shared pointers, `std::function` and `std::any`, whose contents are constants.
template <class T>
concept sealed = requires(T &x) { x.use_count(); } || requires(T &x) { x.target_type(); } ||
                 requires(T &x) { x.has_value(), x.type(); };

/// `std::valarray`, which has neither an allocator nor iterators.
template <class T>
concept numeric_array = requires(T &x) { x.resize(x.cshift(1).size()), x[0]; };

template <class T> inline constexpr bool is_container = false;
template <template <class...> class C, class... A>
inline constexpr bool is_container<C<A...>> =
    numeric_array<C<A...>> || requires(C<A...> &x) { x.get_allocator(), x.begin(); };
template <class T> inline constexpr bool is_optional = false;
template <class T> inline constexpr bool is_optional<std::optional<T>> = true;
template <class T> inline constexpr bool is_span = false;
template <class T, std::size_t N> inline constexpr bool is_span<std::span<T, N>> = true;

/// Whether \p T certainly holds neither a float nor a way to one.
template <class T> consteval bool is_inert() {
  using U = std::remove_cv_t<std::remove_all_extents_t<T>>;
  if constexpr (std::is_pointer_v<U>)
    return std::is_integral_v<std::remove_pointer_t<U>> ||
           std::is_function_v<std::remove_pointer_t<U>>;
  else if constexpr (is_container<U> && mapped<U>)
    return is_inert<typename U::mapped_type>();
  else if constexpr (is_container<U>)
    return is_inert<typename U::value_type>();
  else if constexpr (std::is_class_v<U>)
    return std::is_empty_v<U>;
  else
    return std::is_integral_v<U> || std::is_enum_v<U> || std::is_member_pointer_v<U>;
}

template <class T> consteval bool has_tangent() {
  using U = std::remove_cv_t<std::remove_all_extents_t<T>>;
  if constexpr (real<U> || listed<U>)
    return true;
  else if constexpr (!std::is_class_v<U>)
    return false;
  else if constexpr (!std::is_copy_constructible_v<U> || is_inert<U>() || sealed<U> ||
                     std::ranges::borrowed_range<U>)
    return false;
  else if constexpr (eigen_dense<U>)
    return std::same_as<U, typename U::PlainObject> && has_tangent<typename U::Scalar>();
  else if constexpr (is_optional<U> ||
                     (std::ranges::range<U> && requires { typename U::value_type; }))
    return has_tangent<typename U::value_type>();
  else if constexpr (requires { std::tuple_size<U>::value; })
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (has_tangent<std::tuple_element_t<I, U>>() || ...);
    }(std::make_index_sequence<std::tuple_size_v<U>>());
  else
    return !requires(U &engine) { engine.discard(U::min()); };
}

/// What `zip` calls beside `floats(x, y, count)`. A visitor hides the ones that it needs.
struct visitor {
  /// Two containers, before their elements.
  void shape(auto &, auto &) {}
  /// Two members that refer to memory which their objects do not own.
  void borrowed(auto &, auto &) {}
};

template <class T, class V> void zip(const T &first, const T &second, V &&visit);

template <class T, class V> void zip_elements(const T *x, const T *y, std::size_t count, V &visit) {
  if constexpr (real<T>)
    visit.floats(const_cast<T *>(x), const_cast<T *>(y), count);
  else
    for (std::size_t i = 0; i < count; ++i)
      detail::zip(x[i], y[i], visit);
}

const auto &last_of(const auto &first, const auto &...rest) {
  if constexpr (sizeof...(rest) == 0)
    return first;
  else
    return detail::last_of(rest...);
}

template <class T> struct unrestricted : std::type_identity<T> {};
template <class T> struct unrestricted<T *__restrict> : std::type_identity<T *> {};

/// Clang lists the members of any class, private ones and those of bases included.
template <class T, class V> void zip_members(T &x, T &y, V &visit) {
  std::ptrdiff_t start = 0, end = 0; // The bytes just visited, which a union would list again.
  const auto member = [&]<class Declared>(const Declared &declared) {
    using M = typename unrestricted<Declared>::type;
    if constexpr (!is_inert<M>()) {
      const M &own = const_cast<const M &>(declared);
      const std::ptrdiff_t at = reinterpret_cast<const char *>(std::addressof(own)) -
                                reinterpret_cast<const char *>(std::addressof(x));
      const std::ptrdiff_t size = sizeof(M), align = alignof(M);
      if (at < 0 || at >= std::ptrdiff_t(sizeof(T)))
        fail("a class with a reference member has no tangent; make the member a pointer");
      if (at < end && at + size > start)
        return;
      start = at >= end && at - end < align ? start : at;
      end = at + size;
      detail::zip(
          own, *reinterpret_cast<const M *>(reinterpret_cast<const char *>(std::addressof(y)) + at),
          visit);
    }
  };
  // The last argument is a scalar member, the address of another member, or text.
  __builtin_dump_struct(static_cast<const T *>(std::addressof(x)),
                        [&]<class... A>(A &&...arguments) {
                          using Last = __type_pack_element<sizeof...(A) - 1, A...>;
                          if constexpr (std::is_pointer_v<Last>)
                            member(*detail::last_of(arguments...));
                          else if constexpr (!is_inert<std::remove_reference_t<Last>>())
                            member(detail::last_of(arguments...));
                        });
}

template <class T> std::size_t size_of(const T &x) {
  if constexpr (is_optional<T>)
    return x.has_value();
  else if constexpr (requires { x.size(); })
    return x.size();
  else
    return std::distance(x.begin(), x.end());
}

template <class T> bool same_size(const T &x, const T &y) {
  if constexpr (eigen_dense<T>)
    return x.rows() == y.rows() && x.cols() == y.cols();
  else
    return detail::size_of(x) == detail::size_of(y);
}

template <class T, class V> void zip_container(T &x, T &y, V &visit) {
  visit.shape(x, y);
  require_shape(detail::same_size(x, y));
  if constexpr (is_optional<T>) {
    if (x)
      detail::zip(*x, *y, visit);
  } else if constexpr (requires { x.data(); }) {
    zip_elements(x.data(), y.data(), x.size(), visit);
  } else if constexpr (numeric_array<T>) {
    if (x.size())
      zip_elements(std::addressof(x[0]), std::addressof(y[0]), x.size(), visit);
  } else {
    static_assert(mapped<T> || !(keyed<T> || std::ranges::random_access_range<T>),
                  "fluxion: a set or a deque of floats has no tangent; use a vector");
    auto other = y.begin();
    for (auto &element : x)
      if constexpr (mapped<T>)
        detail::zip(element.second, (*other++).second, visit);
      else
        detail::zip(element, *other++, visit);
  }
}

/// Shows \p visit the floats of two objects of one shape, side by side. It may write to them.
template <class T, class V> void zip(const T &first, const T &second, V &&visit) {
  T &x = const_cast<T &>(first), &y = const_cast<T &>(second);
  if constexpr (is_inert<T>()) {
  } else if constexpr (real<T>) {
    visit.floats(&x, &y, 1);
  } else if constexpr (std::is_array_v<T>) {
    zip_elements(x, y, std::extent_v<T>, visit);
  } else if constexpr (std::is_pointer_v<T> || sealed<T>) {
    visit.borrowed(x, y);
  } else if constexpr (listed<T>) {
    const auto xs = members<T>::of(x), ys = members<T>::of(y);
    const auto part = [&]<class M>(const M &own, const M &other) {
      if constexpr (is_span<M>) {
        require_shape(own.size() == other.size());
        zip_elements(own.data(), other.data(), own.size(), visit);
      } else {
        detail::zip(own, other, visit);
      }
    };
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (part(std::get<I>(xs), std::get<I>(ys)), ...);
    }(std::make_index_sequence<std::tuple_size_v<decltype(xs)>>());
  } else if constexpr (is_container<T> || is_optional<T> || (eigen_dense<T> && has_tangent<T>())) {
    zip_container(x, y, visit);
  } else if constexpr (requires { x.valueless_by_exception(); }) {
    static_assert([]<template <class...> class C, class... A>(
                      C<A...> *) { return (is_inert<A>() && ...); }(static_cast<T *>(nullptr)),
                  "fluxion: a variant of floats has no tangent; specialize fluxion::members for "
                  "the class that holds it");
  } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
    zip_members(x, y, visit);
  } else if constexpr (requires { x[0]; }) { // A SIMD vector.
    using Lane = std::remove_cvref_t<decltype(x[0])>;
    zip_elements(reinterpret_cast<Lane *>(&x), reinterpret_cast<Lane *>(&y),
                 sizeof x / sizeof(Lane), visit);
  } else if constexpr (requires { __real__ x; }) {
    using Part = std::remove_cvref_t<decltype(__real__ x)>;
    zip_elements(reinterpret_cast<Part *>(&x), reinterpret_cast<Part *>(&y),
                 sizeof x / sizeof(Part), visit);
  }
}

struct clearing : visitor {
  template <class F> void floats(F *, F *to, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      to[i] = 0;
  }
};

/// A vector that grows within its capacity expects zeroed room in its shadow too.
template <class C> void reserve_like([[maybe_unused]] const C &value, [[maybe_unused]] C &shadow) {
  if constexpr (growable<C>)
    if (const std::size_t spare = value.capacity() - value.size();
        spare && shadow.size() == value.size()) {
      shadow.reserve(value.capacity());
      std::memset(static_cast<void *>(shadow.data() + shadow.size()), 0,
                  spare * sizeof *shadow.data());
    }
}

/// Turns a copy into a shadow, which must share no memory with its value.
struct emptying : clearing {
  template <class C> void shape(C &value, C &copy) { reserve_like(value, copy); }
  template <class P> void borrowed(P &value, P &copy) {
    if constexpr (std::is_pointer_v<P>) {
      if (value != copy)
        fail("a class that owns memory through a pointer has no tangent; specialize "
             "fluxion::members for it");
      copy = nullptr;
    } else {
      std::destroy_at(std::addressof(copy));
      std::memset(static_cast<void *>(std::addressof(copy)), 0, sizeof copy);
      ::new (static_cast<void *>(std::addressof(copy))) P;
    }
  }
};

struct copying : visitor {
  template <class F> void floats(const F *from, F *to, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      to[i] = from[i];
  }
};

template <class T> void require_exact_type([[maybe_unused]] const T &x) {
#ifdef __cpp_rtti
  if constexpr (std::is_polymorphic_v<T>)
    if (typeid(x) != typeid(T))
      fail("an object's dynamic type is not the type of its tangent; cast it to its own class, or "
           "pass it as fluxion::constant");
#else
  static_assert(
      !std::is_polymorphic_v<T> || std::is_final_v<T>,
      "fluxion: the tangent of a polymorphic class needs RTTI, or the class must be final");
#endif
}

} // namespace detail

template <class T>
concept differentiable = detail::has_tangent<T>();

template <differentiable T> using tangent_t = T;

/// A copy of \p x whose floats are zero, and whose pointers to floats are null.
template <differentiable T> T zero_tangent(const T &x) {
  detail::require_exact_type(x);
  T zero = x; // NOLINT(performance-unnecessary-copy-initialization): zip writes to it.
  detail::zip(x, zero, detail::emptying());
  return zero;
}

template <differentiable T> void set_zero(T &tangent) {
  detail::zip(tangent, tangent, detail::clearing());
}

} // namespace fluxion

#endif
