"""How a run represents OCaml's values, and the ways in which it can be cut short.

Integers, characters, floats, booleans and tuples are Python's own, and `()` is None.
"""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NoReturn

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.logic.horn import Check
from liquid.logic.terms import Term
from liquid.typed.primitives import INITIALIZER
from liquid.typed.tree import Binder
from liquid.typed.types import EXN, LIST, OPTION, Constructor, TypeDecl

Value = Any
Frame = list[Value]
Code = Callable[[Frame], Value]
Native = Callable[..., Value]  # takes the machine, then its arguments

MAX_INT = (1 << 62) - 1
MIN_INT = -(1 << 62)
MAX_LAPS = 100  # of the library's functions around a cyclic list


class Abandon(Exception):
    """The run cannot go on as `ocaml` would, so it shows nothing."""


class Exited(Exception):
    """The program called `exit`."""


class Thrown(Exception):
    """An OCaml exception on its way to a handler."""

    def __init__(self, exception: Data) -> None:
        self.exception = exception


class Broken(Exception):
    """A value does not have its declared type. No handler sees that."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Symbolic(int):
    """An integer that knows how it depends on the inputs. Python's own operators forget that."""

    term: Term


def symbolic(value: int, term: Term) -> int:
    result = Symbolic(value)
    result.term = term
    return result


class Unspecified:
    """What OCaml leaves open, such as a byte of `Bytes.create`, or what unsupported code defines.
    It can be moved but not used."""

    def _use(self, *_: object) -> NoReturn:
        raise Abandon("it needs a value that is unsupported, or that OCaml does not specify")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __hash__ = _use
    __index__ = __float__ = __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _use
    __str__ = __format__ = __len__ = __iter__ = __getitem__ = __getattr__ = _use


UNSPECIFIED = Unspecified()


class Vector(list[Value]):
    """An array. `size` is its length, if that is symbolic."""

    size: int | None = None

    @property
    def length(self) -> int:
        return len(self) if self.size is None else self.size


class Text(Vector):
    """A string or bytes: the codes of its characters."""

    def __str__(self) -> str:
        return bytes(self).decode("latin-1")


class LiteralText(Text):
    """It outlives the run, so the run may not change it."""

    def __setitem__(self, *_: Any) -> NoReturn:
        raise Abandon("a string literal is overwritten")


def text(content: str) -> Text:
    return Text(content.encode("latin-1"))


class Container:
    """One of the library's mutable structures. `changes` counts those to its shape."""

    changes = 0


class Members:
    """An object, a packed module, or the values of a recursive definition."""

    __slots__ = ("values", "is_copy", "has_pending")

    def __init__(self, is_copy: bool = False) -> None:
        self.is_copy = is_copy
        self.values: dict[str, Value] = {}
        self.has_pending = False  # whether one was asked for before it was defined

    @property
    def is_object(self) -> bool:
        return INITIALIZER in self.values


class Struct(list[Value]):
    """A record or a ref."""

    __slots__ = ("decl",)
    decl: TypeDecl


def is_mutable_record(value: Value) -> bool:
    return isinstance(value, Struct) and any(field.mutable for field in value.decl.fields or ())


def struct(decl: TypeDecl, fields: Iterable[Value]) -> Struct:
    result = Struct(fields)
    result.decl = decl
    return result


class Shape(Record):
    """A constructor, a polymorphic variant's tag or an exception."""

    name: str
    tag: Hashable  # what tells it from the others of its type
    rank: int | None  # the number that OCaml gives it; None for an exception
    owner: TypeDecl | None = None  # the variant type, whose measures apply


def shape_of(constructor: Constructor) -> Shape:
    name, owner = constructor.name, constructor.owner
    if owner is EXN:
        return Shape(name, constructor if constructor.own else name, None)
    before = (owner.constructors or ())[: constructor.index]
    rank = sum(bool(each.args) == bool(constructor.args) for each in before)
    return Shape(name, constructor.index, rank, (constructor.original or constructor).owner)


