"""One recording, with the real models: from an empty library to its scene, corrected, found and exported."""

import io
import re

import pytest
import soundfile
from playwright.sync_api import expect

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.services.archive import digest
from tests.builders import GARAGE
from tests.dashboard.visits import MARKUP, likeness

NAME, SECONDS = f"{MARKUP}.flac", 24
COLOURS = """(canvas) =>
  new Set(new Uint32Array(canvas.getContext("2d").getImageData(0, 0, 600, 150).data.buffer)).size"""


def stem(host, name):
    content = host.http.get(f"/api/scenes/{digest(GARAGE)}/stems/{name}").content
    return soundfile.read(io.BytesIO(content))[0]


def test_a_recording_is_uploaded_heard_corrected_found_and_exported(visit, host, gate, tmp_path):
    page = visit.page
    page.goto(f"{host.url}/sign-in?code={host.service.access.code}")
    expect(page.get_by_role("button", name="Analyse the example")).to_be_visible()
    assert visit.faults() == []

    upload = {"name": NAME, "mimeType": "audio/flac", "buffer": GARAGE.read_bytes()}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.locator(".tray li")).to_have_text(f"{NAME}Held")
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.5")
    assert visit.faults() == [] and visit.holds_no_markup()
    gate.set()
    expect(page.locator(".card")).to_contain_text("Two people talk")
    page.locator(".card").get_by_role("link", name=NAME).click()

    expect(page.locator(".turn").first).to_contain_text("Speaker 1")
    scene = host.client.scene(digest(GARAGE))
    ids = {name: id for id, name in scene.names().items()}
    expect(page.locator(".lane.source")).to_have_count(len(ids) + 1)
    expect(page.locator(".graph .source")).to_have_count(len(ids))
    expect(page.locator(".lane.source").first).to_contain_text("sounds male")
    assert visit.faults() == []
    assert page.get_by_role("img", name="Spectrogram").evaluate(COLOURS) > 100

    page.mouse.click(*visit.point_at("Speaker 1", 2, SECONDS))
    assert likeness(visit.heard()[0], read_whole(GARAGE), RATE) > 0.99
    expect(page.locator(".turn[aria-current]")).to_contain_text("battery")
    expect(page.get_by_role("timer")).to_have_text(f"0:{scene.sources[0].events[0].end:04.1f}")

    visit.press("Solo Music")
    expect(page.get_by_role("button", name="Solo Music")).to_have_attribute("aria-pressed", "true")
    page.evaluate("started.length = 0")
    page.keyboard.press("Home")
    page.keyboard.press("Space")
    first, second = visit.heard(2)
    page.keyboard.press("Space")
    music = stem(host, ids["Music"])
    assert likeness(first, music, RATE) > 0.99 > 0.5 > likeness(first, read_whole(GARAGE), RATE)
    assert likeness(second, music[5 * RATE :], RATE) > 0.99 and second[0] - first[0] >= 5 - 1e-6
    visit.press("Solo Music")
    visit.press("Mute Speaker 1")
    expect(page.locator(".lane.silent")).to_have_count(1)
    page.evaluate("started.length = 0")
    page.keyboard.press("Home")
    page.keyboard.press("Space")
    assert likeness(visit.heard()[0], read_whole(GARAGE) - stem(host, ids["Speaker 1"]), RATE) > 0.99
    page.keyboard.press("Space")
    with page.expect_download() as download:
        visit.press("Download the stem of Music")
    assert soundfile.read(download.value.path())[0] == pytest.approx(music)

    with page.expect_download() as download:
        page.get_by_text("Export", exact=True).click()
        page.get_by_role("link", name="Web page with audio").click()
    download.value.save_as(tmp_path / "scene.html")
    page.get_by_role("tab", name="Trace").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("Transcribed Speaker 1, Speaker 2")

    page.mouse.click(*visit.point_at("Engine", 18, SECONDS))
    visit.press("Find similar")
    expect(page.get_by_role("tabpanel").get_by_role("link").first).to_be_visible()
    visit.press("Teach")
    page.get_by_label("Its name").fill("our old van")
    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="Events of our old van")).to_be_visible()
    assert [lesson.label for lesson in host.client.taught()] == ["our old van"]

    page.get_by_role("link", name="Library").click()
    page.get_by_role("searchbox").fill('"check the oil"')
    page.locator(".hits").get_by_role("link").click()
    expect(page.get_by_role("region", name="Selection")).to_contain_text("Speaker 2")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"0:1[78]"))

    page.get_by_role("link", name="Query").click()
    page.get_by_role("button", name="overruled").click()
    page.get_by_role("region", name="Results").get_by_role("link").first.click()
    expect(page.get_by_role("region", name="Selection")).to_contain_text("our old van")

    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((tmp_path / "scene.html").as_uri())
    expect(page.get_by_role("heading", level=1)).to_contain_text("onerror=alert(1)")
    visit.press("Solo Music")
    visit.press("Play")
    assert likeness(visit.heard()[0], music, RATE) > 0.9
    assert page.get_by_role("img", name="Spectrogram").evaluate(COLOURS) > 100
    assert visit.faults() == [] and not [url for url in asked if url.startswith("http")]


def test_the_empty_library_offers_the_example_and_a_bad_file_says_why(visit, host, gate):
    page = visit.enter(host)
    visit.press("Analyse the example")
    expect(page.locator(".tray li")).to_have_text("garage.opusHeld")
    page.reload()
    visit.press("Cancel garage.opus")
    expect(page.locator(".tray li")).to_contain_text("Cancelled")
    drop = """() => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(["no audio"], "notes.txt"));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(drop)
    expect(page.locator(".tray .failed")).to_contain_text("notes.txt")
    visit.refused(422)
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("group", name="Jobs")).to_contain_text("garage.opusCancelled")
