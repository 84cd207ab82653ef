"""Put the routes together, and serve them."""

import socket
import sqlite3
from collections.abc import Callable
from contextlib import closing
from types import FrameType

import uvicorn
from fastapi import FastAPI

from earwitness.services.server import (
    crawl_routes,
    job_routes,
    label_routes,
    ontology_routes,
    pages,
    scene_routes,
    search_routes,
    sparql_routes,
    view_routes,
)
from earwitness.services.server.guard import Guard
from earwitness.services.server.messages import Problem
from earwitness.services.server.refusals import explain_errors
from earwitness.services.server.service import VERSION, Service

GRACE = 10  # seconds that requests get to finish when the server stops
KEEP_ALIVE = 75  # seconds; longer than clients and proxies keep an idle connection
ROUTES = (
    *(job_routes, scene_routes, view_routes, label_routes, search_routes, sparql_routes),
    *(ontology_routes, crawl_routes, pages),
)


def app_of(service: Service) -> FastAPI:
    app = FastAPI(
        title="Earwitness",
        version=VERSION,
        openapi_url="/api/openapi.json",
        docs_url=None,  # both pages load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # they would record addresses
        responses={"4XX": {"model": Problem, "description": "Why the request is refused"}},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    for routes in ROUTES:
        app.include_router(routes.router)
    explain_errors(app)
    app.add_middleware(Guard, service=service)
    described = app.openapi()
    described["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    described["security"] = [{"token": []}]
    return app


class Server(uvicorn.Server):
    """It keeps no access log, as addresses hold file names, searches and the sign-in code."""

    def __init__(self, service: Service) -> None:
        config = uvicorn.Config(
            app_of(service),
            lifespan="off",
            ws="none",
            access_log=False,
            log_level="warning",
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE,
            timeout_graceful_shutdown=GRACE,
        )
        super().__init__(config)
        self.service = service

    def serve_on(self, listener: socket.socket, ready: Callable[[], None]) -> None:
        """Until SIGTERM, Ctrl-C or `stop`."""
        with (
            self.service.runner.running(),
            closing(sqlite3.connect(self.service.archive.database.path)) as idle,
        ):
            # The last connection to close locks readers out while it folds the write-ahead log in.
            idle.execute("SELECT count(*) FROM alembic_version").fetchall()
            ready()
            self.run([listener])

    def stop(self) -> None:
        self.force_exit = self.should_exit
        self.should_exit = self.service.queue.stopping = True

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.stop()
