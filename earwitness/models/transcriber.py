"""Whisper in eight bits, through CTranslate2: speech in, timed words out."""

import ctypes
import hashlib
import tempfile
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import ctranslate2
import numpy as np
import platformdirs
import torch
from filelock import FileLock
from tokenizers import Tokenizer

from earwitness.audio.units import HOP, RATE, STEP, Floats
from earwitness.errors import ModelError
from earwitness.models.frames import LogMel, level
from earwitness.models.hardware import best_device
from earwitness.models.lanes import LANES

CHUNK = 30 * RATE  # samples; the most that Whisper hears at once
GLIMPSE = 8 * RATE  # samples; enough to tell English, at a fifth of the cost
ENGLISH = "<|en|>"
BEAM = 3  # on the validation scenes, better than 1 and no worse than 5
SURE_OF_LANGUAGE = 0.9  # below this, the language of the recording so far has a say
NO_SPEECH, DOUBTFUL = 0.6, -1.0  # Whisper's own limits on its no-speech odds and mean log probability
REPETITIVE = 2.4  # and on how well the text compresses
UNSPACED = {"<|ja|>", "<|km|>", "<|lo|>", "<|my|>", "<|th|>", "<|zh|>"}


@dataclass(frozen=True)
class Word:
    text: str  # with the space before it
    time: float  # of its middle, in seconds


@dataclass(frozen=True)
class Dictation:
    words: list[Word]
    language: str  # Whisper's code, such as "en"
    odds: float  # of that language
    evidence: Counter[str]  # for each language, in samples


