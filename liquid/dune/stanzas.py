"""What a stanza means for OCaml's sources: which it compiles, how, and which it generates."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from liquid.dune.sexp import Sexp, atoms, field, head, lists
from liquid.inputs import module_name
from liquid.record import Record

BUILDS = ("library", "executable", "executables", "test", "tests", "melange.emit")

_FLAGS = ("flags", "ocamlc_flags", "ocamlopt_flags")
_REWRITING_FLAGS = ("-open", "-pp", "-ppx", "-nopervasives")
_UNREAD = r":include|%\{(?:read|env)"  # flags that stand somewhere else
_REDIRECTIONS = ("with-stdout-to", "with-stderr-to", "with-outputs-to")
_BINARY = r"%\{(?:ext_\w+|null)\}"  # variables that never name a source file
_COPIES = ("copy", "copy#")


class Stanza(Record):
    kind: str
    fields: tuple[Sexp, ...]
    path: str  # of the file that it stands in

    def get(self, name: str) -> tuple[Sexp, ...] | None:
        return field(self.fields, name)


class Target(Record):
    """A file that the build makes."""

    name: str  # it may have a variable in it
    # The files that it is put together from, with the stanza's strings. None if a program makes it.
    parts: Sequence[str] | None


def compiles(stanza: Stanza, module: str) -> bool | None:
    """None if only dune can tell."""
    modules = stanza.get("modules")
    if modules is None:
        return True
    if any(each == ":include" or "%{" in each for each in atoms(modules)):
        return None
    return _is_member(module, modules)


def _is_member(module: str, items: Sexp) -> bool:
    """Of a set in dune's ordered set language."""
    if isinstance(items, str):
        return items == ":standard" or module_name(items) == module
    if "\\" in items:
        at = items.index("\\")
        return _is_member(module, items[:at]) and not _is_member(module, items[at + 1 :])
    return any(_is_member(module, each) for each in items)


def opened(stanza: Stanza) -> list[str] | None:
    """The modules that its flags open, or None if they may change the sources in another way."""
    flags, found = atoms(stanza.get("flags")), []
    while "-open" in flags[:-1] and "\\" not in flags:
        at = flags.index("-open")
        found.append(flags[at + 1])
        del flags[at : at + 2]
    flags += [each for name in _FLAGS[1:] for each in atoms(stanza.get(name))]
    plain = all(re.fullmatch(r"[A-Z][\w']*(\.[A-Z][\w']*)*", each) for each in found)
    return found if plain and not any(map(_may_rewrite, flags)) else None


def rewrites_in_some_profile(stanza: Stanza) -> bool:
    """Whether an `env` in it has flags that may change what the sources mean."""
    within = lists((stanza.kind, *stanza.fields))
    settings = [each for env in within if head(env) == "env" for each in lists(env)]
    return any(_may_rewrite(flag) for s in settings if head(s) in _FLAGS for flag in atoms(s))


def _may_rewrite(flag: str) -> bool:
    return flag.partition("=")[0] in _REWRITING_FLAGS or bool(re.search(_UNREAD, flag))


def preprocessor(stanza: Stanza, module: str) -> Sexp | None:
    """The `(pps ...)` or `(action ...)` that the module goes through."""
    how = next(iter(stanza.get("preprocess") or ()), "")
    if head(how) == "per_module":
        cases = [case for case in how[1:] if isinstance(case, tuple) and case]
        how = next((case[0] for case in cases if _may_name(case[1:], module)), "")
    return how if isinstance(how, tuple) else None  # `future_syntax` changes no meaning


def _may_name(names: Sexp, module: str) -> bool:
    return any("%{" in each or module_name(each) == module for each in atoms(names))


def targets(stanza: Stanza) -> Iterator[Target]:
    """But for those of `copy_files`, and for what lexers and parsers are turned into."""
    if stanza.kind == "rule":
        action = stanza.get("action") or [each for each in stanza.fields if _outputs(each)]
        named = atoms(stanza.get("targets") or stanza.get("target"))
        inferred = [name for each in action for name in _outputs(each)]
        for name in named or inferred:
            yield Target(re.sub(_BINARY, ".o", name), _parts(("progn", *action)))
    elif stanza.kind == "menhir":
        parsers = [f"{each}.mly" for each in atoms(stanza.get("modules"))]
        yield from (Target(f"{each}.ml", parsers) for each in atoms(stanza.get("merge_into")))
    elif stanza.kind == "generate_sites_module":
        yield from (Target(f"{each}.ml", ()) for each in atoms(stanza.get("module")))
    elif stanza.kind in BUILDS:
        yield from (Target(f"{each}.ml", ()) for each in atoms(stanza.get("root_module")))
        if stanza.get("ctypes"):
            yield Target("%{ctypes}.ml", None)
        for select in stanza.get("libraries") or ():
            if head(select) == "select":
                choices = [name for choice in select[3:] for name in atoms(choice)[-1:]]
                yield from (Target(each, choices) for each in atoms(select[1:2]))


def _outputs(action: Sexp) -> list[str]:
    found = []
    for each in lists(action):
        if head(each) in (*_REDIRECTIONS, "write-file"):
            found += atoms(each[1:2])
        elif head(each) in _COPIES:
            found += atoms(each[2:3])
    return [os.path.basename(each) for each in found]


def _parts(action: Sexp) -> list[str] | None:
    name = head(action)
    if name in ("echo", "write-file"):
        texts = atoms(action[1 if name == "echo" else 2 :])
        return None if any(re.search(_UNREAD, each) for each in texts) else []
    if name in ("cat", *_COPIES):
        return atoms(action[1:] if name == "cat" else action[1:2])
    if name in ("progn", *_REDIRECTIONS):
        steps = [_parts(each) for each in action[1 if name == "progn" else 2 :]]
        return None if None in steps else [part for each in steps for part in each or ()]
    return None
