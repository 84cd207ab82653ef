"""Keep raters' answers, and make corrections of those that are settled."""

from sqlalchemy import Connection, select

from earwitness.agents.interpretation.agreement import Rater, Verdict, Weighed, weigh
from earwitness.errors import LibraryError
from earwitness.library import ratings, schema
from earwitness.library.analyses import Analyses
from earwitness.library.clips import held_in
from earwitness.library.corrections import Correction
from earwitness.library.ratings import NOTHING, Rating
from earwitness.ontology.concepts import Ontology
from earwitness.services import rated_lessons
from earwitness.services.archive import Archive, outdate
from earwitness.services.finishing import knowing
from earwitness.services.labelling import concept_called
from earwitness.services.words import check_words

ALONE = "me"  # the rater who gives no name


class Answered(Verdict):
    taught: bool  # the sound has gained examples by it


def answer(archive: Archive, recording: str, clip: str, rater: str, words: str | None) -> Answered:
    """In place of that rater's earlier one. Without words, they cannot tell, and are not asked again."""
    known, rater = archive.one(recording), rater_called(rater)
    with archive.changing() as connection:
        clips = {one.id: one for held in held_in(connection, [known.number]) for one in held.clips}
        if clip not in clips:
            raise LibraryError(f"the recording has no clip {clip}: it may have been analysed anew")
        label = _label(words, archive.vocabulary(connection)) if words else None
        ratings.rate(connection, Rating(place=clips[clip].place(), rater=rater, label=label))
        weighed = settle(archive, connection)
    rated_lessons.withdraw(archive, settled := weighed.settled)
    taught = clip in settled and rated_lessons.teach(archive, settled, settled[clip])
    return Answered(taught=taught, **dict(weighed.verdicts.get(clip, Verdict())))


def raters(archive: Archive) -> list[Rater]:
    with archive.database.reading() as connection:
        return weigh(ratings.votes(connection), ratings.stated_trust(connection)).raters


def state_trust(archive: Archive, rater: str, trust: float | None) -> list[Rater]:
    """The trust that a rater starts from, or with none the usual."""
    with archive.changing() as connection:
        ratings.state_trust(connection, rater_called(rater), trust)
        return settle(archive, connection).raters


def rater_called(name: str) -> str:
    check_words(name := " ".join(name.split()) or ALONE, commas=False)
    return name


def settle(archive: Archive, connection: Connection) -> Weighed:
    """Brings the corrections in line with the verdicts. One answer can move a rater's trust, and so many."""
    votes = ratings.votes(connection)
    weighed = weigh(votes, ratings.stated_trust(connection))
    wanted = weighed.settled
    said, answered = schema.corrections.c, select(ratings.answers.c.clip)
    clip, label, odds = (said.correction[name].as_string() for name in ("clip", "label", "odds"))
    own = said.recording.in_(select(ratings.answers.c.recording)), clip.in_(answered)
    for row in connection.execute(select(said.number, said.recording, clip, label, odds).where(*own)).all():
        number, recording, id, standing, guessed = row
        if not guessed and wanted.get(id) == (standing or NOTHING):
            del wanted[id]
        else:
            Analyses(connection, recording).drop_corrections([number])
            outdate(connection, [recording])
    behind = {id: list[str]() for id in wanted}
    for vote in votes:
        if vote.label and vote.label == wanted.get(vote.clip):
            behind[vote.clip].append(vote.rater)
    ontology = knowing(archive.finisher(connection).ontology, set(wanted.values()) - {NOTHING})
    for id, names in behind.items():
        recording, place = ratings.place_of(connection, id)
        Analyses(connection, recording).correct([_settling(place, wanted[id], names, ontology)])
        outdate(connection, [recording])
    return weighed


def _label(words: str, ontology: Ontology) -> str:
    return NOTHING if words.strip().casefold() == NOTHING else concept_called(words, ontology)


def _settling(place: Correction, label: str, names: list[str], ontology: Ontology) -> Correction:
    said = {"label": None} if label == NOTHING else {"label": label, "kind": ontology.kind(label)}
    return place.model_copy(update=said | {"odds": None, "by": ", ".join(names)})
