"""`earwitness serve`."""

import gc
import signal
from contextlib import suppress
from typing import Annotated

import typer

from earwitness.library.folder import Library
from earwitness.services.api import model_set
from earwitness.services.cli.common import FAILED, WRONG_USE, LibraryFolder, Models, exiting, note, say
from earwitness.services.cli.models import ClassifierFolder
from earwitness.services.server.messages import PORT, Limits

LIMITS = Limits()


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.")] = PORT,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name by which clients reach it. Repeatable.")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Join this Ray cluster, rather than start one.")
    ] = None,
    max_upload: Annotated[
        float, typer.Option(min=0.001, metavar="MB", help="The largest upload.")
    ] = LIMITS.upload_megabytes,
    max_hours: Annotated[
        float, typer.Option(min=0.0001, max=48, metavar="H", help="The longest recording.")
    ] = LIMITS.hours,
    max_queue: Annotated[
        int, typer.Option(min=1, metavar="N", help="The most jobs that wait or run.")
    ] = LIMITS.queue,
    models: Models = "auto",
    classifier: ClassifierFolder = None,
    library: LibraryFolder = None,
) -> None:
    """Serve the library over HTTP and SPARQL, and analyse what clients submit on Ray."""
    from earwitness.services.archive import Archive
    from earwitness.services.classifiers import classifier_of
    from earwitness.services.server.access import LOOPBACK, Access, token_of
    from earwitness.services.server.premises import occupying

    with exiting(WRONG_USE):
        asked, limits = (
            model_set(models),
            Limits(upload_megabytes=max_upload, hours=max_hours, queue=max_queue),
        )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        exiting(FAILED),
        suppress(KeyboardInterrupt),
        occupying(opened := Library.at(library, classifier), host, port) as (listener, url),
    ):
        Archive(opened).size()  # a library or a classifier that cannot be used is refused before Ray starts
        classifier_of(opened)
        token, made = token_of(opened)
        access = Access(token, host, allow_host or ())
        if made:
            say(f"The new token is {token}. It is kept in {opened.folder / 'token'}, and not shown again.")
        if host not in LOOPBACK:
            note("Other machines can connect, and HTTP is not encrypted: put a TLS proxy in front.")
        note(f"Joining Ray at {ray}." if ray else "Starting Ray.")
        from earwitness.services.cluster.session import connect

        with connect(ray) as cluster:
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray has set its own
            from earwitness.services.server.app import Server
            from earwitness.services.server.service import Service

            def ready() -> None:
                gc.freeze()  # or each full collection walks all that torch and Ray hold, while reads wait
                say(f"Serving {opened.folder} at {url}")
                say(f"Sign in: {url}/sign-in?code={access.code}")

            Server(Service(opened, access, asked, limits, cluster)).serve_on(listener, ready)
