"""Runs the code blocks of Markdown pages, each page in a fresh folder that mirrors the checkout.

The words after a block's opening fence say what happens to it:

  LANGUAGE FILE   it is saved as FILE, for later blocks to use
  c, cpp          it is compiled with the plugin, and run if it has a main function
  llvm            it goes through the pass
  sh              bash runs it, and every command must succeed
  console         each "$ " line runs, and must print the lines below it; "..." matches any text
  text            it is not code

A fence that ends in "needs TOOL" counts only with --have TOOL. A block fenced as "sh untested" is
left out: it installs packages, measures times, or runs this very suite.
Commands are written for LLVM 22, and run with the version that is being tested.
"""

import argparse
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
FENCE = re.compile(r"^( *)```(.*)\n((?:.*\n)*?)\1```$", re.MULTILINE)
PLUGIN = "build/22/lib/Fluxion.so"
COMPILERS = {"c": "clang-22", "cpp": "clang++-22 -std=c++20"}


class Failure(Exception):
    """A block does not do what its page says."""


@dataclass
class Folder:
    """Where the blocks of one page run."""

    path: Path
    version: str
    tools: list[str]

    def mirror_checkout(self, build: Path) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        (self.path / "build").mkdir(parents=True)
        (self.path / "build" / self.version).symlink_to(build)
        for name in ("bench", "examples", "include"):
            (self.path / name).symlink_to(ROOT / name)

    def shell(self, script: str, must_succeed: bool = True) -> str:
        script = script.replace("flang-22", "flang-new-22")  # Flang 19 has only this name.
        script = re.sub(r"(?<=[a-z+][-/])22\b", self.version, script)
        result = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd=self.path, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if must_succeed and result.returncode:
            raise Failure(f"{script}\nexited with {result.returncode}:\n{result.stdout}")
        return result.stdout

    def save(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def console(self, transcript: str) -> None:
        steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE)
        if not steps:
            raise Failure("the transcript has no command")
        for command, expected in steps:
            printed = self.shell(command, must_succeed="error" not in expected)
            pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", expected)))
            if not re.fullmatch(pattern, printed, re.DOTALL):
                raise Failure(f"{command}\nprinted:\n{printed}instead of:\n{expected}")

    def run(self, fence: list[str], text: str) -> None:
        match fence:
            case ["text"] | ["sh", "untested"]:
                pass
            case [*rest, "needs", tool]:
                if tool in self.tools:
                    self.run(rest, text)
            case [_, name]:
                self.save(name, text)
            case ["sh"]:
                self.shell(text)
            case ["console"]:
                self.console(text)
            case ["llvm"]:
                self.save("block.ll", text)
                self.shell(f"opt-22 -load-pass-plugin={PLUGIN} -passes=fluxion -S block.ll")
            case [language] if language in COMPILERS:
                self.save(f"block.{language}", text)
                link = "-lm -o block && ./block" if "int main(" in text else "-c"
                self.shell(f"{COMPILERS[language]} -O2 -fpass-plugin={PLUGIN} -Iinclude "
                           f"block.{language} {link}")
            case _:
                raise Failure(f"nothing says how to run a block fenced as '{' '.join(fence)}'")


def count_failures(page: Path, folder: Folder) -> int:
    markdown = page.read_text()
    failures = 0
    for block in FENCE.finditer(markdown):
        indent, fence, text = block.groups()
        try:
            folder.run(fence.split(), re.sub(f"^{indent}", "", text, flags=re.MULTILINE))
        except Failure as failure:
            line = markdown.count("\n", 0, block.start()) + 1
            print(f"{page}:{line}: {failure}")
            failures += 1
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--llvm", required=True)
    parser.add_argument("--build", required=True, type=Path)
    parser.add_argument("--scratch", required=True, type=Path)
    parser.add_argument("--have", action="append", default=[], metavar="TOOL")
    args = parser.parse_args()

    failures = 0
    for page in args.pages:
        folder = Folder(args.scratch / page.stem, args.llvm, args.have)
        folder.mirror_checkout(args.build)
        failures += count_failures(page, folder)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
