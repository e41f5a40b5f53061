"""Whole random programs, the files that hold them, and smaller variants of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import constructs
from shapes import SHAPES
from writer import Array, Scope, Writer, plain

FEATURES = [
    "nested_loops", "irreducible_loops", "early_exits", "recursion", "indirect_calls", "aliasing",
    "mixed_structs", "unions", "memcpy", "heap_growth", "globals", "exceptions", "floats",
    "summing_loops", "in_place_updates", "accumulations", "stencils", "strided_loops", "selections"]
LONGEST_TEXT = 1 << 30


@dataclass(frozen=True)
class Request:
    """Macros of requests.h. With `inner`, the other two differentiate a derivative."""
    weight: float
    forward: str = "FORWARD"
    reverse: str = "GRADIENT"
    inner: str = ""
    width: int = 1


REQUESTS = {
    "gradient": Request(72), "split": Request(16, reverse="SPLIT"),
    "closures": Request(5, "JVP", "VJP", width=2),
    "wide": Request(4, "WIDE_FORWARD", "WIDE_GRADIENT", width=2),
    "over_forward": Request(1.5, inner="INNER_FORWARD"),
    "over_reverse": Request(1.5, inner="INNER_REVERSE"),
    "none": Request(0, "CALL_FORWARD", "CALL_REVERSE", width=0)}


@dataclass(frozen=True)
class Program:
    seed: int
    text: str  # With the marks that writer.py describes.
    request: str  # A key of REQUESTS.
    count: str  # What its callers pass for `n`. A constant lets LLVM unroll and merge the sweeps.


def generate(seed: int, is_cxx: bool, equalities: bool, only_shapes: bool) -> Program:
    forms = SHAPES if only_shapes else SHAPES + (constructs.CXX if is_cxx else constructs.C)
    w = Writer(seed, forms, equalities)
    arrays = [plain("y"), plain("c", False), plain("x", w.chance(0.3))]
    if w.chance(0.15):
        arrays += [Array("m[(#) % 3].d"), Array("m[(#) % 3].f")]
    if w.chance(0.5):
        arrays += [plain("x", False)] * 2
    s = Scope(("s",), tuple(arrays))
    if w.chance(0.2):
        s = s.leaving("return sum * s;")
    body = ""
    while w.budget > 0:
        body += w.statement(s)
    if arrays[3:4] == [Array("m[(#) % 3].d")] and w.chance(0.5):
        body += "‹m[n % 3] = m[1];›" + w.assignment(s)
    result = w.one_of("sum", "sum", "sum + «s»", "sum * 0.5 + «s * s»", "«SIN(«sum»)» * «s»")
    text = (f"{' '.join(w.definitions)} static real {w.prefix}(PARAMETERS) {{ real sum = 0; {body} "
            f"return {result}; }} static void {w.prefix}_reset(void) {{ {' '.join(w.resets)} }}")
    weights = [request.weight for request in REQUESTS.values()]
    return Program(seed, text, w.choices(list(REQUESTS), weights)[0],
                   w.one_of("2", "3", "4", "5") if w.chance(0.2) else "n")


def source(program: Program, for_oracle: bool = False) -> str:
    def credit(match: re.Match[str]) -> str:
        return f"within at{match.start()}({FEATURES.index(match[1])});" if for_oracle else ""
    return re.sub(r"@(\w+);", credit, re.sub("[‹›«»]", "", program.text))


def batch_file(programs: list[Program], table: str) -> str:
    """A file that defines `oracle_programs`, `optimized_programs` or `taped_programs`."""
    lines, rows = [f"#define TABLE {table}_", '#include "requests.h"'], []
    if programs[0].request == "none":
        lines.insert(0, "#define PLAIN")
    for program in programs:
        name, request = f"p{program.seed}", REQUESTS[program.request]
        lines += ["#ifdef __cplusplus", "namespace {", "#endif", source(program, table == "oracle"),
                  "#ifdef __cplusplus", "}", "#endif"]
        target, forward, reverse = name, "0", "0"
        if request.inner:
            lines.append(f"{request.inner}({name})")
            target += "_outer"
        if table != "taped":
            lines.append(f"{'FORWARD' if table == 'oracle' else request.forward}({target})")
            lines.append(f"ENTRY({target}_forward, {program.count})")
            forward = f"{target}_forward_entry"
        if table != "oracle":
            lines.append(f"{request.reverse}({target})")
            lines.append(f"ENTRY({target}_reverse, {program.count})")
            reverse = f"{target}_reverse_entry"
        rows.append(f"{{{program.seed}, {request.width}, {name}_reset, {forward}, {reverse}}}")
    lines.append(f"C_FUNCTION const struct program {table}_programs[] = "
                 f"{{{', '.join(rows)}, {{0}}}};")
    return "\n".join(lines) + "\n"


def spans(text: str, marks: str) -> list[tuple[int, int]]:
    """The intervals between two marks from last to first, and the outer before the inner."""
    found, open_at = [], []
    for position, character in enumerate(text):
        if character == marks[0]:
            open_at.append(position)
        elif character == marks[1]:
            found.append((open_at.pop(), position + 1))
    return found[::-1]


def smaller(program: Program, start: int) -> Iterator[tuple[int, Program]]:
    """Variants with one change each, numbered from `start`. Uses go before their definitions."""
    text = program.text
    for marks, nothing in (("‹›", ""), ("«»", "(real)0.5")):
        for first, end in spans(text, marks):
            place = len(text) - end + (LONGEST_TEXT if nothing else 0)
            inside = text[first + 1:end - 1]
            if place < start:
                continue
            parts = [inside[a:b] for a, b in spans(inside, marks)[:3]]
            for part in (parts[:2] if nothing else [nothing] + parts):
                yield place, replace(program, text=text[:first] + part + text[end:])
