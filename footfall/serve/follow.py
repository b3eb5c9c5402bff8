"""`--follow`: loads new lines as they come. Publishing is left to the nightly run."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from aggregates.everything import refresh_everything
from etl import turns
from etl.clean import clean
from etl.command import describe
from etl.engine.choice import choose_engine
from etl.load.inputs import Found, find_files
from etl.load.migration import migrate
from etl.load.plan import Wishes
from etl.progress import Progress, console, harmless
from etl.run import Run
from etl.settings import Settings
from etl.storage.locations import locate
from etl.storage.lock import Busy
from etl.storage.warehouse import Warehouse

SHORTEST_PAUSE_SECONDS = 2.0
PAUSE_PER_LOAD = 3
"""A pause is this many times as long as the load before it, so that questions get the cores."""


class Quiet(Progress):
    """A load every few seconds would fill the terminal."""

    @contextmanager
    def step(self, name: str, doing: str, size: int = 0) -> Iterator[Callable[[int], None]]:
        yield lambda _: None

    def notice(self, message: str) -> None:
        self.notices.append(message)

    def problem(self, message: str) -> None:
        self.problems.append(message)


class Follower:
    def __init__(self, settings: Settings, inputs: Sequence[str]) -> None:
        self._settings, self._inputs = settings, list(inputs)
        self._root = locate(settings.warehouse)
        self._loaded: Found | None = None
        self._said: set[str] = set()
        self.problem: str | None = None
        """What went wrong in the latest load."""

    def load(self) -> None:
        """Does nothing if no file has changed, or if a run is at work."""
        found = find_files(self._settings, self._inputs, self._root)
        if found == self._loaded:
            return
        paths = [file.path for files in found.values() for file in files]
        engine = choose_engine(self._settings.engine, self._root, paths)
        run = Run(self._settings, Warehouse(self._root), engine, Quiet())
        try:
            with turns.following(run.warehouse), closing(engine):
                migrate(run.warehouse, engine, run.progress)
                clean(run, found, Wishes(self._inputs))
                refresh_everything(run)
        except Busy:
            return
        self._loaded = found
        self._report(run.progress.notices, run.progress.problems)

    def _report(self, notices: Sequence[str], problems: Sequence[str]) -> None:
        self.problem = "\n".join(problems) or None
        for message in (*notices, *problems):
            if message not in self._said:
                self._said.add(message)
                console.print(harmless(message), style="red" if message in problems else None)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """On leaving, it finishes the load in hand."""
        ended = threading.Event()
        thread = threading.Thread(target=self._keep_loading, args=[ended], daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def _keep_loading(self, ended: threading.Event) -> None:
        took = 0.0
        while not ended.wait(max(SHORTEST_PAUSE_SECONDS, PAUSE_PER_LOAD * took)):
            started = time.monotonic()
            try:
                self.load()
            except Exception as error:  # The page goes on with what is stored, and says so.
                self._loaded = None
                self._report([], [describe(error) or repr(error)])
            took = time.monotonic() - started
