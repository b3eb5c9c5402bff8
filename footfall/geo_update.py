"""Downloads the full DB-IP City Lite database, which has provinces and cities worldwide."""

import gzip
import shutil
import tempfile
import zlib
from datetime import UTC, date, datetime, timedelta
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import geoip2.database

from etl.derive.geo import Geo
from etl.errors import Failure, UsageError

MONTHLY_URL = "https://download.db-ip.com/free/dbip-city-lite-{month}.mmdb.gz"

_TIMEOUT_SECONDS = 60
_GZIP_MAGIC = b"\x1f\x8b"


def download(target: Path, url: str | None = None) -> Path:
    """Replaces `target` with the newest database, or raises Failure and leaves it as it was.

    `{month}` in the address stands for YYYY-MM. The file may be gzipped or plain.
    """
    addresses = monthly_addresses(url or MONTHLY_URL, datetime.now(UTC).date())
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        # Beside the target, because a rename is atomic only within one file system.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".geo-") as folder:
            staged = Path(folder) / "download.mmdb"
            for address in addresses:
                if _fetch(address, staged):
                    _validate(staged, address)
                    staged.replace(target)
                    return target
    except OSError as error:
        raise Failure(f"Cannot write {target}: {error.strerror or error}.") from error
    raise Failure(f"There is no geo database at {' or '.join(addresses)}.")


def monthly_addresses(url: str, today: date) -> list[str]:
    """This month's address, then last month's: a new file appears some time into its month."""
    months = (today, today.replace(day=1) - timedelta(days=1))
    return list(dict.fromkeys(url.replace("{month}", f"{month:%Y-%m}") for month in months))


def _fetch(address: str, staged: Path) -> bool:
    """Stores the unpacked file. False if the server has none at this address."""
    try:
        request = Request(address, headers={"User-Agent": "footfall"})
        with urlopen(request, timeout=_TIMEOUT_SECONDS) as response, staged.open("wb") as file:
            is_gzipped = response.peek(2).startswith(_GZIP_MAGIC)
            shutil.copyfileobj(gzip.GzipFile(fileobj=response) if is_gzipped else response, file)
    except HTTPError as error:
        # Object stores answer 403 for a file that does not exist.
        if error.code in (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN):
            return False
        raise Failure(f"Cannot download {address}: {error}.") from error
    except (OSError, EOFError, ValueError, HTTPException, zlib.error) as error:
        raise Failure(f"Cannot download {address}: {getattr(error, 'reason', error)}.") from error
    return True


def describe(path: Path) -> str:
    """What the file says of itself, so that its user can see how fresh it is."""
    with geoip2.database.Reader(path) as reader:
        about = reader.metadata()
    return f"{about.database_type} of {datetime.fromtimestamp(about.build_epoch, UTC):%Y-%m-%d}"


def _validate(staged: Path, address: str) -> None:
    try:
        Geo(staged)
    except UsageError as error:
        raise Failure(f"The file at {address} is not a City or Country mmdb database.") from error
