import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.library.corrections import Correction, corrected, times_around
from earwitness.ontology.concepts import shipped_ontology
from earwitness.scene.scene import Scene
from tests.builders import scene, sources
from tests.shelves import cast, record

YARD = (
    record("yard", cast("Dog", (1, 2), (5, 6)), cast("Cat", (8, 9)), cast("Rain", (0, 30))).analyses[0].scene
)
RAIN = ("s3", "Rain", [(0, 30)])


TALK = (
    record(
        "talk",
        cast("Speech", (0, 10), (20, 22), text="long"),
        cast("Speech", (4, 5), (12, 14), (20, 22), text="short"),
    )
    .analyses[0]
    .scene
)


def about(source, start, end, **said):
    """As a person who points at that source would say it."""
    times, heard = times_around(source, start, end), source.concept.label
    fields = {"kind": source.kind, "label": None, "instead_of": heard, "source_times": times}
    return Correction(recording="", start=start, end=end, **fields | said)


def apply(heard, *corrections):
    return corrected(heard, corrections, shipped_ontology().ground)


def turns(scene):
    return {s.id: [(e.start, e.end, e.text, bool(e.label)) for e in s.events] for s in scene.sources}


def correct(heard, *said):
    corrections = [
        Correction(recording="", start=a, end=b, label=new, instead_of=old) for a, b, new, old in said
    ]
    return apply(heard, *corrections)


def outline(scene):
    return sorted((s.id, s.concept.label, [(e.start, e.end) for e in s.events]) for s in scene.sources)


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ((0.8, 6.2, "Frog", None), [("s1", "Frog", [(1, 2), (5, 6)]), ("s2", "Cat", [(8, 9)]), RAIN]),
        ((5, 6, "Cat", None), [("s1", "Dog", [(1, 2)]), ("s2", "Cat", [(5, 6), (8, 9)]), RAIN]),
        ((0, 30, "Cat", "Dog"), [("s2", "Cat", [(1, 2), (5, 6), (8, 9)]), RAIN]),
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


@pytest.mark.parametrize("span", [(4, 5), (20, 22)])
def test_a_speech_event_is_confirmed_or_rejected_for_its_own_speaker_alone(span):
    first, second = TALK.sources
    before = turns(TALK)
    confirmed = turns(apply(TALK, *[about(second, *span, label="Speech")] * 2))
    assert confirmed == before | {"s2": [(*turn[:3], turn[:2] == span) for turn in before["s2"]]}
    rejected = turns(apply(TALK, about(second, *span)))
    assert rejected == before | {"s2": [turn for turn in before["s2"] if turn[:2] != span]}
    assert turns(apply(scene([first]), about(second, 4, 5))) == {"s1": before["s1"]}


def test_words_are_neither_doubled_nor_lost_and_a_sound_has_none():
    first, second = TALK.sources
    cut = turns(apply(TALK, about(first, 6, 7, source_times=())))["s1"]
    assert cut[:2] == [(0, 6, "long", False), (7, 10, None, False)]
    stretched = apply(TALK, about(second, 4, 5, label="Speech", to=(3, 15)))
    assert turns(stretched)["s2"][0] == (3, 15, "short short", True)
    assert turns(apply(TALK, about(second, 4, 5, label="Dog", kind="sound")))["s3"] == [(4, 5, None, True)]


@pytest.mark.parametrize(
    "again", [[cast("Dog", (4.8, 5.4), (5.5, 6.1))], [cast("Dog", (4, 8))], [cast("Cat", (5, 6))], []]
)
def test_a_retimed_event_outlives_whatever_a_new_analysis_hears(again):
    retiming = about(YARD.sources[0], 5, 6, label="Dog", to=(4, 8))
    result = apply(record("yard", *again).analyses[0].scene, retiming)
    assert outline(result) == [("s1", "Dog", [(4, 8)])]


