"""The `networks` report."""

from aggregates.core.report import report
from aggregates.model.measures import TRAFFIC

networks = report(
    "networks",
    "Page views by the carrier or other owner of the address.",
    by=["network", "network_type"],
    measures=TRAFFIC,
)

if __name__ == "__main__":
    from aggregates.core.job import run_job

    run_job(networks)
