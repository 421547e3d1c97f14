"""Calls in both directions. Whoever has asked waits, and meanwhile answers what it is asked."""

import asyncio
import copy
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from looplab.execute.pipe.channel import Broken, Channel
from looplab.execute.pipe.contexts import Contexts
from looplab.execute.pipe.mirror import Mirror
from looplab.execute.pipe.stand_ins import EXITS, SPECIAL, is_method, may_touch

HEADROOM = 120  # Frames that a message may need, so that no RecursionError cuts one in half.
OVER = "over"  # The judge's last message of a run.
PULLED = "pulled"  # The one key of its answer to a `pull`.


class Peer:
    """One end of the pipe, for one life of the module. `ask("x")` runs the other's `do_x`."""

    def __init__(self, channel: Channel, *, is_judge: bool) -> None:
        self.channel, self.is_judge = channel, is_judge
        self.mirror = Mirror(self, is_judge=is_judge)
        self.contexts = Contexts()
        self.tasks: dict[object, asyncio.Future[Any]] = {}  # What the other side is waiting for.
        self.lock = threading.Lock()  # Held by the thread that is talking.
        self._turn = threading.Condition(self.lock)
        self._depth = 0  # How many of the other side's questions are being answered.

    def news(self) -> object:
        """What goes with each message, besides the call. It is plain JSON."""

    def hear(self, news: Any) -> None:
        """Take in the other side's `news`."""

    def fail(self) -> NoReturn:
        """The other side has gone, or makes no sense."""
        raise Broken

    def ask(self, verb: str, *arguments: Any) -> Any:
        return self._exchange(self._send, "ask", verb, *arguments)

    def pull(self, source: Callable[[], bytes]) -> Any:
        """Call the judge's function that gives a scripted stream's next event.

        These calls are many and touch nothing else, so only a number goes and only the bytes come.
        """
        return self._exchange(self._write, self.mirror.number_of(source))

    def serve(self) -> None:
        """Answer until the run is over."""
        with self.lock:
            self._listen()

    async def wait_for(self, awaitable: object) -> Any:
        """Await something of the other side's. A cancellation is passed on, and waited for."""
        ended: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self.ask("start", awaitable, lambda *ending: ended.set_result(ending))
        while not ended.done():
            try:
                await asyncio.shield(ended)
            except asyncio.CancelledError:
                if ended.done() or not self.ask("cancel", awaitable):
                    raise
        error, value = ended.result()
        if error:
            raise error
        return value

    def do_call(self, function: Any, args: Any, kwargs: Any) -> Any:
        return self._own(function, "__call__")(*args, **dict(kwargs))

    def do_special(self, thing: Any, name: str, args: Any, kwargs: Any) -> Any:
        if name not in SPECIAL:
            self.fail()
        if name in EXITS:
            (error,) = args
            args = (None,) * 3 if error is None else (type(error), error, error.__traceback__)
        return getattr(type(self._own(thing, name)), name)(thing, *args, **dict(kwargs))

    def do_get(self, thing: Any, name: str) -> tuple[Any, bool]:
        value = getattr(self._own(thing, name), name)
        return value, is_method(value)

    def do_set(self, thing: Any, name: str, value: object) -> bool:
        """The child may change a field of the judge's dataclass. Anything else stays with it."""
        if self.is_judge and name not in getattr(thing, "__dataclass_fields__", ()):
            return False
        setattr(self._own(thing, name), name, value)
        return True

    def do_copy(self, thing: Any, deep: bool) -> Any:
        return (copy.deepcopy if deep else copy.copy)(self._own(thing, "copy"))

    def do_start(self, awaitable: Any, tell: Callable[..., object]) -> None:
        self._own(awaitable, "start")
        try:
            asyncio.get_running_loop()
        except RuntimeError:  # The other side has an event loop of its own, and this one has none.
            asyncio.run(_all_of(awaitable, partial(self._tell, awaitable, tell)))
        else:
            self.tasks[awaitable] = task = asyncio.ensure_future(awaitable)
            task.add_done_callback(partial(self._tell, awaitable, tell))

    def do_cancel(self, awaitable: object) -> bool:
        return awaitable in self.tasks and self.tasks[awaitable].cancel()

    async def do_filled(self, queue: Any) -> None:
        if isinstance(self._own(queue, "get"), asyncio.Queue):
            queue._queue.appendleft(await queue.get())

    def _tell(self, awaitable: object, tell: Callable[..., object], task: Any) -> None:
        self.tasks.pop(awaitable, None)
        error = asyncio.CancelledError() if task.cancelled() else task.exception()
        tell(error, None if error else task.result())

    def _own(self, thing: Any, name: str) -> Any:
        """The object, if the other side has a right to this attribute of it."""
        if self.is_judge and not (self.mirror.is_own(thing) and may_touch(thing, name)):
            raise AttributeError(f"{type(thing).__name__!r} object has no attribute {name!r}")
        return thing

    def _exchange(self, send: Callable[..., None], *question: object) -> Any:
        _check_headroom()
        with self.lock:
            send(*question)
            how, value = self._listen()
        if how == "raise":
            raise value
        return value

    def _send(self, how: str, *values: object) -> None:
        is_a_result = not self.is_judge and how != "ask"
        news = self.news()
        packed = self.mirror.pack((self.contexts.values(), *values), thorough=is_a_result)
        self._write([how, news, *packed])

    def _write(self, message: object) -> None:
        try:
            self.channel.send(message)
        except Broken:
            self.fail()

    def _listen(self) -> tuple[str, Any]:
        while True:
            try:
                how, value, *arguments = self._read(message := self.channel.receive())
                if how == "return" or (how == "raise" and isinstance(value, BaseException)):
                    return how, value
                action = partial(getattr(self, f"do_{value}"), *arguments)
            except (Broken, Exception):
                self.fail()
            how, value = self._answer(action)
            if type(message) is int and type(value) is bytes:
                self._write({PULLED: value.decode("latin-1")})
            else:
                self._send(how, value)

    def _read(self, message: Any) -> tuple[Any, ...]:
        """What kind of message it is, and its values."""
        if self.is_judge and type(message) is int:
            return "ask", "call", self.mirror.numbered(message), (), ()
        if not self.is_judge and type(message) is not list:
            return "return", None if message == OVER else message[PULLED].encode("latin-1")
        how, news, *packed = message
        variables, *values = self.mirror.unpack(*packed)
        self.contexts.adopt(variables)
        self.hear(news)
        return how, *values

    def _answer(self, action: Callable[[], object]) -> tuple[str, object]:
        """Other threads may ask meanwhile. Answers leave in the reverse order of the questions."""
        self._depth = depth = self._depth + 1
        self._turn.release()
        try:
            return "return", self.perform(action)
        except BaseException as error:
            return "raise", error
        finally:
            self._turn.acquire()
            while self._depth != depth:
                self._turn.wait()
            self._depth -= 1
            self._turn.notify_all()

    def perform(self, action: Callable[[], object]) -> object:
        return action()


async def _all_of(awaitable: Any, then: Callable[[Any], None]) -> None:
    await asyncio.wait([task := asyncio.ensure_future(awaitable)])
    then(task)


def _check_headroom() -> None:
    try:
        sys._getframe(sys.getrecursionlimit() - HEADROOM)
    except ValueError:
        return
    raise RecursionError("maximum recursion depth exceeded")
