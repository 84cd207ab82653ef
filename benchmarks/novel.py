"""Score novelty on ESC-50's test fold, in which ten of the 50 classes were never trained on.

Usage: novel.py DATA WORK    WORK is what `recipes/without.py DATA WORK CLASS...` wrote

The library holds the training folds' clips of the other 40 classes.
"""

import json
import sys
from pathlib import Path

import numpy as np
from left_out import CLASSES, heard_clips
from sklearn.metrics import roc_auc_score

from earwitness.agents.interpretation.familiar import Familiar
from earwitness.library.prints import Prints, unpack

NOVEL = 0.9


def main(data: Path, work: Path) -> None:
    clips, start = heard_clips(data, work), Familiar.unpack((work / "novelty.safetensors").read_bytes())
    rows = [unpack(Prints.model_validate_json(text).rows) for text in clips["prints"]]
    unseen, train, test = (
        np.isin(clips["label"], CLASSES),
        clips["split"] == "train",
        clips["split"] == "test",
    )
    libraries = {
        "library": train & ~unseen,
        "empty library": np.zeros_like(train),
        "after learning the ten": train,
    }
    figures, truth = {}, unseen[test]
    for name, held in libraries.items():
        familiar = start.grown(rows[at] for at in np.flatnonzero(held))
        found = [familiar.novelty(rows[at]) for at in np.flatnonzero(test)]
        values = {
            criterion: np.array([max(getattr(one, criterion) for one in own.moments) for own in found])
            for criterion in ("reconstruction", "doubt", "usefulness", "score")
        }
        own = {f"AUROC of {criterion}": roc_auc_score(truth, column) for criterion, column in values.items()}
        for kind, scores in (("familiar", values["score"][~truth]), ("unseen", values["score"][truth])):
            own |= {
                f"median, {kind}": np.median(scores),
                f"share over {NOVEL}, {kind}": (scores > NOVEL).mean(),
            }
        figures[name] = {figure: round(float(value), 3) for figure, value in own.items()}
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
