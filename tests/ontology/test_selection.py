import pytest

from earwitness import NotHeardError
from earwitness.ontology.selection import select
from tests.builders import scene, source

LABELS = ["Speech", "Speech", "Music", "Dog", "Cattle, bovinae", "Baby cry, infant cry", "Walk, footsteps"]


@pytest.fixture
def farm(ontology):
    kinds = {"Speech": "speech", "Music": "music"}
    return scene(
        [
            source(f"s{n}", kinds.get(label, "sound"), [(0, 1)], ontology.ground(label))
            for n, label in enumerate(LABELS, 1)
        ]
    )


@pytest.mark.parametrize(
    ("words", "numbers"),
    [
        ("dog", [4]),
        ("The DOGS", [4]),
        ("a barking dog", [4]),
        ("the sound of cows", [5]),
        ("babies", [6]),
        ("footsteps", [7]),
        ("animals", [4, 5]),
        ("farm animal", [5]),
        ("speech", [1, 2]),
        ("sounds", [4, 5, 6, 7]),
        ("music, Speaker 2", [2, 3]),
        ("s4,", [4]),
    ],
)
def test_words_pick_sources_by_any_name_or_broader_concept(ontology, farm, words, numbers):
    assert select(farm, words, ontology) == [f"s{number}" for number in numbers]


@pytest.mark.parametrize("words", ["cat", "dog, cat", "speaker 3", "hot dog", "the"])
def test_what_is_not_heard_is_refused_with_what_is(ontology, farm, words):
    with pytest.raises(NotHeardError, match="Speaker 1, Speaker 2, Music, Dog, Cattle"):
        select(farm, words, ontology)
