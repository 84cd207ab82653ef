from collections import Counter
from pathlib import Path

import pytest
import soundfile

import earwitness
from earwitness.audio.units import RATE
from earwitness.errors import EarwitnessError, LibraryError
from earwitness.library import ratings
from earwitness.services import labelling, questioning, rating, transfer, upkeep
from earwitness.services.archive import Archive
from earwitness.services.questioning import accept_all, next_round
from tests.builders import amid, buzzer
from tests.kennels import kennel, printed, truth_of
from tests.shelves import stock, village

ZIP = "Zipper (clothing)"


@pytest.fixture
def archive(tmp_path):
    return kennel(tmp_path / "library")


def say(archive, question, words, rater="me"):
    return rating.answer(archive, question.recording, question.clip, rater, words)


def names(archive, kind):
    scenes = (one for one in archive.scenes() if truth_of(Path(one.recording.path).name) == kind)
    return Counter(label for scene in scenes for label in scene.labels)


def work(archive, rater="me"):
    """Answers rightly until nothing is asked. Returns the questions."""
    asked = []
    while questions := next_round(archive, rater, 2).questions:
        asked += questions
        assert all(say(archive, one, truth_of(one.name), rater).settled for one in questions)
    return asked


def guessed(archive):
    """A recording whose sound was renamed by a guess, with that guess's number."""
    for known in archive.everything():
        for number, one in labelling.corrections_of(archive, known.id).items():
            if one.action == "guess":
                return known.id, number, one


def test_a_few_answers_name_the_whole_library_and_sure_sounds_are_never_asked_about(archive):
    first = next_round(archive, "me", 6)
    assert (first.clips, first.accepted, first.renamed, first.open) == (36, 12, 0, 24)
    assert {truth_of(one.name) for one in first.questions} == {"zipper", "frog"}
    frog = next(one for one in first.questions if one.name.startswith("frog"))
    assert [(one.label, one.reason) for one in frog.suggestions[:2]] == [
        ("Duck", "guess"),
        ("Fowl", "broader"),
    ]
    asked = work(archive)
    assert len(asked) <= 12 and "dog" not in {truth_of(one.name) for one in asked}
    assert (names(archive, "frog"), names(archive, "zipper")) == ({"Frog": 12}, {ZIP: 12})
    events = [event for scene in archive.scenes() for _, event in scene.timeline()]
    assert Counter(event.label.by for event in events if event.label) == {"me": len(asked)}
    assert sum(bool(event.formerly) for event in events) == 24 - len(asked) == accept_all(archive).renamed
    stock(archive.library.folder, printed(archive.library.folder, "frog", 99, "Duck"))
    assert not next_round(archive, "me", 2).questions and names(archive, "frog") == {"Frog": 13}


def test_labels_from_the_scene_page_teach_too_and_guesses_go_with_them(archive):
    frogs = [str(archive.library.folder / f"frog-{number}.wav") for number in range(6)]
    for path in frogs:
        labelling.label(archive, path, 0, None, "frog", "duck", None)
    assert (accept_all(archive).renamed, names(archive, "frog")) == (6, {"Frog": 12})
    for path in frogs:
        archive.withdraw_corrections(archive.one(path))
    assert (accept_all(archive).renamed, names(archive, "frog")) == (0, {"Duck": 12})


def test_a_guess_that_is_undone_or_rejected_does_not_come_back(archive):
    work(archive)
    undone, number, guess = guessed(archive)
    assert labelling.undo(archive, undone, number).labels == [guess.instead_of]
    rejected, _, guess = guessed(archive)
    labelling.label(archive, rejected, 0, None, None, "s1", None)
    assert undone in [one.recording for one in next_round(archive, "me", 50).questions]
    assert archive.stored(rejected).labels == [] and not archive.stored(undone).sources[0].events[0].formerly


def test_an_answer_is_replaced_skipped_and_undone(archive):
    [question] = next_round(archive, "me", 1).questions
    heard = archive.stored(question.recording).labels
    for words, labels in (("cats", ["Cat"]), ("Nothing", []), (None, heard)):
        assert say(archive, question, words).answers == bool(words)
        assert archive.stored(question.recording).labels == labels
    assert question.clip not in [one.clip for one in next_round(archive, "me", 50).questions]
    assert question.clip in [one.clip for one in next_round(archive, "rater 2", 2).questions]
    say(archive, question, "cat")
    labelling.undo(archive, question.recording, *labelling.corrections_of(archive, question.recording))
    assert question.clip in [one.clip for one in next_round(archive, "me", 2).questions]
    assert archive.stored(question.recording).labels == heard


