"""One call of a body, from rendering its keys to a result that can be stored."""

import asyncio
import contextvars
import inspect
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from stepwell.core.declaration import BodyDeclaration
from stepwell.core.errors import StepError
from stepwell.core.fitting import any_value_as_text, fit, name_of
from stepwell.core.graph import Graph
from stepwell.core.outputs import checked
from stepwell.core.results import ResultKind, StepResult
from stepwell.core.values import private_copy, storable
from stepwell.engine.context import StepContext
from stepwell.engine.registry import Body
from stepwell.engine.surroundings import overlaid

STOPPED = StepResult(ResultKind.STOPPED)

_OUTAGE_REST_SECONDS = 0.25


class BodyCall:
    def __init__(self, body: Body, graph: Graph, context: StepContext, on_end: Callable[[StepResult], None]) -> None:
        self._body = body
        self._graph = graph
        self._context = context
        self._on_end = on_end
        self._is_forced = False
        self.task = asyncio.get_running_loop().create_task(self._run())

    def stop(self, *, force: bool) -> None:
        """Cancels the body and lets it clean up. With `force`, a sync body is no longer waited for."""
        is_first, is_escalation = not self._context.should_stop, force and not self._is_forced
        self._context.should_stop = True
        self._is_forced |= force
        if is_first or is_escalation:
            # A task that is cancelled before its first turn would never report back.
            asyncio.get_running_loop().call_soon(self.task.cancel)

    async def _run(self) -> None:
        context = self._context
        result = await self._outcome()
        if context.should_stop:
            result = STOPPED
        try:
            result, secrets = checked(self._graph, context.step, result, context.mask)
            if context.details:
                details = {name: storable(value) for name, value in context.details.items()}
                result = replace(result, details=context.mask.value(details)[0])
        except Exception as error:
            result, secrets = checked(self._graph, context.step, self._failure(error), context.mask)
        for name in sorted(secrets):
            context.warn(
                f'the output of step "{context.step.id}" held the value of {name}, which became ***. '
                "If that is no secret, list it under notSecrets in stepwell.yaml."
            )
        context.close()
        self._on_end(result)

    async def _outcome(self) -> StepResult:
        function, context = self._body.function, self._context
        if context.should_stop:
            return STOPPED
        try:
            _configure(context, self._body.declaration)
            # A body asks for its folder where it cannot wait.
            is_ready = context.surroundings.can_look_up_home()
            while not is_ready:
                await asyncio.sleep(_OUTAGE_REST_SECONDS)
                is_ready = await asyncio.to_thread(context.surroundings.can_look_up_home)
            returned = function(context) if inspect.iscoroutinefunction(function) else await self._in_thread()
            if inspect.isawaitable(returned):
                returned = await returned
        except asyncio.CancelledError as error:
            return STOPPED if self.task.cancelling() else self._failure(error)
        except (Exception, SystemExit) as error:
            return self._failure(error)
        if isinstance(returned, StepResult):
            return returned
        return StepResult.ok() if returned is None else StepResult.ok(returned)

    def _failure(self, error: BaseException) -> StepResult:
        if isinstance(error, StepError):
            return StepResult.failed(str(error), retry=False)
        self._context.log("".join(traceback.format_exception(error)).rstrip())
        return StepResult.failed(f"{type(error).__name__}: {error}".removesuffix(": "))

    async def _in_thread(self) -> Any:
        """A thread cannot be interrupted, so a stop waits for it. It is a daemon, so a forced exit need not."""
        loop = asyncio.get_running_loop()
        ended: asyncio.Future[tuple[Any, BaseException | None]] = loop.create_future()

        def work() -> None:
            outcome: tuple[Any, BaseException | None]
            try:
                outcome = (self._body.function(self._context), None)
            except BaseException as error:
                outcome = (None, error)
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(ended.set_result, outcome)

        threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
        try:
            returned, error = await asyncio.shield(ended)
        except asyncio.CancelledError:
            if self._context.should_stop and not self._is_forced:
                self._context.log("Told to stop. Waiting for the body to return, since it is a sync function.")
                await asyncio.shield(ended)
            raise
        if isinstance(error, StopIteration | KeyboardInterrupt | GeneratorExit):
            raise RuntimeError(type(error).__name__) from error
        if error is not None:
            raise error
        return returned


def _configure(context: StepContext, declaration: BodyDeclaration) -> None:
    unrendered = (*declaration.verbatim, *declaration.expressions)
    values = {
        key: private_copy(value) if key in unrendered else context.renderer.render_value(value)
        for key, value in declaration.config_of(context.step).items()
    }
    if shared := context.surroundings.shared():
        taken = (*declaration.step_keys, *declaration.extras_keys)
        values = overlaid({key: value for key, value in shared.items() if key in taken}, values)
    context.config = None
    if declaration.config is not None:
        context.config, problems = fit(declaration.config, values, any_value_as_text)
        if problems:
            raise StepError(" ".join(f"{name_of(declaration.locate(p.location))} {p.message}" for p in problems))
    context.extras = {key: value for key, value in values.items() if key not in declaration.step_keys}
