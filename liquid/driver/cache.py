"""Earlier results, on disk. An entry that this user's `liquid` did not write for that very key is
not there, so nothing in the folder can change a verdict. Entries are JSON, and never run."""

from __future__ import annotations

import json
import os
import sys
from _blake2 import blake2b  # `hashlib` would load OpenSSL, for 2 ms at every start
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import find_spec

from liquid import report
from liquid.base.files import PACKAGE, user_folder
from liquid.base.record import Tag
from liquid.report import Location, Plain

MAX_IN_A_FOLDER = 100  # there are 256 of them
_SEAL = 64  # bytes

Place = Callable[[Location], object]


def digest(parts: Iterable[bytes | str]) -> str:
    """Of the parts, and of the code that would work on them."""
    state = blake2b(_code(), digest_size=20)
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode("utf-8", "surrogatepass")
        state.update(b"%d:%s" % (len(data), data))
    return state.hexdigest()


class Cache:
    """A folder that cannot be read or written only makes it empty."""

    def __init__(self) -> None:
        default = os.path.join(user_folder("XDG_CACHE_HOME", ".cache"), "liquid")
        self._folder = os.path.join(os.environ.get("LIQUID_CACHE_DIR") or default, "results")

    def get(self, key: str) -> object:
        with suppress(OSError):
            path = self._path(key)
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    seal, text = file.read(_SEAL), file.read()
                if seal == self._seal(key, text):
                    return json.loads(text)
        return None

    def put(self, key: str, value: object) -> None:
        text, path = json.dumps(value, separators=(",", ":")).encode(), self._path(key)
        with suppress(OSError):
            _publish(path, self._seal(key, text) + text, os.replace)
            with os.scandir(os.path.dirname(path)) as found:
                entries = [each for each in found if len(each.name) == len(key)]
            if len(entries) > MAX_IN_A_FOLDER:
                os.unlink(min(entries, key=lambda each: each.stat().st_mtime_ns))

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, key[:2], key)

    def _seal(self, key: str, text: bytes) -> bytes:
        return blake2b(key.encode() + text, key=self._secret, digest_size=_SEAL).digest()

    @cached_property
    def _secret(self) -> bytes:
        """It is kept apart, so that a cache from elsewhere does not bring its own."""
        path = os.path.join(user_folder("XDG_STATE_HOME", ".local/state"), "liquid", "cache-key")
        if not os.path.exists(path):
            with suppress(FileExistsError):
                _publish(path, os.urandom(32), os.link)
        with open(path, "rb") as file:
            return file.read(32) or os.urandom(32)


def encode(value: object, place: Place | None = None) -> object:
    """Parts of a report, as JSON. `place` says how to store a location."""
    if place and isinstance(value, Location):
        return {"": place(value)}
    if isinstance(value, Plain):
        return {type(value).__name__: [encode(each, place) for each in vars(value).values()]}
    if isinstance(value, Tag):
        return {type(value).__name__: [value.value]}
    if isinstance(value, tuple | list):
        return [encode(each, place) for each in value]
    return {"dict": value} if isinstance(value, dict) else value


def decode(data: object, place: Callable[[int], Location] | None = None) -> object:
    if isinstance(data, list):
        return tuple([decode(each, place) for each in data])
    if not isinstance(data, dict):
        return data
    ((name, fields),) = data.items()
    if place and not name:
        return place(fields)
    if name == "dict":
        return fields
    kind = getattr(report, name)
    if issubclass(kind, Tag):
        return kind(*fields)
    assert issubclass(kind, Plain)
    return kind(*[decode(each, place) for each in fields])


def _publish(path: str, content: bytes, move: Callable[[str, str], None]) -> None:
    """A reader sees all of it or none."""
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    draft = f"{path}.{os.urandom(6).hex()}"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
        move(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


@cache
def _code() -> bytes:
    """The names, sizes and times of this package's files and of Z3's library: a version number
    would not see an edit."""
    z3 = find_spec("z3")
    folders = [PACKAGE, os.path.join(os.path.dirname(PACKAGE), "qualifiers")]
    folders += [os.path.join(os.path.dirname(z3.origin), "lib")] if z3 and z3.origin else []
    stamps = [sys.version]
    for folder in folders:
        with suppress(FileNotFoundError), os.scandir(folder) as found:
            for each in found:
                if not each.is_dir():
                    status = each.stat()
                    stamps.append(f"{each.path} {status.st_size} {status.st_mtime_ns}")
                elif each.name != "__pycache__":
                    folders.append(each.path)
    return blake2b(os.fsencode("\n".join(sorted(stamps)))).digest()
