"""The job for the `bot_visitors` table. `sql/bot_visitors.sql` defines it."""

from aggregates.core.job import run_job
from aggregates.model.tables import BOT_VISITORS

if __name__ == "__main__":
    run_job(BOT_VISITORS)
