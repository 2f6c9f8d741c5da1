"""What a stanza means for OCaml's sources: which it compiles, how, and which it generates."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from liquid.base.files import module_name
from liquid.base.record import Record
from liquid.ocaml.dune.sexp import Sexp, atoms, field, head, lists

BUILDS = ("library", "executable", "executables", "test", "tests", "melange.emit")

_FLAGS = ("flags", "ocamlc_flags", "ocamlopt_flags")
_REWRITING_FLAGS = ("-open", "-pp", "-ppx", "-nopervasives", "-nolabels", "-args", "-args0")
# The flags that leave what a program does as it is, apart from its speed.
_HARMLESS = r"""(?x) :standard | \\ | -[gSpv] | -O(?:2|3|classic) | -f(?:no-)?PIC
    | -(?:no-?)?(?: absname | alias-deps | annot | app-funct | autolink | bin-annot(?:-occurrences)?
        | compact | custom | dynlink | float-const-prop | function-sections | g | inlining-report
        | insn-sched | keep-docs | keep-locs | linkall | linscan | opaque | principal | rectypes
        | remove-unused-arguments | safe-string | safer-matching | short-paths | strict-formats
        | strict-sequence | thread | unbox-(?:closures|free-vars-of-closures|specialised-args)
        | verbose )
    | -labels | -d(?:types|source|parsetree|typedtree|(?:raw)?[cf]?lambda|cmm|timings|profile)"""
_HARMLESS_WITH_ARGUMENT = r"""(?x) -w | -warn-error | -alert | -color | -error-style | -for-pack
    | -cc(?:lib|opt)? | -dll(?:lib|path) | -inline(?:-[a-z-]+)? | -rounds | -unbox-closures-factor
    | -match-context-rows | -runtime-variant"""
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


def written_in(stanza: Stanza) -> list[str]:
    """Its own file, and those that it takes fields from by `:include`."""
    included = [name for mark, name in pairwise(atoms(stanza.fields)) if mark == ":include"]
    folder = os.path.dirname(stanza.path)
    return [stanza.path, *[os.path.normpath(os.path.join(folder, each)) for each in included]]


def compiles(stanza: Stanza, module: str) -> bool | None:
    """Whether the stanza compiles the module, or None if only dune can tell."""
    modules = stanza.get("modules")
    if modules is None:
        return True
    if any(each == ":include" or "%{" in each for each in atoms(modules)):
        return None
    return _holds(modules, lambda each: each == ":standard" or module_name(each) == module)


def ignore(stanzas: Sequence[Stanza], file: str) -> bool:
    """Whether the file is a lexer or a grammar that none of its folder's stanzas can mean."""
    if not file.endswith((".mll", ".mly")) or not all(each.fields for each in stanzas):
        return False
    said = [each.fields for each in stanzas if each.kind not in BUILDS]
    return ":include" not in atoms(tuple(said)) and not _may_name(tuple(said), module_name(file))


def looks_into(stanzas: Sequence[Stanza], subfolder: str) -> bool:
    said = [each.fields for each in stanzas if each.kind == "dirs"]
    return _selects(tuple(said) or ":standard", subfolder, not subfolder.startswith("_"))


def is_data(stanzas: Sequence[Stanza], subfolder: str) -> bool:
    """Whether dune leaves the `dune` files under it unread."""
    said = [each.fields for each in stanzas if each.kind in ("data_only_dirs", "ignored_subdirs")]
    return _selects(tuple(said), subfolder, False)


def is_foreign(stanzas: Sequence[Stanza], subfolder: str) -> bool:
    """Whether it holds data, or a copy of another project."""
    vendored = [each.fields for each in stanzas if each.kind == "vendored_dirs"]
    return is_data(stanzas, subfolder) or _selects(tuple(vendored), subfolder, False)


