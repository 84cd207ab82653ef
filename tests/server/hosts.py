"""A real server on loopback, which analyses in its own process."""

import io
import threading
import time
import wave
from contextlib import ExitStack

import httpx

from earwitness import Client
from earwitness.library.folder import Library
from earwitness.services.server.access import Access
from earwitness.services.server.app import Server
from earwitness.services.server.messages import Limits
from earwitness.services.server.premises import occupying
from earwitness.services.server.service import Service
from tests.builders import RATE, hiss

TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


def wav(samples):
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return content.getvalue()


def clip(seed=0, seconds=1):
    return wav(hiss(seconds, seed=seed))


class Host(ExitStack):
    def __init__(self, folder, port=0, names=(), **limits):
        super().__init__()
        self.folder, self.port = folder, port
        self.service = Service(Library(folder), Access(TOKEN, names=names), "compact", Limits(**limits), None)

    def __enter__(self):
        listener, self.url = self.enter_context(occupying(self.service.library, "127.0.0.1", self.port))
        self.port, self.server, ready = listener.getsockname()[1], Server(self.service), threading.Event()
        (thread := threading.Thread(target=self.server.serve_on, args=(listener, ready.set))).start()
        self.callback(thread.join)
        self.callback(self.server.stop)
        assert ready.wait(60)
        self.client = self.enter_context(Client(self.url, TOKEN, patience=0))
        self.http, self.stranger = (
            self.enter_context(httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False))
            for headers in (BEARER, None)
        )
        return self

    def uploads(self):
        return sorted(path.name for path in (self.folder / "uploads").rglob("*") if path.is_file())


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def held(job):
    until(lambda: job.status().stage == "Held")
    return job
