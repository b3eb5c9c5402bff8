"""Makes DuckDB's Parquet files readable by Spark 3.5.10.

DuckDB pads each bit-packed run to 256 values. That Spark takes a run that is longer than its page
for damage. So the few files that have so short a page are encoded again.
"""

from pathlib import Path

import pyarrow.parquet as pq

PADDED_RUN = 256


def mend_short_pages(folder: str) -> None:
    for path in list(Path(folder).rglob("*.parquet")):
        with path.open("rb") as stream:
            file = pq.ParquetFile(stream)
            groups = range(file.num_row_groups)
            # DuckDB writes a column of a row group as one page.
            if all(file.metadata.row_group(n).num_rows >= PADDED_RUN for n in groups):
                continue
            path.unlink()  # It is staged, and can be read for as long as it is open.
            with (
                path.open("wb") as mended,
                pq.ParquetWriter(mended, file.schema_arrow, store_schema=False) as writer,
            ):
                for n in groups:
                    writer.write_table(file.read_row_group(n, use_threads=False))
