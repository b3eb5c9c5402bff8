"""Very many files are surveyed by the engine's workers."""

import gzip
import zipfile

from etl.load import surveying
from tests.logs import line


def test_workers_find_what_the_driver_would(site, engine, monkeypatch):
    monkeypatch.setattr(surveying, "DRIVER_FILES", 2)
    site.write("a.log", line("/a", time="01:00:00"))
    site.write("b.log.gz", gzip.compress(line("/b", time="02:00:00").encode()))
    with zipfile.ZipFile(site.logs / "c.zip", "w") as archive:
        archive.writestr("c.log", line("/c", time="03:00:00"))
    site.write("notes.txt", "These are not requests.\n" * 20)

    record = site.clean(engine=engine, status=1)

    assert site.query("SELECT url FROM events ORDER BY 1") == [("/a",), ("/b",), ("/c",)]
    assert [*record["files"]["refused"]] == [str(site.logs / "notes.txt")]
