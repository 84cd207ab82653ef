"""What to expect next, given what has been heard."""

from earwitness.models.classes import SOUNDS
from earwitness.ontology.concepts import Ontology
from earwitness.scene.bouts import Expectation, Heard

LIKELY = 0.5  # the odds from which a name gives rise to expectations
# By a concept's usual course in time: how far beyond a bout it is expected, and after how long a pause.
# In steps, and set by judgement.
REACH = {"continuous": (25, 3), "intermittent": (20, 10)}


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
