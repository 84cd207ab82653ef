"""The metrics, on cases that can be worked out on paper."""

from functools import partial
from pathlib import Path

import pytest
import soundfile

from earwitness.agents.understanding.wishes import known_as
from earwitness.audio.units import RATE
from earwitness.training.evaluation.classes import Judged, score_clips
from earwitness.training.evaluation.events import Annotated, score_events
from earwitness.training.evaluation.figures import NONE, Timed
from earwitness.training.evaluation.matching import Matcher
from earwitness.training.evaluation.separation import Separations, find_stems
from earwitness.training.evaluation.speakers import read_turns, score_speakers
from tests.builders import tone

A = Path("a.wav")


def clip(truth, seen=False, **scores):
    return Judged(A, 0, 5, truth.split(), scores, sorted(scores, key=scores.get, reverse=True), seen=seen)


def test_clips_are_scored_by_their_surest_name():
    found = score_clips(
        [clip("cat", True, cat=0.9), clip("cat", dog=0.8, cat=0.2), clip("dog", dog=0.7), clip("dog")]
    )
    cat, dog = found["classes"]
    assert (found["accuracy"], found["accuracy_unseen"]) == pytest.approx((0.5, 1 / 3))
    assert (cat.precision, cat.recall, cat.average_precision) == (1, 0.5, 1)
    assert (dog.precision, dog.recall, dog.average_precision) == (0.5, 0.5, 0.5)
    assert (found["f1"], found["map"]) == pytest.approx(((2 / 3 + 0.5) / 2, 0.75))
    assert found["confusion"].labels == ["cat", "dog", NONE]
    assert found["confusion"].counts == [[1, 1, 0], [0, 1, 1], [0, 0, 0]]
    assert [one.summary for one in found["mistakes"]] == ["cat: taken for dog (80%)", "dog: not named"]


def test_every_name_counts_where_clips_have_several_labels():
    found = score_clips([clip("cat dog", cat=0.9, dog=0.6), clip("cat", cat=0.9, dog=0.3)])
    assert [(one.precision, one.recall) for one in found["classes"]] == [(1, 1), (0.5, 1)]


def test_events_are_scored_by_segments_and_within_collars():
    truth = [Timed("dog", 1, 3), Timed("dog", 5, 6), Timed("rain", 0, 10), Timed("cat", 12, 13)]
    heard = [
        Timed("dog", 1.15, 2.9),  # within the collars
        Timed("dog", 5.3, 6),  # starts too late
        Timed("rain", 0, 8.5),  # ends within a fifth of the length
        Timed("dog", 12, 13, 0.5),
        Timed("cat", 16, 17, 0.4),
    ]
    found = score_events([Annotated(A, 20, truth, heard)])
    assert found["event_f1"] == pytest.approx(2 * 2 / (4 + 5))
    assert found["segment_f1"] == pytest.approx(2 * 12 / (14 + 14))
    assert [one.event_f1 for one in found["classes"]] == pytest.approx([0, 0.4, 1])
    assert found["accuracy"] == 0.75
    assert found["confusion"].counts == [[0, 1, 0, 0], [0, 2, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0]]
    assert [one.summary for one in found["mistakes"]] == [
        "cat: taken for dog (50%)",
        "cat: a false alarm (40%)",
    ]


def test_speakers_are_paired_whatever_their_names_and_only_the_scored_time_counts(tmp_path):
    line = "SPEAKER {} 1 {} {} <NA> <NA> {} <NA> <NA>\n"
    (rttm := tmp_path / "all.rttm").write_text(
        line.format("a", 0, 10, "x") + line.format("a", 10, 10, "y") + line.format("gone", 0, 1, "x")
    )
    (bad := tmp_path / "bad.rttm").write_text(line.format("a", "soon", 1, "x"))
    (uem := tmp_path / "all.uem").write_text("a 1 0 15\n")
    heard, problems = {A: (20, [Timed("one", 0, 15), Timed("two", 15, 20)])}, []
    found = score_speakers(read_turns([rttm, bad], [A], problems), heard)
    assert (found["der_no_collar"], found["der"]) == pytest.approx((5 / 20, 4.75 / 19))
    assert found["mistakes"][0].start <= 10 and found["mistakes"][0].end >= 15
    assert problems == [f"{rttm}: no recordings are called gone", f"{bad}: cannot be read as RTTM"]
    assert score_speakers(read_turns([rttm, uem], [A], []), heard)["der_no_collar"] == pytest.approx(1 / 3)


def test_stems_are_paired_by_fit_and_a_missed_source_gains_nothing(tmp_path):
    low, mid, high, stray = (tone(1, hertz=hertz) / 4 for hertz in (200, 900, 3000, 5000))
    waves = {"mix": low + mid + high, "low": low, "mid": mid, "high": high, "stray": stray}
    waves |= {"first": 3 * (mid + low / 10), "second": low + high / 100}
    for name, wave in waves.items():
        soundfile.write(tmp_path / f"{name}.wav", wave, RATE, "FLOAT")
    stems = [(name, tmp_path / f"{name}.wav") for name in ("first", "stray", "second")]
    (found := Separations()).add(
        tmp_path / "mix.wav", [tmp_path / f"{n}.wav" for n in ("low", "mid", "high")], stems
    )
    assert [row.source for row in found.rows] == ["second", "first", None]
    assert [row.si_sdr for row in found.rows] == pytest.approx([40, 20, -3.01], abs=0.01)
    assert found.figures()["si_sdr_gain"] == pytest.approx((43.01 + 23.01) / 3, abs=0.01)


@pytest.mark.parametrize(
    "files",
    [
        "audio/a.wav truth/a/dog.wav truth/a/rain.wav",
        "a.wav a_events/dog.wav a_events/rain.wav",
        "song/mixture.wav song/bass.wav song/vocals.wav",
        "mix_clean/a.wav s1/a.wav s2/a.wav",
    ],
)
def test_stems_are_found_in_the_usual_layouts(files):
    mixture, *stems = paths = [Path("data", name) for name in files.split()]
    assert find_stems(paths) == {mixture: stems}


def test_class_folders_are_not_taken_for_stems():
    assert not find_stems([Path("data", name) for name in ("dog/dog.wav", "dog/1.wav", "cat/dog.wav")])


def test_a_concept_counts_as_the_nearest_label_above_it(ontology):
    def matcher(**concepts):
        names = partial(known_as, known={"Dog", "Cat", "Siren"}, ontology=ontology)
        return Matcher({label: [concept] for label, concept in concepts.items()}, ontology, names)

    nested = matcher(beast="Animal", hound="Dog", zip="Zipper (clothing)")
    assert [nested.labels_of(name) for name in ("Bark", "Cat", "Siren")] == [["hound"], ["beast"], []]
    assert nested.meanings["zip"] == []
    assert matcher(woof="Bark").labels_of("Dog") == ["woof"]
    assert matcher(woof="Bark", hound="Dog").labels_of("Dog") == ["hound"]
    assert matcher(woof="Bark", yap="Yip").labels_of("Dog") == []
    assert matcher(hound="Dog").labels_of("Animal") == []
    assert matcher(hound="Dog", cur="Dog").alike() == [["hound", "cur"]]
