"""Find reference stems, and score the stems that were pulled out with asteroid's SI-SDR."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment

from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE, STEP, Floats
from earwitness.training.evaluation.figures import EXCERPT, Figures, Mistake, Separated, worst
from earwitness.training.mixtures import activity

ALONE_DB = 60  # a reference with this SI-SDR in the mixture is all there is, and has nothing to gain
CLEAN_DB = 15  # the same for the time in which it sounds, past which it has no rival to speak of
SOUNDING_DB, BRIDGE = 30, 5  # below its loudest step, and steps; set by judgement
STRANGER_DB = -20  # a stem with under 1% of a reference, and less than the mixture has, is another sound's
MISTAKES = 3
HOMES = {"truth", "stems", "references", "sources"}


def find_stems(files: Sequence[Path]) -> dict[Path, list[Path]]:
    """For each mixture, its sources. docs/evaluating.md lists the layouts."""
    inside, by_name = defaultdict(list), defaultdict(list)
    for file in files:
        inside[file.parent].append(file)
    for folder in inside:
        by_name[re.sub(r"_(events|sources)$", "", folder.name)].append(folder)
    numbered = defaultdict(list)
    for file in files:
        if re.fullmatch(r"s\d+", file.parent.name):
            numbered[file.parent.parent, file.name].append(file)
    found = {}
    for file in files:
        if file.stem.lower() in ("mix", "mixture"):
            found[file] = [other for other in inside[file.parent] if other != file]
        elif file.parent.name in ("mix", "mix_clean", "mix_both"):
            found[file] = numbered[file.parent.parent, file.name]
        else:
            near = [one for one in by_name[file.stem] if one.parent == file.parent]
            apart = [one for one in by_name[file.stem] if one.parent.name.lower() in HOMES]
            own = [one for one in near or apart if one.parent.parent in file.parents or near]
            found[file] = inside[own[0]] if own and own[0] != file.parent else []
    return {file: stems for file, stems in found.items() if stems}


def si_sdr(estimate: Floats, reference: Floats) -> float:
    from asteroid.losses import singlesrc_neg_sisdr  # a slow import, which data without stems does without

    # Its guard against division by zero is a fixed level, so both are brought to one.
    waves = (torch.from_numpy(wave / (wave.std() + 1e-20)).double()[None] for wave in (estimate, reference))
    return -float(singlesrc_neg_sisdr(*waves))


class Separations:
    """Stems are paired with references so as to score best, whatever their names."""

    def __init__(self) -> None:
        self.rows, self.mistakes = list[Separated](), list[Mistake]()

    def add(self, path: Path, references: Sequence[Path], stems: Sequence[tuple[str, Path]]) -> None:
        """A reference that is left without a stem has the mixture, and so gains nothing."""
        mixture = read_whole(path)

        def read(file: Path) -> Floats:
            wave = read_whole(file)[: len(mixture)]
            return np.pad(wave, (0, len(mixture) - len(wave)))

        truths = {file: wave for file in references if (wave := read(file)).std() > 0}
        before = {file: si_sdr(mixture, wave) for file, wave in truths.items()}
        scores = np.array([[si_sdr(read(file), wave) for wave in truths.values()] for _, file in stems])
        # Plain dB would let a hopeless pair, at -60 or -30, decide how the good ones are paired.
        shares = 1 / (1 + 10 ** (-scores.reshape(len(stems), len(truths)).T / 10))
        paired = dict(zip(*linear_sum_assignment(shares, maximize=True), strict=True))
        rows = []
        for at, (file, truth) in enumerate(truths.items()):
            if before[file] >= ALONE_DB:
                continue
            if at in paired and scores[paired[at], at] < min(STRANGER_DB, before[file]):
                del paired[at]
            name, stem = (
                (stems[paired[at]][0], read(stems[paired[at]][1])) if at in paired else (None, mixture)
            )
            sounding = activity(truth, SOUNDING_DB, BRIDGE).repeat(STEP)[: len(truth)]
            was, now = (si_sdr(wave[sounding], truth[sounding]) for wave in (mixture, stem))
            row = Separated(
                path=path,
                reference=file.stem if file.name != path.name else file.parent.name,
                source=name,
                mixture_db=before[file],
                si_sdr=si_sdr(stem, truth),
                gain_while_sounding=now - was if was < CLEAN_DB else None,
            )
            rows.append(row)
            self.mistakes = worst([*self.mistakes, _mistake(row, truth, stem)], MISTAKES)
        self.rows += rows

    def figures(self) -> Figures:
        if not self.rows:
            return {}
        gains = [row.gain_while_sounding for row in self.rows if row.gain_while_sounding is not None]
        return {
            "si_sdr": np.mean([row.si_sdr for row in self.rows]),
            "si_sdr_gain": np.mean([row.si_sdr - row.mixture_db for row in self.rows]),
            "si_sdr_gain_while_sounding": np.mean(gains) if gains else None,
            "separated": self.rows,
            "mistakes": self.mistakes,
        }


def _mistake(row: Separated, truth: Floats, stem: Floats) -> Mistake:
    first = int(np.clip(np.abs(truth).argmax() - EXCERPT * RATE // 2, 0, max(0, len(truth) - EXCERPT * RATE)))
    part, gain = slice(first, first + EXCERPT * RATE), row.si_sdr - row.mixture_db
    return Mistake(
        kind="stem",
        path=row.path,
        start=first / RATE,
        end=min(len(truth), part.stop) / RATE,
        label=row.reference,
        summary=f"{row.reference}: "
        + (f"{gain:+.1f} dB in the stem of {row.source}" if row.source else "no stem"),
        weight=-gain,
        waves={"Reference": truth[part].copy()} | ({"Stem": stem[part].copy()} if row.source else {}),
    )
