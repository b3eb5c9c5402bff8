"""The servers of scripts/servers/pinned.toml, for the tests that need one."""

import pytest

from scripts.servers.install import installed


def pinned(name):
    """Its folder."""
    return installed(name) or pytest.skip(f"`python -m scripts.servers.install {name}` has not run")
