"""The shift-reduce loop that runs both grammars from their precomputed tables.

Importing lark and loading its own tables takes longer than checking a small file, so lark is used
only ahead of time, by `tables.py`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from liquid.base.source import Source, Span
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
        with open(os.path.join(GRAMMARS, f"{name}.table"), encoding="utf-8") as file:
            sections = [part.splitlines() for part in file.read().split("\n%\n")]
        _, names, (kept_tokens,), self._rules, self._sets, self._rows = sections
        self.starts, self._symbols, usual = (line.split() for line in names)
        self._usual = list(map(int, usual))
        self.kept_tokens = frozenset(kept_tokens.split())
        self.rows: list[dict[str, int]] = [{}] * len(self._rows)  # empty until decoded
        self._members, self.rule = cache(self._decode_set), cache(self._decode_rule)

    def row(self, state: int) -> dict[str, int]:
        row = self.rows[state]
        if not row:
            usual, *pairs = map(int, self._rows[state].split())
            row = self._members(usual).copy()
            for action, members in zip(pairs[::2], pairs[1::2], strict=True):
                row.update(dict.fromkeys(self._members(members), action))
            self.rows[state] = row
        return row

    def _decode_set(self, number: int) -> dict[str, int]:
        """Its symbols, each with its usual state."""
        return {self._symbols[s]: self._usual[s] for s in map(int, self._sets[number].split())}

    def _decode_rule(self, action: int) -> tuple[str, int, str, list[int]]:
        origin, length, name, *children = self._rules[~action].split()
        return self._symbols[int(origin)], int(length), name, list(map(int, children))

    def expected(self, states: list[int]) -> set[str]:
        """The tokens that can follow, and the nonterminals that can start with no reduction."""
        viable = set()
        # Symbols that take the same reductions go together, as the stack may be very deep.
        # In each entry the stack is `states[:depth] + top`.
        pending = [(len(states) - 1, states[-1:], list(self.row(states[-1])))]
        while pending:
            depth, top, symbols = pending.pop()
            row = self.row(top[-1])
            by_rule: dict[int, list[str]] = {}
            for symbol in filter(row.__contains__, symbols):
                if row[symbol] >= 0:
                    viable.add(symbol)
                else:
                    by_rule.setdefault(row[symbol], []).append(symbol)
            for rule, group in by_rule.items():
                origin, length, _, _ = self.rule(rule)
                below = min(depth, depth + len(top) - length - 1)
                left = top[: len(top) - length] if below == depth else [states[below]]
                pending.append((below, [*left, self.row(left[-1])[origin]], group))
        return viable


def _children(_span: Span, *children: object) -> object:
    return children or None


class Parser:
    """A table and its actions, which are looked up by name in each namespace in turn."""

    def __init__(self, table: Table, *namespaces: object) -> None:
        self._table = table
        self._namespaces = namespaces
        self._reductions: dict[int, Reduction] = {}
        self.used: set[object] = set()  # the namespaces whose actions have run

    def _load_reduction(self, number: int) -> Reduction:
        origin, length, name, children = self._table.rule(number)
        action: Action | None = None  # the value is that of the only child
        if name != "-":
            namespace = next(each for each in self._namespaces if hasattr(each, name))
            action = getattr(namespace, name)
            self.used.add(namespace)
        elif len(children) != 1:
            action = _children
        reduction = self._reductions[number] = origin, length, action, children
        return reduction

    def parse(self, start: str, source: Source, tokens: Sequence[Token], whole: str) -> Any:
        """The value of the start symbol. The tokens end with END, which is the end of `whole`."""
        table, reductions, load = self._table, self._reductions, self._load_reduction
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
                origin, length, action, children = reductions.get(step) or load(step)
                if action is None:
                    value = values[children[0]]
                else:
                    span = Span(source, offsets[-length] if length else consumed, consumed)
                    if len(children) == 1:
                        value = action(span, values[children[0]])
                    elif len(children) == 2:
                        value = action(span, values[children[0]], values[children[1]])
                    else:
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
