"""The base class of the package's plain data."""

from __future__ import annotations

from typing import Any, ClassVar, TypeVar, dataclass_transform

Some = TypeVar("Some", bound="Record")


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """Declared like a dataclass, compared by identity, and frozen as far as mypy is concerned.

    `dataclasses` compiles its methods at import, 0.3 ms a class, which for this package would cost
    more than checking a typical file. A record compiles its `__init__` when it is first used.
    """

    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, frozen: bool = True) -> None:
        fields = (*cls.__match_args__, *cls.__annotations__)

        def compile_init(self: Record, *args: Any, **kwargs: Any) -> None:
            params = ", ".join(f"{f}=cls.{f}" if hasattr(cls, f) else f for f in fields)
            body = "".join(f"self.{f} = {f}; " for f in fields)
            scope: dict[str, Any] = {"cls": cls}
            exec(f"def __init__(self, {params}): {body}pass", scope)
            type.__setattr__(cls, "__init__", scope["__init__"])
            scope["__init__"](self, *args, **kwargs)

        type.__setattr__(cls, "__match_args__", fields)
        type.__setattr__(cls, "__init__", compile_init)

    def __repr__(self) -> str:
        fields = ", ".join(f"{f}={getattr(self, f)!r}" for f in self.__match_args__)
        return f"{type(self).__name__}({fields})"


def replaced(record: Some, **changes: Any) -> Some:
    return type(record)(**{name: getattr(record, name) for name in record.__match_args__} | changes)
