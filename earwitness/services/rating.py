"""Keep raters' answers, and make corrections of those that are settled."""

from sqlalchemy import Connection, select

from earwitness.agents.interpretation.agreement import Rater, Verdict, Weighed, weigh
from earwitness.errors import LibraryError
from earwitness.library import ratings, schema
from earwitness.library.analyses import Analyses
from earwitness.library.clips import held_in
from earwitness.library.corrections import Correction
from earwitness.library.ratings import NOTHING, Rating
from earwitness.services.archive import Archive, outdate
from earwitness.services.labelling import concept_called
from earwitness.services.words import check_words

ALONE = "me"  # the rater who gives no name


def answer(archive: Archive, recording: str, clip: str, rater: str, words: str | None) -> Verdict:
    """In place of that rater's earlier one. Without words, they cannot tell, and are not asked again."""
    known, rater = archive.one(recording), rater_called(rater)
    with archive.changing() as connection:
        if not (
            found := [
                one for held in held_in(connection, [known.number]) for one in held.clips if one.id == clip
            ]
        ):
            raise LibraryError(f"the recording has no clip {clip}: it may have been analysed anew")
        ontology = archive.vocabulary(connection)
        label = words and (
            NOTHING if words.strip().casefold() == NOTHING else concept_called(words, ontology)
        )
        ratings.rate(connection, Rating(place=found[0].place(), rater=rater, label=label or None))
        return settle(archive, connection).verdicts.get(clip, Verdict())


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
    wanted = {clip: one.label for clip, one in weighed.verdicts.items() if one.settled}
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
        if vote.clip in wanted and vote.label == wanted[vote.clip]:
            behind[vote.clip].append(vote.rater)
    for id, names in behind.items():
        recording, place = ratings.place_of(connection, id)
        Analyses(connection, recording).correct([_labelled(archive, connection, place, wanted[id], names)])
        outdate(connection, [recording])
    return weighed


def _labelled(
    archive: Archive, connection: Connection, place: Correction, label: str | None, names: list[str]
) -> Correction:
    ontology = archive.finisher(connection).ontology
    kind = ontology.kind(label) if label and label in ontology.nodes else "sound"
    said = {"label": None if label == NOTHING else label, "kind": kind, "odds": None, "by": ", ".join(names)}
    return place.model_copy(update=said)
