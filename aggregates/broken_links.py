"""The `broken_links` report."""

from aggregates.core.report import report

broken_links = report(
    "broken_links",
    "What people asked for and did not find, with the page that sent them.",
    by=["host", "path", "referrer"],
    measures=["requests", "visitors"],
    where={
        "client": "person",
        "resource": ["page", "download", "image", "style"],
        "status": [404, 410],
    },
)

if __name__ == "__main__":
    from aggregates.core.job import run_job

    run_job(broken_links)
