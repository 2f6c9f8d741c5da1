"""`Scanf` on standard input. The search chooses what each conversion reads, and the text that makes
the real scanner read just that is written as the run goes on."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from liquid.witness.machine import Machine
from liquid.witness.natives.environment import has_input
from liquid.witness.values import Abandon, Function, Native, Text, Value, throw

_STDIN = object()
_BLANKS = " \t\n\r"
_DIRECTIVE = re.compile(r" +|%(_?)(.?)|.", re.S)
# What a directive would go on to read, as a pattern for one character.
_NOTHING, _SPACE, _WORD = "(?!)", f"[{_BLANKS}]", f"[^{_BLANKS}]"
_INTEGER, _FLOAT = r"\w", r"[\w.]"


class Scanner:
    def __init__(self, m: Machine) -> None:
        self._m = m
        self._pieces = m.inputs.setdefault("scanf", [])
        self._greedy = _NOTHING

    def scan(self, format: str) -> list[Value]:
        m, values = self._m, []
        directives = list(_DIRECTIVE.finditer(format))
        m.spend(len(directives))
        wanted = next((each for each in directives if each[0].strip(" ")), None)
        # At the end of the input `%s` reads the empty string, and the others raise an exception.
        if wanted and wanted[2] != "s" and not has_input(m, f"scanf.{len(self._pieces)}"):
            m.insist(wanted[2] in _READERS)
            throw("End_of_file")
        m.insist(not wanted or "ended" not in m.globals)
        for directive in directives:
            if directive[2] in _READERS:
                value, spelling, greedy = _READERS[directive[2]](m, f"scanf.{len(self._pieces)}")
                self._write(spelling, greedy)
                values += [] if directive[1] else [value]
            elif directive[0][0] == " ":
                if self._greedy != _SPACE and "ended" not in m.globals:
                    self._write(" ", _SPACE)
            elif directive[0][0] in "%@":
                raise Abandon(f"the interpreter cannot scan `{directive[0]}`")
            else:
                self._write(directive[0], _NOTHING)
        return values

    def _write(self, spelling: str, greedy: str) -> None:
        self._m.insist(not re.match(self._greedy, spelling))
        self._pieces.append(spelling)
        self._greedy = greedy


def _integer(m: Machine, key: str) -> tuple[Value, str, str]:
    value = m.choices.integer(key)
    return value, f"{value:d}", _INTEGER


def _float(m: Machine, key: str) -> tuple[Value, str, str]:
    value = m.choices.real(key)
    m.insist(math.isfinite(value))
    return value, repr(value), _FLOAT


def _character(m: Machine, key: str) -> tuple[Value, str, str]:
    code = m.choices.letter(key)
    return code, chr(code), _NOTHING


def _word(m: Machine, key: str) -> tuple[Value, str, str]:
    word = m.choices.text(key)
    m.insist(len(word) > 0 and not re.search(_SPACE, str(word)))
    return word, str(word), _WORD


_READERS: dict[str, Callable[[Machine, str], tuple[Value, str, str]]] = {
    "d": _integer,
    "i": _integer,
    "f": _float,
    "c": _character,
    "s": _word,
}


def _scanf(m: Machine, format: Text, receiver: Function) -> Value:
    if "scanner" not in m.globals:
        m.globals["scanner"] = Scanner(m)
    values = m.globals["scanner"].scan(str(format))
    return m.apply(receiver, *values) if values else receiver


def _bscanf(m: Machine, source: object, format: Text, receiver: Function) -> Value:
    m.insist(source is _STDIN)
    return _scanf(m, format, receiver)


NATIVES: dict[str, Native] = {
    "Scanf.scanf": _scanf,
    "Scanf.Scanning.stdin": lambda m: _STDIN,
    "Scanf.bscanf": _bscanf,
}