def test_a_dispute_takes_the_label_back_until_a_third_rater_settles_it(archive):
    [question] = next_round(archive, "rater 1", 1).questions
    heard = archive.stored(question.recording).labels
    say(archive, question, "cat", "rater 1")
    [check] = [one for one in next_round(archive, "rater 2", 4).questions if one.second_opinion]
    assert check.clip == question.clip and "Cat" not in [one.label for one in check.suggestions]
    assert not say(archive, check, "owl", "rater 2").settled
    assert archive.stored(question.recording).labels == heard
    [again] = next_round(archive, "rater 3", 1).questions
    assert say(archive, again, "owl", "rater 3").label == "Owl"
    [source] = archive.stored(question.recording).sources
    assert (source.name, source.events[0].label.by) == ("Owl", "rater 2, rater 3")
    first, second, _ = rating.raters(archive)
    assert (first.agreement, second.agreement) == (0, 0.5) and first.trust < second.trust


def test_the_answers_of_a_rater_who_loses_trust_no_longer_stand(archive):
    [question] = next_round(archive, "rater 1", 1).questions
    say(archive, question, "cat", "rater 1")
    for trust, stands in ((0.3, False), (None, True)):
        rating.state_trust(archive, "rater 1", trust)
        assert (archive.stored(question.recording).labels == ["Cat"]) == stands


def test_settled_answers_teach_what_the_models_lack_for_as_long_as_they_stand(archive, tmp_path):
    questions, folder = next_round(archive, "me", 50).questions, archive.library.folder
    taught = [one.name for one in questions if say(archive, one, truth_of(one.name)).taught]
    [lesson] = earwitness.taught(library=folder)
    assert (lesson.label, len(lesson.examples), len(taught)) == (ZIP, 10, 6)
    soundfile.write(tmp_path / "new.wav", amid(buzzer(99)), RATE)
    assert earwitness.analyze(tmp_path / "new.wav", transcript=False, library=folder, store=False).labels == [
        ZIP
    ]
    for question in questions:
        say(archive, question, "animal")
    assert earwitness.taught(library=folder) == ()


def test_a_large_library_is_sampled_and_what_cannot_be_played_is_not_asked(archive, monkeypatch):
    monkeypatch.setattr(questioning, "CHUNK", 5)
    monkeypatch.setattr(questioning, "SAMPLE", 10)
    assert (next_round(archive, "me", 1).clips, accept_all(archive).clips) == (10, 36)
    for path in archive.library.folder.glob("*.wav"):
        path.unlink()
    assert next_round(archive, "me", 5).questions == []


def test_answers_move_with_an_export_and_go_with_their_recording(archive, tmp_path):
    def kept(one):
        with one.database.reading() as connection:
            return ratings.export_ratings(connection)

    first, *_ = work(archive)
    rating.state_trust(archive, "rater 2", 0.6)
    transfer.export(archive, tmp_path / "all.zip")
    for _ in range(2):
        transfer.merge(copy := Archive.at(tmp_path / "copy"), [tmp_path / "all.zip"])
    assert kept(copy) == kept(archive) and not next_round(copy, "me", 2).questions
    assert len(labelling.corrections_of(copy, first.recording)) == 1
    upkeep.delete(copy, [copy.one(first.recording)])
    assert len(kept(copy).answers) == len(kept(archive).answers) - 1


def test_bad_answers_are_refused_and_a_library_without_prints_asks_nothing(archive, tmp_path):
    [question] = next_round(archive, "me", 1).questions
    with pytest.raises(EarwitnessError, match="no concept is called"):
        say(archive, question, "snark")
    with pytest.raises(EarwitnessError, match="starts with a letter"):
        say(archive, question, "cat", "=1+1")
    with pytest.raises(LibraryError, match="has no clip"):
        rating.answer(archive, question.recording, "0" * 16, "me", "cat")
    assert rating.raters(archive) == []
    for empty in (stock(tmp_path / "village", *village()), Archive.at(tmp_path / "new")):
        assert (next_round(empty, "me", 5).questions, accept_all(empty).clips) == ([], 0)
