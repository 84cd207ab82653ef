from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.agents.interpretation.agreement import TRUST, weigh
from earwitness.library.ratings import Vote


def test_one_person_alone_settles_everything_and_stays_trusted():
    weighed = weigh(
        [*(Vote(f"clip {n}", "me", f"sound {n % 3}") for n in range(50)), Vote("x", "me", None)], {}
    )
    assert {(one.settled, one.odds) for one in weighed.verdicts.values()} == {(True, TRUST)}
    assert [(one.answers, one.agreement, one.trust) for one in weighed.raters] == [(50, None, TRUST)]


def test_two_who_differ_settle_nothing_unless_one_is_trusted_more():
    votes = [Vote("a", "rater 1", "Dog"), Vote("a", "rater 2", "Cat")]
    assert not weigh(votes, {}).verdicts["a"].settled
    verdict = weigh(votes, {"rater 1": 0.5}).verdicts["a"]
    assert (verdict.label, verdict.settled) == ("Cat", True)


def test_trust_finds_the_raters_skill_and_beats_the_majority():
    rng, skills = np.random.default_rng(0), [0.95, 0.85, 0.5, 0.3, 0.1]
    truth = rng.integers(10, size=400)
    said = [
        np.where(rng.random(400) < skill, truth, (truth + rng.integers(1, 10, 400)) % 10) for skill in skills
    ]
    weighed = weigh(
        [Vote(str(n), f"rater {r}", str(own[n])) for r, own in enumerate(said) for n in range(400)], {}
    )
    assert [one.trust for one in weighed.raters] == pytest.approx(skills, abs=0.08)
    by_trust = np.mean([weighed.verdicts[str(n)].label == str(truth[n]) for n in range(400)])
    by_count = np.mean(
        [Counter(rng.permutation(own)).most_common(1)[0][0] for own in np.transpose(said)] == truth
    )
    assert by_trust > by_count + 0.03


@given(st.dictionaries(st.tuples(st.sampled_from("ab"), st.integers(0, 30)), st.none() | st.integers(0, 20)))
def test_a_verdict_is_one_of_the_answers_whatever_their_order(said):
    votes = [
        Vote(clip, str(rater), None if label is None else str(label)) for (clip, rater), label in said.items()
    ]
    verdicts, backwards = weigh(votes, {}).verdicts, weigh(votes[::-1], {}).verdicts
    assert set(verdicts) == {vote.clip for vote in votes if vote.label}
    for clip, verdict in verdicts.items():
        assert verdict.label in {vote.label for vote in votes if vote.clip == clip}
        assert 0 <= verdict.odds <= 1 and verdict.odds == pytest.approx(backwards[clip].odds, abs=0.002)
