"""A generated project: its files, as trees of items that know what a client can do with them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from textwrap import indent


@dataclass(frozen=True)
class Item:
    """A declaration, a definition or a top-level effect. No two values share a name."""

    code: str
    signature: str = ""  # what an enclosing signature says of it; it hides an item with none
    name: str = ""  # of the value that it defines
    actions: tuple[str, ...] = ()  # what a client does with it, as expressions of type unit
    sample: str = ""  # a call that a test might make
    inert: bool = False  # no run calls the values that it mentions
    bystander: bool = False  # it has no bearing on the rest of the file


class Sealing(Enum):
    NONE = auto()
    INLINE = auto()
    NAMED = auto()  # by a module type


@dataclass(frozen=True)
class Functor:
    parameters: str
    by_file: tuple[str, ...] = ()  # the arguments of each application
    by_client: tuple[str, ...] = ()
    listed: bool = True  # in an enclosing signature, as its applications always are
    by_user: str = ""  # the arguments that another file gives it
    again: str = ""  # the rest of a definition that gives it a second name, for clients


@dataclass(frozen=True)
class Module:
    name: str
    items: tuple[Node, ...]
    sealing: Sealing = Sealing.NONE
    functor: Functor | None = None

    @property
    def applications(self) -> dict[str, str]:
        """The arguments of those that the file makes, by the name of the result."""
        arguments = self.functor.by_file if self.functor else ()
        return {self.name + "abc"[index]: each for index, each in enumerate(arguments)}


Node = Item | Module


class Role(Enum):
    SUBJECT = auto()
    USER = auto()  # a test, say: checking it too must remove no finding
    MISANNOTATED = auto()  # a user that OCaml accepts, but that has an error in an annotation
    UNCHECKED = auto()  # it lies in the folder and is linked, but its path is not given
    LEXER = auto()  # likewise, as the header of an .mll


@dataclass(frozen=True)
class File:
    name: str  # of its module
    items: tuple[Node, ...]
    interface: bool = False
    role: Role = Role.SUBJECT

    @property
    def path(self) -> str:
        return self.name.lower() + ".ml"

    @property
    def checked(self) -> bool:
        return self.role in (Role.SUBJECT, Role.USER, Role.MISANNOTATED)


@dataclass(frozen=True)
class Project:
    files: tuple[File, ...]  # in the order of linking
    theme: str = ""
    slipped: bool = False
    strict: bool = False
    library: bool = False
    program: bool = False
    entries: tuple[str, ...] = ()
    front_end: str = ""  # if not the built-in one

    @property
    def options(self) -> dict[str, object]:
        names = "strict", "library", "program", "entries", "front_end"
        return {name: value for name in names if (value := getattr(self, name))}

    def texts(self) -> dict[str, str]:
        """What the folder holds, by file name."""
        texts = {}
        for file in self.files:
            if file.role is Role.LEXER:
                texts[file.path + "l"] = f"{{\n{code(file.items)}}}\nrule skip = parse _ {{ () }}\n"
            else:
                texts[file.path] = code(file.items)
            if file.interface:
                texts[file.path + "i"] = signature(file.items)
        return texts

    def without_bystanders(self) -> Project:
        """No line moves."""

        def blanked(node: Node) -> Node:
            if isinstance(node, Module):
                return replace(node, items=tuple(map(blanked, node.items)))
            texts = [re.sub(".+", "(* *)", each) for each in (node.code, node.signature)]
            return Item(*texts) if node.bystander else node

        files = [replace(file, items=tuple(map(blanked, file.items))) for file in self.files]
        return replace(self, files=tuple(files))

    def without_users(self) -> Project:
        users = (Role.USER, Role.MISANNOTATED)
        return replace(self, files=tuple(f for f in self.files if f.role not in users))


def code(nodes: Sequence[Node]) -> str:
    return "".join(f"{line}\n" for node in nodes for line in _code(node))


def signature(nodes: Sequence[Node]) -> str:
    return "".join(f"{line}\n" for node in nodes for line in _signature(node) if line)


def _code(node: Node) -> Iterator[str]:
    if isinstance(node, Item):
        yield node.code
        return
    head = f"module {node.name}" + (f" {node.functor.parameters}" if node.functor else "")
    if node.sealing is Sealing.INLINE:
        head += f" : {_sig(node)}"
    elif node.sealing is Sealing.NAMED:
        yield f"module type {node.name.upper()}_S = {_sig(node)}"
        head += f" : {node.name.upper()}_S"
    yield f"{head} = struct\n{indent(code(node.items), '  ')}end"
    for name, arguments in node.applications.items():
        yield f"module {name} = {node.name} {arguments}"
    if node.functor and node.functor.again:
        yield f"module {node.name}_again {node.functor.again}"


def _signature(node: Node) -> Iterator[str]:
    if isinstance(node, Item):
        yield node.signature
    elif not node.functor:
        yield f"module {node.name} : {_sig(node)}"
    else:
        if node.functor.listed:
            yield f"module {node.name} {node.functor.parameters} : {_sig(node)}"
        if node.functor.again:
            yield f"module {node.name}_again {node.functor.parameters} : {_sig(node)}"
        yield from (f"module {name} : {_sig(node)}" for name in node.applications)


def _sig(module: Module) -> str:
    return f"sig\n{indent(signature(module.items), '  ')}end"
