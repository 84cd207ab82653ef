import pytest
from rdflib import Graph

from tests.kennels import kennel, truth_of
from tests.server.hosts import Host
from tests.shelves import cast, id_of, record, run, stock, village, violations

TALK, WET = (f"/api/scenes/{id_of(name)}" for name in ("talk", "wet"))
NAME = 'x <b>"&[/i]'


@pytest.fixture
def http(tmp_path):
    stock(tmp_path, *village())
    with Host(tmp_path) as host:
        yield host.http


@pytest.fixture
def kennel_host(tmp_path):
    kennel(tmp_path)
    with Host(tmp_path) as host:
        yield host


def outline(scene):
    return {s["concept"]["label"]: [(e["start"], e["end"]) for e in s["events"]] for s in scene["sources"]}


def test_corrections_are_made_listed_and_undone_one_by_one(http):
    before = http.get(WET).json()
    for said in (
        {"action": "confirm", "source": "s2"},
        {"action": "retime", "source": "s1", "start": 5, "end": 6, "to": [4, 7.5]},
        {"action": "rename", "source": "s1", "start": 50, "end": 51, "words": "cats", "by": "rater 1"},
        {"action": "reject", "source": "s3", "start": 30, "end": 32},
    ):
        scene = http.post(f"{WET}/corrections", json=said).raise_for_status().json()
    assert outline(scene) == {"Rain": [(0, 20)], "Dog": [(4, 7.5)], "Cat": [(50, 51)]}
    listed = http.get(f"{WET}/corrections").json()
    assert [one["action"] for one in listed] == ["confirm", "retime", "rename", "reject"]
    assert (listed[2]["text"], listed[2]["by"]) == ("Dog renamed to Cat", "rater 1")
    assert http.delete(f"{TALK}/corrections/{listed[1]['number']}").status_code == 404
    assert outline(http.delete(f"{WET}/corrections/{listed.pop(1)['number']}").json())["Dog"] == [(5, 6)]
    assert [http.delete(f"{WET}/corrections/{one['number']}").json() for one in listed][-1] == before


def test_a_speakers_name_shows_everywhere_as_text(http):
    scene = http.post(f"{TALK}/corrections", json={"action": "name", "source": "s2", "name": NAME}).json()
    assert [source["speaker"] for source in scene["sources"]] == [None, NAME, None]
    assert f"{NAME} and one other person talk".lower() in scene["description"].lower()
    exports = {one: http.get(f"{TALK}/exports/{one}").text for one in ("vtt", "rttm", "audacity", "turtle")}
    assert '<v x &lt;b&gt;"&amp;[/i]>' in exports["vtt"] and NAME.replace(" ", "_") in exports["rttm"]
    assert f"\t{NAME}: =1+1" in exports["audacity"]
    graph = Graph().parse(data=exports["turtle"])
    assert [str(name) for (name,) in graph.query("SELECT ?name { ?s ew:speaker ?name }")] == [NAME]
    assert not violations(graph)
    assert [hit["name"] for hit in http.get("/api/search", params={"text": "butter"}).json()["found"]] == [
        NAME
    ]


@pytest.mark.parametrize(
    ("said", "message"),
    [
        ({"action": "name", "source": "s3", "name": "the pump"}, "is no speaker"),
        ({"action": "name", "source": "speech", "name": "the caller"}, "several sources"),
        ({"action": "name", "source": "s1", "name": "=1+1"}, "starts with a letter"),
        ({"action": "reject", "source": "s2", "start": 1, "end": 4}, "not heard from 1 to 4 s"),
        ({"action": "retime", "source": "s1", "to": [9, 8]}, "must end after it starts"),
        ({"action": "retime", "source": "s1", "to": [70, 80]}, "within the 60.0 s"),
        ({"action": "rename", "source": "s1"}, "words"),
    ],
)
def test_a_wrong_correction_is_refused(village_host, said, message):
    reply = village_host.http.post(f"{TALK}/corrections", json=said)
    assert (reply.status_code, message in reply.json()["message"]) == (422, True)
    assert village_host.http.get(f"{TALK}/corrections").json() == []


def test_the_command_line_has_the_same_powers(tmp_path):
    archive, talk = stock(tmp_path, *village()), "/archive/talk.wav"
    for arguments in (
        [talk, "speaker 2", "--name", NAME],
        [talk, "--not", "speaker 1"],
        [f"{talk}@30-34", "speech", "--retime", "0:29.5-35"],
        [talk, "engine", "--confirm"],
    ):
        assert (result := run(tmp_path, "label", *arguments)).exit_code == 0
    assert result.output.count(NAME) >= 2
    events = [(s.speaker, e.start, bool(e.label)) for s, e in archive.stored(talk).timeline()]
    assert events == [(None, 0, True), (NAME, 29.5, True)]
    assert "Speech retimed to 29.5-35 s" in run(tmp_path, "label", talk, "--list").output
    assert "Who let the dogs out?" in run(tmp_path, "label", talk, "--undo", 2).output
    wrong = [["--confirm"], ["dog", "--list"], ["dog", "--teach"], ["dog", "--parent", "x"]]
    assert {run(tmp_path, "label", talk, *arguments).exit_code for arguments in wrong} == {2}


