"""Writing the files that the user asks for. Nothing else changes the user's files."""

from __future__ import annotations

import argparse
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from liquid import config
from liquid.base.diagnostics import InputError
from liquid.base.files import file_error
from liquid.driver.inputs import SIDE_FILES, all_paths
from liquid.options import Options


class Output:
    """A file that is written whole or not at all, and only over an earlier one of its kind.

    `recognise` raises `InputError` unless the file at a path is such a one, and `--force` overrules
    it. No input is ever replaced: neither those `named` nor the files that go with them. A path
    that will not do is refused here, before the work is begun.
    """

    def __init__(
        self,
        path: str,
        recognise: Callable[[str], object],
        named: Sequence[str],
        args: argparse.Namespace,
        options: Options,
        is_program: bool = False,
    ) -> None:
        self.path = path
        self._recognise, self._force = recognise, args.force
        self._inputs = all_paths(named, options) + [args.config] * bool(args.config)
        with self._located():
            self._examine()
        # `--certificate a.ml b.ml` is a slip, and a later run would take the result for a source.
        suffixes = SIDE_FILES if is_program else (".ml", *SIDE_FILES)
        for name in map(os.path.basename, (path, os.path.realpath(path))):
            if name.endswith(suffixes) or name == config.NAME:
                raise file_error(path, "the output is of another kind, so this is no name for it")

    @property
    def is_stdout(self) -> bool:
        return _descriptor(self.path) == 1

    def write(self, content: bytes) -> None:
        with self._located():
            old = self._examine()  # again, since the work may have taken minutes
            descriptor = _descriptor(self.path)
            if descriptor is None and (old is None or stat.S_ISREG(old.st_mode)):
                _replace(os.path.realpath(self.path), content, old)
                return
            sys.stdout.flush()
            with open(os.dup(descriptor) if descriptor else self.path, "wb") as stream:
                stream.write(content)

    def _examine(self) -> os.stat_result | None:
        """What is there now, if anything."""
        try:
            old = os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            old = None
        if old and (stat.S_ISCHR(old.st_mode) or stat.S_ISFIFO(old.st_mode)):
            return old
        target = os.path.realpath(self.path)
        for each in self._inputs:
            if _is_same(each, target):
                why = f"this is the input {each}, which is never overwritten"
                taken = f"{each} would be read as an input, so this is no name for it"
                raise file_error(self.path, why if old else taken)
        if _descriptor(self.path):  # the shell has opened it, and decided what becomes of it
            return old
        folder = os.path.dirname(target)
        is_file = stat.S_ISREG(old.st_mode) if old else os.path.basename(self.path) != ""
        if not is_file or not os.path.isdir(folder):
            raise file_error(self.path, "the output must be a file in a folder that exists")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise file_error(self.path, "cannot write in this file's folder")
        if old and not self._force:
            try:
                if not os.access(target, os.W_OK):
                    raise file_error(self.path, "this file is read-only")
                if old.st_size:
                    self._recognise(self.path)
            except InputError as error:
                message = f"{error}. It was not overwritten; --force does that"
                raise InputError(message, error.diagnostic.span) from None
        return old

    @contextmanager
    def _located(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise file_error(self.path, f"cannot write this file: {error.strerror}") from None


def _is_same(one: str, other: str) -> bool:
    """An input may be missing, and its name is still taken."""
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def _descriptor(path: str) -> int | None:
    """That of standard output or error, if the path leads there, as /dev/stdout does."""
    for descriptor in 1, 2:
        with suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    return None


def _replace(target: str, content: bytes, old: os.stat_result | None) -> None:
    """By way of a draft beside it, so that a full disk or a crash leaves the old file."""
    draft = os.path.join(os.path.dirname(target), f".liquid-{os.urandom(6).hex()}.tmp")
    mode = stat.S_IMODE(old.st_mode) if old else 0o666
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            if sys.platform != "win32":
                with suppress(PermissionError):  # only root may give a file away
                    os.chown(draft, old.st_uid, old.st_gid)
            os.chmod(draft, mode)  # which the umask has narrowed
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
