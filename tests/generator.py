"""Writes random well-typed programs whose results are the same bits in any order of evaluation.

Only small whole numbers are summed, and no elementary function is called, so a comparison needs no tolerance.
"""

import random
from dataclasses import dataclass, replace
from typing import NamedTuple

FLOATS = ["double", "single"]
INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
SIZES = "mnp"
# The reshapes are for empty arrays, which Octave gives other sizes than MATLAB does.
HELPERS = """function k = first_largest(x), [~, k] = max(x, [], 1); end
function y = convolved(x, window), y = reshape(conv2(x, window, 'same'), size(x)); end
function y = positives(x), y = reshape(x(x > 0), [], 1); end
"""


class Extent(NamedTuple):
    """One of the program's sizes, less a few."""

    size: str
    less: int = 0

    def __str__(self):
        return f"({self.size} - {self.less})" if self.less else self.size


ONE = Extent("1")
SCALAR = (ONE, ONE, ONE)


class Variable(NamedTuple):
    name: str
    kind: str
    shape: tuple


@dataclass(frozen=True)
class Code:
    """A template and its parts. `plain` may stand in for it, and so may a part that has the same `plain`."""

    template: str
    parts: tuple = ()
    plain: str | None = None

    def __str__(self):
        return self.template.format(*self.parts)

    def simpler(self):
        if self.plain is not None and str(self) != self.plain:
            yield Code(self.plain)
            yield from (part for part in self.parts if part.plain == self.plain)
        for k, part in enumerate(self.parts):
            for other in part.simpler():
                yield replace(self, parts=(*self.parts[:k], other, *self.parts[k + 1 :]))


def code(template, *parts):
    return Code(template, parts)


def with_extent(shape, axis, extent):
    return (*shape[:axis], extent, *shape[axis + 1 :])


