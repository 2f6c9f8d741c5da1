"""The compiled files of one component's modules, and typing one of them again as dune did."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from liquid.base.files import listing
from liquid.base.record import Record, replaced
from liquid.base.source import Source
from liquid.ocaml.dune.components import Component
from liquid.ocaml.dune.context import Context
from liquid.ocaml.exporter import Exporter
from liquid.ocaml.trees import Cmi, Cmt, Rejection

# The flags that bear on typing. Any other is left out, so that no preprocessor is run.
_TYPING_FLAGS = frozenset(
    "-no-alias-deps -nolabels -nopervasives -nostdlib -no-app-funct -opaque -principal -rectypes"
    " -strict-sequence -unboxed-types -unsafe".split()
)


class BuiltModule(Record):
    """Its paths start at the build context."""

    folder: str  # of its compiled files
    cmi: Cmi
    cmt: Cmt | None  # `dune build` makes none for an executable's module that has an interface
    cmti: Cmt | None
    has_implementation: bool
    retyped: bool = False

    @property
    def name(self) -> str:
        return self.cmi.module

    @property
    def folders(self) -> tuple[str, str]:
        """A client sees a library that has private modules by the second."""
        return self.folder, os.path.join(os.path.dirname(self.folder), "public_cmi")

    @property
    def _compilation(self) -> Cmt:
        found = self.cmt or self.cmti
        assert found
        return found

    @property
    def arguments(self) -> Sequence[str]:
        return self._compilation.arguments

    @property
    def load_path(self) -> Sequence[str]:
        return self._compilation.load_path

    @property
    def imports(self) -> Sequence[tuple[str, list[str]]]:
        return self._compilation.imports

    @property
    def opened(self) -> list[str]:
        return [name for flag, name in pairwise(self.arguments) if flag == "-open"]

    @property
    def input(self) -> str:
        """The implementation that the compiler was given."""
        return re.sub(r"\.mli$", ".ml", self._compilation.source or "")

    @property
    def text_path(self) -> str:
        """The implementation before any preprocessor, whose output is `foo.pp.ml`."""
        return re.sub(r"\.pp\.ml$", ".ml", self.input)

    @property
    def has_places_in_output(self) -> bool:
        """Whether a preprocessor wrote text with no line directives that lead back to its input."""
        return self.input != self.text_path and self.input in self._compilation.files

    @property
    def is_wrapper(self) -> bool:
        """Whether dune wrote it, to give a library's modules their short names."""
        return self.input.endswith(".ml-gen")

    @property
    def has_code(self) -> bool:
        return self.has_implementation and not self.is_wrapper

    @property
    def is_plain(self) -> bool:
        """Whether the compiler read the text itself."""
        preprocessed = not {"-pp", "-ppx"}.isdisjoint(self.arguments)
        return self.input == self.text_path and not preprocessed


def built_modules(
    context: Context, component: Component, exporter: Exporter
) -> Iterator[BuiltModule]:
    folder = os.path.join(context.copy_of(component.folder), component.objects, "byte")
    names = [name for name in listing(folder) if name.endswith((".cmi", ".cmt", ".cmti"))]
    files = exporter.files([os.path.join(folder, name) for name in names])
    for path, cmi in files.items():
        cmt, cmti = [files.get(f"{path[:-4]}{suffix}") for suffix in (".cmt", ".cmti")]
        if isinstance(cmi, Cmi) and (cmt or cmti):
            assert not isinstance(cmt, Cmi) and not isinstance(cmti, Cmi)
            module = BuiltModule(os.path.relpath(folder, context.folder), cmi, cmt, cmti, True)
            copy = os.path.join(context.folder, module.text_path)
            exists = cmt or os.path.isfile(copy) or os.path.isfile(context.source_of(copy))
            yield replaced(module, has_implementation=bool(exists))


def retyped(
    module: BuiltModule,
    edits: Mapping[str, Source],
    first: Sequence[str],
    folder: str,
    context: Context,
    exporter: Exporter,
) -> BuiltModule | Rejection:
    """Types it in `folder`, with the `edits` for its files of those suffixes, and with the folders
    `first` on its load path."""
    if not {"-pp", "-ppx"}.isdisjoint(module.arguments):
        return Rejection("it must go through a preprocessor")
    arguments = [each for each in module.arguments if each in _TYPING_FLAGS]
    arguments += [part for each in (folder, *first, *module.load_path) for part in ("-I", each)]
    arguments += [part for each in module.opened for part in ("-open", each)]
    stem = os.path.join(folder, module.name)
    inputs = {".mli": module.cmti and module.cmti.source, ".ml": module.has_code and module.input}
    for suffix, path in [(suffix, path) for suffix, path in inputs.items() if path]:
        if suffix in edits:
            path = os.path.join(folder, os.path.basename(path))
            with open(path, "wb") as file:
                file.write(edits[suffix].text.encode("latin-1"))
        # The compiler seals a file by a `.cmi` if there is a file with this suffix beside it.
        sealing = ["-intf-suffix", ".ml" if module.cmti else ".none"]
        given = ["-intf", path] if suffix == ".mli" else [*sealing, "-impl", path]
        if rejection := exporter.compiler.type([*arguments, "-o", stem, *given], context.folder):
            return rejection
    made = [f"{stem}.cmi", *([f"{stem}.cmt"] if module.has_code else [])]
    cmi, *trees = map(exporter.parsed, made, exporter.lines(made))
    assert isinstance(cmi, Cmi)
    as_before = {"source": module.input, "load_path": module.load_path}
    cmts = [
        replaced(each, arguments=module.arguments, **as_before)
        for each in trees
        if isinstance(each, Cmt)
    ]
    return replaced(module, cmi=cmi, cmt=next(iter(cmts), None), retyped=True)
