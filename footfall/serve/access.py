"""Who may ask. On loopback, anyone on this machine. Anywhere else, only those with the token."""

import base64
import hmac
import ipaddress
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from etl.errors import UsageError

SHORTEST_TOKEN = 16
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+?)\.?)(?::[0-9]+)?")
SAFETY_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    host: str
    """The address to listen on."""
    other_names: Collection[str] = ()
    token: str | None = None

    def __post_init__(self) -> None:
        make_one = "Make one with: export FOOTFALL_TOKEN=$(openssl rand -hex 24)"
        if self.token is None and not _is_loopback(self.host):
            raise UsageError(
                f"Other machines can reach {self.host}, so it needs a token. {make_one}"
            )
        if self.token is not None and not re.fullmatch(f"[!-~]{{{SHORTEST_TOKEN},}}", self.token):
            raise UsageError(
                f"A token has {SHORTEST_TOKEN} or more ASCII characters and no space. {make_one}"
            )

    def refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        # A page elsewhere can point its own name at this machine, and so read what it serves.
        names = [*LOOPBACK_NAMES, self.host, scope["server"][0], *self.other_names]
        if _host_name(headers.get("host", "")) not in map(_host_name, names):
            return _refuse(400, "This server does not answer to that name. --allow-host adds one.")
        if self.token and not hmac.compare_digest(_given_token(headers), self.token.encode()):
            challenge = {"WWW-Authenticate": 'Basic realm="Footfall"'}
            return _refuse(401, "Give the token, as a bearer token or as the password.", challenge)
        is_from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_from_elsewhere and scope["path"] != "/":
            return _refuse(403, "Pages of other sites may not ask this server.")
        return None


def guarded(app: ASGIApp, access: Access) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SAFETY_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        refusal = access.refusal(scope) if scope["type"] == "http" else None
        await (refusal or app)(scope, receive, send_safely)

    return guard


def _refuse(status: int, why: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": why}, status, headers)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def _host_name(text: str) -> str:
    """Without its port, or the brackets of an IPv6 address."""
    found = HOST_HEADER.fullmatch(text.lower())
    return found[1] or found[2] if found else text.lower()


def _given_token(headers: Headers) -> bytes:
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.encode() if scheme.lower() == "bearer" else b""