def test_a_selection_teaches_a_sound_and_takes_its_label(kennel_host):
    http, archive = kennel_host.http, kennel_host.service.archive
    first, second = (archive.one(kennel_host.folder / f"zipper-{number}.wav") for number in range(2))
    lesson = {"label": "gate buzzer", "start": 1, "end": 3, "parent": "alarm"}
    taught = http.post(f"/api/scenes/{first.id}/lessons", json=lesson).json()
    assert (taught["examples"], outline(taught["scene"])) == (1, {"gate buzzer": [(1, 3)]})
    assert archive.ontology.lineage("gate buzzer")[1] == "Alarm"
    assert (
        "2 examples" in run(kennel_host.folder, "label", f"{second.id}@1-3", "gate buzzer", "--teach").stderr
    )
    silent = http.post(f"/api/scenes/{first.id}/lessons", json=lesson | {"start": 0, "end": 0.8})
    first.path.unlink()
    gone = http.post(f"/api/scenes/{first.id}/lessons", json=lesson)
    assert "silence" in silent.text and "is gone" in gone.text and str(kennel_host.folder) not in gone.text
    assert len(http.get("/api/lessons").json()[0]["examples"]) == 2


def test_the_tree_counts_a_scene_once_however_many_paths_lead_to_it(http, tmp_path):
    stock(tmp_path, record("pets", cast("Dog", (1, 2)), cast("Cat", (3, 4)), cast("Bicycle bell", (5, 6))))
    tree = http.get("/api/ontology").json()
    concepts = {one["label"]: one for one in tree["concepts"]}
    counts = {label: (concepts[label]["scenes"], concepts[label]["own"]) for label in concepts}
    assert (counts["Dog"], counts["Domestic animals, pets"], counts["Animal"]) == ((4, 4), (4, 0), (6, 0))
    assert (counts["Piano"], counts["Music"], counts["Owl"]) == ((1, 1), (1, 1), (0, 0))
    parents = concepts["Bicycle bell"]["parents"]
    assert len(parents) > 1 and all("Bicycle bell" in concepts[one]["children"] for one in parents)
    scenes = [set(scene.labels) for scene in stock(tmp_path).scenes()]
    things = stock(tmp_path).ontology.narrower("Sounds of things")
    assert counts["Sounds of things"][0] == sum(bool(own & things) for own in scenes)
    assert "Animal" in tree["roots"] and concepts["Dog"]["known"] == "trained"


def test_a_concept_has_examples_and_a_new_one_can_be_given_at_once(http):
    dog = http.get("/api/ontology/concept", params={"label": "dogs"}).json()
    found = [(one["recording"], one["score"]) for one in dog["examples"]]
    assert found == [(id_of("dry"), 0.95), (id_of("wet"), 0.8), (id_of("soaked"), 0.6)]
    fox = http.post("/api/ontology/concepts", json={"label": "fox", "parent": "wild animals"})
    assert (fox.status_code, fox.json()["facts"]["Under"][0]) == (201, "Wild animals")
    http.post(f"{WET}/corrections", json={"action": "rename", "source": "s1", "words": "fox"})
    assert len(http.get("/api/ontology/concept", params={"label": "fox"}).json()["examples"]) == 1
    assert any("Dog" in case["concepts"] for case in http.get("/api/ontology/use-cases").json())


def test_suggestions_follow_what_is_typed_and_what_was_heard(http, tmp_path):
    def offered(**asked):
        found = http.get("/api/ontology/suggestions", params=asked | {"limit": 30}).json()
        return [(one["label"], one["reason"]) for one in found]

    stock(tmp_path, record("yard", cast("Dog", (1, 2), alternatives={"Crow": 0.1, "Sheep": 0.3})))
    yard = {"recording": id_of("yard"), "source": "s1"}
    assert offered(text="do")[0] == ("Dog", "name") and offered(text="lorr")[0] == ("Truck", "synonym")
    assert offered(text="wau")[0][0] == "Dog" and offered(text="%") == offered() == []
    assert offered(**yard)[:3] == [
        ("Sheep", "guess"),
        ("Crow", "guess"),
        ("Domestic animals, pets", "broader"),
    ]
    assert {("Bark", "narrower"), ("Cat", "beside")} <= set(offered(**yard))
    assert offered(text="s", **yard)[0][0] == "Sheep" != offered(text="s")[0][0]


def test_a_proposal_is_heard_accepted_undone_and_rejected(kennel_host):
    http = kennel_host.http
    [proposal] = http.get("/api/ontology/proposals").json()["items"]
    assert {(truth_of(one["name"]), one["start"], one["end"]) for one in proposal["members"]} == {
        ("zipper", 1, 3)
    }
    address = f"/api/ontology/proposals/{proposal['id']}"
    done = http.post(f"{address}/accept", json={"name": "gate buzzer"}).json()
    assert (done["labelled"], done["taught"], http.post(f"{address}/reject").status_code) == (12, 10, 404)
    assert http.delete(f"/api/ontology/revisions/{done['revision']}").status_code == 204
    assert http.post(f"{address}/reject").status_code == 200
    assert http.get("/api/ontology/proposals").json()["total"] == 0


def test_active_labelling_runs_until_nothing_is_in_doubt(kennel_host):
    http = kennel_host.http
    while questions := http.post("/api/labelling/rounds", json={"count": 2}).json()["questions"]:
        for one in questions:
            said = {"recording": one["recording"], "clip": one["clip"], "words": truth_of(one["name"])}
            assert http.post("/api/labelling/answers", json=said).json()["settled"]
    tally = http.post("/api/labelling/acceptance").json()
    assert (tally["open"], tally["labelled"] + tally["renamed"]) == (0, 24)
    assert [(one["name"], one["answers"]) for one in http.get("/api/labelling/raters").json()] == [
        ("me", tally["labelled"])
    ]
    assert http.put("/api/labelling/raters", json={"name": "me", "trust": 0.95}).json()[0]["trust"] == 0.95
