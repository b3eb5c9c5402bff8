"""Surveys files: on the driver, or in tasks if they are very many, or many and far away."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from etl.engine.base import Engine
from etl.files import Entry, is_local
from etl.formats.catalog import Catalog
from etl.logfiles.survey import Survey, survey

# Less than this is quicker to survey on the driver than to hand out.
DRIVER_BYTES, DRIVER_REMOTE_FILES, DRIVER_FILES = 256 << 20, 100, 1500
THREADS, BYTES_A_THREAD = 4, 32 << 20


def survey_files(
    engine: Engine, files: list[Entry], catalog: Catalog, archives: frozenset[str]
) -> list[Survey]:
    work = partial(survey, catalog=catalog, archives=archives)
    paths = [file.path for file in files]
    size = sum(file.size for file in files)
    is_much = size > DRIVER_BYTES or len(files) > DRIVER_REMOTE_FILES

    def shares(most: int) -> list[list[Entry]]:
        return [files[n::most] for n in range(min(most, len(files)))]

    if len(files) > DRIVER_FILES or (is_much and not all(map(is_local, paths))):
        surveyed = engine.run_tasks(work, shares(2 * engine.cores), paths)
    else:
        # Decompressing releases the interpreter's lock. But each share tries every format anew.
        with ThreadPoolExecutor(THREADS) as threads:
            surveyed = list(threads.map(work, shares(min(THREADS, 1 + size // BYTES_A_THREAD))))
    return [seen for some in surveyed for seen in some]
