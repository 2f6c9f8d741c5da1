"""From the compiler's tree of a file, and the comments in its text, to its syntax trees."""

from __future__ import annotations

import os

from liquid.base.diagnostics import InputError
from liquid.base.source import Source, Span
from liquid.driver.inputs import Input
from liquid.ocaml.reader.modules import read_implementation, read_interface
from liquid.ocaml.trees import Rejection, Signature, Tree
from liquid.syntax import tree
from liquid.syntax.parser import annotations_in

Interface = tuple[tree.SignatureItem, ...]


def read_tree(given: Input, compiled: Tree, annotated: bool) -> tuple[tree.File, Interface | None]:
    program, aliases = given.program, compiled.around.aliases
    others = {os.path.basename(each.path): each for each in compiled.others}
    items = read_implementation(
        compiled.cmt, program, aliases, lambda name: others.get(os.path.basename(name))
    )
    file = tree.File(items, annotations_in(program) if annotated else ())
    if not compiled.sealed_by:
        return file, None
    interface = given.interface or Source(program.path, b"", generated=True)
    return file, read_interface(compiled.sealed_by, interface, aliases)


def read_signature(signature: Signature) -> Interface:
    nowhere = Source(f"{signature.cmi.module}.cmi", b"", generated=True)
    aliases = signature.around.aliases
    return read_interface(signature.cmi, nowhere, aliases, not signature.local, signature.internal)


def error_of(given: Input, rejection: Rejection) -> InputError:
    source = (rejection.file.endswith(".mli") and given.interface) or given.program
    start = source.offset(rejection.line, rejection.column) or 0
    message = rejection.message[:1].lower() + rejection.message[1:]
    return InputError(message, Span(source, start, min(start + rejection.length, len(source.text))))
