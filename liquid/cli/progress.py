"""A line on the terminal that shows a long run to be alive."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from liquid.driver import inputs
from liquid.options import Options

Result = TypeVar("Result")
DELAY = 1.0  # seconds before it first shows
INTERVAL = 0.2
ERASE = "\r\x1b[K"


def with_progress(
    work: Callable[[Sequence[str], Options], Iterator[Result]],
    paths: Sequence[str],
    options: Options,
) -> Iterator[Result]:
    """The results of the work, one for each file. The line is gone while the caller has one."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield from work(paths, options)
        return
    line = _Line(inputs.programs(paths, options))
    try:
        for result in work(paths, options):
            line.hide()
            yield result
            line.advance()
    finally:
        line.close()


class _Line:
    """A thread draws it, since one call to Z3 may last for seconds."""

    def __init__(self, files: Sequence[str]) -> None:
        import threading

        self._files, self._done = files, 0
        self._start = time.monotonic()
        self._wanted, self._shown = True, False
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._tick, daemon=True).start()

    def hide(self) -> None:
        with self._lock:
            if self._shown:
                _write(ERASE)
            self._wanted = self._shown = False

    def advance(self) -> None:
        self._done += 1
        self._wanted = self._done < len(self._files)

    def close(self) -> None:
        self._closed.set()
        self.hide()

    def _tick(self) -> None:
        pause = DELAY
        while not self._closed.wait(pause):
            pause = INTERVAL
            with self._lock:
                if self._wanted:
                    _write(ERASE + self._text())
                    self._shown = True

    def _text(self) -> str:
        seconds = time.monotonic() - self._start
        name = self._files[self._done]
        text = f"[{self._done + 1}/{len(self._files)}] {seconds:.0f} s  checking {name}"
        width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        # A line that wraps cannot be erased, so it has only characters of known width.
        return "".join([c if " " <= c <= "~" else "?" for c in text[: width - 1]])


def _write(text: str) -> None:
    """Without the lock of `sys.stderr`, which a forked worker could inherit while it is held."""
    os.write(sys.stderr.fileno(), text.encode())
