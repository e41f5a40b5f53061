"""Looks for wrong derivatives and crashes with random programs. See docs/testing.md."""

import argparse
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from programs import FEATURES, Program, batch_file, generate, smaller, source

HERE = Path(__file__).resolve().parent
BATCH = 25


@dataclass(frozen=True)
class Build:
    """How a batch is compiled. With `before`, LLVM optimizes it before the plugin sees it."""
    language: str
    flags: str
    before: str = ""
    only_shapes: bool = False


# A seed's batch picks its row.
BUILDS = [
    Build("c", "-O2"), Build("c++", "-O0"), Build("c", "-O0", only_shapes=True),
    Build("c++", "-O1"), Build("c", "-O0", "-O2"), Build("c++", "-O0 -g"),
    Build("c", "-O2", only_shapes=True), Build("c", "-O0"),
    Build("c++", "-O1", "-O3 -march=native"),
    Build("c", "-O1 -g"), Build("c++", "-O3 -march=native"), Build("c", "-Os -fno-math-errno"),
    Build("c++", "-O0", "-O1")]


@dataclass(frozen=True)
class Verdict:
    kind: str  # right, unjudged, refused, wrong, crashed, or invalid if it does not compile
    detail: str = ""

    def is_like(self, other: "Verdict") -> bool:
        def gist(verdict: Verdict) -> tuple[str, str]:
            return verdict.kind, "" if verdict.kind == "wrong" else re.sub(r"\d+", "",
                                                                           verdict.detail)[:50]
        return gist(self) == gist(other)


