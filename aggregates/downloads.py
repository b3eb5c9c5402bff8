"""The `downloads` report."""

from aggregates.core.report import report

downloads = report(
    "downloads",
    "The files that people fetched.",
    by=["host", "path"],
    measures=["downloads", "requests", "bytes"],
    where={
        "client": "person",
        "resource": "download",
        "method!=": "HEAD",
        "status": [200, 206, None],
    },
)

if __name__ == "__main__":
    from aggregates.core.job import run_job

    run_job(downloads)
