"""Each source against a mock of its documented paging, throttling, empty and error replies."""

import pytest

from benchmarks.mock_site import BY, KEY, Answer, MockFreesound, Sound, serving
from earwitness import EarwitnessError
from earwitness.agents.interpretation.crawl.crawler import STRIKES, Crawler
from earwitness.agents.interpretation.crawl.fetching import FetchError
from earwitness.agents.interpretation.crawl.licences import is_allowed, licence_of
from earwitness.agents.interpretation.crawl.sources import SERVICES
from earwitness.agents.interpretation.crawl.sources.feed import Feed
from earwitness.library.plans import Credit, Step
from earwitness.services.logbook import open_source
from tests.archives import rss, service, web_of

COUNT = 120  # dogs in each mock, which is three pages


class Clock:
    """A pacer that lets everyone in, and notes the pause that ends each turn."""

    def __init__(self):
        self.pauses = []

    def enter(self, host):
        self.pauses.append(None)
        return True

    def hold(self, host, seconds):
        self.pauses[-1] = seconds


def commons(request):
    query = request.query
    assert (query["action"], query["generator"], query["gsrnamespace"]) == ("query", "search", "6")
    if query["gsrsearch"] != "filetype:audio dog":
        return Answer({"batchcomplete": ""})
    start, size = int(query.get("gsroffset", 0)), int(query["gsrlimit"])
    assert not start or query["continue"] == "gsroffset||"
    said = {
        "LicenseShortName": "CC BY 4.0",
        "Artist": '<a href="//x.example">recordist 1</a>',
        "Categories": "Dog|CC-BY-4.0",
    }
    said = {name: {"value": value} for name, value in said.items()}

    def page(id):
        info = {
            "url": f"{request.origin}/{id}.ogg",
            "descriptionurl": f"{request.origin}/File:{id}",
            "extmetadata": said,
        }
        return {"pageid": id, "title": f"File:dog {id}.ogg", "imageinfo": [info]}

    more = (
        {"continue": {"gsroffset": start + size, "continue": "gsroffset||"}} if start + size < COUNT else {}
    )
    return Answer({"query": {"pages": {id: page(id) for id in range(COUNT)[start : start + size]}}} | more)


def archive(request):
    query = request.query
    assert (request.path, query["output"]) == ("/advancedsearch.php", "json")
    ids = range(COUNT if query["q"] == "mediatype:audio AND (dog)" else 0)
    start, fields = (
        (int(query["page"]) - 1) * int(query["rows"]),
        {v for k, v in query.items() if k.startswith("fl[")},
    )
    docs = [
        {
            "identifier": f"item{id}",
            "title": f"dog {id}",
            "creator": ["recordist 1"],
            "subject": ["dog"] if id % 2 else "dog;",
            "licenseurl": BY,
        }
        for id in ids[start : start + int(query["rows"])]
    ]
    return Answer({"response": {"numFound": len(ids), "docs": [{k: doc[k] for k in fields} for doc in docs]}})


def recording(id, **more):
    fields = {
        "id": str(id),
        "gen": "Canis",
        "sp": "familiaris",
        "en": "Dog",
        "rec": "recordist 1",
        "type": "call",
    }
    return fields | {"file": f"//x.example/{id}/download", "lic": BY.removeprefix("http:"), "also": []} | more


