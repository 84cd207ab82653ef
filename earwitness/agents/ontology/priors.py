"""What to expect next, given what has been heard."""

from earwitness.audio.spans import Timetable
from earwitness.models.classes import SOUNDS
from earwitness.ontology.company import company
from earwitness.ontology.concepts import Ontology
from earwitness.scene.bouts import Expectation, Heard

LIKELY = 0.5  # the odds from which a name gives rise to expectations
# By a concept's usual course in time: how far beyond a bout it is expected, and after how long a pause.
# In steps, and set by judgement.
REACH = {"continuous": (25, 3), "intermittent": (20, 10)}
EARSHOT = 300  # steps on each side of a bout, within which other bouts are its company; by judgement
# Chosen on validation scenes: from 2 on, it costs F1 where sounds meet by chance.
COMPANY = 1.5  # log odds, for a name that goes fully with a sound that is sure


def expect(heard: list[Heard], ontology: Ontology) -> list[Expectation]:
    """Rain goes on and a dog barks again, while a pane breaks once."""
    courses = {name: ontology.course(name) for name in {one.name for one in heard} & set(SOUNDS)}
    expectations = []
    for one in heard:
        if one.sure >= LIKELY and (course := courses.get(one.name)) in REACH:
            (start, end), (reach, pause) = one.extent, REACH[course]
            span = (max(0, start - reach), end + reach)
            expectations.append(Expectation(one.name, span, pause, one.sure, one.bout.id))
    return expectations


def favour(heard: list[Heard], ontology: Ontology) -> dict[str, dict[str, float]]:
    """By bout id, the log odds that its guesses gain: beside a cow and a hen, a grunt is likelier a pig."""
    weights, trained = company(ontology), [one for one in heard if one.name in SOUNDS]
    likely, favours = Timetable((one.extent, one) for one in trained if one.sure >= LIKELY), {}
    for one in trained:
        around = likely.during((one.extent[0] - EARSHOT, one.extent[1] + EARSHOT))
        gains = {name: 0.0 for name in one.odds if name in SOUNDS}
        for other in (other for _, other in around if other is not one):
            for name, gain in gains.items():
                weight = 1 if name == other.name else weights.get(other.name, {}).get(name, 0)
                gains[name] = max(gain, COMPANY * weight * other.sure)
        if any(gains.values()):
            favours[one.bout.id] = gains
    return favours
