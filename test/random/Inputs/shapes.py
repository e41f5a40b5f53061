"""Random loops of the shapes that the speed optimizations look for, and near misses of them."""

import re
from dataclasses import replace

from writer import Array, Scope, Statement, Writer, plain

LEAVES = ("continue;", "continue;", "break;")


def summing_loop(w: Writer, s: Scope) -> str:
    """Fusion needs a sum that feeds only itself, and scratch memory that each iteration fills."""
    total, t, k = w.name("total"), w.name("t"), w.name("k")
    has_scratch, on_heap = w.chance(0.6), w.chance(0.6)
    length = w.one_of("n", "n", "12") if on_heap else w.one_of("12", "12", "4")
    spare = w.chance(0.25)  # Whether there is one element more than an iteration fills.
    size = f"({length} + 1)" if spare else length
    # A second block from the same allocation, which does carry values between iterations.
    has_twin, twin = has_scratch and on_heap and w.chance(0.15), w.name("t")

    def iteration(body: Scope) -> str:
        text = ""
        if has_scratch:
            each = body.sealed().counting(f"({k} % 13)")
            store = f"{t}[{k}] = {w.expression(each)};"
            if w.chance(0.3):
                store = w.one_of(f"if ({w.condition(each)}) {store}",
                                 f"{t}[{k}] += {w.expression(each)};",
                                 f"{t}[{k}] = SIN({t}[{length} - 1 - {k}]) * {w.leaf(each)};")
            first, end = w.choice([("0", length)] * 6 + [("1", length), ("0", f"{length} - 1")])
            read = f"{k} + 1" if spare else w.one_of(k, k, k, "0")
            early = f"‹if ({size} > 0) term *= {t}[0];›" * w.chance(0.1)
            guard = f"if ({w.condition(body)})" * w.chance(0.1)
            text = (f"{early} ‹{guard} for (int {k} = {first}; {k} < {end}; {k}++) {store}› "
                    f"{w.perhaps(body, 0.1)} "
                    f"for (int {k} = 0; {k} < {length}; {k}++) "
                    f"term += {t}[{read}] * {w.expression(each.reading(f'{t}[{k}]'), 1)};")
            text += (f"for (int {k} = 0; {k} < {length}; {k}++) "
                     f"{{ {twin}[{k}] += {t}[{k}]; term += {twin}[{k}]; }}") * has_twin
        elif w.chance(0.5):
            inner = replace(body.sealed(), total="term")
            text = f"‹{w.loop(inner, lambda b: w.use(b, w.expression(b)))}›"
        term = w.one_of("term", "SIN(term)", "term * term", f"term * {w.leaf(body)}")
        add = w.one_of(*[f"{total} += {term};"] * 8, f"{total} -= {term};",
                       f"if ({w.condition(body)}) {total} += {term};",
                       f"{total} += {term}; {total} += {w.leaf(body)};",
                       f"{total} = {term} - {total};", f"{total} = {total} * 0.5 + {term};",
                       f"{total} += {term}; {s.total} += SIN({total});",
                       f"{total} += {term}; {w.choice(s.variables)} = term;",
                       f"if ({w.condition(body)}) {total} = 0; {total} += {term};")
        return f"real term = {w.expression(body)}; {text} {w.perhaps(body, 0.2)} {add}"

    start = end = ""
    if has_scratch:
        start = (f"real *{t} = (real *)malloc({size} * sizeof(real));" if on_heap else
                 f"real {t}[{size}];") + w.fill(s, plain(t), size)
        end = f"‹if ({size} > 0) {{ {w.use(s, f'{t}[0]')} }}›" * w.chance(0.15) + \
            f"free({t});" * on_heap
        s = s.sealed() if on_heap else s
    if has_twin:
        start = (f"real *{t} = 0, *{twin} = 0; for (int {k} = 0; {k} < n + 2; {k}++) {{ free({t}); "
                 f"{t} = {twin}; {twin} = (real *)calloc({size}, sizeof(real)); }}")
        end += f"free({twin});"
    result = w.one_of(*[total] * 4, f"{total} * 0.25", f"{total} / (n + 1)", f"SIN({total})",
                      f"{total} * {w.leaf(s)}", f"({w.condition(s)} ? {total} : {w.leaf(s)})")
    return (f"@summing_loops; real {total} = {w.one_of('0', '0', w.leaf(s))}; {start} "
            f"{w.loop(s, iteration, w.chance(0.3))} {w.perhaps(s, 0.15)} {s.total} += {result}; "
            f"{end}")


