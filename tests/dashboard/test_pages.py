"""Each page, on made-up scenes that have real audio."""

import re

import pytest
from playwright.sync_api import expect

from tests import archives
from tests.dashboard.scenes import on_file
from tests.dashboard.visits import MARKUP
from tests.kennels import kennel, truth_of
from tests.server.hosts import TOKEN, Host, clip
from tests.shelves import cast, id_of, stock, village

SECONDS = 20
SAID = f"{MARKUP} </script><script>alert(2)</script>"


def yard(folder):
    """Returns the id of a recording with markup in its name, its place and its words."""
    (path := folder / f"{MARKUP}.wav").write_bytes(clip(seconds=SECONDS))
    sources = cast("Speech", (1, 4), text=SAID), cast("Dog", (6, 8), (14, 16), confidence=0.6)
    return on_file(folder, path, SECONDS, *sources, start="2026-05-03T10:00Z", place=MARKUP)


@pytest.fixture(scope="module")
def busy_host(tmp_path_factory):
    """46 scenes, the yard last. No test changes it."""
    kennel(folder := tmp_path_factory.mktemp("busy"))
    stock(folder, *village())
    id = yard(folder)
    with Host(folder) as running:
        running.yard = id
        running.http.post(
            "/api/ontology/concepts", json={"label": MARKUP, "parent": "Dog"}
        ).raise_for_status()
        running.client.label(id, MARKUP, start=10, end=13)
        yield running


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 360)])
def test_every_page_is_accessible_and_shows_markup_as_text(visit, busy_host, scheme, width, tmp_path):
    page = visit.page
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"{busy_host.url}/sign-in")
    assert visit.faults() == []
    visit.enter(busy_host, "#/?text=bold")
    expect(page.locator(".card h2")).to_have_text(f"{MARKUP}.wav")
    expect(page.locator(".hits")).to_contain_text(SAID)
    assert visit.faults() == [] and visit.holds_no_markup()

    visit.go(f"#/scene/{busy_host.yard}?t=10&end=13")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{MARKUP}.wav")
    expect(page.locator(".turn")).to_contain_text(SAID)
    expect(page.get_by_role("region", name="Selection")).to_contain_text(MARKUP)
    for tab in ("Graph", "Sources", "Events", "Corrections"):
        page.get_by_role("tab", name=tab).click()
        expect(page.get_by_role("tabpanel")).to_contain_text(MARKUP)
        assert visit.faults() == [] and visit.holds_no_markup()
    visit.press("Rename")
    page.get_by_label("What is heard").fill("x <img")
    expect(page.locator(".suggestions")).to_contain_text(MARKUP)
    assert visit.faults() == [] and visit.holds_no_markup()

    visit.go("#/query")
    page.get_by_role("textbox").fill(
        "SELECT * { ?scene ew:hasSource/ew:hasEvent [ ew:text ?text ; ew:start ?start ] }"
    )
    visit.press("Run")
    expect(page.get_by_role("cell", name=SAID)).to_be_visible()
    assert visit.faults() == [] and visit.holds_no_markup()
    for address in ("#/ontology?concept=Dog", "#/overview"):
        expect(visit.go(address).locator("main")).to_contain_text(MARKUP)
        assert visit.faults() == [] and visit.holds_no_markup()

    (tmp_path / "page.html").write_text(busy_host.client.export(busy_host.yard, "html"), "utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator(".turn")).to_contain_text(SAID)
    expect(page).to_have_title(f"{MARKUP}.wav · Earwitness")
    assert visit.holds_no_markup()


def test_the_policy_stops_what_would_get_in(visit, busy_host):
    page = visit.enter(busy_host)
    for attempt in ("document.body.innerHTML = '<b>'", "document.createElement('script').text = 'alert(3)'"):
        assert (
            page.evaluate(f"() => {{ try {{ {attempt} }} catch (error) {{ return error.name }} }}")
            == "TypeError"
        )
    visit.refused("Trusted")


def test_the_library_is_filtered_sorted_and_paged(visit, busy_host):
    page = visit.enter(busy_host)
    names = page.locator(".card h2")
    expect(names).to_have_count(25)
    visit.press("Next")
    expect(page.locator(".pager")).to_contain_text("26\u201346 of 46")
    page.get_by_label("Concept").fill("Vehicle")
    page.get_by_label("Sort").select_option("First recorded")
    expect(names).to_have_text(["night.wav", "elsewhere.wav", "noon.wav"])
    page.get_by_label("From").fill("2026-05-02")
    expect(names).to_have_text(["noon.wav"])
    page.reload()
    expect(names).to_have_text(["noon.wav"])
    page.get_by_label("Use case").select_option("home care")
    visit.press("Clear the filters")
    expect(names).to_have_count(25)
    page.keyboard.press("/")
    page.keyboard.type("dog while it rains")
    expect(names).to_have_text(["wet.wav", "soaked.wav"])
    page.get_by_role("searchbox").blur()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".spectrogram")).to_contain_text("it is gone")  # the rest of the scene still works
    expect(page.get_by_role("img", name="Events of Rain")).to_be_visible()
    visit.refused(410)


