"""The base class of the package's plain data."""

from __future__ import annotations

from enum import StrEnum
from functools import cache
from types import CodeType, FunctionType
from typing import Any, ClassVar, TypeVar, dataclass_transform

Some = TypeVar("Some", bound="Record")


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """Declared like a dataclass, compared by identity, and frozen as far as mypy is concerned.

    `dataclasses` compiles its methods at import, 0.3 ms a class, which for this package would cost
    more than checking a typical file. Records with as many fields share their `__init__`'s code.
    """

    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, frozen: bool = True) -> None:
        if "__init__" in vars(cls):
            return
        fields = (*cls.__match_args__, *cls.__annotations__)
        code = _initializer(len(fields)).replace(co_varnames=("self", *fields), co_names=fields)
        defaults = tuple([getattr(cls, each) for each in fields if hasattr(cls, each)])
        assert all(hasattr(cls, each) for each in fields[len(fields) - len(defaults) :])
        type.__setattr__(cls, "__match_args__", fields)
        type.__setattr__(cls, "__init__", FunctionType(code, {}, None, defaults))

    def __repr__(self) -> str:
        fields = ", ".join(f"{f}={getattr(self, f)!r}" for f in self.__match_args__)
        return f"{type(self).__name__}({fields})"


class Tag(StrEnum):
    """An enum that users see as a plain string: it compares, prints and serializes as its value."""

    def __repr__(self) -> str:
        return repr(self.value)


def replaced(record: Some, **changes: Any) -> Some:
    return type(record)(**{name: getattr(record, name) for name in record.__match_args__} | changes)


@cache
def _initializer(count: int) -> CodeType:
    """The code of an `__init__` that stores each of `count` parameters in an attribute."""
    names = [f"field{index}" for index in range(count)]
    body = "".join(f"self.{name} = {name}; " for name in names)
    scope: dict[str, FunctionType] = {}
    exec(f"def __init__(self, {', '.join(names)}): {body}pass", {}, scope)
    return scope["__init__"].__code__