def own_or_given(w: Writer, s: Scope) -> tuple[Array, str, str]:
    """An array to write, and the statements that begin and end its life."""
    if w.chance(0.35):
        return w.array(s, writable=True, pointer=True), "", ""
    array = plain(w.name("t"))
    t = array.pointer
    read = w.loop(s.sealed(), lambda body: w.use(body, w.at(array, body)), False)
    if w.chance(0.5):
        return array, f"real {t}[16]; {w.fill(s, array)}", f"‹{read}›"
    return (array, f"real *{t} = (real *)malloc(16 * sizeof(real)); {w.fill(s, array)}",
            f"‹{read}› free({t});")


def in_place(w: Writer, s: Scope) -> str:
    """Few stores and many loads, as in a factorization, favour a journal."""
    array, start, end = own_or_given(w, s)
    a, v = array.pointer, w.name("v")
    s = s.sealed().given(array)

    def row(outer: Scope) -> str:
        here = w.at(array, outer)
        inner = w.loop(outer.reading(v), lambda body: f"‹{v} -= 0.25 * {w.at(array, body)} * "
                       f"{w.at(array, body)};› {w.perhaps(body, 0.15)}")
        store = w.one_of(*[f"{here} = SIN({v});"] * 4,
                         f"if ({w.condition(outer)}) {here} = SIN({v});",
                         f"{here} = SIN({v}); {a}[0] = {w.leaf(outer)};",
                         f"{v} = SIN({v}); COPY(&{here}, &{v}, sizeof {v});")
        return f"real {v} = {here}; ‹{inner}› {store} {w.perhaps(outer)}"

    return f"@in_place_updates; {start} {w.loop(s, row)} {w.perhaps(s)} {end}"


def changing_weights(w: Writer, s: Scope) -> str:
    """Constants that change on some paths, which have no linear work, favour a journal too."""
    t, i, k = w.name("weights"), w.name("i"), w.name("k")

    def row(outer: Scope) -> str:
        here = f"{t}[{w.index(outer)}]"
        leave = f"if ({w.one_of(f'{here} > 2', w.condition(outer))}) {w.choice(LEAVES)}"
        change = (f"‹if ({w.condition(outer)}) {{ {here} = {here} * 0.75 + 0.5; ‹{leave}› "
                  f"{w.perhaps(outer, 0.2)} }}›")
        work = (f"for (int {i} = 0; {i} < n; {i}++) {s.total} = {s.total} * 0.5 + "
                f"{t}[{i}] * {w.leaf(outer.counting(i))};")
        return w.one_of(change + work, change + work, work + change)

    return (f"double {t}[16]; for (int {k} = 0; {k} < 16; {k}++) {t}[{k}] = 0.25 * ({k} + n); "
            f"{w.loop(s.sealed(), row, False)}")


def accumulation(w: Writer, s: Scope) -> str:
    array, start, end = own_or_given(w, s)
    s = s.sealed().given(array) if w.chance(0.3) else s.sealed()

    def update(body: Scope) -> str:
        here = w.at(array, body)
        old = w.one_of(*[here] * 5, w.at(array, body), f"0.5 * {here}", f"-{here}")
        product = f"{w.leaf(body)} * {w.leaf(body)}"
        if w.chance(0.15):
            return (f"real old = {old}; {w.assignment(body.reading('old'))} "
                    f"{here} = old + {product};")
        return f"‹{here} = {old} + {product};› {w.perhaps(body, 0.2)}"

    def rows(outer: Scope) -> str:
        factor = w.name("factor")
        value = w.one_of(w.leaf(outer), f"MAX({w.leaf(outer)}, 0.0625)")
        return f"real {factor} = {value}; {w.loop(outer.reading(factor), update, False)}"

    return f"@accumulations; {start} {w.loop(s, w.choice([update, rows]), False)} {end}"


