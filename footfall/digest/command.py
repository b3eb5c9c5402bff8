"""Opens a warehouse and writes its digest."""

from contextlib import closing

from etl.engine.choice import choose_engine
from etl.settings import Settings
from etl.storage.warehouse import Warehouse
from etl.values import read_day
from footfall.catching_up import catch_up
from footfall.digest.content import gather
from footfall.digest.rendering import render
from footfall.digest.wording import Wording
from footfall.questions.reader import Reader
from footfall.status import look_over


def digest(
    settings: Settings, day: str | None, output: str, language: str, oldest_hours: float
) -> str:
    """With no day: yesterday, or the latest day before it that has a log."""
    warehouse = Warehouse.open(settings.warehouse)
    asked = read_day(day or "yesterday", "--day", warehouse.manifest.today())
    _, problems = look_over(warehouse, oldest_hours)
    with closing(choose_engine(settings.engine, warehouse.root)) as engine:
        catch_up(warehouse, engine)
        found = gather(Reader(warehouse, engine), asked, or_latest=day is None)
    return render(Wording(language).of(found, problems, warehouse.manifest), output)
