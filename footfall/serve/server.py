"""Starts the server, and runs it until Ctrl-C."""

import os
import signal
import socket
from collections.abc import Sequence
from contextlib import closing, nullcontext, suppress

import uvicorn

from etl.engine.choice import choose_engine
from etl.errors import Failure, UsageError
from etl.progress import console
from etl.settings import Settings
from etl.storage.warehouse import Warehouse
from footfall.catching_up import catch_up
from footfall.questions.funnels import read_steps
from footfall.serve.access import Access
from footfall.serve.app import new_app
from footfall.serve.asking import Asker
from footfall.serve.endpoints import ENDPOINTS, site_endpoint
from footfall.serve.follow import Follower
from footfall.serve.readers import Readers


def serve(
    settings: Settings, access: Access, port: int, time_limit: float, follow: Sequence[str] | None
) -> None:
    """`follow` names the logs to keep loading. Empty, it means those of the settings."""
    _check_funnels(settings)
    follower = None if follow is None else Follower(settings, follow)
    with _listen(access.host, port) as listener:
        if follower:
            console.print("Loading what is new ...")
            follower.load()
        warehouse = Warehouse.open(settings.warehouse)
        with closing(choose_engine(settings.engine, warehouse.root)) as engine:
            catch_up(warehouse, engine)
        asker = Asker(Readers(warehouse.root, settings.engine), time_limit)
        endpoints = ENDPOINTS | {"site": site_endpoint(settings.funnels, bool(follower))}
        config = uvicorn.Config(
            new_app(asker, endpoints, access, follower),
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
        )
        print(f"Serving {warehouse.root} at {_address(listener)}", flush=True)
        # uvicorn shuts down on a signal and then raises it again. This makes SIGTERM a Ctrl-C,
        # so that the engines clear their folders away.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with follower.at_work() if follower else nullcontext(), suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _check_funnels(settings: Settings) -> None:
    for name, steps in settings.funnels.items():
        try:
            read_steps(steps)
        except UsageError as error:
            raise UsageError(f"funnels.{name}: {error}") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise Failure(
            f"Cannot listen on {host}, port {port}: {cause}. --port sets another."
        ) from error
    # Otherwise an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
