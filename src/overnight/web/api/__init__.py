"""The routes for programs. docs/reference/http-api.md describes them."""

from overnight.web.api import batches, dead, events, jobs, models, operations

ROUTERS = [area.router for area in (batches, jobs, events, models, dead, operations)]
