"""Each architecture learns, is kept without pickles, and resumes."""

import json

import numpy as np
import pytest
import soundfile
import torch
from safetensors import safe_open
from sklearn.ensemble import RandomForestClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from earwitness.audio.units import RATE
from earwitness.errors import ModelError
from earwitness.models.classifiers.architectures import ARCHITECTURES
from earwitness.models.classifiers.card import CARD, WEIGHTS, Name, Settings
from earwitness.models.classifiers.classifier import Classifier
from earwitness.models.classifiers.machines import Forest, KernelMachine
from earwitness.training import solvers
from earwitness.training.examples import Example
from earwitness.training.fitting import fit
from earwitness.training.loader import Shelf
from earwitness.training.presets import load_preset
from tests import checkpoints
from tests.builders import buzzer, hiss, tone

MAKERS = {
    "buzz": lambda seed: buzzer(seed)[: RATE - 500 * seed],
    "hiss": lambda seed: hiss(1, -20 - seed, seed=seed),
    "hum": lambda seed: tone(1, hertz=200 + seed) + hiss(1, -50, seed=seed),
}


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    folder, examples = tmp_path_factory.mktemp("clips"), []
    for label, make in MAKERS.items():
        for seed in range(4):
            soundfile.write(path := folder / f"{label}{seed}.wav", make(seed), RATE)
            examples.append(Example(path, label, path.stem, recording=path.stem))
    return Shelf(examples)


def trained(shelf, work, preset=None, progress=lambda stage, done: None, **settings):
    return fit(shelf, shelf.examples, Settings(**settings), preset and load_preset(preset), work, progress)


def odds(model):
    return model.probabilities(make(5) for make in MAKERS.values())


@pytest.mark.parametrize("name", Name.__args__)
def test_each_architecture_learns_and_comes_back_from_its_folder(shelf, tmp_path, name):
    epochs = (80 if name == "mlp" else 30) if ARCHITECTURES[name].network else None
    model = trained(shelf, tmp_path / "work", architecture=name, epochs=epochs)
    assert odds(model).argmax(axis=1).tolist() == [0, 1, 2]
    model.save(tmp_path)
    assert np.allclose(odds(Classifier.load(tmp_path)), odds(model), atol=1e-5)
    assert json.loads((tmp_path / CARD).read_bytes())["labels"] == list(MAKERS)


def test_waves_of_any_length_and_silence_get_probabilities(shelf, tmp_path):
    waves = [
        np.zeros(RATE, np.float32),
        hiss(0.001),
        np.concatenate([np.zeros(3 * RATE, np.float32), buzzer(7)]),
    ]
    for settings in ({"architecture": "head"}, {"architecture": "svm", "preprocess": True}):
        found = trained(shelf, tmp_path, **settings).probabilities(waves)
        assert np.allclose(found.sum(axis=1), 1)
        assert found[2].argmax() == 0


def test_a_run_that_breaks_off_resumes_to_the_same_weights(shelf, tmp_path):
    def stopping(stage, done):
        if stage == "Training" and done > 0.9:
            raise KeyboardInterrupt

    settings, steps = {"architecture": "mlp", "epochs": 120, "preset": "spectrogram"}, []
    with pytest.raises(KeyboardInterrupt):
        trained(shelf, tmp_path, progress=stopping, **settings)
    [checkpoint] = tmp_path.iterdir()
    with safe_open(checkpoint, "pt") as file:
        assert json.loads(file.metadata()["nesting"]).keys() == {"network", "optimiser", "average"}
    resumed = trained(shelf, tmp_path, progress=lambda stage, _: steps.append(stage), **settings)
    assert steps.count("Training") == 20
    assert resumed.name == trained(shelf, tmp_path / "unbroken", **settings).name
    assert resumed.name != trained(shelf, tmp_path, **settings, seed=1).name


@pytest.mark.parametrize("settings", [{"architecture": "head"}, {"architecture": "cnn", "epochs": 4}])
@pytest.mark.parametrize("preset", ["source", "spectrogram"])
def test_augmentation_changes_what_is_learnt_in_a_seeded_way(shelf, tmp_path, settings, preset):
    plain, first, second = (
        trained(
            shelf,
            tmp_path if settings["architecture"] == "head" else tmp_path / str(at),
            own,
            copies=1,
            **settings,
        )
        for at, own in enumerate([None, preset, preset])
    )
    assert plain.name != first.name == second.name


def test_ast_starts_from_a_checkpoint_and_then_does_without_it(shelf, tmp_path):
    start = checkpoints.ast(tmp_path / "ast", fitted=False)
    trained(shelf, tmp_path / "work", architecture="ast", checkpoint=str(start), epochs=2).save(tmp_path)
    key = "embeddings.patch_embeddings.projection.weight"
    with safe_open(start / "model.safetensors", "pt") as file:
        before = file.get_tensor(f"audio_spectrogram_transformer.{key}")
    start.rename(tmp_path / "gone")
    after = (model := Classifier.load(tmp_path)).network.state_dict()[f"1.encode.ast.{key}"]
    assert 0 < (after - before).abs().max() < 1e-3
    assert odds(model).shape == (3, 3)


def test_a_damaged_folder_is_refused(shelf, tmp_path):
    with pytest.raises(ModelError, match="holds no trained model"):
        Classifier.load(tmp_path)
    trained(shelf, tmp_path, architecture="svm").save(tmp_path)
    (tmp_path / WEIGHTS).write_bytes((tmp_path / WEIGHTS).read_bytes()[:-9])
    with pytest.raises(ModelError, match="damaged"):
        Classifier.load(tmp_path)


def clouds(count):
    labels = torch.arange(count) % 3
    return torch.randn(count, 5, generator=torch.Generator().manual_seed(count)) + torch.eye(3, 5)[
        labels
    ], labels


def test_the_arrays_give_what_scikit_learn_gives():
    (inputs, labels), (new, _) = clouds(150), clouds(60)
    solvers.fit_svm(machine := KernelMachine(), inputs, labels)
    svm = OneVsRestClassifier(SVC(C=solvers.SVM_C, gamma=float(machine.gamma))).fit(inputs, labels)
    assert np.allclose(machine(new) / solvers.SVM_SHARPNESS, svm.decision_function(new), atol=1e-2)
    solvers.fit_forest(forest := Forest(3), inputs, labels, 4)
    trees = RandomForestClassifier(100, random_state=4).fit(inputs, labels)
    assert np.allclose(forest(new).softmax(dim=1), trees.predict_proba(new), atol=1e-3)


def test_the_ridge_keeps_a_sample_of_many_rows_and_hardly_changes(monkeypatch):
    torch.manual_seed(0)
    (inputs, labels), (new, _) = clouds(600), clouds(200)
    inputs, new = map(torch.nn.functional.normalize, (inputs, new))
    solvers.fit_ridge(whole := KernelMachine(), inputs, labels)
    monkeypatch.setattr(solvers, "MOST_SUPPORTS", 250)
    solvers.fit_ridge(sampled := KernelMachine(), inputs, labels)
    assert len(sampled.supports) == 250
    assert (sampled(new).argmax(dim=1) == whole(new).argmax(dim=1)).float().mean() > 0.9