def stencil(w: Writer, s: Scope) -> str:
    (first, start, end), (second, start2, end2) = own_or_given(w, s), own_or_given(w, s)
    old, new, i = w.name("old"), w.name("next"), w.name("i")
    s = s.sealed()

    def sweep(outer: Scope) -> str:
        source = w.one_of(*[old] * 5, new)
        body = outer.counting(i).reading(*(f"{source}[{i} + {k}]" for k in range(3)))
        terms = " + ".join(f"{w.one_of(w.constant(), w.constant(), w.leaf(body))} * {source}[{i} "
                           f"+ {k}]"
                           for k in w.sample(range(3), w.randint(2, 3)))
        value = w.one_of(terms, terms, f"SIN({terms})",
                         f"{terms} - {source}[{i} + 1] * {old}[{i}] * 0.1")
        step = w.one_of("1", "1", "1", "2")
        after = w.one_of(*[f"real *swap = {old}; {old} = {new}; {new} = swap;"] * 2, "",
                         f"MOVE({old}, {new}, 14 * sizeof(real));")
        return (f"for (int {i} = 0; {i} < n; {i} += {step}) {{ {new}[{i} + 1] "
                f"{w.one_of('=', '=', '+=')} 0.5 * ({value}); {w.perhaps(body, 0.15)} }} ‹{{ "
                f"{after} }}›")

    steps = w.loop(s, sweep, False) if w.chance(0.7) else sweep(s)
    return (f"@stencils; {start} {start2} real *{old} = {first.pointer}, *{new} = "
            f"{second.pointer}; "
            f"{steps} {w.use(s, f'{old}[n]')} {end2} {end}")


def strided_loop(w: Writer, s: Scope) -> str:
    """Plain arithmetic on the members of records, for long enough to fill a loop of vectors."""
    t, i, k, v = w.name("t"), w.name("i"), w.name("k"), w.name("v")
    width, kind = w.choice([1, 2, 2, 2, 3, 4]), w.one_of("real", "real", "real", "single")
    reach = width + w.choice([0, 0, 0, 1, 2])  # Reads of later records make it a stencil.
    count, length = "3 * n", 36 * width + 2
    # The second view lies apart from the first, but for some `n` it may overlap.
    gap = w.one_of(f"{length} - n % 2", f"{length} - n % 2", f"n % 4 ? {length} : n / 4")
    views = [t, w.name("view")]

    def member(is_read: bool = False) -> str:
        view = views[is_read] if reach > width and w.chance(0.9) else w.choice(views)
        return f"{view}[{width} * {i} + {w.randrange(reach if is_read else width)}]"

    def value() -> str:
        a, b = (f"«(real){member(True)}»" for _ in range(2))
        return w.one_of(f"{a} * {b}", f"{a} * {v}", f"{a} * 0.5", f"({a} - {b}) * 0.5", "(real)0.3")

    def update(place: str) -> str:
        return w.one_of(f"{place} = {value()};", f"{place} = (real){place} + {value()};",
                        f"{place} = (real){place} * 0.5 + {value()};")

    if reach == width and w.chance(0.6):  # The same for each member, as if the loop were unrolled.
        first = re.sub(r"\+ \d\]", "+ #]", " ".join(f"‹{update(member())}›"
                                                    for _ in range(w.randint(1, 2))))
        body = " ".join(first.replace("#", str(offset)) for offset in range(width))
    else:
        body = " ".join(f"‹{update(member() if w.chance(0.9) else w.one_of(v, s.total))}›"
                        for _ in range(w.randint(1, 2 * width)))
    head = w.one_of(*[f"long {i} = 0; {i} < {count}; {i}++"] * 2,
                    f"int {i} = 0; {i} < {count}; {i}++", f"int {i} = {count}; {i}-- > 0;")
    each = f"for (int {k} = 0; {k} < {2 * length}; {k}++)"
    return (f"@strided_loops; {kind} {t}[{2 * length}], *{views[1]} = {t} + ({gap}); "
            f"real {v} = {w.leaf(s)}; "
            f"{each} {t}[{k}] = (real){w.array(s).element.replace('#', f'{k} % 13')} * 0.5; "
            f"for ({head}) {{ {body} }} ‹{s.total} += {v};› "
            f"‹{each} {s.total} += (real){t}[{k}] * (0.01 * ({k} % 7 - 2));›")


