"""A use case is a named set of concepts and situations to look for."""

import re
from dataclasses import dataclass

from earwitness.errors import EarwitnessError
from earwitness.ontology.concepts import Ontology
from earwitness.ontology.reading import Part, members, per_ontology, short, with_narrower
from earwitness.ontology.rulebook import situations
from earwitness.scene.nodes import Kind


@dataclass(frozen=True)
class UseCase:
    name: str
    about: str
    concepts: tuple[str, ...]  # labels
    situations: tuple[str, ...]  # ids
    kinds: frozenset[Kind]  # of source, that an analysis must look for
    sounds: frozenset[str]  # the concepts with all that are narrower
    needs_states: bool  # if so, a quick pass cannot find all of it


@per_ontology
def use_cases(ontology: Ontology) -> list[UseCase]:
    found: dict[str, UseCase] = {}
    for part in members(ontology, "UseCase", "use case", "listensFor", "watchesFor"):
        case = _read(part)
        if found.setdefault(_plain(case.name), case) is not case:
            part.fail(f"another use case is already called '{case.name}'")
    return [found[name] for name in sorted(found)]


def use_case(words: str, ontology: Ontology) -> UseCase:
    """By its name, whatever the case, the hyphens and the spaces."""
    for case in use_cases(ontology):
        if _plain(case.name) == _plain(words):
            return case
    names = ", ".join(case.name for case in use_cases(ontology))
    raise EarwitnessError(f"there is no use case {words!r}; there are: {names}")


def _plain(name: str) -> str:
    return re.sub(r"[-_\s]", "", name).casefold()


def _read(part: Part) -> UseCase:
    part.allow("about", "listensFor", "watchesFor")
    ontology, rules = part.ontology, {rule.id: rule for rule in situations(part.ontology)}
    concepts, ids = part.concepts("listensFor", needed=False), tuple(map(short, part.values("watchesFor")))
    if strange := [id for id in ids if id not in rules]:
        part.fail(f"{strange[0]} is no situation; there are: {', '.join(rules)}")
    if not concepts and not ids:
        part.fail("it needs ew:listensFor or ew:watchesFor")
    sounds, steps = with_narrower(ontology, *concepts), [step for id in ids for step in rules[id].steps]
    kinds = _kinds(sounds.union(*(step.sounds for step in steps)), ontology)
    name, about = part.names()[1], part.text("about") or ""
    return UseCase(name, about, tuple(concepts), ids, kinds, sounds, any(step.state for step in steps))


def _kinds(labels: frozenset[str], ontology: Ontology) -> frozenset[Kind]:
    speech, music = with_narrower(ontology, "Speech"), with_narrower(ontology, "Music")
    parts: dict[Kind, frozenset[str]] = {"speech": labels & speech, "music": labels & music}
    parts["sound"] = labels - speech - music
    return frozenset(kind for kind, own in parts.items() if own)