class Transcriber:
    """Sends English to the checkpoint for it, if there is one, and all else to the multilingual one."""

    def __init__(self, whisper: Path, english: Path | None = None) -> None:
        self.multilingual, self.english = Whisper(whisper), english and Whisper(english)

    def hear(self, wave: Floats, languages: Counter[str]) -> Dictation:
        """Up to CHUNK samples, in whole steps. `languages` is the evidence of earlier chunks."""
        return self.hear_all([(wave, languages)])[0]

    def hear_all(self, chunks: list[tuple[Floats, Counter[str]]]) -> list[Dictation]:
        """Those that are surely English are heard as one batch. They may be of different recordings."""
        found: dict[int, Dictation] = {}
        if self.english:
            halves = (np.array_split(wave, 2) for wave, _ in chunks)
            samples = [np.concatenate([half[: GLIMPSE // 2] for half in both]) for both in halves]
            glimpses = self.multilingual.languages(self.multilingual.encode(samples, GLIMPSE))
            sure = {at: odds[ENGLISH] for at, odds in enumerate(glimpses) if odds[ENGLISH] > SURE_OF_LANGUAGE}
            if waves := [chunks[at][0] for at in sure]:
                heard = self.english.words(self.english.encode(waves), waves, None)
                for at, wave, words in zip(sure, waves, heard, strict=True):
                    found[at] = Dictation(words, "en", sure[at], Counter({ENGLISH: len(wave)}))
        return [found.get(at) or self._hear_any(*chunk) for at, chunk in enumerate(chunks)]

    def _hear_any(self, wave: Floats, languages: Counter[str]) -> Dictation:
        encoded = self.multilingual.encode([wave])
        if not self.multilingual.model.is_multilingual:
            return Dictation(self.multilingual.words(encoded, [wave], None)[0], "en", 0, Counter())
        [odds] = self.multilingual.languages(encoded)
        evidence = Counter({language: round(share * len(wave)) for language, share in odds.items()})
        sure = max(odds.values()) > SURE_OF_LANGUAGE
        language = max(odds, key=odds.__getitem__ if sure else (languages + evidence).__getitem__)
        if self.english and language == ENGLISH:
            [words] = self.english.words(self.english.encode([wave]), [wave], None)
        else:
            [words] = self.multilingual.words(encoded, [wave], language)
        return Dictation(words, language.strip("<|>"), odds[language], evidence)


class Whisper:
    def __init__(self, folder: Path) -> None:
        device = "cuda" if best_device().type == "cuda" and _has_cublas_12() else "cpu"
        threads = {"inter_threads": LANES if device == "cpu" else 1, "intra_threads": torch.get_num_threads()}
        self.model = ctranslate2.models.Whisper(
            str(_converted(folder)), device, compute_type="auto", **threads
        )
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.marks = {token.content: id for id, token in self.tokenizer.get_added_tokens_decoder().items()}
        self.log_mel = LogMel(self.model.n_mels)

    def encode(self, waves: list[Floats], length: int = CHUNK) -> ctranslate2.StorageView:
        def features(wave: Floats) -> torch.Tensor:
            whole = torch.from_numpy(np.pad(wave, (0, -len(wave) % STEP)))
            mels: torch.Tensor = self.log_mel(
                torch.nn.functional.pad(level(whole[None]), (0, length - len(whole)))
            )
            return mels

        batch = torch.cat(list(map(features, waves))).contiguous()
        return self.model.encode(ctranslate2.StorageView.from_array(batch.numpy()))

    def languages(self, encoded: ctranslate2.StorageView) -> list[dict[str, float]]:
        return list(map(dict, self.model.detect_language(encoded)))

    def words(
        self, encoded: ctranslate2.StorageView, waves: list[Floats], language: str | None
    ) -> list[list[Word]]:
        """A checkpoint for English alone takes no language."""
        task = (language, "<|transcribe|>") if language else ()
        start = [self.marks[mark] for mark in ("<|startoftranscript|>", *task)]
        texts, found = self._decode(encoded, start, [len(wave) / RATE for wave in waves]), []
        frames = [2 * len(wave) // HOP for wave in waves]
        aligned = self.model.align(encoded, start, [tokens or [0] for tokens in texts], frames)
        for tokens, path in zip(texts, (np.array(one.alignments) for one in aligned), strict=True):
            entries = path[np.searchsorted(path[:, 0], np.arange(len(tokens) + 1)).clip(max=len(path) - 1), 1]
            found.append(
                self._group(tokens, (entries * HOP / RATE).tolist(), spaced=language not in UNSPACED)
            )
        return found

    def _decode(
        self, encoded: ctranslate2.StorageView, start: list[int], seconds: list[float]
    ) -> list[list[int]]:
        """Its own timestamps are coarse and go unused, but asking for them makes it skip less."""
        texts: dict[int, list[int]] = {}
        for banned_repeats in (0, 3):  # the second try breaks a loop
            results = self.model.generate(
                encoded,
                [start] * len(seconds),
                beam_size=BEAM,
                max_length=min(448, 2 * int(16 + 12 * max(seconds))),  # it writes half of this at most
                no_repeat_ngram_size=banned_repeats,
                return_scores=True,
                return_no_speech_prob=True,
            )
            for at, result in enumerate(results):
                tokens = [t for t in result.sequences_ids[0] if t < self.marks["<|endoftext|>"]]
                text = self.tokenizer.decode(tokens).encode()
                if banned_repeats or len(text) < REPETITIVE * len(zlib.compress(text)):
                    silent = result.no_speech_prob > NO_SPEECH and result.scores[0] < DOUBTFUL
                    texts.setdefault(at, [] if silent else tokens)
            if len(texts) == len(seconds):
                break
        return [texts[at] for at in range(len(seconds))]

    def _group(self, tokens: list[int], entries: list[float], spaced: bool) -> list[Word]:
        """`entries` holds the time at which each token starts, and at which the last one ends."""
        words, first = [], 0
        for end in range(1, len(tokens) + 1):
            text, following = (
                self.tokenizer.decode(tokens[first:end]),
                self.tokenizer.decode(tokens[end : end + 1]),
            )
            whole = following.startswith(" ") if spaced else not text.endswith("\N{REPLACEMENT CHARACTER}")
            if whole or end == len(tokens):
                spoken = [
                    at
                    for at in range(first, end)
                    if any(map(str.isalnum, self.tokenizer.decode([tokens[at]])))
                ]
                last = max(spoken, default=end - 1)  # punctuation aligns with the pause after the word
                words.append(Word(text, (entries[first] + entries[last + 1]) / 2))
                first = end
        return words


def _has_cublas_12() -> bool:
    """CTranslate2's wheels need it, while torch brings only version 13."""
    try:
        ctypes.CDLL("libcublas.so.12")
    except OSError:
        return False
    return True


def _converted(whisper: Path) -> Path:
    """CTranslate2 has its own file format, so each checkpoint is converted once."""
    weights = (whisper / "model.safetensors").resolve()
    key = f"{weights} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
    cache = platformdirs.user_cache_path("earwitness")
    folder = cache / f"whisper-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
    if folder.exists():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "lock"), tempfile.TemporaryDirectory(dir=cache) as scratch:
            if not folder.exists():
                converter = ctranslate2.converters.TransformersConverter(str(whisper))
                Path(converter.convert(f"{scratch}/model", quantization="int8")).rename(folder)
    except OSError as error:
        raise ModelError(f"cannot prepare Whisper in {cache}: {error.strerror or error}") from error
    return folder