def test_events_are_corrected_by_keyboard_and_pointer_and_corrections_are_undone(visit, host):
    def events(name):
        scene = host.client.scene(id)
        return [(e.start, e.end, bool(e.label)) for s, e in scene.timeline() if scene.names()[s.id] == name]

    def done(message):
        expect(page.locator(".toast")).to_contain_text(message)

    page = visit.enter(host, f"#/scene/{(id := yard(host.folder))}")
    page.keyboard.press("n")
    page.keyboard.press("w")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.keyboard.press("Enter")
    done("Named")
    expect(page.locator(".turn strong")).to_have_text(MARKUP)
    page.keyboard.press("n")
    page.keyboard.press("c")
    done("Confirmed Dog")
    assert events("Dog") == [(6, 8, True), (14, 16, False)]

    page.mouse.move(*visit.point_at("Dog", 8, SECONDS))
    page.mouse.down()
    page.mouse.move(*visit.point_at("Dog", 9.5, SECONDS), steps=3)
    page.mouse.up()
    done("Moved Dog")
    page.keyboard.press("e")
    page.get_by_label("Start").fill("0:05.5")
    page.keyboard.press("Enter")
    done("0:05.5")
    assert events("Dog")[0] == (5.5, 9.5, True)

    page.keyboard.press("n")
    page.keyboard.press("r")
    page.get_by_label("What is heard").fill("kitten")
    page.locator(".suggestions").get_by_role("button", name=re.compile("^Cat")).first.click()
    done("Renamed to Cat")
    assert events("Cat") == [(14, 16, True)]
    page.keyboard.press("x")
    done("Rejected Cat")
    assert events("Cat") == []
    page.keyboard.press("u")
    done("Taken back")
    assert events("Cat") == [(14, 16, True)]

    page.mouse.move(*visit.point_at("Dog", 17, SECONDS))
    page.mouse.down()
    page.mouse.move(*visit.point_at("Dog", 19, SECONDS), steps=3)
    page.mouse.up()
    page.keyboard.press("l")
    page.get_by_label("What is heard").fill("zorkmid")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("No concept is called")
    visit.refused(422)
    page.get_by_label("Add it as a new concept").check()
    page.get_by_role("dialog").get_by_role("button", name="Label").click()
    done("Labelled as zorkmid")
    assert events("zorkmid") == [(17, 19, True)]

    page.keyboard.press("z")
    expect(page.get_by_label("Scroll through time")).to_have_attribute("aria-valuetext", "0:16.8 to 0:19.2")
    page.get_by_role("tab", name="Corrections").click()
    page.get_by_role("button", name="Withdraw").first.click()
    expect(page.get_by_role("img", name="Events of zorkmid")).to_have_count(0)
    assert host.client.search(MARKUP)[0].name == MARKUP and visit.holds_no_markup()


def test_a_query_shows_its_error_in_place_and_its_rows_lead_to_the_moment(visit, busy_host):
    page = visit.enter(busy_host, "#/query")
    page.get_by_role("textbox").fill("SELECT ?path\nWHERE { ?scene ew:path ?path } LIMT 3")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("line 2")
    expect(page.locator(".editor mark")).to_have_text("LIMT")
    visit.refused(400)
    for query, shown in (("ASK { ?s ew:path ?p }", "Yes"), ("DESCRIBE ew:Scene", "Class")):
        page.get_by_role("textbox").fill(query)
        visit.press("Run")
        expect(page.get_by_role("region", name="Results")).to_contain_text(shown)
    page.get_by_role("button", name="anger").click()
    link = page.get_by_role("region", name="Results").get_by_role("link")
    expect(link).to_have_attribute("href", f"#/scene/{id_of('talk')}?t=1")


