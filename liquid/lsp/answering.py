"""The worker process: it answers one question at a time, and drops one that has become stale."""

from __future__ import annotations

import _thread
import os
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from types import FrameType
from typing import Any

from liquid.base.collector import has_garbage, rare_collections, release, unreleased
from liquid.base.record import Record
from liquid.base.stack import with_roomy_stack
from liquid.driver.inputs import Texts
from liquid.lsp.snapshot import Snapshot

NUDGE = 0.02  # seconds between interruptions: one that lands in a finalizer is lost
IDLE = 0.5  # seconds with no question
MAX_UNRELEASED = 3_000_000  # objects, for when no idle moment comes


class Question(Record):
    revision: int  # of the texts
    texts: Texts
    method: Callable[..., Any]  # of `Snapshot`
    args: tuple[object, ...]


class Stale(BaseException):
    """The texts have changed since the question. No handler in the analysis catches this."""


class Fault(Exception):
    """A fault of liquid itself."""


@with_roomy_stack
@rare_collections()
def serve(questions: Connection, revisions: Connection) -> None:
    os.dup2(2, 1)  # standard output belongs to the protocol
    sys.unraisablehook = _report_unless_stale
    watch = _Watch(revisions)
    revision, snapshot = -1, Snapshot({})
    questions.send(True)  # the imports are done
    while True:
        try:
            question: Question = questions.recv()
        except EOFError:
            return
        if question.revision != revision:
            revision, snapshot = question.revision, Snapshot(question.texts)
        answer: object
        try:
            watch.current = revision
            watch.interrupt()
            answer = question.method(snapshot, *question.args)
        except Stale:
            answer, revision = None, -1
        except Exception as error:
            answer, revision = Fault(f"internal fault, please report it: {error!r}"), -1
        watch.current = None
        questions.send(answer)
        if has_garbage() and (unreleased() > MAX_UNRELEASED or not questions.poll(IDLE)):
            release()  # or a later answer would pay for it


class _Watch:
    """Raises `Stale` in the main thread while that works on an old revision."""

    def __init__(self, revisions: Connection) -> None:
        self.current: int | None = None
        self.latest = 0
        signal.signal(signal.SIGINT, self.interrupt)
        threading.Thread(target=self._listen, args=[revisions], daemon=True).start()

    def _is_stale(self) -> bool:
        current = self.current
        return current is not None and current < self.latest

    def interrupt(self, *_: object) -> None:
        if self._is_stale():
            sys.setprofile(self._stop_at_a_call)

    def _stop_at_a_call(self, frame: FrameType, event: str, _: object) -> None:
        """Only at one of liquid's own, since Z3's bindings count references by hand."""
        module = frame.f_globals.get("__name__", "")
        if not self._is_stale():
            sys.setprofile(None)
        elif event == "call" and module.startswith("liquid.") and module != __name__:
            raise Stale

    def _listen(self, revisions: Connection) -> None:
        while True:
            try:
                if revisions.poll(NUDGE if self._is_stale() else None):
                    self.latest = revisions.recv()
            except (EOFError, OSError):  # the server is gone
                os._exit(0)
            if self._is_stale():
                _thread.interrupt_main()


def _report_unless_stale(failure: sys.UnraisableHookArgs) -> None:
    if not isinstance(failure.exc_value, Stale):
        sys.__unraisablehook__(failure)
