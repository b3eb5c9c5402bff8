"""Opens the mmdb files that give an address its place or its network."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import maxminddb

from etl.errors import UsageError

# A file whose first records have no answer is of another kind.
_RECORDS_TO_TRY = 1000


def open_mmdb(
    path: Path, role: str, kind: str, answer: Callable[[Any], object]
) -> maxminddb.Reader:
    """`answer` gives what is wanted of a record. `role` and `kind` name the file in messages."""
    try:
        reader = maxminddb.open_database(path)
        has_answers = any(answer(record) for _, record in islice(reader, _RECORDS_TO_TRY))
    except FileNotFoundError as error:
        raise UsageError(f"The {role} database {path} does not exist.") from error
    except (OSError, ValueError, maxminddb.InvalidDatabaseError) as error:
        raise UsageError(f"The {role} database {path} is not a readable mmdb file.") from error
    if not has_answers:
        found = reader.metadata().database_type
        raise UsageError(f"The {role} database {path} ({found}) is not {kind} database.")
    return reader


def identity_of(reader: maxminddb.Reader) -> str:
    """It changes with each new build of the file."""
    metadata = reader.metadata()
    return f"{metadata.database_type} {metadata.build_epoch}"
