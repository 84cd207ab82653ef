"""`earwitness ontology`, with the real models."""

import shlex

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import earwitness
from earwitness.audio.units import RATE
from earwitness.library.analyses import Analysis
from earwitness.library.origins.clues import Clues
from earwitness.models.classes import SOUNDS
from earwitness.ontology.company import company
from earwitness.scene.options import Options
from earwitness.services import cli
from earwitness.services.archive import Archive
from earwitness.services.cli.ontology import app
from earwitness.services.label_sets import LARGEST_MB, read_labels
from earwitness.services.needs import needs
from earwitness.services.placing import Placer
from earwitness.services.proposals import proposals
from tests.builders import amid, buzzer, hiss, scene, source


@pytest.fixture
def archive(tmp_path):
    return Archive.at(tmp_path / "library")


@pytest.fixture
def run(archive):
    def run(*arguments, status=0):
        words = [*map(str, arguments), "--library", str(archive.library.folder)]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return " ".join(result.output.split())

    return run


@pytest.fixture
def example(tmp_path):
    soundfile.write(tmp_path / "example.wav", buzzer(0), RATE)
    return tmp_path / "example.wav"


def test_words_are_placed_by_name_and_by_meaning(ontology):
    expected = {
        "Hunde": ("known", "Dog"),
        "/m/01yrx": ("known", "Cat"),
        "Accelerating and revving and vroom": ("known", "Accelerating, revving, vroom"),
        "canine": ("synonym", "Dog"),
        "engine idling": ("synonym", "Idling"),
        "thunder storm": ("synonym", "Thunderstorm"),
        "fox": ("new", "Animal"),
        "fox bark": ("new", "Animal"),
        "fox scream": ("new", "Animal"),
        "birds singing": ("new", "Bird"),
        "sparrow": ("new", "Bird"),
        "viola": ("new", "Musical instrument"),
        "gate buzzer": ("new", "Buzzer"),
        "xqzzy": ("new", None),
        "pump house 2": ("new", "pump house 1"),
    }
    placed = Placer(ontology.extended({"pump house 1": None})).place(list(expected))
    assert placed.pop().verdict == expected.popitem()[1][0]
    assert {one.words: (one.verdict, one.concept) for one in placed} == expected


def test_looking_changes_nothing_on_disk(run, archive):
    assert "Under Domestic animals, pets; Animal" in run("show", "chiens")
    assert "Animal 67 0" in run("show")
    assert run("match", "dogs,", "fox").startswith(
        "dogs: known as Dog fox: a new concept under Animal nearest:"
    )
    assert "outdoor security" in run("use-cases")
    assert run("history") == "The ontology is as it was shipped."
    assert run("priors") == "The ontology is unchanged."
    assert "no revisions" in run("undo", status=1)
    assert "no concept is called 'fox'" in run("show", "fox", status=1)
    assert not archive.library.folder.exists()


def test_a_need_is_met_by_the_command_that_it_gives(run, archive, example):
    said = run("need", "I need a classifier for dog, cat and fox.")
    assert said.startswith("dog known as Dog cat known as Cat fox needs examples")
    command = said[said.index("teach fox") : said.index("Then")].replace("FILE...", str(example))
    assert CliRunner().invoke(cli.app, shlex.split(command)).exit_code == 0
    found = needs("detect foxes, a police siren, rock and roll or piano", archive)
    assert [(one.words, one.status, one.detail) for one in found[:2]] == [
        ("foxes", "taught", "as fox, from 1 example"),
        ("police siren", "needs examples", "heard only as Siren"),
    ]
    assert [one.words for one in needs("a rain or wind detector, please", archive)] == ["rain", "wind"]
    assert [one.words for one in needs("hi-hat, rock and roll", archive)] == ["hi-hat", "rock and roll"]
    assert {one.status for one in needs(", ".join(one.split(",")[0] for one in SOUNDS), archive)} == {"known"}
    assert "name the sounds" in run("need", "I need a classifier for", status=1)


def test_revisions_are_undone_in_an_order_that_leaves_the_ontology_whole(run, archive):
    assert run("add", "fox", "--parent", "wild animals") == "Revision 1: Added fox under Wild animals"
    run("add", "vixen", "--parent", "foxes")
    run("add", "loom")
    assert archive.ontology.lineage("vixen") == ["vixen", "fox", "Wild animals", "Animal"]
    assert "has 'fox' already" in run("add", "FOX", status=1)
    assert "starts with a letter" in run("add", "=fox", status=1)
    assert "revision 2 (Added vixen under fox) depends on revision 1" in run("undo", 1, status=1)
    assert [run("undo", *number)[:16] for number in ([2], [1], [])] == [f"Undid revision {n}" for n in "213"]
    assert "undone already" in run("undo", 2, status=1)
    assert run("history").count("(undone)") == 3
    assert {"fox", "vixen", "loom"}.isdisjoint(archive.ontology.nodes)


def test_teaching_and_growth_know_each_other(run, archive, example):
    run("add", "site alarm", "--parent", "alarm")
    earwitness.teach("gate", example, parent="site alarms", library=archive.library.folder)
    run("add", "north gate", "--parent", "gate")
    earwitness.forget("gate", library=archive.library.folder)
    assert archive.ontology.lineage("north gate")[:4] == ["north gate", "gate", "site alarm", "Alarm"]