def shape_of_tag(name: str) -> Shape:
    digest = 0
    for letter in name:
        digest = (223 * digest + ord(letter)) & 0x7FFFFFFF
    return Shape(f"`{name}", name, digest - (1 << 31) if digest >> 30 else digest)


class Data:
    """A constructor and its arguments."""

    __slots__ = ("shape", "args")

    def __init__(self, shape: Shape, args: tuple[Value, ...] = ()) -> None:
        self.shape = shape
        self.args = args


class Failed(Data):
    """The exception of a failed check. It stays one when a handler raises it again."""

    __slots__ = ("failure",)
    failure: Failure


class Cyclic(Data):
    """One that closes a cycle. Every cycle of constructors has one."""

    __slots__ = ()


class CountedList(Data):
    """The first cell of a list whose length is symbolic."""

    __slots__ = ("size",)
    size: int


EMPTY, NOTHING = Data(Shape("[]", 0, 0, LIST)), Data(Shape("None", 0, 0, OPTION))
CELL, SOMETHING = Shape("::", 1, 0, LIST), Shape("Some", 1, 0, OPTION)


def some(value: Value) -> Data:
    return Data(SOMETHING, (value,))


def linked(items: Sequence[Value], tail: Data = EMPTY) -> Data:
    for item in reversed(items):
        tail = Data(CELL, (item, tail))
    return tail


def elements(cell: Data) -> Iterator[Value]:
    laps = 0
    while cell.args:
        if type(cell) is Cyclic and (laps := laps + 1) > MAX_LAPS:
            raise Abandon("a cyclic list is traversed")
        item, cell = cell.args
        yield item


def components(value: Value) -> Iterable[Value]:
    """Returns the values that this one points to, including those that a closure captures."""
    match value:
        case list() | tuple() | deque():
            return value
        case Data():
            return value.args
        case Members():
            return value.values.values()
        case Suspension():
            return value.thunk, value.value
        case Function(rest=None):  # a partial application, or a function wrapped in its `val`
            return gc.get_referents(*getattr(value.code, "__closure__", None) or ())
        case Function(rest=list(captured)):
            return captured
    return vars(value).values() if isinstance(value, Container) else ()


def throw(name: str, message: Value = None) -> NoReturn:
    """Raises one of the library's exceptions, where that is no failure."""
    message = text(message) if type(message) is str else message
    raise Thrown(Data(Shape(name, name, None), () if message is None else (message,)))


class Site(Record):
    """A place that uses a library function."""

    name: str
    span: Span | None
    check: Check | None


class Layout(Record):
    """A function's name, and where its frames keep its variables."""

    name: str
    span: Span | None
    slots: dict[Binder, int]


class Function:
    """The program's `code` runs on a frame: the arguments, then `rest`. A native has no `rest`."""

    __slots__ = ("arity", "code", "rest", "origin", "early")

    def __init__(
        self,
        arity: int,
        code: Native,
        rest: Frame | None = None,
        origin: Any = None,
        early: int = 0,
    ) -> None:
        self.arity = arity
        self.code = code
        self.rest = rest
        self.origin = origin  # a Layout, or else a Site or None
        self.early = early  # if not 0, so many arguments already run some of it in older versions


class Suspension:
    """A lazy value. `force` gives its value, or raises what its computation raised."""

    __slots__ = ("thunk", "value", "thrown", "running")

    def __init__(self, thunk: Function | None, value: Value = None) -> None:
        self.thunk = thunk
        self.value = value
        self.thrown: Data | None = None
        self.running = False


class Activation(Record):
    layout: Layout
    called_at: Span | None
    frame: Frame


class Wrap(Record):
    """An operation whose true result is not an OCaml integer."""

    site: Site
    operation: str
    result: int


class Failure(Record):
    check: Check
    message: str
    stack: tuple[Activation, ...]  # empty unless the machine keeps one
    wraps: tuple[Wrap, ...]


class Catch(Record):
    """A failure, and the last `try` or `match` whose handler got its exception."""

    failure: Failure
    handler: Span
