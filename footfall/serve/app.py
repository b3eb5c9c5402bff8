"""The web application: the page, its one script file, and the API."""

import gzip
from collections.abc import Mapping
from functools import cache

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from etl.command import describe
from etl.errors import Failure, UsageError
from footfall.dashboard import page
from footfall.serve.access import Access, guarded
from footfall.serve.asking import Asker
from footfall.serve.endpoints import Endpoint
from footfall.serve.follow import Follower
from footfall.serve.parameters import Parameters
from footfall.serve.readers import CachingReader

REVISION = "Footfall-Revision"
"""The header that names the commit an answer was counted from."""


def new_app(
    asker: Asker, endpoints: Mapping[str, Endpoint], access: Access, follower: Follower | None
) -> ASGIApp:
    async def home(request: Request) -> Response:
        return HTMLResponse(page.served((await asker.reader()).manifest))

    async def revision(request: Request) -> Response:
        """The page asks this often, so it never waits behind a question."""
        reader = await asker.reader()
        state = {"revision": reader.revision, "problem": follower and follower.problem}
        return JSONResponse(state, headers={REVISION: reader.revision})

    def route(name: str, endpoint: Endpoint) -> Route:
        async def answer(request: Request) -> Response:
            def work(reader: CachingReader) -> str:
                shows_people = bool(access.token) or reader.manifest.readers == "everyone"
                given = Parameters(request.query_params, endpoint.accepted, shows_people)
                return endpoint.answer(reader, given)

            body, reader = await asker.ask(request, work)
            return Response(
                body, media_type="application/json", headers={REVISION: reader.revision}
            )

        return Route(f"/api/{name}", answer)

    routes = [Route("/", home), Route("/plotly.js", _plotly), Route("/api/revision", revision)]
    routes += [route(name, endpoint) for name, endpoint in endpoints.items()]
    handlers = dict.fromkeys((HTTPException, Failure, OSError, Exception), _explain)
    return guarded(Starlette(routes=routes, exception_handlers=handlers), access)


def _plotly(request: Request) -> Response:
    headers = {"Cache-Control": "private, max-age=86400", "Vary": "Accept-Encoding"}
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(page.plotly(), media_type="text/javascript", headers=headers)
    headers["Content-Encoding"] = "gzip"
    return Response(_gzipped_plotly(), media_type="text/javascript", headers=headers)


@cache
def _gzipped_plotly() -> bytes:
    return gzip.compress(page.plotly().encode(), compresslevel=1)


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    message = describe(error) or "Footfall failed. The server's output says where."
    return JSONResponse({"error": message}, 400 if isinstance(error, UsageError) else 500)
