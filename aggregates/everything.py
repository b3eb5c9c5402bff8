"""The job that brings sessions and all reports up to date, doing their shared work once."""

from aggregates.core.catalog import EVERYTHING
from aggregates.core.refresh import job

if __name__ == "__main__":
    job([*EVERYTHING.values()])
