"""The server's end of the long-lived process that runs the analysis."""

from __future__ import annotations

import asyncio
import multiprocessing
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Concatenate, ParamSpec, TypeVar, cast

from liquid.driver.inputs import Texts
from liquid.lsp.answering import Fault, Question, serve
from liquid.lsp.snapshot import Snapshot

# Python cannot interrupt a call to Z3, so a worker that stays stale for longer is replaced.
GRACE = 0.3  # seconds

Args = ParamSpec("Args")
Answer = TypeVar("Answer")


class Outdated(Exception):
    """The texts changed before the answer came."""


class Worker:
    def __init__(self) -> None:
        self._revision = 0
        self._texts: Texts = {}
        self._queue = ThreadPoolExecutor(1)
        self._replacing = threading.Lock()
        self._closed = False
        self._start()

    def update(self, texts: Texts) -> None:
        """Drops every question that has been asked so far."""
        self._revision += 1
        self._texts = texts
        with self._replacing, suppress(OSError):  # the next question finds out that it has died
            self._revisions.send(self._revision)

    async def ask(
        self,
        method: Callable[Concatenate[Snapshot, Args], Answer],
        *args: Args.args,
        **_: Args.kwargs,
    ) -> Answer:
        """Questions are answered in order. Raises `Outdated` or `Fault`."""
        question = Question(self._revision, self._texts, method, args)
        answer = await asyncio.wrap_future(self._queue.submit(self._exchange, question))
        if question.revision != self._revision:
            raise Outdated
        if isinstance(answer, Fault):
            raise answer
        return cast(Answer, answer)

    def close(self) -> None:
        with self._replacing:
            self._closed = True
            self._process.kill()
        self._queue.shutdown(cancel_futures=True)

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._questions, questions = context.Pipe()
        revisions, self._revisions = context.Pipe(duplex=False)
        self._process = context.Process(target=serve, args=(questions, revisions))
        self._process.start()
        questions.close()
        revisions.close()
        self._is_ready = False

    def _replace(self) -> None:
        with self._replacing:
            self._process.kill()
            self._process.join()
            if not self._closed:
                self._start()

    def _exchange(self, question: Question) -> object:
        """None for a question that is outdated."""
        if question.revision != self._revision:
            return None
        if not self._process.is_alive():
            self._replace()
        try:
            if not self._is_ready:  # or else fast typing could replace one worker after another
                self._is_ready = self._questions.recv()
            self._questions.send(question)
            overdue = False
            while not self._questions.poll(GRACE):
                if overdue:
                    self._replace()
                    return None
                overdue = question.revision != self._revision
            return self._questions.recv()
        except (EOFError, OSError):
            self._replace()
            return Fault("the process that runs the analysis ended unexpectedly")
