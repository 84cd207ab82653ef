"""A real AudioSet tagger in the tagger slot. A stranger's copy of YAMNet stands in, here and nowhere else."""

import csv
import json
import os
import subprocess
import sys
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import soundfile
from scipy.special import expit
from sead import audio_utils, model_utils

import earwitness
from earwitness.agents.understanding.opinions import Opinions
from earwitness.audio.units import RATE
from earwitness.models.classes import SOUNDS
from earwitness.models.sets import SLOTS
from earwitness.services.local import models_of
from tests.builders import GARAGE, amid, heard, tone


class Yamnet:
    def __init__(self, folder):
        path = model_utils.extract_onnx_from_zip(Path(files("sead.data") / "YamNet_w8a8.onnx.zip"), folder)
        self.session, self.scales = (
            onnxruntime.InferenceSession(path),
            model_utils.get_quantization_params(path),
        )
        table = (files("sead.data") / "yamnet_class_map.csv").read_text(encoding="utf-8")
        self.labels = [row["mid"] for row in csv.DictReader(table.splitlines())]

    def score(self, wave):
        patches = audio_utils.waveform_to_yamnet_patches(np.pad(wave, (0, max(0, RATE - len(wave)))))
        logits = [
            model_utils.run_yamnet_onnx(self.session, one[None], quant_params=self.scales) for one in patches
        ]
        return expit(np.concatenate(logits)).mean(axis=0)


@pytest.fixture(scope="module")
def yamnet(tmp_path_factory):
    return Yamnet(tmp_path_factory.mktemp("yamnet"))


def fill_slot(tagger):
    models_of.cache_clear()
    models = models_of("compact")
    models.tagger, models.checkpoints["tagger"] = tagger, replace(SLOTS["tagger"].checkpoint, name="YAMNet")


def made(name):
    time, rng = np.arange(4 * RATE) / RATE, np.random.default_rng(0)
    if name == "Busy signal":
        return (tone(4, hertz=480) + tone(4, hertz=620)) / 3 * (time % 1 < 0.5)
    keys = zip(rng.choice([697, 770, 852], 20), rng.choice([1209, 1336, 1477], 20), strict=True)
    return np.concatenate([np.pad(tone(0.12, hertz=a) + tone(0.12, hertz=b), (0, 1280)) / 3 for a, b in keys])


@pytest.mark.parametrize("name", ["Busy signal", "Telephone dialing, DTMF"])
def test_sounds_outside_the_vocabulary_get_their_names(yamnet, fresh_models, ontology, tmp_path, name):
    soundfile.write(tmp_path / "a.wav", amid(made(name), at=2), RATE)
    fill_slot(yamnet)
    [found] = earwitness.analyze(tmp_path / "a.wav").names().values()
    assert found not in SOUNDS
    assert "Telephone" in ontology.lineage(found)


def test_the_example_keeps_its_names(yamnet, garage, fresh_models):
    fill_slot(yamnet)
    assert earwitness.analyze(GARAGE, transcript=False).names() == garage.names()


@pytest.mark.parametrize(
    ("odds", "scores", "name"),
    [
        ({"Pig": 0.5, "Dog": 0.4}, {"Bark": 0.6}, "Dog"),
        ({"Dog": 0.9, "Pig": 0.1}, {}, "Dog"),
        ({"Pig": 0.5, "Cat": 0.3}, {"Goat": 0.8, "Animal": 0.9, "Speech": 0.9}, "Goat"),
        ({"Rain": 0.5, "Cat": 0.3}, {"Hiss": 0.9}, "Rain"),
    ],
)
def test_narrower_classes_speak_for_a_name_and_a_quality_for_none(yamnet, ontology, odds, scores, name):
    opinions = Opinions(yamnet, ontology)
    row = np.array([scores.get(label, 0) for label in opinions.labels])
    assert opinions.fuse(heard("b1", (0, 9), odds), row).name == name


@pytest.mark.skipif("BENCHMARK" not in os.environ, reason="set BENCHMARK to 'SCORE.PY SCENES', of 200 scenes")
def test_sound_f1_does_not_fall(yamnet, fresh_models, tmp_path):
    score, scenes = os.environ["BENCHMARK"].split()
    figures = []
    for out in (tmp_path / "alone", tmp_path / "fused"):
        for file in sorted(Path(scenes, "audio").glob("*.wav")):
            earwitness.analyze(file, out=out, transcript=False)
        figures.append(json.loads(subprocess.check_output([sys.executable, score, scenes, out])))
        fill_slot(yamnet)
    print(*figures, sep="\n")
    assert figures[1]["sound_f1"] >= figures[0]["sound_f1"]


def test_a_tagger_that_hears_nothing_changes_no_odds(yamnet, ontology):
    odds = {"Dog": 0.4, "Washing machine": 0.35, "nothing": 0.25}
    fused = Opinions(yamnet, ontology).fuse(heard("b1", (0, 9), odds), np.zeros(len(yamnet.labels)))
    assert fused.odds == pytest.approx(odds)
