"""Measures how the pass's time and memory grow with a module. See docs/limits.md."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
HEAD = "double sin(double), __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);\n"
TAIL = """
double both(void *x, void *dx, int n) {
  __enzyme_autodiff((void *)f, x, dx, n);
  return __enzyme_fwddiff((void *)f, x, dx, n);
}
"""


def function(body: str, name: str = "f", parameter: str = "double") -> str:
    return f"double {name}({parameter} *x, int n) {{ double s = 1;\n{body}\nreturn s; }}\n"


def repeat(count: int, line: str) -> str:
    return "\n".join(line.replace("#", str(i)) for i in range(count))


def functions(count: int) -> str:
    """A binary tree of calls."""
    def calls(i: int) -> str:
        return "".join(f"s += g{k}(x, n);" for k in (2 * i + 1, 2 * i + 2) if k < count)
    return "".join("static " + function(f"s = sin(x[{i}]) * x[n]; {calls(i)}", f"g{i}")
                   for i in reversed(range(count))) + function("s = g0(x, n);")


# Each takes a count, and gives a program with about that many times so many instructions.
SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "instructions": (10, lambda n: function(repeat(n, "s = sin(s) * x[#] + s;"))),
    "stores": (14, lambda n: function(repeat(n, "x[# + 1] = s = s * x[#] + 1;"))),
    "blocks": (18, lambda n: function(repeat(n, "if (x[#] > s) s = sin(s) * x[#];"))),
    "loops": (25, lambda n: function(repeat(n, "for (int i = 0; i < n; i++) s = s * x[i + #];"))),
    "functions": (33, functions),
    "fields": (20, lambda n: f"struct big {{ {repeat(n, 'double d#; int i#;')} }};\n" + function(
        "struct big y = *x;\n" + repeat(n, "s = s * y.d# + y.i#; x->d# = s;"), "f", "struct big")),
}


def measure(command: list[str], rounds: int) -> list[float]:
    """Processor seconds and peak MiB, each the least of the rounds."""
    costs = []
    for _ in range(rounds):
        _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
        if status:
            sys.exit(f"failed: {' '.join(command)}")
        costs.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return [min(each) for each in zip(*costs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), help=", ".join(SHAPES))
    parser.add_argument("--size", type=int, default=100_000, help="instructions at -O0")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--llvm", default="22")
    parser.add_argument("--keep", help="a folder in which to leave the modules")
    options = parser.parse_args()
    tools = f"/usr/lib/llvm-{options.llvm}/bin"
    opt = [f"{tools}/opt", f"-load-pass-plugin={ROOT}/build/{options.llvm}/lib/Fluxion.so",
           "-disable-output", "-disable-verify"]
    print("| More | Seconds | Ten times as many | Ratio | MiB | Ten times as many | Ratio |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.shapes:
            each, program = SHAPES[name]
            costs = []
            for size in (options.size // 10, options.size):
                module = f"{options.keep or folder}/{name}{size}.bc"
                subprocess.run([f"{tools}/clang", "-xc", "-", "-c", "-emit-llvm", "-o", module],
                               input=HEAD + program(size // each) + TAIL, text=True, check=True)
                idle, busy = (measure([*opt, f"-passes={p}", module], options.rounds)
                              for p in ("no-op-module", "fluxion"))
                costs.append([after - before for before, after in zip(idle, busy)])
            print(f"| {name} |", " | ".join(f"{small:.2f} | {large:.2f} | {large / small:.1f}"
                                            for small, large in zip(*costs)), "|", flush=True)


if __name__ == "__main__":
    main()
