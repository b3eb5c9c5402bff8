"""`footfall forget`: erases a person from every table."""

import ipaddress
from collections.abc import Sequence

from aggregates.core.retention import expire
from etl.addresses import normalise
from etl.derive.keys import address_key
from etl.errors import UsageError
from etl.load.erasure import erase
from etl.load.strays import discard_strays
from etl.load.withholding import user_key, visitor_keys
from etl.progress import counted
from etl.run import Run
from etl.storage.commit import Commit


def keys_of(addresses: Sequence[str], visitors: Sequence[str], users: Sequence[str]) -> list[int]:
    if not (addresses or visitors or users):
        raise UsageError("Say whom to forget, with --ip, --visitor or --user.")
    addresses = [address.strip() for address in addresses]
    for address in addresses:
        try:
            ipaddress.ip_address(normalise(address))
        except ValueError:
            raise UsageError(f"--ip takes one address, which '{address}' is not.") from None
    return [
        *map(address_key, addresses),
        *(key for visitor in visitors for key in visitor_keys(visitor.strip())),
        *(user_key(user.strip()) for user in users),
    ]


def forget(run: Run, keys: Sequence[int]) -> None:
    commit = Commit(run.warehouse)
    if lost := sorted(when for when, day in commit.manifest.days.items() if day.needs_a_person):
        raise UsageError(
            f"Events of {lost[0]} are lost, so that day cannot be counted again without the "
            "person. Put its logs back, or run `footfall rebuild --accept-loss`."
        )
    # What is left of such a day cannot be counted again either, so all of it goes.
    if remnants := {when for when, day in commit.manifest.days.items() if day.lost}:
        expire(run.engine, commit, remnants)
    events, rejects = erase(run.engine, commit, keys)
    commit.apply()
    print(f"Erased {counted(events, 'event')} and {counted(rejects, 'reject')}.")
    discard_strays(run)
