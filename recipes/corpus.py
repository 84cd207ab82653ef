"""Gather the training clips into WORK/corpus/clips.csv, and set validation clips aside.

Usage: corpus.py DATA WORK    DATA holds the labelled corpora and their clips.csv; needs apt-get and dpkg-deb

Only DATA's `train` rows are read. In the new table `split` is `train` or, for validation, `test`,
which is the word that the scene generator looks for.
"""

import csv
import re
import sys
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

from earwitness.audio.decoding import read_blocks
from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE, Floats
from earwitness.errors import RecordingError
from earwitness.training.clips import UNNAMED
from earwitness.training.debian import unpack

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
EFFECT_PACKAGES = [
    "btanks-data",
    "colobot-common-sounds",
    "flare-game",
    "lincity-ng-data",
    "minetest-data",
    "scorched3d-data",
    "supertuxkart-data",
    "ufoai-sound",
    "widelands-data",
]
VALIDATION_PACKAGES = {"flare-game", "planetblupi-music-ogg", "xmoto-data"}
# Both model-labelled, from the effects' paths. The first finds voices, tunes and crowds.
NO_EFFECT = re.compile(
    r"music|tune|theme|fanfare|finish|gp_end|intro|flute|speech|_pa\.|restaurant|merchant|male|scream|glory|inn_"
    r"|tavern|market|school|universit|residential|croud|commune|shanty|health|cheer|city|radio|soldier|civilian"
    r"|fight4|play\.|lobby|ugh\.|wee\.|dead|ambient/|attack|occupied|meal|ration|station"
)
EFFECT_LABELS = {
    "airplane": "airplane|cessna",
    "car_horn": "carhorn|klaxon",
    "chirping_birds": "bird",
    "clock_tick": "clock",
    "cow": "cow|moo\\.|^ox",
    "crackling_fire": "^fire[0-9]|fire_(fire|large|small)|open_fire|furnace_active",
    "crickets": "cricket",
    "crow": "raven",
    "dog": "dog|wolf|coyote",
    "engine": "^engine|revup|vehicle-sound",
    "fireworks": "fireworks",
    "footsteps": "step|grass|carpet",
    "frog": "frog",
    "glass_breaking": "break_?glass",
    "gun_shot": "bullet-(chaingun|hmg|pistol|rifle|shotgun|smg|sniper)|machinegun|shotgun",
    "hand_saw": "sawing",
    "helicopter": "helicopter|apache",
    "insects": "bees",
    "laughing": "laugh",
    "pig": "boar",
    "rain": "^rain",
    "rooster": "rooster",
    "sheep": "sheep",
    "siren": "police|firetruck",
    "thunderstorm": "thunder|lightning",
    "train": "train|locomotive",
    "water_drops": "droplet|drip",
    "wind": "wind(?!mill|ow)",
}
SMALLEST_SONG = 500_000  # bytes; the packages' sound effects are smaller
NO_SONGS = {"effects", "sfx", "sounds"}  # folders
VALIDATION_SPEAKERS = 9
Row = dict[str, str]


def shuffled(names: set[str]) -> list[str]:
    return sorted(names, key=lambda name: zlib.crc32(name.encode()))


def validation_groups(rows: list[Row]) -> set[str]:
    """Three source recordings of each ESC-50 class, and speakers who have transcripts."""
    by_label = defaultdict(set)
    for row in rows:
        if row["corpus"] == "esc50":
            by_label[row["label"]].add(row["group"])
    speakers = {row["group"] for row in rows if row["corpus"] == "librispeech" and row["text"]}
    held = {group for groups in by_label.values() for group in shuffled(groups)[:3]}
    return held | set(shuffled(speakers)[:VALIDATION_SPEAKERS])


def recode(blocks: list[Floats], package: str, name: str, kind: str, label: str, work: Path) -> Row:
    """Coded like the other clips, so that the codec gives no layer away."""
    options = {"b": str(24000 + 8000 * (zlib.crc32(name.encode()) % 4)), "compression_level": "1"}
    write_audio(work / "corpus" / f"{name}.opus", blocks, "libopus", options)
    return {
        "path": f"{name}.opus",
        "corpus": package,
        "kind": kind,
        "split": "test" if package in VALIDATION_PACKAGES else "train",
        "label": label,
        "seconds": str(sum(map(len, blocks)) / RATE),
        "group": name,
    }


def sound_files(package: str, work: Path) -> list[Path]:
    found = unpack(package, work / "debs").rglob("*")
    return sorted(
        p for p in found if p.suffix.lower() in (".ogg", ".opus", ".mp3", ".wav") and not p.is_symlink()
    )


def songs(package: str, work: Path) -> list[Row]:
    """Up to 75 s of each song."""
    rows = []
    for number, path in enumerate(sound_files(package, work)):
        if path.stat().st_size > SMALLEST_SONG and path.suffix != ".wav" and path.parent.name not in NO_SONGS:
            blocks = list(islice(read_blocks(path), 10, 85))
            if len(blocks) >= 20 and max(block.std() for block in blocks) > 0.003:
                rows.append(recode(blocks, package, f"{package}-{number}", "music", "music", work))
    return rows


def effects(package: str, work: Path) -> list[Row]:
    """Up to 8 s of each sound effect. Those for validation are the ones that no class covers."""
    rows = []
    for number, path in enumerate(sound_files(package, work)):
        if NO_EFFECT.search("/".join(path.parts[-2:]).lower()) or "tracks" in path.parts:
            continue
        labels = (label for label, names in EFFECT_LABELS.items() if re.search(names, path.name.lower()))
        label = next(labels, UNNAMED)
        with suppress(RecordingError):
            blocks = list(islice(read_blocks(path), 8))
            usable = len(blocks[0]) > RATE // 4 and blocks[0].std() > 0.001
            if usable and (label == UNNAMED or package not in VALIDATION_PACKAGES):
                rows.append(recode(blocks, package, f"{package}-effect-{number}", "sound", label, work))
    return rows


def main(data: Path, work: Path) -> None:
    with (data / "clips.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
    held = validation_groups(rows)
    for row in rows:
        row["path"] = str((data / row["path"]).resolve())
        row["split"] = "test" if row["group"] in held else "train"
        if row["label"] == "street_music":
            row["kind"] = "music"
    (work / "corpus").mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        for gather, packages in ((songs, MUSIC_PACKAGES), (effects, EFFECT_PACKAGES)):
            rows += chain.from_iterable(pool.map(partial(gather, work=work), packages))
    with (work / "corpus/clips.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
