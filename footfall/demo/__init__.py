"""Five weeks of invented traffic to a Chinese shop, for trying Footfall without a log."""

from collections import defaultdict
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path
from random import Random

from footfall.demo.audience import Audience
from footfall.demo.bots import bot_hits
from footfall.demo.visits import Hit, shopping_visit

SETTINGS = files("footfall.demo") / "settings.toml"
LAST_DAY = date(2026, 6, 28)
DAYS = 35

_VISITS_A_DAY = 290
_DAILY_GROWTH = 0.008
_SALE_DAYS_BEFORE_LAST = 10  # 18 June by default: the "618" sale.
_BY_DAYS_TO_SALE = {2: 1.1, 1: 1.35, 0: 2.4, -1: 1.25}
_BY_WEEKDAY = [1.0, 0.96, 0.95, 0.98, 1.05, 1.24, 1.2]
_BY_HOUR = [7, 3, 2, 1, 1, 1, 3, 6, 10, 14, 17, 16, 18, 16, 15, 15, 14, 13, 13, 17, 22, 24, 21, 13]
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_DAY_SECONDS = 86_400


def write_logs(folder: Path, seed: int = 1, last_day: date = LAST_DAY) -> None:
    """Writes one nginx access log a day. The same arguments give the same bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    rng = Random(seed)
    audience = Audience(rng)
    hits_by_day: defaultdict[int, list[Hit]] = defaultdict(list)
    for number in range(DAYS):
        day = last_day - timedelta(days=DAYS - 1 - number)
        days_to_sale = DAYS - 1 - _SALE_DAYS_BEFORE_LAST - number
        demand = _BY_WEEKDAY[day.weekday()] * _BY_DAYS_TO_SALE.get(days_to_sale, 1)
        visits = round(_VISITS_A_DAY * demand * (1 + _DAILY_GROWTH * number) * rng.gauss(1, 0.03))
        midnight = number * _DAY_SECONDS

        hits = list(bot_hits(rng, midnight))
        for hour in rng.choices(range(24), _BY_HOUR, k=visits):
            start = midnight + hour * 3600 + rng.randrange(3600)
            hits += shopping_visit(rng, audience.next_visitor(), start, is_sale=days_to_sale == 0)
        # A visit that crosses midnight ends in the next day's file.
        for hit in hits:
            hits_by_day[hit.second // _DAY_SECONDS].append(hit)

        todays = sorted(hits_by_day.pop(number), key=lambda hit: hit.second)
        lines = [_line(hit, day) for hit in todays]
        if number % 6 == 2:
            # As when a full disk cuts a write short.
            lines.insert(rng.randrange(len(lines)), rng.choice(lines)[:30] + "\n")
        (folder / f"access-{day}.log").write_bytes("".join(lines).encode())


def _line(hit: Hit, day: date) -> str:
    minutes, second = divmod(hit.second % _DAY_SECONDS, 60)
    clock = f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"
    return (
        f"{hit.client.ip} - - [{day.day:02}/{_MONTHS[day.month - 1]}/{day.year}:{clock} +0800] "
        f'"{hit.method} {hit.url} HTTP/1.1" {hit.status} {hit.size} '
        f'"{hit.referrer}" "{hit.client.agent}" "-" {hit.duration:.3f}\n'
    )
