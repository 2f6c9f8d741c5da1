"""What must be true of every finding's message."""

import operator
import re
from functools import cache

import z3

NEED_AND_KNOW = re.compile(r"need `([^`]*)`, know only `([^`]*)`")
LEAKS = {
    "a value with no name": r"old\((len )?v\)|(?<![\w.])(value|arg|e\d)\b",
    "a limit in digits": r"180143985094\d{5}|1441151880758\d{5}|46116860184273\d{5}",
    "a variable of the solver": r"#|\bx\d{3}|\bk\d+\(",
    "a ref under another name than the user's": r"![A-Z]",
}


def assert_well_worded(message, source):
    """What is known does not imply what is needed, and the formulas have only the user's names."""
    if pair := NEED_AND_KNOW.search(message):
        assert not implies(pair[2], pair[1]), message
    formulas = " ".join(re.findall(r"(?:need|know only|fails when) `([^`]*)`", message))
    for leak, pattern in (LEAKS | {"the bare `v`": r"(?<![\w.])v\b"}).items():
        strange = [each[0] for each in re.finditer(pattern, formulas) if each[0] not in source]
        assert not strange, f"{leak}: {message}"


# Reading a printed formula back. Whatever is not an operator is a variable named by its text.

COMPARISONS = {"<=": operator.le, "<": operator.lt, "=": operator.eq, "<>": operator.ne}
LEVELS = [
    {"||": z3.Or},
    {"&&": z3.And},
    COMPARISONS,
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul}
    | {each: z3.Function(each, *[z3.IntSort()] * 3) for each in ("/", "mod")},  # they truncate
]


@cache
def words(text):
    """Splits at the spaces that are outside all brackets."""
    found, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == " " and not depth:
            found.append("")
        else:
            found[-1] += character
    return found


def read(text, variable=z3.Bool):
    parts = words(text)
    for level in LEVELS if parts[0] not in ("if", "match") else ():
        if places := [at for at, word in enumerate(parts) if word in level]:
            operands = z3.Bool if level in LEVELS[:2] else z3.Int
            if (operands is z3.Bool or level is COMPARISONS) != (variable is z3.Bool):
                return variable(text)  # a comparison of booleans
            sides = parts[: places[-1]], parts[places[-1] + 1 :]
            return level[parts[places[-1]]](*[read(" ".join(each), operands) for each in sides])
    if parts[0] == "not" and variable is z3.Bool:
        return z3.Not(read(" ".join(parts[1:])))
    if len(parts) == 1 and text.startswith("(") and text.endswith(")"):
        return read(text[1:-1], variable)
    if re.fullmatch(r"-?\d+", text):
        return z3.IntVal(text)
    return -read(text[1:], variable) if text.startswith("-") else variable(text)


def implies(known, needed):
    solver = z3.Solver()
    solver.add(read(known), z3.Not(read(needed)))
    return solver.check() == z3.unsat
