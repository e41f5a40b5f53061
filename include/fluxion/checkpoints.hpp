// Marks for code that a gradient should run again in place of taping it. fluxion.hpp includes this.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
#ifndef FLUXION_CHECKPOINTS_HPP
#define FLUXION_CHECKPOINTS_HPP

#include <fluxion/checkpoints.h>

#include <concepts>
#include <functional>
#include <optional>

namespace fluxion {

/// Calls `step(i)` for each i below \p count. A gradient keeps at most \p budget snapshots of the
/// state. A step may return a bool, and ends the loop with false.
template <std::integral Count, std::invocable<Count> Step>
void checkpoint_for(Count count, std::size_t budget, Step step) {
  using Result = std::invoke_result_t<Step &, Count>;
  static_assert(std::is_void_v<Result> || std::same_as<Result, bool>,
                "fluxion: a step returns nothing, or a bool that says whether to go on");
  struct erased {
    static Result run(std::size_t i, void *data) { return (*static_cast<Step *>(data))(Count(i)); }
  };
  FLUXION_CHECKPOINT_FOR(&erased::run, std::addressof(step), count > 0 ? count : 0, budget);
}

/// Calls `step()` until it returns false.
template <std::predicate Step> void checkpoint_while(std::size_t budget, Step step) {
  checkpoint_for(std::size_t(-1), budget, [&](std::size_t) -> bool { return step(); });
}

/// Gives `f(x...)`. A gradient keeps what the call overwrites, and none of its tape.
template <class F, class... A> auto checkpoint(F &&f, A &&...x) {
  using Result = std::remove_cvref_t<std::invoke_result_t<F &, A &...>>;
  if constexpr (std::is_void_v<Result>) {
    checkpoint_for(1, 1, [&](int) { std::invoke(f, x...); });
  } else {
    std::optional<Result> result;
    checkpoint_for(1, 1, [&](int) { result.emplace(std::invoke(f, x...)); });
    return Result(std::move(*result));
  }
}

} // namespace fluxion

#endif