def test_labels_come_from_folders_lists_and_tables(tmp_path):
    for name in ("train/01_dog", "train/train", "test/RedFox", "test/.cache"):
        (tmp_path / "set" / name).mkdir(parents=True)
    (tmp_path / "list.txt").write_text("# classes\nred_fox\r\n\nRed fox\n2 stroke engine\n", "utf-16")
    (tmp_path / "meta.csv").write_text(
        "filename;target;category\na.wav;0;dog\nb.wav;0;dog\nc.wav;1;red_fox\n"
    )
    assert list(read_labels(tmp_path / "set")) == ["Red Fox", "dog", "train"]
    assert list(read_labels(tmp_path / "list.txt")) == ["red fox", "2 stroke engine"]
    assert list(read_labels(tmp_path / "meta.csv")) == ["dog", "red fox"]


def test_a_data_sets_labels_are_one_revision(run, archive, tmp_path):
    rows = "label,parent\ndog,\ncanine,\nvixen,Fox\nfox,\nloom,tools\n=SUM(1),\n7,\n"
    (table := tmp_path / "labels.csv").write_text(rows)
    assert run("import", table, "--dry-run").endswith(
        "Known: 2, new: 3, synonym: 1, unusable: 2 The ontology is unchanged."
    )
    assert "canine a new synonym of Dog" in run("import", table)
    assert archive.ontology.lineage("vixen") == ["vixen", "fox", "Animal"]
    assert archive.ontology.lineage("loom")[1] == "Tools"
    assert run("import", table).endswith("Known: 6, unusable: 2 The ontology is unchanged.")
    table.write_text("label,parent\nyin,yang\nyang,yin\n")
    assert "goes in a circle" in run("import", table, status=1)


def test_turtle_goes_out_and_comes_in(run, archive, tmp_path):
    run("add", "fox", "--parent", "animal")
    run("export", file := tmp_path / "mine.ttl")
    assert "would overwrite" in run("export", file, status=1)
    run("undo")
    assert run("import", file) == "New triples: 5 Revision 2: Imported mine.ttl"
    assert archive.ontology.lineage("fox") == ["fox", "Animal"]
    file.write_text("\n  oops .")
    assert f"{file}: line 2, column 3" in run("import", file, status=1)
    file.write_text("#" * (LARGEST_MB * 2**20 + 1))
    assert f"limit of {LARGEST_MB} MB" in run("import", file, status=1)
    for name in ("missing.ttl", "missing.txt", "missing.csv"):
        assert "cannot be read" in run("import", tmp_path / name, status=1)


def test_priors_are_learnt_from_the_scenes_and_undone(run, archive, tmp_path):
    for number in range(60):
        soundfile.write(path := tmp_path / f"{number}.wav", hiss(0.2, seed=number), RATE)
        labels = [("Camera", "Frog"), ("Rain",), ("Wind",)][number % 3]
        heard = scene(
            [
                source(f"s{n}", "sound", [(0, 1)], archive.ontology.ground(one))
                for n, one in enumerate(labels, 1)
            ]
        )
        archive.keep(archive.sight(path), Analysis(options=Options(), key="", scene=heard), Clues())
    assert run("priors") == "Revision 1: Learnt priors from 60 scenes"
    assert company(archive.ontology)["Camera"]["Frog"] == 0.2
    assert run("priors") == "The ontology is unchanged."
    assert run("show", "frogs").endswith("Scenes 20")
    run("undo")
    assert "Frog" not in company(archive.ontology).get("Camera", {})


def test_a_proposal_is_accepted_undone_and_rejected(run, archive, tmp_path):
    def analyze(seed):
        twice = np.concatenate([amid(buzzer(seed, 2500), 5, 1), amid(buzzer(seed + 20, 2500), 5, 2)])
        soundfile.write(path := tmp_path / f"{seed}.wav", twice, RATE)
        return earwitness.analyze(path, transcript=False, library=archive.library.folder)

    def names():
        return [(one.name, len(one.events)) for id in ids for one in archive.scene(id).sources]

    ids = [analyze(seed).recording.id for seed in range(4)]
    [proposal], before = proposals(archive), names()
    assert run("proposals").startswith(f"{proposal.id} in 4 recordings")
    (tmp_path / "0.wav").unlink()
    assert "cannot be taught" in run("accept", proposal.id, "--as", "speech", status=1)
    said = run("accept", proposal.id, "--as", "gate buzzer", "--parent", "alarm")
    assert said.endswith("Labelled 4 sources, and taught it from 3.")
    assert sorted(count for _, count in names()) == sorted(count for _, count in before)
    assert (("gate buzzer", 2) in names(), archive.unknowns()) == (True, [])
    assert archive.ontology.lineage("gate buzzer")[1] == "Alarm"
    assert "there is no proposal" in run("reject", proposal.id, status=1)

    run("undo")
    assert (names(), earwitness.taught(library=archive.library.folder)) == (before, ())
    assert "gate buzzer" not in archive.ontology.nodes

    run("reject", proposal.id)
    assert all(any(one.unknown for one in analyze(seed).sources) for seed in range(4, 7))
    assert proposals(archive) == []
    run("undo")
    assert run("accept", proposal.id).startswith("Revision 3: Accepted proposal")
    assert analyze(9).sources[0].name.startswith("sound ")