def behind_objects(built: str, known: Sequence[Stanza], path: str) -> Iterator[Stanza]:
    """Stands in for the stanzas that only dune can read, going by what they have `built`. Each
    may compile any file, and a library may export all of them."""
    names = {n for each in known for n in atoms(each.get("name") or each.get("names"))}
    for entry in sorted(os.listdir(built)) if os.path.isdir(built) else ():
        if (parts := re.fullmatch(r"\.(.+)\.(e?)objs", entry)) and parts[1] not in names:
            fields = ("name", parts[1]), ("wrapped", "false"), ("modules", ":include")
            yield Stanza("executable" if parts[2] else "library", fields, path)


def _selects(globs: Sexp, name: str, standard: bool) -> bool:
    return _holds(globs, lambda each: standard if each == ":standard" else matches(name, each))


def _holds(items: Sexp, test: Callable[[str], bool]) -> bool:
    """Evaluates dune's languages of ordered sets and of predicates, for one element."""
    if isinstance(items, str):
        return test(items)
    if "\\" in items:
        at = items.index("\\")
        return _holds(items[:at], test) and not _holds(items[at + 1 :], test)
    if head(items) == "not":
        return not _holds(items[1:], test)
    if head(items) == "and":
        return all(_holds(each, test) for each in items[1:])
    return any(_holds(each, test) for each in items)


def matches(name: str, glob: str) -> bool:
    return any(fnmatchcase(name, each) for each in alternatives(glob))


def alternatives(glob: str) -> list[str]:
    """Expands a glob's `{a,b}`, which `fnmatch` does not know."""
    if not (choice := re.search(r"(?<!%)\{([^{}]*)\}", glob)):
        return [glob]
    before, after = glob[: choice.start()], glob[choice.end() :]
    return [each for part in choice[1].split(",") for each in alternatives(before + part + after)]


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
    settings = _in_profiles(stanza)
    if any(head(each) == "OCAMLPARAM" for each in settings):
        return True
    return any(_may_rewrite(flag) for s in settings if head(s) in _FLAGS for flag in atoms(s))


def _in_profiles(stanza: Stanza) -> list[tuple[Sexp, ...]]:
    within = lists((stanza.kind, *stanza.fields))
    return [each for env in within if head(env) == "env" for each in lists(env)]


def unusual_flags(stanza: Stanza) -> Iterator[str]:
    """The flags of a build or an `env` that may change what a run does, such as `-unsafe` and
    `-noassert`. `opened` deals with the flags that give names other meanings."""
    for setting in stanza.fields if stanza.kind in BUILDS else _in_profiles(stanza):
        flags = iter(atoms(setting[1:]) if head(setting) in _FLAGS else ())
        for flag in flags:
            name, _, argument = flag.partition("=")
            if name in ("-I", "-open") or re.fullmatch(_HARMLESS_WITH_ARGUMENT, name):
                argument = argument or next(flags, "")
                if name == "-I" and not argument.startswith("+"):  # it may hide the library
                    yield f"{name} {argument}"
            elif not re.fullmatch(_HARMLESS, flag):
                yield flag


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
    """The files that a stanza makes, except by `copy_files` or from one `.mll` or `.mly`."""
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


def is_fallback(stanza: Stanza) -> bool:
    """Whether a rule runs only if its targets are not among the sources."""
    return stanza.get("mode") == ("fallback",) or stanza.get("fallback") in ((), ("true",))


def _outputs(action: Sexp) -> list[str]:
    found = []
    for each in lists(action):
        if head(each) in (*_REDIRECTIONS, "write-file"):
            found += atoms(each[1:2])
        elif head(each) in _COPIES:
            found += atoms(each[2:3])
    return [os.path.basename(each) for each in found]


def _parts(action: Sexp) -> list[str] | None:
    """The files that an action copies. None if it joins pieces, since a name may span two."""
    name = head(action)
    if name in ("echo", "write-file"):
        texts = atoms(action[1 if name == "echo" else 2 :])
        return None if any(re.search(_UNREAD, each) for each in texts) else []
    if name in ("cat", *_COPIES):
        files = atoms(action[1:] if name == "cat" else action[1:2])
        return files if len(files) == 1 else None
    if name in ("progn", *_REDIRECTIONS):
        steps = action[1 if name == "progn" else 2 :]
        return _parts(steps[0]) if len(steps) == 1 else None
    return None