def xeno_canto(request):
    query = request.query
    if query.get("key") != KEY:
        return Answer({"error": "client_error", "message": "Missing or invalid 'key' parameter."}, 401)
    if ":" not in query["query"] or not 50 <= int(query["per_page"]) <= 500:
        return Answer({"error": "client_error", "message": "Queries need tags."}, 400)
    ids, page, size = (
        range(COUNT if query["query"] == 'en:"dog"' else 0),
        int(query["page"]),
        int(query["per_page"]),
    )
    found = list(map(recording, ids[(page - 1) * size : page * size]))
    return Answer(
        {
            "numRecordings": str(len(ids)),
            "page": page,
            "numPages": max(1, -(-len(ids) // size)),
            "recordings": found,
        }
    )


def feed(request):
    start = int(request.query.get("from", 0))
    older = f"<link xmlns='http://www.w3.org/2005/Atom' rel='next' href='?from={start + 50}'/>" * (
        start + 50 < COUNT
    )
    about = f"<managingEditor>recordist 1</managingEditor><copyright>CC BY 4.0</copyright>{older}"
    return Answer(rss([f"/dog{id}" for id in range(COUNT)[start : start + 50]], about))


MOCKS = {
    "freesound": MockFreesound([Sound(f"dog {id}", ["dog"], bytes) for id in range(COUNT)]),
    "commons": commons,
    "archive": archive,
    "xeno-canto": xeno_canto,
    "feed": feed,
}


@pytest.fixture
def mocked(monkeypatch, request):
    """Opens a source whose first replies are the given ones, as a function that lists a page."""

    def opened(name, *first):
        answers, clock = iter(first), Clock()

        def answer(asked):
            return next(answers, None) or MOCKS[name](asked)

        mock = serving(answer) if name == "feed" else service(monkeypatch, name, answer)
        site = mock.__enter__()
        request.addfinalizer(lambda: mock.__exit__(None, None, None))
        crawler = Crawler([open_source(f"{site.url}/feed" if name == "feed" else name)], clock, None)

        def take(words="dog", cursor=""):
            return crawler.take(Step(kind="query", source=0, words=words, cursor=cursor))

        take.crawler, take.pauses, take.requests = crawler, clock.pauses, site.requests
        return take

    return opened


@pytest.mark.parametrize("name", MOCKS)
def test_paging_lists_each_recording_once_with_its_credit(mocked, name):
    take, cursor, credits = mocked(name), "", []
    while cursor is not None:
        page = take(cursor=cursor).page
        cursor, credits = page.cursor, credits + [listing.credit for listing in page.listings]
    assert (len(credits), len({credit.url for credit in credits}), len(take.requests)) == (COUNT, COUNT, 3)
    assert {(one.author, one.licence) for one in credits} == {("recordist 1", "CC BY 4.0")}
    assert {one.tags for one in credits} == {() if name == "feed" else ("dog",)}
    assert all(one.headers["user-agent"].startswith("earwitness/") for one in take.requests)


@pytest.mark.parametrize("name", MOCKS)
def test_an_empty_reply_is_no_error(mocked, name):
    haul = mocked(name, *[Answer(rss([]))] * (name == "feed"))("unicorn")
    assert (haul.page.listings, haul.page.cursor, haul.problem) == ([], None, "")


def throttled(rate):
    return Answer(
        {"detail": f"Request was throttled because of exceeding a request limit rate ({rate})"}, 429
    )


@pytest.mark.parametrize(
    ("name", "answer", "pause"),
    [
        *((name, Answer(status=429, headers={"Retry-After": "17"}), 17) for name in MOCKS),
        ("freesound", throttled("60/minute"), 30),
        ("commons", Answer({"error": {"code": "maxlag"}}, headers={"Retry-After": "9"}), 9),
        ("archive", Answer(b"<html>Bad gateway", 502), 1),
        ("xeno-canto", Answer({"error": "too_many_requests", "message": "Slow down"}, 429), 5),
    ],
)
def test_throttling_holds_the_host_and_the_request_is_made_again(mocked, name, answer, pause):
    take = mocked(name, answer)
    assert len(take().page.listings) == 50
    assert (len(take.requests), take.pauses[0]) == (2, pause)


@pytest.mark.parametrize(
    ("name", "answer", "cause", "strikes"),
    [
        ("freesound", Answer({"detail": "Invalid token."}, 401), "EARWITNESS_FREESOUND_KEY", STRIKES),
        ("freesound", throttled("2000/day"), "2000/day", STRIKES),
        ("freesound", Answer({"detail": "The API credential has been suspended"}, 429), "suspended", STRIKES),
        ("freesound", Answer({"detail": "Not found."}, 404), "Not found", 0),
        ("commons", Answer(b"Set a user agent", 403), "EARWITNESS_CONTACT", STRIKES),
        ("commons", Answer({"error": {"code": "search-error", "info": "Too complex"}}), "Too complex", 0),
        ("archive", Answer({"error": "a group is empty"}), "a group is empty", 0),
        (
            "xeno-canto",
            Answer({"error": "client_error", "message": "Invalid"}, 401),
            "XENO_CANTO_KEY",
            STRIKES,
        ),
        (
            "xeno-canto",
            Answer({"error": "client_error", "message": f"No tag in key={KEY}"}, 400),
            "No tag",
            0,
        ),
        ("feed", Answer(status=410), "HTTP 410", 0),
        ("feed", Answer(b"<html><body>Welcome</body></html>"), "no RSS or Atom", 0),
        *(
            (name, Answer(body), "not of the shape", 0)
            for name in SERVICES
            for body in (b"<html>", b"[1]", b"[" * 10**5)
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_error_is_told_with_its_cause_and_not_asked_again(mocked, name, answer, cause, strikes):
    haul = (take := mocked(name, answer))()
    assert cause in haul.problem and KEY not in haul.problem
    assert (haul.page, haul.strikes, len(take.requests)) == (None, strikes, 1)


@pytest.mark.parametrize("name", MOCKS)
def test_a_server_that_keeps_failing_is_asked_three_times(mocked, name):
    haul = (take := mocked(name, *[Answer(status=500)] * 9))()
    assert ("HTTP 500" in haul.problem, haul.strikes, len(take.requests)) == (True, 1, 3)


def test_freesound_gives_similar_sounds_and_the_authors_wishes(mocked):
    listings = (take := mocked("freesound"))().page.listings
    assert [one.credit.wishes for one in listings[:2]] == ["", "no-gen-ai"]
    assert take.crawler.take(Step(kind="related", source=0, listing=listings[7])).page.listings
    assert take.requests[-1].query["similar_to"] == "7"


def test_commons_is_asked_at_the_pace_that_its_contact_allows(mocked, monkeypatch):
    monkeypatch.delenv("EARWITNESS_CONTACT", raising=False)
    assert SERVICES["commons"]().pause(0.1, 1000) == 60 / 10
    monkeypatch.setenv("EARWITNESS_CONTACT", "operator@example.org")
    (take := mocked("commons"))()
    assert "(operator@example.org) httpx/" in take.requests[0].headers["user-agent"]
    pause = take.crawler.sources[0].pause
    assert (pause(0.1, 1000), pause(1.5, 1000), pause(2, 100e6)) == (60 / 200, 5, 30)


def test_commons_leaves_out_midi_and_survives_missing_fields(mocked):
    def page(**info):
        return {
            "title": "File:a.ogg",
            "imageinfo": [{"url": "/a", "descriptionurl": "http://x.example/a"} | info],
        }

    unfree = {"NonFree": {"value": "true"}, "LicenseShortName": {"value": "CC0"}}
    pages = [
        page(mime="audio/midi"),
        {"title": "File:gone"},
        page(),
        page(extmetadata=[]),
        page(extmetadata=unfree),
    ]
    listings = mocked("commons", Answer({"query": {"pages": dict(enumerate(pages))}}))().page.listings
    assert [one.credit.licence for one in listings] == ["", "", "Not free"]


def test_an_archive_item_gives_one_small_file_for_each_recording(mocked, tmp_path):
    files = [
        {"name": "a #1.flac", "source": "original", "size": "9000"},
        {"name": "a #1.mp3", "source": "derivative", "original": "a #1.flac", "size": "900"},
        {"name": "b.wav", "size": "9000"},
        {"name": "c.wav", "size": str(2**40)},
        {"name": "d.mp3", "private": "true"},
        {"name": "cover.jpg"},
    ]
    item = Answer({"metadata": {"identifier": "item0", "title": "Dogs", "licenseurl": BY}, "files": files})
    [listing, *_] = mocked("archive")().page.listings
    crawler = (
        take := mocked(
            "archive", item, Answer(b"audio"), item, Answer({}), Answer({"is_dark": True, "files": files})
        )
    ).crawler
    [source], [web] = crawler.sources, crawler.webs
    assert source.fetch(web, listing, tmp_path / "a").read_bytes() == b"audio"
    assert [one.path for one in take.requests] == ["/metadata/item0", "/download/item0/a #1.mp3"]
    [other] = source.related(web, listing.like, "").listings
    assert (other.credit.title, other.credit.licence) == ("b (Dogs)", "CC BY 4.0") and other.file.endswith(
        "/b.wav"
    )
    for _ in ("unknown", "dark"):
        with pytest.raises(FetchError, match="holds no audio"):
            source.fetch(web, listing, tmp_path / "a")


def test_xeno_canto_gets_tags_and_its_restricted_species_are_left_out(mocked):
    hidden = [recording(1, file=""), recording(2, _meta={"redacted_fields": {"file": "restricted_species"}})]
    take = mocked("xeno-canto", Answer({"numPages": 1, "recordings": [*hidden, recording(3)]}))
    [listing] = take('sp:"larus fuscus" q:A').page.listings
    assert (listing.credit.title, listing.like) == ("XC3 Dog (Canis familiaris) call", "gen:Canis")
    assert take("").page and take.requests[0].query["query"] == 'sp:"larus fuscus" q:A'


def test_an_episodes_licence_goes_before_its_feeds():
    items = [
        "",
        "<podcast:license>cc-by-nc-4.0</podcast:license>",
        "<podcast:license url='https://x.example/terms'>ours</podcast:license>",
        "<creativeCommons:license>http://creativecommons.org/licenses/by-nd/3.0/</creativeCommons:license>",
        "<copyright>All rights reserved</copyright>",
    ]
    spaces = "xmlns:podcast='https://podcastindex.org/namespace/1.0' "
    spaces += "xmlns:creativeCommons='http://backend.userland.com/creativeCommonsRssModule'"
    body = "".join(f"<item>{item}<enclosure url='{at}.mp3'/></item>" for at, item in enumerate(items))
    body = f"<rss version='2.0' {spaces}><channel><copyright>CC0</copyright>{body}<item/></channel></rss>"
    with serving(lambda _: Answer(body.encode())) as site:
        listings = (source := Feed(f"{site.url}/show/feed")).search(web_of(source), "", "").listings
    names = ["CC0", "CC BY-NC 4.0", "https://x.example/terms", "CC BY-ND 3.0", "All rights reserved"]
    assert [one.credit.licence for one in listings] == names and listings[0].file == f"{site.url}/show/0.mp3"


def test_a_reply_that_names_a_local_feed_file_is_not_opened(mocked, tmp_path):
    (path := tmp_path / "private.xml").write_bytes(rss(["/dog"]))
    assert "no RSS" in mocked("feed", Answer(bytes(path)))().problem


def test_a_folder_is_searched_by_the_names_of_its_files_and_subfolders(tmp_path):
    for name in ("Dogs/a.wav", "street/dog_02.mp3", "street/hotdog.wav", "street/dog.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("not read yet")
    found = (folder := open_source(str(tmp_path))).search(None, "dog", "").listings
    assert sorted(one.credit.tags for one in found) == [("dogs",), ("street", "dog")]
    assert {folder.fetch(None, one, None).name for one in found} == {"a.wav", "dog_02.mp3"}


@pytest.mark.parametrize(
    ("stated", "name", "least"),
    [
        (["http://creativecommons.org/publicdomain/zero/1.0/"], "CC0 1.0", "open"),
        (["https://creativecommons.org/publicdomain/mark/1.0/"], "Public domain", "open"),
        (["https://creativecommons.org/licenses/by-sa/3.0/de/deed.en"], "CC BY-SA 3.0", "open"),
        (["", "Public domain"], "Public domain", "open"),
        (["", "© 2024, Creative Commons Attribution-ShareAlike 4.0"], "CC BY-SA 4.0", "open"),
        (["", "Creative Commons Attribution-NonCommercial"], "CC BY-NC", "noncommercial"),
        (["//creativecommons.org/licenses/by-nc-sa/4.0/"], "CC BY-NC-SA 4.0", "noncommercial"),
        (["http://creativecommons.org/licenses/sampling+/1.0/"], "CC Sampling+ 1.0", "noncommercial"),
        (["//creativecommons.org/licenses/by-nc-nd/2.5/"], "CC BY-NC-ND 2.5", "any"),
        (["", "CC BY-ND 4.0"], "CC BY-ND 4.0", "any"),
        (["", "Not in the public domain"], "Not in the public domain", "any"),
        (["https://x.example/creativecommons.org/licenses/by/4.0/"], None, "any"),
        ([], "", "any"),
    ],
)
def test_licences_are_read_and_only_the_open_ones_pass_by_default(stated, name, least):
    licence, levels = licence_of(*stated)["licence"], ["open", "noncommercial", "any"]
    assert licence == (stated[0] if name is None else name)
    assert [level for level in levels if is_allowed(licence, level)] == levels[levels.index(least) :]


def test_strangers_text_is_one_line_and_their_links_are_no_scripts():
    credit = Credit(
        source="a", url="javascript:alert(1)", title="a\n\x1b[2J\ud800" + "b" * 9999, tags=['-x" OR (y:*)']
    )
    assert (credit.url, credit.title[:7], len(credit.title), credit.tags) == ("", "a [2J b", 500, ("x or y",))


def test_a_missing_or_mangled_key_is_named_and_not_shown(monkeypatch):
    monkeypatch.delenv("EARWITNESS_FREESOUND_KEY", raising=False)
    with pytest.raises(EarwitnessError, match="needs a key in EARWITNESS_FREESOUND_KEY"):
        open_source("freesound")
    monkeypatch.setenv("EARWITNESS_FREESOUND_KEY", f"{KEY}\nmore")
    with pytest.raises(EarwitnessError, match="characters") as raised:
        open_source("freesound")
    assert KEY not in str(raised.value)
