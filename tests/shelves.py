"""Libraries of made-up scenes, for tests that need no audio."""

import hashlib
from datetime import datetime

from pyshacl import validate
from rdflib import Graph
from typer.testing import CliRunner

from earwitness.library.analyses import Analysis
from earwitness.library.origins.clues import Clues
from earwitness.ontology.concepts import shipped_ontology
from earwitness.ontology.namespaces import DATA
from earwitness.scene.nodes import Estimate, Levels, LoggedLevels, Recording
from earwitness.scene.options import Options
from earwitness.services.archive import Archive
from earwitness.services.cli import app
from earwitness.services.transfer import Record, take
from tests.builders import scene, source

KINDS = {"Speech": "speech", "Music": "music"}
BIRDSONG = "Bird vocalization, bird call, bird song"


def id_of(name):
    return hashlib.sha256(name.encode()).hexdigest()


def levels(level, kind=Levels, **more):
    bands = {"500": level - 3, "1000": level - 3}
    return kind(
        unit="dBFS", LAeq=level, Lmax=level + 9, L10=level + 3, L90=level - 9, third_octaves=bands, **more
    )


def cast(label, *times, confidence=0.9, text=None, emotion=None, **fields):
    one = source("s0", KINDS.get(label, "sound"), times, shipped_ontology().ground(label), confidence, text)
    states = {"emotion": Estimate(value=emotion, confidence=0.9)} if emotion else {}
    events = [event.model_copy(update={"states": states}) for event in one.events]
    return one.model_copy(update={"events": events, **fields})


def record(name, *sources, start=None, seconds=60, by_second=None, level=-30, **clues):
    numbered = [
        one.model_copy(
            update={
                "id": f"s{n}",
                "events": [e.model_copy(update={"id": f"s{n}{e.id[2:]}"}) for e in one.events],
            }
        )
        for n, one in enumerate(sources, 1)
    ]
    logged = levels(level, LoggedLevels, by_second=by_second or [level] * seconds)
    about = Recording(id=id_of(name), path="", duration=seconds, levels=logged)
    made = scene(numbered).model_copy(update={"recording": about, "models": {"transcript": "whisper"}})
    return Record(
        id=about.id,
        path=f"/archive/{name}.wav",
        clues=Clues(started_at=start and datetime.fromisoformat(start), **clues),
        analyses=[Analysis(options=Options(), key="made up", scene=made)],
    )


def stock(folder, *records):
    take(archive := Archive.at(folder), records, len(records))
    return archive


def village():
    piano = {"instruments": [Estimate(value="Piano", confidence=0.8)]}
    site = {"place": "Site B", "zone": "Europe/Berlin"}
    return [
        record(
            "wet",
            cast("Dog", (5, 6), (50, 51), confidence=0.8),
            cast("Rain", (0, 20), confidence=0.7),
            cast("Hiss", (30, 32)),
        ),
        record("soaked", cast("Dog", (5, 6), confidence=0.6), cast("Rain", (0, 60))),
        record("dry", cast("Dog", (1, 2), confidence=0.95), cast("Music", (10, 40), traits=piano)),
        record("farm", cast("Cattle, bovinae", (1, 9)), cast("Sheep", (12, 19)), cast("Cluck", (22, 30))),
        record("night", cast("Truck", (10, 20), (45, 50)), start="2026-05-01T05:59:30", level=-20, **site),
        record(
            "noon", cast("Truck", (1, 5)), cast(BIRDSONG, (7, 8), (9, 10)), start="2026-05-02T12:00", **site
        ),
        record(
            "elsewhere", cast("Truck", (1, 5)), start="2026-05-01T23:00+02:00", place="Site A", device="M1"
        ),
        record("shed", cast("Shatter", (3, 4)), cast("Walk, footsteps", (6, 12))),
        record(
            "talk",
            cast("Speech", (1, 4), text="Who let the dogs out?", emotion="angry", levels=levels(-40)),
            cast("Speech", (30, 34), text='=1+1 " } DROP ALL # bread and butter'),
            cast("Engine", (0, 9), levels=levels(-20), attributes={"continuity": "continuous"}),
        ),
    ]


def run(library, *arguments, **options):
    arguments = [*map(str, arguments), "--library", str(library)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False, **options)


def violations(graph):
    conforms, _, text = validate(graph, shacl_graph=Graph().parse(DATA / "shapes.ttl"))
    return "" if conforms else text
