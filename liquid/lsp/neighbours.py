"""Which files to check along with the one that is being edited."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from liquid.base.diagnostics import InputError
from liquid.base.files import module_name, read
from liquid.base.graphs import reachable
from liquid.base.source import Source
from liquid.driver import inputs
from liquid.driver.unchecked import mentioned_modules
from liquid.ocaml.layout import Layout
from liquid.options import Options
from liquid.syntax.lexer import tokenize
from liquid.syntax.unread import MARK

LARGE_PROGRAM = 100_000  # characters, which take about as long to load as a user will wait


def program_of(path: str) -> str:
    """The file that a side file belongs to."""
    stem, suffix = os.path.splitext(path)
    return f"{stem}.ml" if suffix in inputs.SIDE_FILES else path


def nearby(
    path: str, roots: Sequence[str] | None, options: Options, texts: inputs.Texts
) -> list[str]:
    """The programs under the `paths` of its liquid.toml, or else of its dune project, and those
    of its folder."""
    folder = os.path.dirname(path)
    names = os.listdir(folder) if os.access(folder, os.R_OK) else []
    beside = [os.path.join(folder, name) for name in names if not name.startswith(".")]
    beside += [each for each in texts if os.path.dirname(each) == folder]
    found = [
        os.path.abspath(each) for each in inputs.programs(roots or _dune_root(folder), options)
    ]
    return sorted({each for each in (*found, *beside) if each.endswith(".ml")})


def _dune_root(folder: str) -> list[str]:
    above = [Path(folder), *Path(folder).parents]
    return [str(each) for each in above if os.path.isfile(each / "dune-project")][:1]


def connected(
    path: str, candidates: Sequence[str], entries: Sequence[str], texts: inputs.Texts
) -> list[str]:
    """Those that it may use or be used by, directly or not, going by their capitalised words.

    Its users decide which of its values are entries, and what the rest are called with. Files that
    may define one of the `entries` come too, since an entry that is in no file is an error.
    """
    content_of = cache(partial(_content, texts=texts))
    contents = {each: content_of(each) for each in (*candidates, path)}
    named = defaultdict(list)
    for each in contents:
        named[module_name(each)].append(each)
    links = defaultdict(list)
    layout = Layout()
    for user in contents:
        for name in named.keys() & _mentions(user, content_of, layout):
            for used in named[name]:
                links[user].append(used)
                links[used].append(user)
    names = [entry.rpartition(".")[2] for entry in entries]
    definers = [each for each in contents if any(name in contents[each] for name in names)]
    found = set(reachable([path, *definers], links.__getitem__))
    if path not in texts and not os.path.exists(path):  # its module is only an `.mli`
        found.remove(path)
    return [each for each in contents if each in found]


def nearest(path: str, program: Sequence[str], texts: inputs.Texts) -> list[str] | None:
    """The part of a large program that bears on the file, if that is much smaller: the files that
    it uses, and the users of any that has no `.mli`. One that has is checked for any client."""
    content_of, layout = cache(partial(_content, texts=texts)), Layout()
    size = sum(len(content_of(each)) for each in program)
    if size < LARGE_PROGRAM or layout.is_built(path):  # dune's libraries are read whole
        return None
    code_of = cache(lambda each: _without_comments(content_of(each)))
    mentions = cache(lambda each, text_of: set(_mentions(each, text_of, layout)))

    def uses(user: str, used: str) -> bool:
        return all(module_name(used) in mentions(user, each) for each in (content_of, code_of))

    def needs(file: str) -> list[str]:
        is_open = not (f"{file}i" in texts or os.path.isfile(f"{file}i"))
        return [each for each in program if uses(file, each) or (is_open and uses(each, file))]

    found = set(reachable([path], needs))
    is_small = 2 * sum(len(content_of(each)) for each in found) <= size
    return [each for each in program if each in found] if is_small else None


def _without_comments(content: str) -> str:
    """Annotations stay, and so does all of a text that has no tokens."""
    source, parts, start = Source("", content.encode(errors="replace")), [], 0
    with suppress(InputError):
        for comment in [e for e in tokenize(source, "(*")[1] if not e.text.startswith(MARK)]:
            parts.append(source.text[start : comment.start])
            start = comment.end
    return " ".join([*parts, source.text[start:]])


def _mentions(path: str, content_of: Callable[[str], str], layout: Layout) -> list[str]:
    """With the modules that its flags open, and those behind a module that is only an `.mli`."""
    around = layout.around(path)

    def behind(name: str) -> list[str]:
        provider = around.modules.get(name)
        if not provider or provider.implementation or not provider.interface:
            return []
        return mentioned_modules(content_of(program_of(provider.interface)))

    text = " ".join([content_of(path), *(around.opened or ())])
    return reachable(mentioned_modules(text), behind)


def _content(program: str, texts: inputs.Texts) -> str:
    """With that of the side files that can mention a module."""
    parts = []
    stem = os.path.splitext(program)[0]
    for path in program, f"{stem}.mli", f"{stem}.mlq":
        if path in texts:
            parts.append(texts[path])
        elif os.path.isfile(path):
            with suppress(InputError):  # the analysis reports it, if the file is needed
                parts.append(read(path).text)
    return "\n".join(parts)
