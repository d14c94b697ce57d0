"""Putting questions to the LLM within the deadline: one, one without blocking, or many."""

import asyncio
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import Context
from pathlib import Path
from typing import Any

from whichtool._decision import Decision
from whichtool._errors import LLMError
from whichtool._strategy import LLM
from whichtool.llm._answer import answer_schema
from whichtool.llm._background import background_loop, called
from whichtool.llm._provider import Provider
from whichtool.llm._question import Question
from whichtool.llm._reply import Reply


def ask(question: Question) -> Decision:
    llm = question.settings.required_llm()
    if not question.is_open:
        return question.local
    question.check_size()
    call = _start(llm, question, None)
    try:
        reply = call.result(question.settings.deadline)
    except TimeoutError:
        reply = _too_late(question)
    finally:
        call.cancel()
    return question.settle(reply)


async def ask_async(question: Question) -> Decision:
    llm = question.settings.required_llm()
    if not question.is_open:
        return question.local
    await asyncio.to_thread(question.check_size)  # it may have to write out a whole catalog
    call = asyncio.wrap_future(_start(llm, question, asyncio.get_running_loop()))
    try:
        reply = await asyncio.wait_for(call, question.settings.deadline)
    except TimeoutError:
        reply = _too_late(question)
    return question.settle(reply)


def ask_many(questions: Iterable[Question], concurrency: int) -> Iterator[Decision]:
    """Decisions in order. Each deadline starts with its call, and an error ends the rest."""
    pool = ThreadPoolExecutor(concurrency, thread_name_prefix="whichtool")
    pending: deque[Future[Decision]] = deque()
    try:
        for question in questions:
            pending.append(pool.submit(ask, question))
            while pending and pending[0].done():
                yield pending.popleft().result()
        yield from (call.result() for call in pending)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _too_late(question: Question) -> Reply:
    return Reply(error=f"timed out: no answer within {question.settings.deadline:g} s")


def _start(
    llm: LLM, question: Question, callers_loop: asyncio.AbstractEventLoop | None
) -> Future[Reply]:
    if isinstance(llm, Provider):
        schema, seconds = answer_schema(question.names), question.settings.deadline
        call, loop = llm._complete(question.prompt, schema, seconds), background_loop("providers")
    else:
        call, loop = _call(llm, question.prompt), callers_loop or background_loop("functions")
    # Agent frameworks stream whatever a model says within their context. This is not for the user.
    return Context().run(asyncio.run_coroutine_threadsafe, call, loop)


async def _call(function: Callable[[str], Any], prompt: str) -> Reply:
    try:
        answer = await called(lambda: function(prompt))
    except LLMError:
        raise
    except Exception as error:
        # Its message may hold a key that can't be recognised here; its place holds none.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raised = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        if getattr(error, "status_code", None) in (401, 403, 404):
            message = f"The LLM function raised {raised}. Check its key and its model's name."
            raise LLMError(message) from None
        return Reply(error=raised)
    if not isinstance(answer, str):
        return Reply(error=f"the function returned {type(answer).__name__}, not text")
    return Reply(answer)
