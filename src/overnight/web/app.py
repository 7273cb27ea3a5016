"""The application: routes, behind the guard."""

from __future__ import annotations

from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from overnight.core.errors import OvernightError
from overnight.web import api, pages
from overnight.web.api.openapi import describe
from overnight.web.http.errors import OWN_FAULT, FaultDocument, Refusal, is_for_program
from overnight.web.http.middleware import Guard
from overnight.web.pages.rendering import STATIC, error_page
from overnight.web.service import Service


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="Overnight",
        summary="Solve batches of planning problems.",
        version=version("overnight"),
        # Both viewers load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for router in api.ROUTERS:
        app.include_router(router)
    for router in pages.ROUTERS:
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (OvernightError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse_fields)
    app.add_exception_handler(Exception, _apologise)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(Guard, access=service.access)
    describe(app, needs_token=service.access.token is not None)
    return app


def _refuse(request: Request, error: Exception) -> Response:
    refusal = Refusal.of(error)
    if is_for_program(request.scope["path"]):
        return refusal.as_json()
    return error_page(request.app.state.service, refusal)


def _refuse_fields(request: Request, error: Exception) -> Response:
    assert isinstance(error, RequestValidationError)
    faults = [
        FaultDocument(field=str(fault["loc"][1]), cause=fault["msg"].removeprefix("Input "))
        for fault in error.errors()
    ]
    return _refuse(request, Refusal(422, faults=faults))


def _apologise(request: Request, error: Exception) -> Response:
    return _refuse(request, Refusal(500, OWN_FAULT))
