"""A file of the findings that a project has accepted for now. docs/ci.md has its format."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from liquid.base import files
from liquid.base.diagnostics import InputError
from liquid.base.files import LARGEST_FILE, file_error, reread
from liquid.base.record import Record, replaced
from liquid.base.source import Source, Span
from liquid.report import (
    FAILING,
    FileReport,
    Location,
    Message,
    Status,
    WaivedBy,
    Waiver,
    status_of,
)
from liquid.triage.sites import Key, Site, sites

FORMAT, VERSION = "liquid-baseline", 1
_FIELDS = {
    **dict.fromkeys(("path", "status", "kind", "definition", "code", "line"), str),
    **dict.fromkeys(("occurrence", "of"), int),
}


class Entry(Record):
    status: str
    site: Site
    span: Span  # in the baseline


class Baseline:
    def __init__(self, path: str) -> None:
        self.path = path
        self._folder = os.path.realpath(os.path.dirname(path))
        self._entries: dict[str, list[Entry]] = {}  # by the path from that folder

    @staticmethod
    def read(path: str) -> Baseline:
        if not os.path.isfile(path):
            raise file_error(path, "there is no such baseline; --write-baseline makes one")
        baseline = Baseline(path)
        baseline._load(files.read(path))
        return baseline

    @staticmethod
    def to_replace(path: str) -> Baseline:
        """With the entries that are there, if it is an intact baseline."""
        try:
            return Baseline.read(path)
        except InputError:
            return Baseline(path)

    @property
    def size(self) -> int:
        return sum(map(len, self._entries.values()))

    def apply(self, file: FileReport, source: Source) -> FileReport:
        """Waives the findings that have an entry, and warns of the entries that have no finding."""
        entries = self._entries.get(self._name(file.path))
        if not entries:
            return file
        alike: dict[Key, dict[int, Entry]] = defaultdict(dict)
        for entry in entries:
            alike[entry.site.key][entry.site.occurrence] = entry
        unused = dict.fromkeys(entries)
        findings = set(file.findings)
        marked: list[Any] = []
        for each, site in zip(file.items, sites(file, source), strict=True):
            if each in findings and not each.waiver:
                old = alike[site.key]
                if _covered(site, status_of(each), old):
                    each = replaced(each, waiver=Waiver(WaivedBy.BASELINE))
                if site.occurrence in old:
                    unused.pop(old[site.occurrence], None)
            marked.append(each)
        count = len(file.checks)
        stale = [_stale(entry, f"{file.path} no longer has this finding") for entry in unused]
        return replaced(
            file,
            checks=tuple(marked[:count]),
            unsupported=tuple(marked[count:]),
            warnings=(*file.warnings, *stale),
        )

    def orphans(self) -> tuple[Message, ...]:
        """A warning for each file that has entries and is gone."""
        gone = [name for name in self._entries if not self._exists(name)]
        return tuple([_stale(self._entries[name][0], f"{name} is gone") for name in gone])

    def update(self, files: Sequence[FileReport]) -> bytes:
        """Replaces the entries of these files, keeps those of others, and gives its new text."""
        kept: dict[str, Sequence[tuple[str, Site]]] = {
            name: [(entry.status, entry.site) for entry in entries]
            for name, entries in self._entries.items()
            if self._exists(name)
        }
        kept |= {self._name(file.path): list(_open_findings(file)) for file in files}
        records = [
            {"path": name, "status": status, **vars(site)}
            for name in sorted(kept)
            for status, site in kept[name]
        ]
        lines = [json.dumps(each) + "\n" for each in ({FORMAT: VERSION}, *records)]
        content = "".join(lines).encode()
        if len(content) > LARGEST_FILE:
            raise file_error(self.path, "the baseline would be too large to read back")
        self._load(Source(self.path, content))
        return content

    def _load(self, source: Source) -> None:
        header, *lines = list(_lines(source)) or [Span(source, 0, 0)]
        version = _object(header).get(FORMAT)
        if version is None:
            first = json.dumps({FORMAT: VERSION})
            raise InputError(f"this is not a baseline, whose first line is `{first}`", header)
        if type(version) is not int or version != VERSION:
            message = f"this baseline has version {version!r}, and this liquid reads only {VERSION}"
            raise InputError(message, header)
        self._entries = {}
        for line in lines:
            fields = _object(line)
            typed = {name: type(value) for name, value in fields.items()} == _FIELDS
            if not typed or not 1 <= fields["occurrence"] <= fields["of"]:
                advice = "restore it, or delete it and write it again"
                raise InputError(f"the baseline is damaged at this line; {advice}", line)
            name, status = fields.pop("path"), fields.pop("status")
            self._entries.setdefault(name, []).append(Entry(status, Site(**fields), line))

    def _name(self, path: str) -> str:
        """Only the folder is resolved, since dune's sandbox is made of links to files."""
        folder, name = os.path.split(path)
        real = os.path.join(os.path.realpath(folder), name)
        return os.path.relpath(real, self._folder).replace(os.sep, "/")

    def _exists(self, name: str) -> bool:
        return os.path.exists(os.path.join(self._folder, name))


def _covered(site: Site, status: Status, old: dict[int, Entry]) -> bool:
    """Whether the finding is an old one, whichever of its look-alikes have been removed.

    If look-alikes have been added, there is no telling which is new, and none is covered. Nor does
    an entry that was only unproved cover a refutation.
    """
    removed = min([entry.site.of for entry in old.values()], default=0) - site.of
    accepted = FAILING if status is Status.UNPROVED else (status,)
    return removed >= 0 and all(
        occurrence in old and old[occurrence].status in accepted
        for occurrence in range(site.occurrence, site.occurrence + removed + 1)
    )


def _open_findings(file: FileReport) -> Iterator[tuple[Status, Site]]:
    if findings := {each for each in file.findings if not each.waiver}:
        named = sites(file, reread(file.path))
        for each, site in zip(file.items, named, strict=True):
            if each in findings:
                yield status_of(each), site


def _stale(entry: Entry, why: str) -> Message:
    text = f"this entry is stale: {why}; --write-baseline drops it"
    return Message(text, Location.of(entry.span))


def _lines(source: Source) -> Iterator[Span]:
    start = 0
    for line in source.text.split("\n"):
        if line.strip():
            yield Span(source, start, start + len(line.rstrip("\r")))
        start += len(line) + 1


def _object(line: Span) -> dict[str, Any]:
    """It is empty unless the line is a JSON object."""
    try:
        value = json.loads(line.text.encode("latin-1"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