class Hunter:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.folder = folder
        self.clang = f"/usr/lib/llvm-{options.llvm}/bin/clang"
        self.plugin = Path(options.plugin or
                           HERE.parents[2] / f"build/{options.llvm}/lib/Fluxion.so").resolve()
        self.flags: list[str] = options.flags.split()
        for name in ("judge", "oracle"):
            self.compile("-O1", "-std=c++20", "-c", str(HERE / f"{name}.cpp")).check_returncode()

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(command, cwd=self.folder, capture_output=True, text=True,
                                  errors="replace", timeout=300, check=False)
        except subprocess.TimeoutExpired:
            return subprocess.CompletedProcess(command, 1, "", "timed out")

    def compile(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.run(self.clang, f"-I{HERE}", "-w", "-ffp-contract=off", "-ferror-limit=0",
                        "-fno-crash-diagnostics", *arguments)

    def build(self, programs: list[Program], table: str, how: Build) -> str:
        """Compiles one of the three files of a batch, and returns its errors."""
        name = f"{table}.{'cpp' if how.language == 'c++' or table == 'oracle' else 'c'}"
        (self.folder / name).write_text(batch_file(programs, table))
        flags = ["-std=c++20"] if name.endswith("pp") else []
        if table == "oracle":
            flags += ["-DORACLE"]
        elif table == "taped":
            flags += [f"-fpass-plugin={self.plugin}", f"-fplugin={self.plugin}", "-mllvm",
                      "-fluxion-options=tape-all"]
        else:
            if how.before:
                early = self.compile(*flags, *how.before.split(), "-emit-llvm", "-c", name)
                if early.returncode:
                    return early.stderr
                name = f"{table}.bc"
            flags += [f"-fpass-plugin={self.plugin}", *how.flags.split(), *self.flags]
        result = self.compile(*flags, "-c", name, "-o", f"{table}_programs.o")
        return (result.stderr or "no message") if result.returncode else ""

    def explain(self, programs: list[Program], errors: str, how: Build) -> dict[int, Verdict]:
        """Finds the programs to blame for a failed compile, and judges the others."""
        crashed = "error:" not in errors or re.search("PLEASE submit|in backend|signal", errors)
        verdicts = {} if crashed else {
            int(seed): Verdict("refused", cause)
            for seed,
            cause in re.findall(r"cannot differentiate '[^'\n]*?p(\d+)[^'\n]*': (.*)", errors)}
        if verdicts:
            return verdicts | self.judge([p for p in programs if p.seed not in verdicts], how)
        if len(programs) > 1:
            half = len(programs) // 2
            return self.judge(programs[:half], how) | self.judge(programs[half:], how)
        first = next((line for line in errors.splitlines() if crashed or "error:" in line), "")
        return {programs[0].seed: Verdict("crashed" if crashed else "invalid", first[:200])}

    def judge(self, programs: list[Program], how: Build) -> dict[int, Verdict]:
        if not programs:
            return {}
        tables = ("optimized", "taped", "oracle")
        for table in tables:
            if errors := self.build(programs, table, how):
                return self.explain(programs, errors, how)
        self.compile("--driver-mode=g++", "-fuse-ld=lld", *self.flags, "judge.o", "oracle.o", "-o",
                     "judge",
                     *(f"{table}_programs.o" for table in tables)).check_returncode()
        result = subprocess.run(["./judge"], cwd=self.folder, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, errors="replace", check=True)
        verdicts, messages = {}, ""
        for line in result.stdout.splitlines():
            if not (match := re.fullmatch(r"(\d+) (right|unjudged|wrong|died) (.*)", line)):
                messages += line + " "
                continue
            verdict = Verdict(match[2], match[3])
            if verdict.kind == "died":
                stop = re.match(r"fluxion: .*?: (.*)", messages)
                verdict = Verdict("refused", stop[1]) if stop else \
                    Verdict("crashed",
                            f"at run time, status {match[3]} {messages.strip('= ')[:150]}")
            verdicts[int(match[1])], messages = verdict, ""
        return verdicts

    def shrink(self, program: Program, how: Build, verdict: Verdict) -> Program:
        def fails_alike(variant: Program) -> bool:
            if compiles:
                return self.judge([variant], how)[variant.seed].is_like(verdict)
            errors = self.build([variant], "optimized", how)
            return bool(errors) and self.explain([variant], errors,
                                                 how)[variant.seed].is_like(verdict)

        compiles = not self.build([program], "optimized", how)
        start = 0
        while True:
            for start, variant in smaller(program, start):
                if fails_alike(variant):
                    program = variant
                    break
            else:
                return program


def batches(first: int, count: int) -> list[tuple[range, Build]]:
    end = first + count
    return [(range(max(first, number * BATCH), min(end, (number + 1) * BATCH)),
             BUILDS[number % len(BUILDS)])
            for number in range(first // BATCH, (end - 1) // BATCH + 1)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/hunt", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many programs to try")
    parser.add_argument("--llvm", default="22", help="the LLVM version")
    parser.add_argument("--plugin", help="by default the one in build/LLVM")
    parser.add_argument("--flags", default="", help="more flags, as in --flags=-fsanitize=address")
    parser.add_argument("--shapes", action="store_true",
                        help="only the loops that speed optimizations look for")
    parser.add_argument("--stop", action="store_true",
                        help="stop after the first batch with a fault")
    parser.add_argument("--shrink", action="store_true",
                        help="print each program that is not right, shrunk")
    options = parser.parse_args()

    kinds: Counter[str] = Counter()
    features: Counter[str] = Counter()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Either ends with the totals.
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as folder:
        hunter = Hunter(options, Path(folder))
        for seeds, how in batches(options.first, options.count):
            programs = [generate(seed, how.language == "c++", not how.before,
                                 how.only_shapes or options.shapes) for seed in seeds]
            verdicts = hunter.judge(programs, how)
            for program in programs:
                verdict = verdicts[program.seed]
                kinds[verdict.kind] += 1
                if verdict.kind == "right":
                    features.update(f for bit,
                                    f in enumerate(FEATURES) if int(verdict.detail) >> bit & 1)
                elif verdict.kind != "unjudged":
                    print(f"seed {program.seed} ({how.language} {how.flags}"
                          f"{how.before and ' after ' + how.before}, {program.request}): "
                          f"{verdict.kind}: {verdict.detail}", flush=True)
                    if options.shrink:
                        print(" ".join(source(hunter.shrink(program, how, verdict)).split()),
                              flush=True)
            if options.stop and kinds["wrong"] + kinds["crashed"]:
                break

    total = kinds.total() or sys.exit("no program was judged")
    print("on the active path:", ", ".join(f"{f} {features[f] / total:.1%}" for f in FEATURES))
    print(f"{total} programs:", ", ".join(
        f"{kinds[kind]} {kind}"
        for kind in ("right", "wrong", "crashed", "refused", "unjudged", "invalid")))
    return int(kinds["wrong"] + kinds["crashed"] + kinds["invalid"] > 0)


if __name__ == "__main__":
    sys.exit(main())
