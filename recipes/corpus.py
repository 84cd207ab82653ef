"""Gather the training clips into WORK/corpus/clips.csv, and set validation clips aside.

Usage: corpus.py DATA WORK    DATA holds the labelled corpora and their clips.csv

Only DATA's `train` rows are read. In the new table `split` is `train` or, for validation, `test`,
which is the word that the scene generator looks for. Needs apt-get, dpkg-deb and fluidsynth.
"""

import csv
import re
import sys
import tomllib
import zlib
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from earwitness.audio.decoding import read_blocks, read_whole
from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE, Floats
from earwitness.errors import RecordingError
from earwitness.training.clips import UNNAMED
from earwitness.training.compositions import Note, Part, Piece, compose, render
from earwitness.training.debian import unpack
from earwitness.training.singing import sing

MUSIC_PACKAGES = [
    "asc-music",
    "colobot-common-sounds",
    "drascula-music",
    "extremetuxracer-data",
    "fillets-ng-data",
    "freedroidrpg-data",
    "freeorion-data",
    "fretsonfire-songs-muldjord",
    "fretsonfire-songs-sectoid",
    "frozen-bubble-data",
    "hedgewars-data",
    "lincity-ng-data",
    "marsshooter-data",
    "naev-data",
    "nexuiz-music",
    "planetblupi-music-ogg",
    "supertux-data",
    "supertuxkart-data",
    "ufoai-music",
    "warzone2100-music",
    "wesnoth-1.16-music",
    "widelands-data",
    "xmoto-data",
]
# Each SoundFont's package, and how many pieces it plays.
FONTS = {
    "csound-soundfont": 350,
    "fluid-soundfont-gm": 550,
    "musescore-general-soundfont": 550,
    "opl3-soundfont": 100,
    "timgm6mb-soundfont": 250,
}
# The General MIDI programs that are sound effects.
FONT_EFFECTS = {122: "sea_waves", 123: "chirping_birds", 124: "telephone", 125: "helicopter", 126: "clapping"}
EFFECTS = tomllib.loads(Path(__file__).with_name("effects.toml").read_text(encoding="utf-8"))
VALIDATION_PACKAGES = {"planetblupi-music-ogg", "timgm6mb-soundfont", "xmoto-data", *EFFECTS["validation"]}
VALIDATION_ACTORS = {"ravdess19", "ravdess20", "emodb14"}
VALIDATION_SPEAKERS = 9
SMALLEST_SONG = 500_000  # bytes; the packages' sound effects are smaller
NO_SONGS = {"effects", "sfx", "sounds"}  # folders
MOST_TAKES = 10  # of one effect
SUNG = 3  # one clip of read speech in this many is also sung
Row = dict[str, str]


def checksum(name: str) -> int:
    """Stands in for chance, the same in every run."""
    return zlib.crc32(name.encode())


def validation_groups(rows: list[Row]) -> set[str]:
    """Three source recordings of each ESC-50 class, speakers who have transcripts, and three actors."""
    by_label = defaultdict(set)
    for row in rows:
        if row["corpus"] == "esc50":
            by_label[row["label"]].add(row["group"])
    speakers = {row["group"] for row in rows if row["corpus"] == "librispeech" and row["text"]}
    held = {group for groups in by_label.values() for group in sorted(groups, key=checksum)[:3]}
    return held | set(sorted(speakers, key=checksum)[:VALIDATION_SPEAKERS]) | VALIDATION_ACTORS


def recode(wave: Floats, package: str, name: str, work: Path, **columns: str) -> Row:
    """Coded like the other clips, so that the codec gives no layer away."""
    options = {"b": str(24000 + 8000 * (checksum(name) % 4)), "compression_level": "1"}
    if not (path := work / "corpus" / f"{name}.opus").exists():
        write_audio(path, [0.7 * wave / np.abs(wave).max()], "libopus", options)
    split = "test" if package in VALIDATION_PACKAGES else "train"
    row = {"path": path.name, "corpus": package, "split": split, "group": name}
    return row | {"seconds": str(len(wave) / RATE), "kind": "music", "label": "music"} | columns


