"""Hold some examples out, so that no source recording lies on both sides."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from earwitness.errors import EarwitnessError
from earwitness.training.examples import Example

HELD = 0.2  # of each class
How = Literal["auto", "groups", "random", "none"]
LEAK = (
    "A random split leaks: slices of one recording land on both sides, so the accuracy is higher than it "
    "will be on new recordings."
)


@dataclass(frozen=True)
class Split:
    train: list[Example]
    test: list[Example]
    how: str  # what is held out, in words
    notes: list[str] = field(default_factory=list)


def split(examples: Sequence[Example], how: How = "auto", fold: str | None = None, seed: int = 0) -> Split:
    """`auto` takes the data's own test part, or else its last fold, or else a fifth of its groups."""
    parts, folds = {one.split for one in examples}, {one.fold for one in examples if one.fold}
    if fold is not None and how != "auto":
        raise EarwitnessError(f"hold out a fold or take the split '{how}', not both")
    if fold is not None and fold not in folds:
        there = ", ".join(sorted(folds, key=_order)) or "none"
        raise EarwitnessError(f"the data has no fold {fold}. Its folds: {there}")
    if how == "none":
        return Split(list(examples), [], "nothing")
    if how == "random":
        held = _draw(examples, lambda one: one, seed)
        return Split([one for one in examples if one not in held], list(held), "a random fifth", [LEAK])
    if how == "auto" and fold is None and (part := min(parts & {"test", "validation"}, default=None)):
        return _apart(examples, [one for one in examples if one.split == part], f"the {part} part")
    if how == "auto" and (fold is not None or len(folds) > 1):
        fold = fold or max(folds, key=_order)
        return _apart(examples, [one for one in examples if one.fold == fold], f"fold {fold}")
    usable = [one for one in examples if one.split != "test"]
    return _apart(usable, list(_draw(usable, lambda one: one.group, seed)), "some source recordings")


def _apart(examples: Sequence[Example], test: list[Example], how: str) -> Split:
    """Given folds may share a recording, as some of ESC-50's do. Training then does without it."""
    held, groups = set(test), {one.group for one in test}
    rest = [one for one in examples if one not in held and one.split in ("train", "")]
    train = [one for one in rest if one.group not in groups]
    note = (
        f"Not trained on, as their source recordings are held out too: {len(rest) - len(train)} of the clips."
    )
    return Split(train, test, how if test else "nothing", [note] * (len(train) < len(rest)))


def _draw(examples: Sequence[Example], unit: Callable[[Example], Hashable], seed: int) -> dict[Example, None]:
    """Whole units, up to a fifth of each class. One that gets none takes the smallest that can be spared."""
    units = defaultdict[Hashable, Counter[str]](Counter)
    for one in examples:
        units[unit(one)][one.label] += 1
    totals, held, chosen = Counter(one.label for one in examples), Counter[str](), set[Hashable]()
    order = random.Random(seed).sample(list(units), len(units))
    for key in order:
        if all(held[label] + count <= round(HELD * totals[label]) for label, count in units[key].items()):
            held.update(units[key])
            chosen.add(key)
    for key in sorted(order, key=lambda key: units[key].total()):
        spare = all(held[label] + count < totals[label] for label, count in units[key].items())
        if spare and not all(held[label] for label in units[key]):
            held.update(units[key])
            chosen.add(key)
    return dict.fromkeys(one for one in examples if unit(one) in chosen)


def _order(fold: str) -> tuple[int, str]:
    """Fold 10 comes after fold 9."""
    return len(fold), fold