def test_a_proposal_is_heard_rejected_and_accepted(visit, tmp_path):
    kennel(tmp_path)
    with Host(tmp_path) as host:
        page = visit.enter(host, "#/ontology")
        page.get_by_role("searchbox").fill("dog")
        expect(page.locator(".tree li").filter(has_text=re.compile(r"^Dog\d"))).to_have_text("Dog12")
        visit.press("Dog")
        page.get_by_role("region", name="Concept").get_by_role("button", name="Play").first.click()
        assert abs(visit.heard()[0][2]).max() > 0.1
        visit.press("Reject")
        expect(page.get_by_text("No proposals")).to_be_visible()
        visit.press("Undo")
        visit.press("Accept")
        page.get_by_label("Name", exact=True).fill("tent zip")
        page.keyboard.press("Enter")
        expect(page.locator(".toast")).to_contain_text("Added tent zip")
        page.get_by_role("searchbox").fill("tent zip")
        expect(page.locator(".tree li")).to_have_text("tent zip12")
        page.goto("about:blank")


def test_questions_are_answered_by_a_named_rater(visit, tmp_path):
    kennel(tmp_path)
    with Host(tmp_path) as host:
        page = visit.enter(host, "#/label")
        visit.press("Your name")
        page.get_by_role("textbox", name="Your name").fill("rater 1")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Answering as rater 1")).to_be_visible()
        assert visit.faults() == []
        name = (link := page.locator(".question").get_by_role("link")).inner_text()
        page.get_by_label("Something else").fill(truth_of(name))
        page.keyboard.press("Enter")
        expect(link).not_to_have_text(name)
        assert abs(visit.heard()[0][2]).max() > 0.1
        [card] = host.http.get("/api/scenes", params={"text": name, "sort": "name", "limit": 1}).json()[
            "items"
        ]
        assert truth_of(name) in card["labels"][0].lower()
        visit.press("Back")
        expect(link).to_have_text(name)
        page.reload()
        expect(page.get_by_role("group", name="Raters")).to_contain_text("rater 1")
        page.goto("about:blank")


def test_a_crawl_is_started_and_shows_its_graph_and_finds(visit, host, monkeypatch):
    expect(visit.enter(host, "#/crawl").get_by_role("button", name="Start")).to_be_disabled()
    with archives.freesound(monkeypatch):
        page = visit.go("#/crawl")
        page.get_by_label("Search for").fill("zork")
        page.get_by_label("Clips to keep").fill("2")
        visit.press("Start")
        expect(page.get_by_role("heading", name="zork Done")).to_be_visible()
    expect(page.locator("li.clip")).to_have_count(2)
    expect(page.locator(".crawl-graph circle.kept")).to_have_count(2)
    assert visit.faults() == []
    page.locator("li.clip").get_by_role("link").first.click()
    expect(page.get_by_role("img", name="Spectrogram")).to_be_visible()
    visit.settled()


def test_a_link_from_another_site_signs_in_with_one_click(visit, host):
    page, link = visit.page, f"{host.url}/sign-in?code={host.service.access.code}"
    page.goto(f"http://localhost:{host.port}/sign-in")  # which is not the site 127.0.0.1
    page.evaluate("(href) => Object.assign(document.createElement('a'), { href }).click()", link)
    expect(page.get_by_role("heading", name="Library")).to_be_visible()
    visit.settled().context.clear_cookies()
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    page.get_by_label("Token").fill(TOKEN)
    visit.press("Sign in")
    expect(page.get_by_role("heading", name="Library")).to_be_visible()
    visit.refused(401)


def test_a_page_says_when_the_server_is_away_and_recovers(visit, busy_host):
    page = visit.enter(busy_host)
    page.context.set_offline(True)
    visit.press("Next")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.context.set_offline(False)
    visit.press("Try again")
    expect(page.locator(".card")).to_have_count(21)
    visit.refused("ERR_INTERNET_DISCONNECTED")
