"""Small well-typed programs, made by filling in the rules of grammar.txt."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from random import Random

TYPES = {
    "x": "int",
    "b": "bool",
    "c": "char",
    "u": "float",
    "q": "'q",
    "t": "string",
    "y": "bytes",
    "a": "int array",
    "m": "int array array",
    "l": "int list",
    "o": "int option",
    "r": "int ref",
    "p": "cursor",
    "v": "shape",
    "f": "unit -> unit",
    "g": "int -> int",
    "h": "int array -> unit",
    "k": "(unit -> unit) -> unit",
}
# What a global may start as, or a caller may pass, in place of one of its own variables.
_VALUES = {
    "x": "$X",
    "b": "$B",
    "a": "$A",
    "l": "$L",
    "o": "$O",
    "g": "$G",
    "r": "(ref $K)",
    "f": "(fun () -> $N)",
}
_GLOBALS = {"r": "ref $K", "a": "[| $P; $K |]", "p": "{ pos = $K; data = [| 1; 2 |] }"}
_LEAVES = {"X": "[[$x ~ $x ~ $K]]", "B": "$x > $K", "A": "$a", "L": "$l", "O": "$o", "G": "succ"}
_LEAVES["N"] = "[[$r := $K ~ $f () ~ decr $r]]"
_DEEPEST = 3
_MISTAKE_RATES = (0, 0, 0.1, 0.25, 0.5)

_HOLE = re.compile(r"([$@])([A-Za-z])(\d?)(\+?)")
_CHOICE = re.compile(r"\[\[((?:(?!\[\[|\{\{).)*?)\]\](?!\])|\{\{((?:(?!\[\[|\{\{).)*?)\}\}", re.S)


@cache
def _sections() -> tuple[dict[str, list[str]], list[tuple[set[str], str]]]:
    """The rules by their letter, each as often as its weight; and the declarations in order."""
    text = re.sub(r"(?m)^#.*\n", "", Path(__file__).with_name("grammar.txt").read_text())
    rules: dict[str, list[str]] = {}
    declarations = []
    for heading, body in re.findall(r"(?ms)^== ([^\n]*)\n(.*?)(?=^== |\Z)", text):
        if heading[0].islower():
            declarations.append((set(heading.split()), body.strip()))
            continue
        weighted = re.findall(r"(?m)^(?:(\d+)\* )?(\S.*(?:\n .*)*)", body)
        rules[heading[0]] = [rule for weight, rule in weighted for _ in range(int(weight or 1))]
    return rules, declarations


def generate(random: Random) -> str:
    return _Generator(random).program()


def choose(random: Random, rule: str, mistakes: float) -> str:
    """Settles each `[[a ~ b]]` and `{{right ~ wrong}}`, innermost first."""

    def pick(found: re.Match[str]) -> str:
        options = (found[1] or found[2]).split(" ~ ")
        if found[1]:
            return random.choice(options)
        return random.choice(options[1:]) if random.random() < mistakes else options[0]

    count = 1
    while count:
        rule, count = _CHOICE.subn(pick, rule)
    return rule


class _Generator:
    """A variable's first letter is its type. A function gains parameters as its body wants them."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._mistakes = random.choice(_MISTAKE_RATES)
        self._rules, self._declarations = _sections()
        self._names = 0
        self._globals: dict[str, str] = {}
        self._params: list[str] = []

    def program(self) -> str:
        random, functions = self._random, []
        body = "$S; $R" if random.random() < 0.75 else "$S;\n  $S; $R"
        if random.random() < 0.25:
            functions.append(self._function("helper", "$S"))
            args = " ".join(self._argument(name[0]) for name in self._params) or "()"
            body = random.choice(["%s", "if $B then %s", "$N; %s"]) % f"helper {args}"
        functions.append(self._function("main", body))
        if self._globals and random.random() < 0.7:
            functions.append(self._function("other", random.choice(["$N; $R", "$S; $R"])))
        lines = [f"let {name} = {value}" for name, value in self._globals.items()] + functions
        words = set(re.findall(r"\w+", "\n".join(lines).lower()))
        needed = [self._choose(text) for keys, text in self._declarations if keys & words]
        # A `Match_failure` is told from another by its line.
        return re.sub(r" *(\(*match )", r"\n    \1", "\n".join(needed + lines)) + "\n"

    def _function(self, name: str, rule: str) -> str:
        self._params = []
        body = self._fill(rule, (), 0)
        params = " ".join(f"({each} : {TYPES[each[0]]})" for each in self._params)
        return f"let {name} {params or '()'} =\n  {body}"

    def _argument(self, letter: str) -> str:
        return self._random.choice([f"${letter}", _VALUES.get(letter, f"${letter}")])

    def _choose(self, rule: str) -> str:
        return choose(self._random, rule, self._mistakes)

    def _fill(self, rule: str, scope: tuple[str, ...], depth: int) -> str:
        """What a rule has named comes twice in the scope of its parts, so that they meddle."""
        filled: dict[str, str] = {}

        def fill(hole: re.Match[str]) -> str:
            sigil, letter, number, sees = hole.groups()
            key = sigil + letter + number
            if key in filled:
                return filled[key]
            if sigil == "@":
                text = self._fresh(letter)
            elif letter.islower():
                text = self._variable(letter, scope)
            else:
                named = [v for k, v in filled.items() if k[1].islower() and (sees or k[0] == "$")]
                text = self._part(letter, (*scope, *named, *named), depth + 1)
            if number:
                filled[key] = text
            return text

        return _HOLE.sub(fill, self._choose(rule))

    def _part(self, letter: str, scope: tuple[str, ...], depth: int) -> str:
        rules = self._rules[letter]
        if letter == "D":
            depth -= 1
            rules = rules + [r for name in scope for r in _disturbances(name)]
        if depth > _DEEPEST and letter == "S":
            rules = [rule for rule in rules if "$S" not in rule]
        rule = _LEAVES.get(letter) if depth > _DEEPEST else None
        text = self._fill(rule or self._random.choice(rules), scope, depth)
        return text if re.fullmatch(r"\w+|\(\)", text) else f"({text})"

    def _fresh(self, letter: str) -> str:
        self._names += 1
        return f"{letter}{self._names}"

    def _variable(self, letter: str, scope: tuple[str, ...]) -> str:
        random = self._random
        known = [name for name in (*scope, *self._params, *self._globals) if name[0] == letter]
        if known and random.random() < (0.5 if len(set(known)) == 1 else 0.9):
            return random.choice(known)
        name = self._fresh(letter)
        if letter in _GLOBALS and random.random() < 0.2:
            self._globals[name] = self._fill(_GLOBALS[letter], (), 0)
        else:
            self._params.append(name)
        return name


def _disturbances(name: str) -> list[str]:
    """Ways to overwrite a variable that a proof may be relying on."""
    writes = {"r": f"{name} := $K", "p": f"{name}.pos <- $K", "a": f"put {name} $K"}
    if name[0] not in writes:
        return []
    write = writes[name[0]]
    return [f"[[{write} ~ apply (fun () -> {write}) ~ List.iter (fun _ -> {write}) $l ~ $f ()]]"]
