"""The wrappers of the published models, on small checkpoints of the same classes."""

import shutil

import numpy as np
import pytest
import torch
import transformers
from scipy.signal import resample_poly

from earwitness import ModelError
from earwitness.audio.units import RATE
from earwitness.models.checking import TURNS, check, example, passed
from earwitness.models.full.clap import Clap
from earwitness.models.full.tagger import SpectrogramTransformer
from earwitness.models.full.wespeaker import WeSpeaker
from earwitness.models.sets import SLOTS
from tests import checkpoints
from tests.builders import track


def test_ast_gives_what_the_pipeline_of_transformers_gives(small_checkpoints):
    folder, wave = small_checkpoints["tagger"], example((8, 16))
    stock = transformers.pipeline("audio-classification", folder)(
        wave, function_to_apply="sigmoid", top_k=None
    )
    expected, ours = {row["label"]: row["score"] for row in stock}, SpectrogramTransformer(folder)
    np.testing.assert_allclose(ours.score(wave), [expected[label] for label in ours.labels], atol=1e-5)


def test_ast_hears_past_its_ten_seconds_and_takes_a_mere_click(small_checkpoints):
    ours, first, second = (
        SpectrogramTransformer(small_checkpoints["tagger"]),
        example((0, 10)),
        example((14, 24)),
    )
    halves = [ours.score(first), ours.score(second)]
    assert np.abs(halves[0] - halves[1]).max() > 0.001
    np.testing.assert_allclose(
        ours.score(np.concatenate([first, second])), np.mean(halves, axis=0), atol=1e-5
    )
    assert np.isfinite(ours.score(first[:50])).all()


@pytest.mark.parametrize("seconds", [3, 10])
def test_clap_gives_the_logits_of_transformers(small_checkpoints, seconds):
    folder, wave, texts = (
        small_checkpoints["zero_shot"],
        example((8, 8 + seconds)),
        ["a zip", "a dog barking"],
    )
    prompts = [f"This is a sound of {text}." for text in texts]
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(prompts, padding=True, return_tensors="pt")
    followed_by_silence = np.pad(resample_poly(wave, 3, 1), (0, (10 - seconds) * 48000))
    extractor = transformers.ClapFeatureExtractor.from_pretrained(folder)
    audio = extractor(followed_by_silence, sampling_rate=48000, return_tensors="pt")
    expected = transformers.ClapModel.from_pretrained(folder)(**tokens, **audio).logits_per_audio[0].detach()
    np.testing.assert_allclose(Clap(folder).logits(wave, texts), expected, atol=1e-4)


def test_clap_crops_nothing_at_random(small_checkpoints):
    ours, wave = Clap(small_checkpoints["zero_shot"]), example((0, 24))
    np.testing.assert_array_equal(ours.logits(wave, ["music"]), ours.logits(wave, ["music"]))
    cut_short = np.concatenate([wave[: 20 * RATE], np.zeros(4 * RATE, "f")])
    assert ours.logits(wave, ["music"]) != ours.logits(cut_short, ["music"])


def test_wespeaker_gives_vectors_only_where_there_is_speech(small_checkpoints):
    audio, speech = track(example((0, 10))), [(8, 53), (58, 60)]
    voices = (
        WeSpeaker(small_checkpoints["voices"]).follow(lambda span: audio.values(*span), speech, 100).read()
    )
    assert voices.shape == (100, 2)
    assert np.flatnonzero(voices.any(axis=1)).tolist() == [*range(8, 53), 58, 59]


@pytest.mark.parametrize("slot", checkpoints.MAKERS)
def test_a_checkpoint_that_knows_nothing_fails_its_check(tmp_path, small_checkpoints, slot):
    check(SLOTS[slot].kind, small_checkpoints[slot], slot)
    assert passed(small_checkpoints[slot]) is not None
    with pytest.raises(ModelError, match="mine fails its check on the example"):
        check(SLOTS[slot].kind, checkpoints.MAKERS[slot](tmp_path, fitted=False), "mine")
    assert passed(tmp_path) is None


@pytest.mark.parametrize("native", [False, True])
def test_reduced_precision_is_taken_only_if_it_changes_little(monkeypatch, small_checkpoints, native):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    folder, wave = small_checkpoints["tagger"], example(TURNS[0])
    assert check(SpectrogramTransformer, folder, "mine")
    exact, reduced = (SpectrogramTransformer(folder, reduced).score(wave) for reduced in (False, True))
    assert 0 < np.abs(exact - reduced).max() < 0.08
    monkeypatch.setattr(SpectrogramTransformer, "TOLERANCE", 1e-9)
    assert not check(SpectrogramTransformer, folder, "mine")


def test_weights_of_another_model_or_a_damaged_file_are_refused(tmp_path, small_checkpoints):
    folder = shutil.copytree(small_checkpoints["tagger"], tmp_path / "mixed")
    shutil.copy(small_checkpoints["zero_shot"] / "model.safetensors", folder)
    with pytest.raises(ModelError, match="it lacks"):
        check(SpectrogramTransformer, folder, "mine")
    (folder / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(ModelError, match="mine cannot be loaded"):
        check(SpectrogramTransformer, folder, "mine")
