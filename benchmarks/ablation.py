"""Score the analysis with parts of the loop left out.

Usage: ablation.py SCORE SCENES    the path of score.py, and a folder that make_scenes.py wrote
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import earwitness

RUNS: dict[str, dict[str, Any]] = {
    "no separation": {"depth": "events"},
    "one round": {"rounds": 1},
    "the loop without priors": {"priors": False},
    "the full loop": {},
}
FIGURES = ("sound_f1", "sound_list_f1", "unscored_sources")


def main(score: str, scenes: str) -> None:
    for name, options in RUNS.items():
        with tempfile.TemporaryDirectory() as out:
            for file in sorted(Path(scenes, "audio").glob("*.wav")):
                earwitness.analyze(file, out=out, transcript=False, store=False, **options)
            figures = json.loads(subprocess.check_output([sys.executable, score, scenes, out]))
        print(json.dumps({"run": name} | {figure: figures[figure] for figure in FIGURES}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
