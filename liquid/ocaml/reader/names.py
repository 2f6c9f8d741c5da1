"""What the compiler's identifiers are called in our trees.

An identifier is `name#stamp`. A module-level definition is used under that name, which nothing can
shadow. Local variables, and the members of a recursive group within it, keep their plain names.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from liquid.base.source import Span
from liquid.ocaml.trees import Node
from liquid.syntax import tree
from liquid.syntax.tokens import NEW

# Of a compilation unit that only renames others: the unit that each of its names stands for.
Aliases = Callable[[str], Mapping[str, str]]

FORMAT = ["dot", "CamlinternalFormatBasics#unit", "format6"]

_MADE_UP = re.compile(r"[A-Z]|\*\w|\w+-[\d*]")
_PREDEFINED = {"eff": ("Effect", "t"), "continuation": ("Effect", "Deep", "continuation")}


class Names:
    def __init__(self, aliases: Aliases) -> None:
        self._aliases = aliases
        self._paths: dict[str, tree.Path] = {}  # of the identifiers that have been declared
        self._new_types: list[tuple[str, str]] = []  # those in scope, with their unique names
        self._count = 0
        self.formats: set[str] = set()  # the types that repeat the definition of `FORMAT`

    def fresh(self, name: str) -> str:
        """A name that starts with `%` makes an anonymous variable."""
        self._count += 1
        return f"{name}#{self._count}n"

    def declare(self, idents: Iterable[tuple[str, str]], span: Span) -> list[tree.Stamps]:
        """The item that must follow their definition. Each comes with its kind."""
        stamps = tree.Stamps(tuple(idents), span)
        self._paths |= {ident: (ident,) for _, ident in stamps.names}
        return [stamps] if stamps.names else []

    def declare_plain(self, idents: Iterable[str]) -> None:
        self._paths |= {ident: (tree.plain(ident),) for ident in idents}

    def declare_bound(self, ident: str) -> str:
        """For what its binder puts in scope under its stamp, as a functor does its parameter."""
        self._paths[ident] = (ident,)
        return ident

    @contextmanager
    def new_type(self, name: str) -> Iterator[str]:
        """The scope of a `(type a)`. The compiler's tree lacks its stamp, but its uses have it."""
        self._new_types.append((name, self.fresh(name)))
        yield self._new_types[-1][1]
        self._new_types.pop()

    def path(self, path: Node | str, span: Span) -> tree.Path:
        match path:
            case ["dot", module, name]:
                outer = self.path(module, span)
                target = len(outer) == 1 and self._aliases(outer[0]).get(name)
                return (target,) if target else (*outer, name)
            case ["apply", functor, argument]:
                paths = self.path(functor, span), self.path(argument, span)
                applied = tree.AppliedName("{}({})".format(*map(shown, paths)))
                modules = [tree.ModulePath(each, span) for each in paths]
                applied.module = tree.ModuleApply(modules[0], modules[1], span)
                return (applied,)
        assert isinstance(path, str)
        if known := self._paths.get(path):
            return known
        name, _, stamp = path.rpartition("#")
        if stamp == "predef":
            return (tree.PREDEFINED, *_PREDEFINED.get(name, (name,)))
        return (path,)

    def value(self, path: Node | str, span: Span) -> tree.Path:
        if isinstance(path, str) and path not in self._paths:
            return (variable_name(path),)
        return self.path(path, span)

    def is_known(self, path: Node | str) -> bool:
        """Whether it is rooted in a declaration. An inferred type may be rooted in none."""
        match path:
            case ["dot", module, _]:
                return self.is_known(module)
            case ["apply", functor, argument]:
                return self.is_known(functor) and self.is_known(argument)
        assert isinstance(path, str)
        if path in self._paths or path.endswith(("#unit", "#predef")):
            return True
        for name, unique in reversed(self._new_types):
            if name == tree.plain(path) and unique not in self._paths:
                self._paths[path] = self._paths[unique] = (unique,)
                return True
        return False


def variable_name(ident: str) -> str:
    """Those that the compiler has made up, such as `*opt*` and `self-1`, become anonymous."""
    name = tree.plain(ident)
    return f"%{name}0" if _MADE_UP.match(name) else name


def class_value(name: str) -> str:
    """The value that makes the objects of a class."""
    return NEW + name


def shown(path: tree.Path) -> str:
    return ".".join([tree.plain(each) for each in path if each != tree.PREDEFINED])
