"""Score search by example on ESC-50's fifth fold: each clip is the example, and the other 399 the library.

Usage: examples.py DATA LIBRARY    DATA holds clips.csv
"""

import json
import sys
from pathlib import Path

import numpy as np

import earwitness
from earwitness.training.clips import read_clips

FIRST = 5  # recordings


def main(data: Path, library: Path) -> None:
    clips = {str(c.path): c for c in read_clips(data / "clips.csv", "test") if c.corpus == "esc50"}
    for path in clips:
        earwitness.analyze(path, transcript=False, models="compact", library=library)
    right = np.zeros((len(clips), FIRST))
    for row, (path, clip) in zip(right, clips.items(), strict=True):
        paths = dict.fromkeys(hit.path for hit in earwitness.search(like=path, limit=60, library=library))
        others = [clips[other].label == clip.label for other in paths if other and other != path][:FIRST]
        row[: len(others)] = others
    print(json.dumps({f"precision at {k}": round(100 * right[:, :k].mean(), 1) for k in (1, FIRST)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