def test_a_name_follows_the_voice_and_not_the_number():
    naming = about(TALK.sources[1], 0, 60, speaker="the caller")
    swapped = record("talk", cast("Speech", (3.9, 5), (12, 14.2)), cast("Speech", (0, 10), (20, 22)))
    merged = record("talk", cast("Speech", (0, 10), (12, 14), (20, 22)))
    assert apply(TALK, naming).names() == {"s1": "Speaker 1", "s2": "the caller"}
    assert apply(swapped.analyses[0].scene, naming).names() == {"s1": "the caller", "s2": "Speaker 1"}
    assert apply(merged.analyses[0].scene, naming).names() == {"s1": "Speaker 1"}
    assert apply(TALK, naming, naming.model_copy(update={"speaker": ""})) == TALK


def test_a_guess_is_no_persons_word_yields_to_one_and_makes_no_event():
    guess = about(YARD.sources[1], 8, 9, label="Frog", clip="a", odds=0.9)
    [event] = next(s for s in apply(YARD, guess).sources if s.concept.label == "Frog").events
    assert (event.label, event.confidence, event.guess.label) == (None, 0.9, "Cat")
    assert ("s2", "Duck", [(8, 9)]) in outline(apply(YARD, about(YARD.sources[1], 8, 9, label="Duck"), guess))
    assert apply(TALK, guess) == TALK


def test_a_correction_from_an_earlier_version_is_read():
    stored = {"recording": "a", "kind": "sound", "start": 8, "end": 9, "label": None, "instead_of": "Cat"}
    assert outline(apply(YARD, Correction(**stored))) == [outline(YARD)[0], RAIN]


spans = st.lists(st.integers(0, 300), min_size=2, max_size=2, unique=True).map(
    lambda e: sorted(at / 10 for at in e)
)
labels = st.sampled_from(["Dog", "Walk, footsteps", "Music", "Speech"])


@given(sources(300), st.lists(st.tuples(spans, labels, st.none() | labels), min_size=1, max_size=4))
def test_the_last_word_always_stands_in_a_sound_scene(heard, said):
    result = correct(scene(heard), *((*span, new, old) for span, new, old in said))
    check_sound(result)
    (start, end), label, _ = said[-1]
    assert any(
        s.concept.label == label and e.label and e.start < end and e.end > start for s, e in result.timeline()
    )


def check_sound(result):
    Scene.model_validate(result.model_dump())
    ids = [part.id for source in result.sources for part in (source, *source.events)]
    assert len(set(ids)) == len(ids)
    assert all(a.end <= b.start for s in result.sources for a, b in zip(s.events, s.events[1:], strict=False))
    assert not any(event.text for source, event in result.timeline() if source.kind != "speech")


@given(sources(300).filter(bool), st.data())
def test_each_action_on_an_event_does_what_it_says_and_spares_the_other_sources(heard, data):
    """Each is made on the scene that the earlier ones gave, and all are applied to the analysis."""
    said, before = [], scene(heard)
    while before.sources and len(said) < 5:
        source, event = data.draw(st.sampled_from(before.timeline()))
        span, label = (event.start, event.end), source.concept.label
        twins = [s for s in before.sources if s.concept == source.concept and s.id != source.id]
        if any(set(times_around(source, *span)) <= {(e.start, e.end) for e in s.events} for s in twins):
            break  # nothing in time tells them apart
        to = tuple(data.draw(spans))
        actions = [{"label": label}, {}, {"label": label, "to": to}, {"label": "Dog", "kind": "sound"}]
        said.append(last := about(source, *span, **data.draw(st.sampled_from(actions))))
        check_sound(after := apply(scene(heard), *said))
        own = {turn[:2]: turn[3] for turn in turns(after).get(source.id, ())}
        if last.action == "rename":
            assert any(s.name == "Dog" and (e.start, e.end) == span and e.label for s, e in after.timeline())
        else:
            assert own.get(last.to or span) == (True if last.label else None)
        spared = [s.id for s in before.sources if s.id != source.id and s.name != "Dog"]
        assert [turns(after)[id] for id in spared] == [turns(before)[id] for id in spared]
        before = after
