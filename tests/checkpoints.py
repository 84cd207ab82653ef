"""Small checkpoints of the published classes, fitted to pass on the example and saved the standard way."""

import numpy as np
import onnx
import torch
from scipy.signal import resample_poly
from tokenizers import Tokenizer, models, pre_tokenizers
from torchaudio.compliance.kaldi import fbank

from earwitness.audio.units import RATE, STEP
from earwitness.models.checking import NO_TALK, TURNS, example

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
WORDS = "[PAD] [UNK] a person talking music an engine dog barking breaking glass zip"


@torch.no_grad()
def fit(layer, run, targets):
    """Sets a linear layer so that it gives the targets when `run` calls it."""
    inputs = []
    with layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0])):
        run()
    centre = inputs[0].mean(dim=0)
    layer.weight.copy_((torch.linalg.pinv(inputs[0] - centre, rtol=1e-4) @ (targets - targets.mean(dim=0))).T)
    layer.bias.copy_(targets.mean(dim=0) - layer.weight @ centre)


def ast(folder, fitted=True):
    from transformers import ASTConfig, ASTFeatureExtractor, ASTForAudioClassification

    torch.manual_seed(0)
    extractor = ASTFeatureExtractor()
    network = ASTForAudioClassification(
        ASTConfig(num_labels=527, frequency_stride=56, time_stride=16, initializer_range=0.2, **SMALL)
    )
    inputs = extractor(
        [example(TURNS[0]), example(NO_TALK)], sampling_rate=RATE, return_tensors="pt"
    ).input_values
    targets = torch.full((2, 527), -6.0)
    targets[0, 0] = targets[:, [137, 219, 276]] = 4  # speech; then music, a kind of rock and a mood
    fit(network.eval().classifier.dense, lambda: network(inputs), fitted * targets)
    network.save_pretrained(folder)
    extractor.save_pretrained(folder)
    return folder


def clap(folder, fitted=True):
    from transformers import ClapConfig, ClapFeatureExtractor, ClapModel, PreTrainedTokenizerFast

    torch.manual_seed(0)
    words = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS.split())}, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer, extractor = (
        PreTrainedTokenizerFast(tokenizer_object=words, pad_token="[PAD]"),
        ClapFeatureExtractor(truncation="rand_trunc"),
    )
    audio = {
        "depths": [1] * 4,
        "num_attention_heads": [1] * 4,
        "patch_embeds_hidden_size": 4,
        "hidden_size": 32,
    }
    text = SMALL | {"vocab_size": 20, "pad_token_id": 0, "initializer_factor": 5.0}
    network = ClapModel(
        ClapConfig(text_config=text, audio_config=audio, projection_dim=16, initializer_factor=5.0)
    )
    network.logit_scale_a.data.fill_(2)
    waves = [resample_poly(example(span), 3, 1) for span in (TURNS[0], NO_TALK)]
    texts = ["a person talking", "an engine", "music", "a dog barking", "breaking glass"]
    inputs = {
        **extractor(waves, sampling_rate=48000, padding="pad", return_tensors="pt"),
        **tokenizer([f"This is a sound of {one}." for one in texts], padding=True, return_tensors="pt"),
    }
    fit(network.eval().text_projection.linear2, lambda: network(**inputs), torch.eye(5, 16))
    fit(network.audio_projection.linear2, lambda: network(**inputs), torch.eye(5, 16)[[0, int(fitted)]])
    for part in (network, tokenizer, extractor):
        part.save_pretrained(folder)
    return folder


def tasnet(folder, fitted=True):
    from asteroid.losses import pairwise_neg_sisdr
    from asteroid.models import ConvTasNet

    torch.manual_seed(0)
    sizes = {"n_blocks": 4, "n_repeats": 1, "bn_chan": 24, "hid_chan": 24, "skip_chan": 24}
    network = ConvTasNet(
        2, fb_name="stft", n_filters=256, kernel_size=256, stride=128, sample_rate=RATE, **sizes
    )
    voices = torch.from_numpy(np.stack([example(span)[: 30 * STEP] for span in TURNS[:2]]))[None]
    optimiser = torch.optim.Adam(network.parameters(), 4e-3)
    for _ in range(80 * fitted):
        optimiser.zero_grad()
        pairwise_neg_sisdr(network(voices.sum(dim=1)), voices)[0].trace().backward()
        optimiser.step()
    stored = {
        "model_name": "ConvTasNet",
        "model_args": network.get_model_args(),
        "state_dict": network.state_dict(),
    }
    torch.save(stored, folder / "pytorch_model.bin")
    return folder


def wespeaker(folder, fitted=True):
    """A linear map of each band's variance over time, under the published names of the input and output."""
    windows = [
        (turn % 2, example((start + at, start + at + 1.5)))
        for turn, (start, _) in enumerate(TURNS)
        for at in np.arange(0, 2, 0.1)
    ]
    features = [
        fbank(torch.from_numpy(wave)[None] * 32768, num_mel_bins=80, window_type="hamming")
        for _, wave in windows
    ]
    spreads, targets = (
        np.stack([one.var(dim=0) for one in features]),
        np.eye(2)[[fitted * who for who, _ in windows]],
    )
    weights = np.linalg.solve(spreads.T @ spreads + 10 * np.eye(80), spreads.T @ targets)
    text = """<ir_version: 8, opset_import: ["": 13]>
        embed (float[B, T, 80] feats) => (float[B, 2] embs) {
            squares = Mul(feats, feats)
            spread = ReduceMean<axes = [1], keepdims = 0>(squares)
            embs = MatMul(spread, weights)
        }"""
    model = onnx.parser.parse_model(text)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights.astype(np.float32), "weights"))
    onnx.save(model, folder / "voxceleb_resnet34_LM.onnx")
    return folder


MAKERS = {"tagger": ast, "zero_shot": clap, "overlaps": tasnet, "voices": wespeaker}
