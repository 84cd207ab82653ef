"""`earwitness ontology`."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from earwitness.errors import EarwitnessError
from earwitness.services.cli.common import FAILED, LibraryFolder, exiting, messages, output, say
from earwitness.services.terminal import plain

if TYPE_CHECKING:
    from earwitness.services.archive import Archive

app = typer.Typer(help="Look into the ontology, and grow it.", no_args_is_help=True)
Words = Annotated[list[str], typer.Argument(metavar="WORDS")]
Id = Annotated[str, typer.Argument(metavar="ID", help="As `proposals` lists it.")]
Parent = Annotated[str | None, typer.Option(metavar="CONCEPT", help="A broader one, such as 'animal'.")]
Contact = Annotated[
    str | None,
    typer.Option(envvar="EARWITNESS_CONTACT", help="Your email address or URL, which Wikimedia asks for."),
]
TURTLE = (".ttl", ".turtle", ".nt")
OTHER_RDF = (".owl", ".rdf", ".xml", ".jsonld", ".n3", ".nq", ".trig")
SHOWN = 3  # members of a proposal, and concepts near to some words


@app.command()
def show(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORDS]", help="By default, the roots.")
    ] = None,
    library: LibraryFolder = None,
) -> None:
    """Show a concept: its place, its words, and how many scenes hold it."""
    from earwitness.ontology.entries import children, entry
    from earwitness.services.teaching import called

    with _opened(library) as archive:
        ontology, counts = archive.ontology, archive.counts()
        if not words:
            roots = ((one, len(ontology.narrower(one)), counts[one]) for one in children(None, ontology))
            return _table(roots, "Root", "Concepts", "Scenes")
        for label in called(" ".join(words), ontology):
            output.print(plain(label, "bold"))
            facts = entry(label, ontology) | {"Scenes": [str(counts[label])]}
            _table((f"  {heading}", "; ".join(values)) for heading, values in facts.items())


@app.command()
def match(words: Words, library: LibraryFolder = None) -> None:
    """Say where words would go in the ontology. Commas part one name from the next."""
    from earwitness.services.placing import Placer
    from earwitness.services.words import parse_words

    with _opened(library) as archive:
        for one in Placer(archive.ontology).place(parse_words(" ".join(words))):
            say(f"{one.words}: {one}")
            if near := [f"{label} {cosine:.2f}" for label, cosine in one.nearest.items()]:
                say(f"  nearest: {'; '.join(near[:SHOWN])}")


@app.command()
def need(
    text: Annotated[list[str], typer.Argument(metavar="TEXT")],
    library: LibraryFolder = None,
) -> None:
    """Say what is known and what needs examples, as for "I need a classifier for dog, cat and fox"."""
    from earwitness.services.needs import needs

    with _opened(library) as archive:
        found = needs(" ".join(text), archive)
    where = ["--library", str(library)] if library else []
    _table((one.words, one.status, one.detail) for one in found)
    if commands := [one.command for one in found if one.command]:
        say("Teach each from five or more examples:")
        for command in commands:
            say(f"  {shlex.join([*command, *where])}")
    listening = ["earwitness", "analyze", "PATH", "--listen-for", ", ".join(one.words for one in found)]
    say("Then listen for them:" if commands else "Listen for them:")
    say(f"  {shlex.join([*listening, *where])}")


@app.command()
def add(
    label: Annotated[str, typer.Argument(metavar="LABEL")],
    parent: Parent = None,
    wikidata: Annotated[
        bool, typer.Option("--wikidata", help="Ask it for a parent and translations.")
    ] = False,
    item: Annotated[
        str | None, typer.Option(metavar="QID", help="Which of those that `lookup` lists.")
    ] = None,
    contact: Contact = None,
    library: LibraryFolder = None,
) -> None:
    """Add a concept. To have it detected, teach it."""
    from earwitness.ontology.wikidata import Wikidata, chosen
    from earwitness.services import growing

    with _opened(library) as archive:
        label, found = growing.new_label(label, archive.ontology), None
        if wikidata or item:
            found = chosen(Wikidata(contact).lookup(label, archive.ontology), label, item)
            say(f"Wikidata: {found}")
        _revised(archive, growing.add(archive, label, parent, found))


@app.command()
def lookup(words: Words, contact: Contact = None, library: LibraryFolder = None) -> None:
    """Ask Wikidata for the parents and translations of some words. Changes nothing."""
    from earwitness.ontology.wikidata import Wikidata

    with _opened(library) as archive, messages.status("Asking Wikidata"):
        items = Wikidata(contact).lookup(" ".join(words), archive.ontology)
    for item in items:
        say(str(item))
        say(f"  under {item.parent}, by {' > '.join(item.through)}" if item.parent else "  under no concept")
        if item.translations:
            say("  " + "; ".join(f"{word} ({language})" for language, word in item.translations.items()))
    if not items:
        say("Wikidata has nothing by that name.")


@app.command("import")
def take_in(
    path: Annotated[Path, typer.Argument(help="Turtle, a folder for each class, a list or a table.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check and show it, but change nothing.")
    ] = False,
    library: LibraryFolder = None,
) -> None:
    """Add concepts and rules from Turtle, or the labels of a data set."""
    from earwitness.services import growing

    with _opened(library) as archive:
        if path.suffix.lower() in OTHER_RDF:
            raise EarwitnessError(f"{path}: of RDF's formats only Turtle is read; convert it to a .ttl file")
        if path.suffix.lower() in TURTLE:
            change, number = growing.import_turtle(archive, path, dry_run)
            say(f"New triples: {change.added.count(chr(10))}")
        else:
            placements, number = growing.import_labels(archive, path, dry_run)
            _table((one.words, one) for one in placements)
            counts = Counter(one.verdict for one in placements)
            say(", ".join(f"{verdict}: {count}" for verdict, count in sorted(counts.items())).capitalize())
        _revised(archive, number)


@app.command()
def export(
    file: Annotated[Path, typer.Argument(metavar="FILE.ttl")],
    library: LibraryFolder = None,
) -> None:
    """Write the whole ontology as Turtle, with what the library has added."""
    from earwitness.library.folder import explaining
    from earwitness.ontology.exchange import to_turtle
    from earwitness.services.destination import new_file

    with _opened(library) as archive:
        if file.suffix.lower() != ".ttl":
            raise EarwitnessError(f"cannot write {file}: the name must end in .ttl")
        with explaining(file), new_file(file) as scratch:
            scratch.write_text(to_turtle(archive.ontology), "utf-8")
    say(f"Wrote {file}")


@app.command()
def proposals(
    limit: Annotated[int, typer.Option(min=1, help="How many to show, from the largest.")] = 20,
    library: LibraryFolder = None,
) -> None:
    """List the unknown sounds that recur, each with places to listen to."""
    from earwitness.services import proposals as proposing

    with _opened(library) as archive:
        found = proposing.proposals(archive)
    for one in found[:limit]:
        say(f"{one.id}  in {one.recordings} recordings" + f", under {one.parent}" * bool(one.parent))
        for member in one.members[:SHOWN]:
            say(f"  {proposing.place_of(member)}")
    if len(found) > limit:
        say(f"And {len(found) - limit} more: raise --limit to see them.")
    say(
        "Decide with `earwitness ontology accept ID --as NAME` or `reject ID`."
        if found
        else f"No unknown sound that is undecided recurs in {proposing.FEWEST} recordings or more."
    )


@app.command()
def accept(
    id: Id,
    name: Annotated[str | None, typer.Option("--as", metavar="NAME", help="By default 'sound ID'.")] = None,
    parent: Parent = None,
    library: LibraryFolder = None,
) -> None:
    """Make a proposal a concept, label its sources, and teach the sound from them."""
    from earwitness.services import proposals as proposing

    with _opened(library) as archive:
        done = proposing.accept(archive, id, name, parent)
        _revised(archive, done.revision)
    lesson = f"taught it from {done.taught}" if done.taught else "could not teach it, as no file is at hand"
    say(f"Labelled {done.labelled} sources, and {lesson}.")


@app.command()
def reject(id: Id, library: LibraryFolder = None) -> None:
    """Turn a proposal down, so that it does not come back."""
    from earwitness.services import proposals as proposing

    with _opened(library) as archive:
        _revised(archive, proposing.reject(archive, id))


@app.command()
def priors(library: LibraryFolder = None) -> None:
    """Learn which sounds go together in this library. Later analyses lean on that."""
    from earwitness.services import growing

    with _opened(library) as archive:
        _revised(archive, growing.learn_priors(archive))


@app.command()
def history(library: LibraryFolder = None) -> None:
    """List the revisions."""
    with _opened(library) as archive:
        revisions = archive.revisions()
    if not revisions:
        return say("The ontology is as it was shipped.")
    _table(
        (one.number, f"{one.at.astimezone():%Y-%m-%d %H:%M}", one.note + " (undone)" * one.undone)
        for one in revisions
    )


@app.command()
def undo(
    number: Annotated[int | None, typer.Argument(metavar="[NUMBER]", help="By default, the last.")] = None,
    library: LibraryFolder = None,
) -> None:
    """Take a revision back, with the labels and examples that came with it."""
    from earwitness.services import growing

    with _opened(library) as archive:
        revision = growing.undo(archive, number)
    say(f"Undid revision {revision.number}: {revision.note}")


@app.command("use-cases")
def list_use_cases(library: LibraryFolder = None) -> None:
    """List the use cases, with what each listens for."""
    from earwitness.ontology.use_cases import use_cases

    with _opened(library) as archive:
        for case in use_cases(archive.ontology):
            output.print(plain(case.name, "bold"))
            rows = {"About": [case.about], "Concepts": case.concepts, "Situations": case.situations}
            _table((f"  {heading}", "; ".join(values)) for heading, values in rows.items() if any(values))


@contextmanager
def _opened(library: Path | None) -> Iterator["Archive"]:
    from earwitness.services.archive import Archive

    with exiting(FAILED):
        yield Archive.at(library)


def _revised(archive: "Archive", number: int | None) -> None:
    notes = [f"Revision {number}: {one.note}" for one in archive.revisions() if one.number == number]
    say(notes[0] if notes else "The ontology is unchanged.")


def _table(rows: Iterable[Iterable[object]], *headings: str) -> None:
    table = Table(*headings, box=None, show_header=bool(headings), pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    for column in table.columns:
        column.overflow = "fold"
    output.print(table)
