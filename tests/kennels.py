"""Libraries of made-up sounds with prints, in which clips of one kind lie together."""

import zlib

import numpy as np
import soundfile

from earwitness.audio.units import RATE
from earwitness.library.prints import WIDTH, Impression, Prints
from earwitness.services.archive import digest
from tests.builders import amid, buzzer
from tests.shelves import cast, record, stock


def vector(kind, number):
    """Two of one kind have a cosine of about 0.7, as real ones do."""
    seeds = [zlib.crc32(kind.encode())], [zlib.crc32(kind.encode()), number + 1]
    centre, own = (np.random.default_rng(seed).standard_normal(WIDTH) for seed in seeds)
    return (centre + 0.65 * own) / np.linalg.norm(centre + 0.65 * own)


def printed(folder, kind, number, heard="Unknown sound", confidence=0.6, times=((1, 3),)):
    """The record of a file KIND-NUMBER.wav, whose sound of that kind the models took for `heard`."""
    path = folder / f"{kind}-{number}.wav"
    soundfile.write(path, amid(buzzer(zlib.crc32(path.name.encode())), 4, 1), RATE)
    source = cast(heard, *times, confidence=confidence, unknown=heard == "Unknown sound")
    made, id = record(path.stem, source, seconds=4), digest(path)
    [analysis] = made.analyses
    about = analysis.scene.recording.model_copy(update={"id": id})
    prints = Prints.of(
        "made up", [("s1", span, Impression(vector(kind, number), {})) for span in source.spans]
    )
    update = {"scene": analysis.scene.model_copy(update={"recording": about}), "prints": prints}
    return made.model_copy(
        update={"id": id, "path": str(path), "analyses": [analysis.model_copy(update=update)]}
    )


def kennel(folder):
    """Twelve sure dogs; twelve zips that the models have no name for; and twelve frogs, taken for ducks."""
    folder.mkdir(exist_ok=True)
    kinds = [("dog", "Dog", 0.98), ("zipper", "Unknown sound", 0.9), ("frog", "Duck", 0.5)]
    return stock(folder, *(printed(folder, kind, n, *heard) for kind, *heard in kinds for n in range(12)))


def truth_of(name):
    return name.split("-")[0]