def sound_files(package: str, work: Path) -> list[Path]:
    found = unpack(package, work / "debs").rglob("*")
    suffixes = (".ogg", ".oga", ".opus", ".mp3", ".wav", ".flac")
    return sorted(path for path in found if path.suffix.lower() in suffixes and not path.is_symlink())


def songs(package: str, work: Path) -> list[Row]:
    """Up to 75 s of each song."""
    rows = []
    for number, path in enumerate(sound_files(package, work)):
        if path.stat().st_size > SMALLEST_SONG and path.suffix != ".wav" and path.parent.name not in NO_SONGS:
            blocks = list(islice(read_blocks(path), 10, 85))
            if len(blocks) >= 20 and max(block.std() for block in blocks) > 0.003:
                rows.append(recode(np.concatenate(blocks), package, f"{package}-{number}", work))
    return rows


def effects(package: str, work: Path) -> list[Row]:
    """Up to 8 s of each sound effect. The takes of one effect are a group."""
    rows, takes, seen = [], Counter[str](), set()
    for path in sound_files(package, work):
        name = path.stem.lower()
        fitting = (label for label, pattern in EFFECTS["labels"].items() if re.search(pattern, name))
        label = next(fitting, UNNAMED if package in EFFECTS["unnamed"] else None)
        group = f"{package}-{re.sub('[^a-z]', '', name)}"
        place = f"{path.parent.name}/{path.name}".lower()
        if not label or group in EFFECTS["in_tests"] or re.search(EFFECTS["passed_over"], place):
            continue
        if takes[group] < MOST_TAKES and (digest := zlib.crc32(path.read_bytes())) not in seen:
            with suppress(RecordingError):
                wave = np.concatenate(list(islice(read_blocks(path), 8)))
                if len(wave) > RATE // 6 and wave.std() > 0.001:
                    seen.add(digest)
                    takes[group] += 1
                    columns = {"corpus": "effects", "kind": "sound", "label": label, "group": group}
                    rows.append(recode(wave, package, f"{group}-take{takes[group]}", work, **columns))
    return rows


def pieces(package: str, work: Path) -> list[Row]:
    """Music of 8 s with known instruments, then the font's own sound effects."""
    font = next(path for path in unpack(package, work / "debs").rglob("*.sf[23]") if not path.is_symlink())
    rng = np.random.default_rng(checksum(package))
    tunes = [compose(8, rng) for _ in range(FONTS[package])]
    noises = [Piece(5, parts=[Part("", program, [Note(0, 4, 60, 100)])]) for program in FONT_EFFECTS]
    columns = [{"instruments": "|".join(part.instrument for part in tune.parts)} for tune in tunes]
    columns += [{"corpus": "effects", "kind": "sound", "label": label} for label in FONT_EFFECTS.values()]
    return [
        recode(wave, package, f"{package}-{number}", work, **columns[number])
        for number, wave in enumerate(render(tunes + noises, font))
        if wave.any() and not (package.startswith("opl3") and number >= len(tunes))  # FM makes no real noises
    ]


def sung(row: Row, work: Path) -> Row:
    name = f"sung-{Path(row['path']).stem}"
    wave = sing(read_whole(Path(row["path"]))[: 5 * RATE], np.random.default_rng(checksum(name)))
    return recode(wave, "sung", name, work, kind="singing", label="singing", split=row["split"])


def main(data: Path, work: Path) -> None:
    with (data / "clips.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
    held = validation_groups(rows)
    for row in rows:
        row["path"] = str((data / row["path"]).resolve())
        row["split"] = "test" if row["group"] in held else "train"
        if row["label"] == "street_music":
            row["kind"] = "music"
    read = [row for row in rows if row["corpus"] == "librispeech"]
    (work / "corpus").mkdir(parents=True, exist_ok=True)
    sources = (songs, MUSIC_PACKAGES), (effects, EFFECTS["train"] + EFFECTS["validation"]), (pieces, FONTS)
    with ProcessPoolExecutor() as pool:
        for gather, packages in sources:
            rows += chain.from_iterable(pool.map(partial(gather, work=work), packages))
        rows += pool.map(partial(sung, work=work), read[::SUNG])
    with (work / "corpus/clips.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [*rows[0], "instruments"])
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
