"""Lists, names and constants."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, TypeVarTuple

from liquid.base.diagnostics import InputError
from liquid.base.source import Span
from liquid.syntax import literals
from liquid.syntax.tree import Constant, Path

T = TypeVar("T")
Children = TypeVarTuple("Children")
# The items of one phrase: `type t += A | B` has two, and a floating attribute has none.
Parsed: TypeAlias = T | tuple[T, ...] | None

_LONGEST_PATH = 100  # each part copies the path so far


def builds(node: Callable[[*Children, Span], T]) -> Callable[[Span, *Children], T]:
    """The action of a rule whose children are the fields of `node`, in order."""

    def action(span: Span, *children: *Children) -> T:
        return node(*children, span)

    return action


def builds_from_list(node: Callable[[tuple[Any, ...], Span], T]) -> Callable[..., T]:
    """The action of a rule whose one child is the list of the items of `node`."""
    return lambda span, items: node(tuple(items), span)


def cover(first: Span, last: Span) -> Span:
    return Span(first.source, first.start, last.end)


def nothing(_: Span, *_children: object) -> None:
    return None


def first(_: Span, value: T, *_rest: object) -> T:
    return value


def last(_: Span, _first: object, value: T) -> T:
    return value


def located(span: Span, value: T) -> tuple[T, Span]:
    return value, span


def enclosed(span: Span, node: T) -> T:
    """Widens a node's span to its parentheses, as OCaml does. The node is not yet shared."""
    object.__setattr__(node, "span", span)
    return node


# Lists


def empty(_: Span) -> deque[object]:
    return deque()


def single(_: Span, item: T) -> deque[T]:
    return deque((item,))


def pair(_: Span, left: T, right: T) -> deque[T]:
    return deque((left, right))


def append(_: Span, items: deque[T], item: T) -> deque[T]:
    items.append(item)
    return items


def append_last(span: Span, items: deque[T], _attributes: None, item: T) -> deque[T]:
    return append(span, items, item)


def prepend(_: Span, item: T, items: deque[T]) -> deque[T]:
    items.appendleft(item)
    return items


def items_of(item: Parsed[T]) -> tuple[T, ...]:
    return item if isinstance(item, tuple) else (item,) if item else ()


# Names


def text(_: Span, token: Span) -> str:
    return token.text


def joined(_: Span, *tokens: Span) -> str:
    return "".join(token.text for token in tokens)


def index_operator(_: Span, operator: Span, brackets: str, assignment: str) -> str:
    return operator.text + brackets + assignment


def label(_: Span, token: Span) -> str:
    return token.text.removesuffix(":").replace("\\#", "")


def path(_: Span, name: Span) -> Path:
    return (name.text,)


def longer_path(span: Span, prefix: Path, name: Span) -> Path:
    if len(prefix) == _LONGEST_PATH:
        raise InputError(f"a name may have at most {_LONGEST_PATH} parts", span)
    return (*prefix, name.text)


def unqualified(_: Span, name: str) -> Path:
    return (name,)


def qualified_cons(_: Span, module: Path) -> Path:
    return (*module, "::")


def nil_name(_: Span) -> str:
    return "[]"


def unit_name(_: Span) -> str:
    return "()"


def cons_name(_: Span) -> str:
    return "::"


def boolean_name(span: Span) -> str:
    return span.text


# Constants


def int_constant(span: Span, token: Span) -> Constant:
    return Constant(*literals.integer(token), span)


def float_constant(span: Span, token: Span) -> Constant:
    return Constant("float", token.text, span)


def char_constant(span: Span, token: Span) -> Constant:
    return Constant("char", literals.character(token), span)


def string_constant(span: Span, token: Span) -> Constant:
    return Constant("string", literals.string(token), span)


def signed_number(span: Span, sign: Span, number: Constant) -> Constant:
    value = number.value
    if sign.text.startswith("+"):
        return Constant(number.type, value, span)
    if isinstance(value, int):
        return Constant(number.type, literals.wrap(number.type, -value), span)
    return Constant(number.type, value[1:] if value.startswith("-") else "-" + value, span)
