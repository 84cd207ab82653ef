"""What is familiar, and so how novel a print is: by its reconstruction, its doubt and its usefulness."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np
from safetensors import numpy as safetensors

from earwitness.audio.units import STEPS_PER_SECOND, Floats
from earwitness.library.novelty import Moment, Novelty
from earwitness.library.prints import Rows
from earwitness.models.novelty import POINTS, Autoencoder, Doubles, Scale, unit

# Against the error. Chosen on ESC-50's training clips of twenty classes that the networks had not heard.
DOUBT_WEIGHT = 0.05  # of its log odds
USEFULNESS_WEIGHT = 0.1
SUREST = 0.98  # prints hold no finer odds
HALF_KNOWN = 5  # recordings of a name that halve the use of another; as many as make a good start in teaching
MOST_ROWS = 3000  # that are learnt at once; training takes the square of this in time and memory
FOLDS, HELD_OUT = 5, 500  # folds are held out in turn until this many prints have been


@dataclass(frozen=True)
class Familiar:
    space: str  # of the prints that it can score
    autoencoder: Autoencoder
    examples: Mapping[int, int]  # by a name's code, the recordings that surely hold it
    errors: Scale  # of sounds that the autoencoder was not trained on, as is the next
    scores: Scale

    @classmethod
    def starting(cls, space: str, autoencoder: Autoencoder, held_out: Rows) -> Self:
        errors, _, _, scores = _criteria(autoencoder, {}, held_out)
        return cls(space, autoencoder, {}, Scale.of(errors), Scale.of(scores))

    def novelty(self, rows: Rows) -> Novelty:
        errors, doubts, uses, scores = _criteria(self.autoencoder, self.examples, rows)
        times = (rows[edge] / STEPS_PER_SECOND for edge in ("start", "end"))
        table = np.column_stack([*times, self.scores(scores), self.errors(errors), doubts, uses])
        return Novelty.of(map(Moment.of_row, table.tolist()))

    def including(self, recordings: Sequence[Rows]) -> Self:
        """Trained on these too. The scales stay, so that scores before and after can be compared."""
        autoencoder = self.autoencoder.trained(_embeddings(np.concatenate(recordings)))
        examples = Counter(self.examples)
        for rows in recordings:
            examples.update(set(rows["names"][_odds(rows)[:, 0] > 0.5, 0].tolist()))
        return replace(self, autoencoder=autoencoder, examples=examples)

    def grown(self, recordings: Iterable[Rows]) -> Self:
        """Trained on a library's recordings, and calibrated on them: each by a training that left it out.

        While they are few, the present scales make up the number.
        """
        if not (kept := _thinned(recordings)):
            return self
        errors, scores = np.zeros(0), np.zeros(0)
        for fold in range(FOLDS if len(kept) >= FOLDS else 0):
            if len(errors) < HELD_OUT:
                rest = self.including([rows for at, rows in enumerate(kept) if at % FOLDS != fold])
                own = _criteria(rest.autoencoder, rest.examples, np.concatenate(kept[fold::FOLDS]))
                errors, scores = np.append(errors, own[0]), np.append(scores, own[-1])
        scales = _made_up(errors, self.errors), _made_up(scores, self.scores)
        return replace(self.including(kept), errors=scales[0], scores=scales[1])

    def pack(self) -> bytes:
        return safetensors.save(
            {
                "space": np.frombuffer(self.space.encode(), np.uint8),
                "units": self.autoencoder.units.astype(np.float16),
                "examples": np.array(list(self.examples.items()), np.int64).reshape(-1, 2),
                "errors": self.errors.points,
                "scores": self.scores.points,
            }
        )

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        arrays = safetensors.load(packed)
        return cls(
            arrays["space"].tobytes().decode(),
            Autoencoder(arrays["units"].astype(np.float32)),
            dict(arrays["examples"].tolist()),
            Scale(arrays["errors"]),
            Scale(arrays["scores"]),
        )


@cache
def shipped_start() -> Familiar:
    return Familiar.unpack((files("earwitness.models") / "weights/novelty.safetensors").read_bytes())


def _criteria(
    autoencoder: Autoencoder, examples: Mapping[int, int], rows: Rows
) -> tuple[Floats, Doubles, Doubles, Doubles]:
    """Each print's error, doubt and usefulness, and their sum. Speech and music have no names to doubt."""
    errors, odds, named = autoencoder.errors(_embeddings(rows)), _odds(rows), rows["names"].any(axis=1)
    counts = np.array([[examples.get(code, 0) for code in codes] for codes in rows["names"].tolist()])
    doubts = named * (1 - odds[:, 0])
    uses = named * (1 - (odds * counts / (counts + HALF_KNOWN)).sum(axis=1)).clip(0)
    bounded = doubts.clip(1 - SUREST, SUREST)
    return (
        errors,
        doubts,
        uses,
        errors + DOUBT_WEIGHT * np.log(bounded / (1 - bounded)) + USEFULNESS_WEIGHT * uses,
    )


def _embeddings(rows: Rows) -> Floats:
    return unit(rows["vector"].astype(np.float32))


def _odds(rows: Rows) -> Doubles:
    return np.asarray((rows["roots"] / 255) ** 2)


def _thinned(recordings: Iterable[Rows]) -> list[Rows]:
    """About MOST_ROWS in all. Only the longer recordings lose some."""
    kept = [_spread(rows, MOST_ROWS // FOLDS) for rows in recordings]
    sizes, most = np.array(list(map(len, kept))), MOST_ROWS
    while most > 1 and sizes.clip(max=most).sum() > MOST_ROWS:
        most = most * 9 // 10
    return [_spread(rows, most) for rows in kept]


def _spread(rows: Rows, most: int) -> Rows:
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).round().astype(int)]


def _made_up(values: Doubles, former: Scale) -> Scale:
    return Scale.of(np.append(values, Scale.of(former.points, max(0, POINTS - len(values))).points))
