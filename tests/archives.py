"""Made-up sounds in a mock Freesound, a feed and a folder, all on this machine."""

import io
import threading
import wave
from contextlib import contextmanager
from functools import partial
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from benchmarks.mock_site import BY, KEY, Answer, MockFreesound, Sound, serving
from earwitness.agents.interpretation.crawl import fetching
from earwitness.agents.interpretation.crawl.fetching import Web
from earwitness.agents.interpretation.crawl.pacing import Pacer
from earwitness.agents.interpretation.crawl.sources import SERVICES
from earwitness.agents.interpretation.crawl.sources.base import Source
from earwitness.services.foraging import crawl
from tests.builders import RATE, buzzer, hiss


def wav(samples, rate=RATE):
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((1 if samples.ndim == 1 else samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return content.getvalue()


def buzz(seed):
    return wav(buzzer(seed))


def rush(seed):
    return wav(hiss(2, seed=seed))


def knocks(seed):
    rng, time = np.random.default_rng(seed), np.arange(RATE // 4) / RATE
    return wav(
        np.concatenate([0.5 * np.sin(rng.uniform(600, 1500) * time) * np.exp(-40 * time) for _ in range(8)])
    )


def zorks():
    """Five of one made-up sound, one that is tagged so by mistake, and two others."""
    right = [Sound(f"zork {seed}", ["zork", "stereo"], partial(buzz, seed)) for seed in range(5)]
    others = [Sound(f"rush {seed}", ["rush", "stereo"], partial(rush, seed)) for seed in range(2)]
    return [*right[:2], Sound("not a zork", ["zork", "stereo"], partial(knocks, 0)), *right[2:], *others]


def hurry(monkeypatch):
    """No pause but those that a reply asks for."""
    for kind in (Source, *Source.__subclasses__(), *SERVICES.values()):
        monkeypatch.setattr(kind, "pause", lambda *_: 0)
    monkeypatch.setattr(fetching, "BACKOFF", 0.01)


@contextmanager
def service(monkeypatch, name, answer):
    with serving(answer) as site:
        monkeypatch.setenv(SERVICES[name].variable("URL"), site.url)
        if SERVICES[name].KEYS_AT:
            monkeypatch.setenv(SERVICES[name].variable("KEY"), KEY)
        yield site


@contextmanager
def freesound(monkeypatch, sounds=None):
    """The other services lead to the same mock, so that nothing can leave this machine."""
    hurry(monkeypatch)
    with service(monkeypatch, "freesound", MockFreesound(sounds or zorks())) as site:
        for other in SERVICES.values():
            monkeypatch.setenv(other.variable("URL"), site.url)
        monkeypatch.setenv("EARWITNESS_CONTACT", "operator@example.org")
        yield site


def web_of(source, pacer=None, transport=None):
    return Web(source.manners, pacer or Pacer(), threading.Event(), transport)


def rss(addresses, channel=f"<copyright>{BY}</copyright>"):
    items = (
        f"<item><title>{escape(one.rpartition('/')[2])}</title>"
        f"<enclosure url={quoteattr(one)} type='audio/wav'/></item>"
        for one in addresses
    )
    return (
        f"<rss version='2.0'><channel><title>A show</title>{channel}{''.join(items)}</channel></rss>".encode()
    )


def podcast(files, more=()):
    """Serves /feed, which lists the files by name, and `more` addresses. A file is bytes, or an answer."""

    def answer(request):
        if request.path == "/feed":
            return Answer(rss([*more, *(f"{request.origin}/{name}" for name in files)]))
        file = files[request.path[1:]]
        file = file() if callable(file) else file
        return file if isinstance(file, Answer) else Answer(file)

    return serving(answer)


def stocked_crawl(folder):
    """Three buzzers from a folder beside the library at `folder`."""
    (sounds := folder.with_name(f"{folder.name}-sounds") / "zork").mkdir(parents=True)
    for seed in range(3):
        (sounds / f"take {seed}.wav").write_bytes(buzz(seed))
    return crawl(sounds.parent, keep=3, library=folder)
