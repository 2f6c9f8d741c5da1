"""The shift-reduce loop that runs both grammars from their precomputed tables.

Importing lark and loading its own tables takes longer than checking a small file, so lark is used
only ahead of time, by `tables.py`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

from liquid.source import Source, Span
from liquid.syntax.tokens import Token
from liquid.syntax.unexpected import syntax_error

GRAMMARS = os.path.join(os.path.dirname(__file__), "grammars")

Action = Callable[..., Any]
Reduction = tuple[str, int, Action | None, list[int]]  # left side, length, action, children


class Table:
    """An LALR table. A file meets few of its states, so each is decoded when first entered.

    A row is a set of symbols that lead to their usual state, then pairs of an action and a set.
    An action is a state, or the complement of a rule's number.
    """

    def __init__(self, name: str) -> None:
        with open(os.path.join(GRAMMARS, f"{name}.table"), "rb") as file:
            sections = [part.splitlines() for part in file.read().decode().split("\n%\n")]
        _, names, (kept_tokens,), self._rules, self._sets, self._rows = sections
        self.starts, self._symbols, usual = (line.split() for line in names)
        self._usual = list(map(int, usual))
        self.kept_tokens = frozenset(kept_tokens.split())
        self.rows: list[dict[str, int]] = [{}] * len(self._rows)  # empty until decoded

    def row(self, state: int) -> dict[str, int]:
        row = self.rows[state]
        if not row:
            symbols = self._symbols
            usual, *pairs = map(int, self._rows[state].split())
            row = {symbols[s]: self._usual[s] for s in map(int, self._sets[usual].split())}
            for action, members in zip(pairs[::2], pairs[1::2], strict=True):
                for symbol in self._sets[members].split():
                    row[symbols[int(symbol)]] = action
            self.rows[state] = row
        return row

    def rule(self, action: int) -> tuple[str, int, str, list[int]]:
        origin, length, name, *children = self._rules[~action].split()
        return self._symbols[int(origin)], int(length), name, list(map(int, children))

    def expected(self, states: list[int]) -> set[str]:
        """The tokens that can follow, and the nonterminals that can start with no reduction."""
        return {symbol for symbol in self.row(states[-1]) if self._can_follow(states, symbol)}

    def _can_follow(self, states: list[int], symbol: str) -> bool:
        top, depth = [states[-1]], len(states) - 1  # the stack is `states[:depth] + top`
        while (action := self.row(top[-1]).get(symbol)) is not None and action < 0:
            origin, length, _, _ = self.rule(action)
            if length < len(top):
                del top[len(top) - length :]
            else:
                depth -= length - len(top) + 1
                top = [states[depth]]
            top.append(self.row(top[-1])[origin])
        return action is not None


def _children(_span: Span, *children: object) -> object:
    return children or None


class Parser:
    """A table and its actions, which are looked up by name in each namespace in turn."""

    def __init__(self, table: Table, *namespaces: object) -> None:
        self._table = table
        self._namespaces = namespaces
        self._reductions: dict[int, Reduction] = {}

    def action(self, name: str) -> Action:
        found: Action = next(getattr(n, name) for n in self._namespaces if hasattr(n, name))
        return found

    def _load_reduction(self, number: int) -> Reduction:
        origin, length, name, children = self._table.rule(number)
        action = self.action(name) if name != "-" else None if len(children) == 1 else _children
        reduction = self._reductions[number] = origin, length, action, children
        return reduction

    def parse(self, start: str, source: Source, tokens: Sequence[Token], whole: str) -> Any:
        """The value of the start symbol. The tokens end with END, which is the end of `whole`."""
        table, reductions = self._table, self._reductions
        rows, kept_tokens = table.rows, table.kept_tokens
        state = table.starts.index(start)
        states = [state]
        values: list[Any] = [None]  # the bottom is the value of every absent `[x]`
        offsets = [0]  # where each symbol on the stack starts
        consumed = tokens[0][1]
        for token in tokens:
            kind, token_start, token_end = token
            while True:
                step = (rows[state] or table.row(state)).get(kind)
                if step is None:
                    raise syntax_error(table.expected(states), source, tokens, token, whole)
                if step >= 0:
                    break
                origin, length, action, children = reductions.get(step) or self._load_reduction(
                    step
                )
                if action is None:
                    value = values[children[0]]
                else:
                    span = Span(source, offsets[-length] if length else consumed, consumed)
                    value = action(span, *[values[child] for child in children])
                if length > 1:
                    del states[1 - length :], values[1 - length :], offsets[1 - length :]
                elif length == 0:
                    states.append(0)
                    values.append(None)
                    offsets.append(token_start)
                values[-1] = value
                states[-1] = state = rows[states[-2]][origin]
            states.append(state := step)
            values.append(Span(source, token_start, token_end) if kind in kept_tokens else None)
            offsets.append(token_start)
            consumed = token_end
        return values[1]
