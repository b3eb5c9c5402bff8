"""Works out who the client was, from the peer and the addresses that it forwarded."""

import ipaddress
import re
import socket
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

# Narrower than Python's `is_private`, which also takes in documentation and benchmark ranges.
PRIVATE = """
    10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 127.0.0.0/8 169.254.0.0/16 100.64.0.0/10
    ::1/128 fc00::/7 fe80::/10
"""
# From https://www.cloudflare.com/ips/
CLOUDFLARE = """
    173.245.48.0/20 103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 141.101.64.0/18
    108.162.192.0/18 190.93.240.0/20 188.114.96.0/20 197.234.240.0/22 198.41.128.0/17
    162.158.0.0/15 104.16.0.0/13 104.24.0.0/14 172.64.0.0/13 131.0.72.0/22
    2400:cb00::/32 2606:4700::/32 2803:f800::/32 2405:b500::/32 2405:8100::/32
    2a06:98c0::/29 2c0f:f248::/32
"""
NAMED_RANGES = {"private": PRIVATE, "cloudflare": CLOUDFLARE}
THIS_MACHINE = ("localhost", "unix:")

_IPV4_IN_IPV6 = bytes(10) + b"\xff\xff"
_WRAPPED = re.compile(r"\[([^\]%]+)(?:%[^\]]*)?\](?::[0-9]+)?|([0-9.]+):[0-9]+|([^%]*)%.*")


def _packed(text: str) -> bytes | None:
    """Sixteen bytes for either kind of address; None for anything else."""
    try:
        if ":" not in text:
            return _IPV4_IN_IPV6 + socket.inet_pton(socket.AF_INET, text)
        wrapped = _WRAPPED.fullmatch(text)
        if wrapped:
            return _packed(wrapped[1] or wrapped[2] or wrapped[3] or "")
        return socket.inet_pton(socket.AF_INET6, text)
    except (OSError, ValueError):
        return None


def normalise(text: str) -> str:
    """One spelling for each address, with no port or zone. A host name goes to lower case."""
    packed = _packed(text) if ":" in text else None  # IPv4 has only one spelling.
    if packed is None:
        return text.lower()
    if packed.startswith(_IPV4_IN_IPV6):
        return socket.inet_ntoa(packed[12:])
    return socket.inet_ntop(socket.AF_INET6, packed)


class Ranges:
    def __init__(self, ranges: Sequence[str]) -> None:
        """Each is an address, a network, or one of `NAMED_RANGES`."""
        networks = " ".join(NAMED_RANGES.get(name, name) for name in ranges).split()
        spans = sorted(
            (_packed(str(network[0])) or b"", _packed(str(network[-1])) or b"")
            for network in map(ipaddress.ip_network, networks)
        )
        self._has_this_machine = "private" in ranges
        self._firsts = [first for first, _ in spans]
        # A range may lie inside an earlier, wider one.
        self._lasts = list(accumulate((last for _, last in spans), max))

    def __contains__(self, text: str) -> bool:
        packed = _packed(text)
        if packed is None:
            return self._has_this_machine and text in THIS_MACHINE
        place = bisect(self._firsts, packed)
        return place > 0 and packed <= self._lasts[place - 1]


class Proxies:
    def __init__(self, trusted: Sequence[str]) -> None:
        self._trusted = Ranges(trusted)

    def trusts(self, text: str) -> bool:
        return text in self._trusted

    def client(self, forwarded_for: str) -> str | None:
        """Walk from the right, past trusted proxies. Anything further left may be forged."""
        client = None
        for hop in reversed(re.split(r"(?:[,+\s]|%20)+", forwarded_for.strip(" ,"))):
            if _packed(hop) is None:
                break
            client = hop
            if not self.trusts(hop):
                break
        return client
