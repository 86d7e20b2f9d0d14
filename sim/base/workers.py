"""Running tasks on threads, processes or a Dask cluster, and returning their results in order."""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any, Self, TypeVar

from sim.base.errors import InputError, missing_extra

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Output = TypeVar("Output")
Progress = Callable[[str, int, int], None]  # what is being done, tasks done, tasks in all

MAX_WORKERS = 256
_WORTH_THREADS_S = 0.004
_WORTH_PROCESSES_S = 3.0
_WORTH_PROGRESS_S = 0.3
_CONNECT_TIMEOUT_S = 10


def _same(value: Shared) -> Shared:
    return value


class Workers:
    """Where tasks run. By default, a job uses all cores if it is long enough to gain from them."""

    def __init__(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MAX_WORKERS):
            raise InputError(f"workers: {workers!r} is not a number from 1 to {MAX_WORKERS}.")
        self._count, self._scheduler, self._progress = workers, scheduler, progress
        self._open = ExitStack()
        self._client: Any = None
        self._processes: Any = None

    def __enter__(self) -> Self:
        if self._scheduler:
            self._client = self._open.enter_context(self._connect(self._scheduler))
        return self

    def __exit__(self, *error: object) -> None:
        self._open.close()
        self._client = self._processes = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled result keeps the number of workers, but no cluster, process or callback."""
        return Workers, (self._count,)

    def local(self) -> "Workers":
        """Return workers on this machine, for tables computed after the cluster has gone."""
        return Workers(self._count, None, self._progress)

    def single(self) -> "Workers":
        return Workers(1, None, self._progress)

    @staticmethod
    def _connect(address: str) -> Any:
        try:
            from distributed import Client
        except ImportError:
            raise missing_extra("A scheduler", "dask") from None
        try:
            return Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"scheduler: no Dask scheduler answers at {address} ({error})."
            ) from None

    def map(
        self,
        function: Callable[[Shared, Task], Output],
        shared: Shared,
        tasks: Sequence[Task],
        label: str,
        seconds: float,
        compiled: bool = True,
        local: bool = False,
    ) -> Iterator[Output]:
        """Call `function(shared, task)` for each task. `seconds` estimates the total on one core.

        `compiled` work releases the GIL, and so needs only threads. `local` work reads this
        machine's files or this process's memory, and so never goes to a cluster.
        """
        report = self._progress if seconds > _WORTH_PROGRESS_S else None
        if report:
            report(label, 0, len(tasks))
        if self._client and not local:
            outputs = self._on_cluster(function, shared, tasks)
        else:
            outputs = self._here(partial(function, shared), tasks, seconds, compiled)
        for done, output in enumerate(outputs, 1):
            if report:
                report(label, done, len(tasks))
            yield output

    def _here(
        self,
        function: Callable[[Task], Output],
        tasks: Sequence[Task],
        seconds: float,
        compiled: bool,
    ) -> Iterator[Output]:
        worth_s = _WORTH_THREADS_S if compiled or self._processes else _WORTH_PROCESSES_S
        if len(tasks) < 2 or self._count == 1 or (self._count is None and seconds < worth_s):
            yield from map(function, tasks)
            return
        import loky

        count = self._count or loky.cpu_count()
        if compiled or count == 1:
            with ThreadPoolExecutor(count) as threads:
                yield from threads.map(function, tasks)
            return
        if self._processes is None:
            self._processes = loky.ProcessPoolExecutor(count, initializer=_ignore_interrupts)
            self._open.callback(self._processes.shutdown, kill_workers=True)
        # Not `map`, which cancels its futures when interrupted; killing the workers then fails.
        yield from _in_order([self._processes.submit(function, task) for task in tasks])

    def _on_cluster(
        self, function: Callable[[Shared, Task], Output], shared: Shared, tasks: Sequence[Task]
    ) -> Iterator[Output]:
        # Dask can recompute a task's result if its worker dies, which it cannot for scattered data.
        held = self._client.submit(partial(_same, shared), pure=False)
        futures = [
            self._client.submit(partial(_swapped, function, task), held, pure=False)
            for task in tasks
        ]
        return _in_order(futures)


def _in_order(futures: list[Any]) -> Iterator[Any]:
    """Yield the futures' results in order, and free each as soon as it has been used."""
    futures.reverse()
    while futures:
        yield futures.pop().result()


def _swapped(function: Callable[[Shared, Task], Output], task: Task, shared: Shared) -> Output:
    return function(shared, task)


def _ignore_interrupts() -> None:
    """Ctrl-C reaches the parent too, which stops its workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
