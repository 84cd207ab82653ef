"""A browser tab on the dashboard, and what the tests ask of it."""

from urllib.parse import urlsplit

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.server.hosts import TOKEN

PATIENCE = 120_000  # milliseconds
MARKUP = "x <img src=x onerror=alert(1)> <b>bold"
# Notes each piece of audio that is started: when on the audio clock, from where in it, and its samples.
EAVESDROP = """
window.started = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, length) {
  started.push({ when, offset, buffer: this.buffer });
  start.call(this, when, offset, length);
};
"""
STARTED = """async (count) => {
  while (started.length < count) await new Promise(requestAnimationFrame);
  const samples = (buffer) => buffer.getChannelData(0).subarray(0, 5 * buffer.sampleRate).join();
  return started.splice(0).slice(0, count)
    .map(({ when, offset, buffer }) => [when - offset, buffer.sampleRate, samples(buffer)]);
}"""


class Visit:
    def __init__(self, context):
        self.page, self.errors = context.new_page(), []
        context.set_default_timeout(PATIENCE)
        self.page.add_init_script(EAVESDROP)
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("dialog", lambda dialog: (self.errors.append(dialog.message), dialog.dismiss()))
        self.page.on("request", self._check_local)

    def _check_local(self, request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1", "localhost"):
            self.errors.append(request.url)

    def enter(self, host, address="#/"):
        self.url = host.url
        self.page.context.request.post(f"{host.url}/sign-in", form={"token": TOKEN})
        return self.go(address)

    def go(self, address):
        self.page.goto("about:blank")
        self.page.goto(f"{self.url}/{address}")
        return self.settled()

    def settled(self):
        expect(self.page.locator("main > *").first).to_be_attached()
        expect(self.page.locator(".loading, [aria-busy=true]")).to_have_count(0)
        return self.page

    def refused(self, status):
        """Chromium logs each refusal, also one that the page has asked for and shows."""
        assert self.errors and all(str(status) in error for error in self.errors), self.errors
        self.errors.clear()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def point_at(self, source, second, duration):
        lane = self.page.get_by_role("img", name=f"Events of {source}", exact=True)
        lane.scroll_into_view_if_needed()
        box = lane.bounding_box()
        return box["x"] + box["width"] * second / duration, box["y"] + box["height"] / 2

    def heard(self, count=1):
        """The next pieces that are started, each as (time on the audio clock of its start, rate, samples)."""
        pieces = self.page.evaluate(STARTED, count)
        return [(at, rate, np.fromstring(samples, sep=",")) for at, rate, samples in pieces]

    def faults(self):
        """What axe finds to be serious, and whatever sticks out at the side."""
        self.settled()
        found = Axe().run(self.page).response["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        wide = self.page.evaluate("document.documentElement.scrollWidth > innerWidth")
        return [(one["id"], node["html"]) for one in serious for node in one["nodes"]] + ["too wide"] * wide

    def holds_no_markup(self):
        return not self.page.locator("main img, main b, dialog img, dialog b, .toasts img").count()


def likeness(piece, wave, rate):
    """The correlation of a piece's first seconds with a wave's."""
    _, own_rate, samples = piece
    own = np.interp(np.arange(4 * rate) / rate, np.arange(len(samples)) / own_rate, samples)
    return np.corrcoef(own, wave[: 4 * rate])[0, 1]