def listed(items):
    return ", ".join(map(str, items))


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.kinds = [self.pick(FLOATS)] * 5 + ["double", "single", "logical", self.pick(INTEGERS)] * self.pick([0, 1])
        self.kinds += [self.pick(INTEGERS)] * self.pick([0, 0, 9])
        self.counters = {}  # By the size that each runs over. To bound the work, no array in that loop has that size.
        self.loops = 0
        self.names = 0
        shapes = [(Extent("m"), Extent("n"), ONE), self.new_shape(), self.new_shape()]
        kinds = [self.pick([kind for kind in self.kinds if kind != "int64"]) for _ in shapes]  # That arrives as double.
        self.arguments = list(map(Variable, "abc", kinds, shapes))
        self.variables = list(self.arguments)

    def chance(self, probability):
        return self.random.random() < probability

    def new_name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def new_shape(self):
        sizes = self.pick(["mn1"] * 8 + ["m11", "m11", "1n1", "nm1", "mnp", "mnp", "pm1", "111", "1np"])
        less = self.pick([0] * 6 + [1, 2]) if self.names else 0
        return tuple(ONE if size == "1" or size in self.counters else Extent(size, less) for size in sizes)

    def unused_extent(self, shape, axis):
        sizes = [size for size in SIZES if size not in self.counters and all(size != e.size for e in shape)]
        return Extent(SIZES[axis] if SIZES[axis] in sizes else self.pick(sizes)) if sizes else ONE

    def subscript(self, source, wanted):
        """Takes `wanted` elements from an axis of `source`."""
        if source == ONE:
            return "1" if wanted == ONE else f"ones(1, {wanted})"
        if wanted == ONE:
            if (i := self.counters.get(source.size)) and not source.less:
                return self.pick([i] * 5 + [f"max({i} - 1, 1)", f"min({i} + 1, end)", f"end + 1 - {i}", "1"])
            return self.pick(["1", "end", "ceil(end / 2)"])
        if source == wanted:
            return self.pick([":"] * 12 + ["end:-1:1", "[2:end, 1]", "[1, 1:end-1]", "min(2:end+1, end)"])
        if source.size == wanted.size and (spare := wanted.less - source.less) > 0:
            skipped = self.random.randint(0, spare)
            return f"{1 + skipped}:end-{spare - skipped}"
        return f"mod({self.pick([1, 3])} * (1:{wanted}), end) + 1"

    def read(self, kind, shape):
        def fit(variable):
            same = sum(a.size == b.size or a.size in self.counters for a, b in zip(variable.shape, shape, strict=True))
            return 4**same * (3 if variable.kind == kind else 1)

        (variable,) = self.random.choices(self.variables, [fit(v) * (k + 1) for k, v in enumerate(self.variables)])
        is_transposed = ONE not in shape[:2] and shape[2] == ONE and variable.shape[0].size == shape[1].size
        wanted = (shape[1], shape[0], ONE) if is_transposed else shape
        subscripts = [self.subscript(*pair) for pair in zip(variable.shape, wanted, strict=True)]
        is_whole = all(s == ":" or (s, e) == ("1", ONE) for s, e in zip(subscripts, variable.shape, strict=True))
        if subscripts[2] == "1" and variable.shape[2] == ONE:
            subscripts.pop()
        text = variable.name + ("" if is_whole else f"({listed(subscripts)})") + ".'" * is_transposed
        return code(text if variable.kind == kind else f"({text} > 0)" if kind == "logical" else f"{kind}({text})")

    def value(self, kind, shape, depth):
        if depth <= 0 or self.chance(0.15):
            written = self.read(kind, shape)
        else:
            forms = [self.test] * 5 if kind == "logical" else [self.binary] * 6 + [self.unary] * 2
            forms += [self.moved, self.reduced, self.reduced if ONE in shape[:2] else self.moved]
            forms += [self.summed] * (kind in FLOATS)
            written = self.pick(forms)(kind, shape, depth - 1)
        return replace(written, plain=f"{kind}(ones({listed(shape)}))")

    def operand(self, kind, shape, depth):
        """What expands to `shape`."""
        if kind == "double" and self.chance(0.3):
            return code(self.pick(["2", "3", "0.5", "0.1", "(-7)", "0", "1", "255", "1e5", *self.counters.values()]))
        kept = tuple(extent if self.chance(0.8) else ONE for extent in shape)
        return self.value(kind, kept, depth - self.pick([0, 1]))

    def whole(self, kind, shape, depth):
        return code("round(min(max(4 * {}, -9), 9))", self.value(kind, shape, depth))

    def binary(self, kind, shape, depth):
        other = kind if kind.endswith("64") else self.pick([kind, kind, "double"])
        # Adding 0 makes the sign of a zero certain.
        forms = ["({} + {})", "({} - {})", "({} .* {})"] * 2 + ["({} ./ ({} + 0))"]
        if kind in (*FLOATS, other):  # Beside an integer, Octave takes NaN for 0.
            forms += ["min({}, {})", "max({}, {})"]
        if self.chance(0.1):
            return code("({} .* {})", self.value(kind, shape, depth), self.operand("logical", shape, depth))
        parts = [self.value(kind, shape, depth), self.operand(other, shape, depth)]
        return code(self.pick(forms), *parts[:: self.pick([1, 1, -1])])

    def unary(self, kind, shape, depth):
        if self.chance(0.25):
            return code(f"{kind}({{}})", self.value(self.pick(self.kinds), shape, depth))
        forms = ["abs({})", "(-{})", "({} / 4)", "({} .^ 2)"]
        if kind in FLOATS:
            forms += ["sqrt(abs({}))", "floor({})", "round({})", "fix({})", "sign({})"]
        else:
            forms += ["mod({}, 7)", "rem({}, 4)", f"bitand(abs({{}}), {kind}(90))"]
        return code(self.pick(forms), self.value(kind, shape, depth))

    def test(self, _, shape, depth):
        if self.chance(0.3):
            form = self.pick(["({} & {})", "({} | {})", "xor({}, {})", "(~{} & {})"])
            return code(form, self.value("logical", shape, depth), self.operand("logical", shape, depth))
        kind = self.pick(self.kinds)
        form = "({} " + self.pick(["<", "<=", ">", ">=", "==", "~="]) + " {})"
        return code(form, self.value(kind, shape, depth), self.operand(kind, shape, depth))

    def moved(self, kind, shape, depth):
        axis = self.pick([k for k in range(3) if shape[k] != ONE] or [0])
        extent, dim = shape[axis], axis + 1
        if self.chance(0.2):
            order = self.pick([(1, 0, 2), (1, 0, 2), (2, 1, 0), (0, 2, 1)])
            inner = self.value(kind, tuple(shape[k] for k in order), depth)
            return code(f"permute({{}}, [{listed(k + 1 for k in order)}])", inner)
        if extent != ONE and self.chance(0.3):
            extents = [Extent(extent.size, extent.less + 1), ONE][:: self.pick([1, -1])]
            parts = [self.value(kind, with_extent(shape, axis, e), depth) for e in extents]
            return code(f"cat({dim}, {{}}, {{}})", *parts)
        if self.chance(0.15) and (tables := [v.name for v in self.variables if v.kind == kind]):
            form = f"reshape({self.pick(tables)}(1 + mod({{}}, end)), {listed(shape)})"
            return code(form, self.whole("double", shape, depth))
        forms = [f"flip({{}}, {dim})"]
        if axis < 2:  # Octave refuses a dimension past the last.
            forms += [f"circshift({{}}, {self.pick([1, -1, 2])}, {dim})", f"sort({{}}, {dim})"]
            forms += [f"cummax({{}}, {dim})"] * (kind != "logical")
        return code(self.pick(forms), self.value(kind, shape, depth))

    def reduced(self, kind, shape, depth):
        if ONE not in shape:
            return self.read(kind, shape)
        axis = self.pick([k for k in range(3) if shape[k] == ONE])
        inner, dim = with_extent(shape, axis, self.unused_extent(shape, axis)), axis + 1
        if kind in FLOATS and self.chance(0.6):
            return code(f"{self.pick(['sum', 'sum', 'sumsq'])}({{}}, {dim})", self.whole(kind, inner, depth))
        if kind in FLOATS and self.chance(0.2):
            return code(f"{kind}(sum({{}}, {dim}))", self.value("logical", inner, depth))
        forms = ["any({}", "all({}"] if kind == "logical" else ["max({}, []", "min({}, []"]
        return code(f"{self.pick(forms)}, {dim})", self.value(kind, inner, depth))

    def summed(self, kind, shape, depth):
        if shape[2] != ONE or self.chance(0.35):
            return code(f"cumsum({{}}, {self.pick([1, 2])})", self.whole(kind, shape, depth))
        if self.chance(0.5):
            window = self.pick(["[1 2 1]", "[1; -1]", "[0 1 0; 1 -4 1; 0 1 0]", "ones(3)", "[1 0 2; 3 -1 0]"])
            return code(f"convolved({{}}, {window})", self.whole(kind, shape, depth))
        inner = self.unused_extent(shape, 2)
        sides = [(shape[0], inner, ONE), (inner, shape[1], ONE)]
        return code("({} * {})", *(self.whole(kind, side, depth) for side in sides))

    def stored(self, kind, shape):
        value = self.value(kind, shape, self.pick([1, 2, 2, 3]))
        # Otherwise the loop might only accumulate, which may be done in any order.
        return code("{} / 2", value) if self.loops and kind in FLOATS else value

    def definition(self):
        variable = Variable(self.new_name("v"), self.pick(self.kinds), self.new_shape())
        statement = code(f"{variable.name} = {{}};\n", self.stored(variable.kind, variable.shape))
        self.variables.append(variable)
        return statement

    def store(self):
        name, kind, shape = self.pick(self.variables)
        inset = self.pick([0, 0, 1, 2])
        subscripts, extents = [], []
        for extent in shape:
            if extent == ONE or extent.size in self.counters or self.chance(0.1):
                extents.append(ONE)
            else:
                extents.append(Extent(extent.size, extent.less + inset))
            subscripts.append(self.subscript(extent, extents[-1]))
        if tuple(extents) == shape and self.chance(0.7):
            return code(f"{name} = {{}};\n", self.stored(kind, shape))
        subscripts = subscripts[: 2 if shape[2] == ONE else 3]
        value = self.stored(kind, tuple(extents) if self.chance(0.9) else SCALAR)
        return code(f"{name}({listed(subscripts)}) = {{}};\n", value)

    def masked_store(self):
        name, kind, shape = self.pick(self.variables)
        if self.counters:
            return self.store()
        mask = self.value("logical", shape, 2)
        if self.chance(0.5):
            return code(f"{name}({{}}) = {{}};\n", mask, self.stored(kind, SCALAR))
        return code(f"mask = {{}}; from = {{}}; {name}(mask) = from(mask);\n", mask, self.stored(kind, shape))

    def branch(self):
        condition = self.value("logical", SCALAR, 2)
        if self.loops and self.chance(0.3):
            return code(f"if {{}}, {self.pick(['break', 'continue'])}; end\n", condition)
        return code("if {}\n{}else\n{}end\n", condition, self.block(self.pick([1, 2])), self.block(self.pick([0, 1])))

    def loop(self, size, write_body):
        counter = self.new_name("i")
        if size in SIZES:
            self.counters[size] = counter
        self.loops += 1
        body = write_body()
        self.loops -= 1
        self.counters.pop(size, None)
        return code(f"for {counter} = {self.pick([f'1:{size}'] * 6 + [f'2:{size}', f'{size}:-1:1'])}\n{{}}end\n", body)

    def free_size(self):
        return self.pick([size for size in "mmnnp" if size not in self.counters] or ["2"])

    def any_loop(self):
        size = self.pick(["steps", "3"]) if not self.loops and self.chance(0.45) else self.free_size()
        return self.loop(size, lambda: self.block(self.pick([1, 1, 2, 3])))

    def tally(self):
        name, kind, bins = self.new_name("v"), self.pick(FLOATS), self.pick([ONE, ONE, Extent("p")])

        def add():
            term = self.whole(kind, SCALAR, 1)
            if bins == ONE:
                return code(self.pick([f"{name} = {name} + {{}};\n", f"{name} = max({name}, {{}});\n"]), term)
            form = f"bin = 1 + mod({{}}, p); {name}(bin) = {name}(bin) + {{}};\n"
            return code(form, self.whole("double", SCALAR, 1), term)

        loop = self.loop(self.free_size(), lambda: self.loop(self.free_size(), add) if self.chance(0.5) else add())
        self.variables.append(Variable(name, kind, (bins, ONE, ONE)))
        return code(f"{name} = zeros({bins}, 1, '{kind}');\n{{}}", loop)

    def statements(self, count):
        forms = [self.definition] * (2 if self.loops else 5) + [self.store] * 5 + [self.masked_store, self.branch]
        forms += [self.any_loop] * (3 - self.loops) + [self.tally] * (self.loops < 2)
        return [replace(self.pick(forms)(), plain="") for _ in range(count)]

    def block(self, count):
        known = len(self.variables)
        statements = self.statements(count) + ([replace(self.store(), plain="")] if count else [])
        del self.variables[known:]
        return Code("{}" * len(statements), tuple(statements), "")

    def result(self, variable):
        name, kind, shape = variable
        forms = [name] * 8 + [f"positives({name})", f"find({name}(:) > 0)", f"sort({name}(:))"]
        if kind != "logical":
            forms += [f"first_largest({name})"]
        return Code(self.pick(forms), plain="0")

    def program(self):
        """The text of a function f(a, b, c, p, steps) with three results."""
        statements = self.statements(self.random.randint(1, 5))
        results = [self.result(variable) for variable in (self.variables[-1], *self.random.sample(self.variables, 2))]
        header = "function [x, y, z] = f(a, b, c, p, steps)\n[m, n] = size(a);\n"
        footer = "x = {}; y = {}; z = {};\nend\n" + HELPERS
        return code(header + "{}" * len(statements) + footer, *statements, *results)
