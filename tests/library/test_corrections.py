import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.library.corrections import Correction, corrected
from earwitness.ontology.concepts import shipped_ontology
from earwitness.scene.scene import Scene
from tests.builders import scene, sources
from tests.shelves import cast, record

YARD = (
    record("yard", cast("Dog", (1, 2), (5, 6)), cast("Cat", (8, 9)), cast("Rain", (0, 30))).analyses[0].scene
)
RAIN = ("s3", "Rain", [(0, 30)])


def correct(heard, *said):
    corrections = [
        Correction(recording="", start=a, end=b, label=new, instead_of=old) for a, b, new, old in said
    ]
    return corrected(heard, corrections, shipped_ontology().ground)


def outline(scene):
    return sorted((s.id, s.concept.label, [(e.start, e.end) for e in s.events]) for s in scene.sources)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ((0.8, 6.2, "Frog", None), [("s1", "Frog", [(1, 2), (5, 6)]), ("s2", "Cat", [(8, 9)]), RAIN]),
        ((5, 6, "Cat", None), [("s1", "Dog", [(1, 2)]), ("s2", "Cat", [(5, 6), (8, 9)]), RAIN]),
        ((0, 30, None, "Dog"), [("s2", "Cat", [(8, 9)]), RAIN]),
        ((20, 21, "Cat", None), [("s1", "Dog", [(1, 2), (5, 6)]), ("s2", "Cat", [(8, 9), (20, 21)]), RAIN]),
        (
            (20, 22, "Wind", "Rain"),
            [*outline(YARD)[:2], ("s3", "Rain", [(0, 20), (22, 30)]), ("s4", "Wind", [(20, 22)])],
        ),
        ((20, 22, "Rain", None), [*outline(YARD)[:2], ("s3", "Rain", [(0, 20), (20, 22), (22, 30)])]),
    ],
)
def test_a_label_renames_moves_strikes_adds_or_splits(said, expected):
    assert outline(correct(YARD, said)) == expected


def test_the_guess_stays_beside_the_label_and_the_latest_label_wins():
    [frog] = [s for s in correct(YARD, (8, 9, "Duck", None), (8, 9, "Frog", None)).sources if s.id == "s2"]
    assert (frog.concept.label, frog.confidence, frog.events[0].label.guess.label) == ("Frog", 1, "Cat")


def test_a_label_wins_when_a_new_analysis_hears_something_else():
    assert ("s2", "Frog", [(8, 9)]) in outline(correct(YARD, (8, 9, "Frog", "Sheep")))


spans = st.lists(st.integers(0, 300), min_size=2, max_size=2, unique=True).map(
    lambda e: sorted(at / 10 for at in e)
)
labels = st.sampled_from(["Dog", "Walk, footsteps", "Music", "Speech"])


@given(sources(300), st.lists(st.tuples(spans, labels, st.none() | labels), min_size=1, max_size=4))
def test_the_last_word_always_stands_in_a_sound_scene(heard, said):
    result = correct(scene(heard), *((*span, new, old) for span, new, old in said))
    Scene.model_validate(result.model_dump())
    (start, end), label, _ = said[-1]
    assert any(
        s.concept.label == label and e.label and e.start < end and e.end > start for s, e in result.timeline()
    )
    ids = [part.id for source in result.sources for part in (source, *source.events)]
    assert len(set(ids)) == len(ids)
    assert all(a.end <= b.start for s in result.sources for a, b in zip(s.events, s.events[1:], strict=False))
