"""Names for findings that outlast edits elsewhere in their file."""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from liquid.base.diagnostics import InputError
from liquid.base.record import replaced
from liquid.base.source import Source, Span, readable
from liquid.driver.units import deep_recursion
from liquid.report import CheckResult, FileReport, Location, Message, Plain, kind_of
from liquid.syntax import tree
from liquid.syntax.lexer import tokenize
from liquid.syntax.parser import parse_program
from liquid.typed.walk import nodes

Key = tuple[str, ...]
_IDLE_SPACE = re.compile(r"(?<![\w']) | (?![\w'])")


class Site(Plain):
    kind: str
    definition: str  # the top-level one around it, with its modules
    code: str  # its first line only
    line: str  # all the code on that line
    occurrence: int = 1  # among the checks that agree in all of the above, proved ones too
    of: int = 1

    @property
    def key(self) -> Key:
        """Spacing counts only where it parts two words, as in `f x`."""
        texts = self.kind, self.definition, self.code, self.line
        return tuple([_IDLE_SPACE.sub("", " ".join(text.split())) for text in texts])


def sites(file: FileReport, source: Source) -> list[Site]:
    """One for each of `file.items`."""
    if not any(each.location.length for each in file.findings):  # a timeout needs no parsing
        source = Source(source.path, b"")
    code, definitions = source, defaultdict(list)  # by line
    with suppress(InputError):  # only the compiler could read it, as it can a lexer
        code = _without_comments(source)
        for name, around in _definitions(source, code):
            for number in range(around.line, around.end_line + 1):
                definitions[number].append((name, around))

    def site(each: CheckResult | Message) -> Site:
        at = each.location
        if at.path != source.path or not source.text:  # a side file, or a pipe
            return Site(kind_of(each), "", at.excerpt[1], "".join(at.excerpt).strip())
        names = [name for name, around in definitions[at.line] if _within(at, around)]
        line = code.line(at.line)
        own = line[at.column : at.column + at.length]
        return Site(kind_of(each), ".".join(names), _tidy(own), _tidy(line))

    found = [site(each) for each in file.items]
    alike: dict[Key, list[int]] = defaultdict(list)
    for index, each in enumerate(found):
        alike[each.key].append(index)
    for indices in alike.values():
        for occurrence, index in enumerate(indices, 1):
            found[index] = replaced(found[index], occurrence=occurrence, of=len(indices))
    return found


def fingerprints(file: FileReport, source: Source) -> list[str]:
    """The sites, as hashes."""
    texts = [json.dumps([*site.key, site.occurrence]) for site in sites(file, source)]
    return [hashlib.sha256(text.encode()).hexdigest()[:32] for text in texts]


def _without_comments(source: Source) -> Source:
    """Everything else keeps its place."""
    text = bytearray(source.text, "latin-1")
    for comment in tokenize(source, "(*")[1]:
        blank = b"\n".join([b" " * len(line) for line in comment.text.split("\n")])
        text[comment.start : comment.end] = blank
    return Source(source.path, bytes(text))


def _definitions(source: Source, code: Source) -> Iterator[tuple[str, Location]]:
    """Modules and the bindings that are in no other, each before what it holds."""
    with deep_recursion(source.path):
        items = parse_program(source).items
    end = 0
    for node in nodes(items):
        if isinstance(node, tree.Module) and node.span.start >= end:
            yield node.name or "_", Location.of(node.span)
        elif isinstance(node, tree.Binding) and node.span.start >= end:
            name, end = node.pattern.span, node.span.end
            yield _tidy(Span(code, name.start, name.end).text), Location.of(node.span)


def _within(at: Location, around: Location) -> bool:
    start, end = (around.line, around.column), (around.end_line, around.end_column)
    return start <= (at.line, at.column) < end


def _tidy(text: str) -> str:
    return " ".join(readable(text).split())