def selection(w: Writer, s: Scope) -> str:
    """Most candidates are dropped, so their linear work can sink, or be skipped as zero."""
    best, v = w.name("best"), w.name("v")

    def candidate(body: Scope) -> str:
        inner = replace(body.sealed(), total=v)
        work = w.loop(inner, lambda b: f"{w.use(b, w.expression(b, 1))} {w.perhaps(b, 0.25)}",
                      False)
        keep = w.one_of(f"if (VALUE({v}) > VALUE({best}) + 0.001) {best} = {v};",
                        f"{best} = MAX({best}, {v});",
                        f"if ({w.condition(body)}) {best} += {v} * {w.leaf(body)};",
                        f"if (VALUE({v}) > 0.1) {{ {w.block(body.reading(v))} }}",
                        f"{w.place(body)} = VALUE({v}) > 0.1 ? {v} : (real)0.0;")
        return (f"real {v} = {w.expression(body)}; {f'‹{work}›' * w.chance(0.6)} "
                f"{w.perhaps(body)} {keep}")

    return (f"@selections; real {best} = {w.one_of('-3.0', w.leaf(s))}; {w.loop(s, candidate)} "
            f"{s.total} += {best};")


def singular_values(w: Writer, s: Scope) -> str:
    """Infinite and NaN slopes that reach no result. They must not spoil it on any fast path."""
    a, v = w.name("a"), w.name("v")

    def step(body: Scope) -> str:
        risky = w.one_of(f"LOG({a})", f"SQRT({a})", f"SQRT({a}) * {w.leaf(body)}")
        use = w.one_of(f"{w.place(body)} = SQRT(MAX({a}, 0.0)) * {w.leaf(body)};",
                       w.use(body, f"SQRT(MAX({a}, 0.0))"),
                       f"real {v} = {risky}; if (VALUE({a}) > 0.1) {w.use(body, v)[1:-1]}",
                       f"real {v} = {risky}; {w.place(body)} = VALUE({a}) > 0.1 ? {v} : {a};")
        return f"real {a} = {w.expression(body, 1)} - 0.123; {use} {w.perhaps(body)}"

    return w.loop(s, step) if w.chance(0.7) else step(s)


def restricted_steps(w: Writer, s: Scope) -> str:
    """The promise of `restrict` holds for one call, and the buffers then change roles."""
    name, a, b = w.global_name("step"), plain(w.name("t")), plain(w.name("t"))
    w.function(s, name, lambda inner: w.loop(inner, w.block), qualifier="__restrict")
    calls = w.loop(s, lambda body: " ".join(
        f"‹{s.total} += {name}({p.pointer}, {q.pointer}, {w.leaf(body)}, n);›"
        for p, q in ((a, b), (b, a))))
    return f"real {a.pointer}[16], {b.pointer}[16]; {w.fill(s, a)} {w.fill(s, b)} {calls}"


def restricted_layers(w: Writer, s: Scope) -> str:
    """Each call reads what the last one wrote, and the second sweep reads it again."""
    name, rows, i, j, k = w.global_name("layer"), *(w.name(stem) for stem in ("rows", *"ijk"))

    def layer(inner: Scope) -> str:
        factor = w.one_of("s", f"q[{i}]", f"q[{i} + 1] * s", w.leaf(inner.counting(i, j)))
        return (f"for (int {i} = 0; {i} < n; {i}++) {{ real v = 0; "
                f"for (int {j} = 0; {j} < n; {j}++) v += q[{j}] * {factor}; "
                f"p[{i}] = {w.one_of('v / n', 'v / n', 'SIN(v)')}; {w.perhaps(inner, 0.1)} }}")

    w.function(s, name, layer, qualifier="__restrict")
    return (f"real {rows}[6][16] = {{}}; {w.fill(s, Array(f'{rows}[0][#]'), '4')} "
            f"for (int {k} = 0; {k} < n % 6; {k}++) "
            f"{name}({rows}[{k} + 1], {rows}[{k}], {w.leaf(s)}, n); "
            f"{w.use(s, f'({rows}[n % 6][0] + {rows}[n % 6][1])')}")


SHAPES: list[tuple[Statement, float]] = [
    (summing_loop, 5), (in_place, 2.5), (accumulation, 2.5), (stencil, 2.5), (selection, 2.5),
    (strided_loop, 2.5), (singular_values, 1.2), (restricted_steps, 0.6), (restricted_layers, 0.6),
    (changing_weights, 0.8)]
