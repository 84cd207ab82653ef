"""The functions that `earwitness` exports. Importing this loads no model library."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import cast, get_args

from earwitness.errors import EarwitnessError
from earwitness.library.folder import Library
from earwitness.library.lessons import Lesson, Lessons
from earwitness.scene.options import ROUNDS, Depth, ModelSet, Options
from earwitness.scene.scene import Scene
from earwitness.services.destination import Destination, check_new, parse_formats
from earwitness.services.words import parse_words

AnyPath = str | os.PathLike[str]


def analyze(
    path: AnyPath,
    *,
    out: AnyPath | None = None,
    stems: bool = False,
    formats: str | Iterable[str] = (),
    depth: Depth = "scene",
    transcript: bool = True,
    models: ModelSet | None = None,
    channel: int | None = None,
    speakers: int | None = None,
    calibration: float | None = None,
    rounds: int = ROUNDS,
    priors: bool = True,
    listen_for: str | Iterable[str] | None = None,
    use_case: str | None = None,
    library: AnyPath | None = None,
    store: bool = True,
    again: bool = False,
) -> Scene:
    """Analyse one recording, and keep its scene in the library. One that is there already is not analysed.

    The models load on the first call, and stay loaded.
    With `out`, the scene is also written to that folder as NAME.json, with any `stems` and further
    `formats`, and the paths in the scene that is returned are relative to that folder.
    Raises RecordingError for a file that cannot be analysed, and ModelError for a missing model.
    """
    options = Options(
        depth=depth,
        transcript=transcript,
        channel=channel,
        speakers=speakers,
        calibration=calibration,
        rounds=rounds,
        priors=priors,
        listen_for=parse_words(listen_for),
        use_case=use_case,
    )
    recording, wanted = Path(path), parse_formats(formats)
    asked = check_request(options, stems, models)
    if out is None and (stems or wanted):
        raise EarwitnessError("stems and formats need `out`, the folder to write them to")
    from earwitness.services.intake import Intake

    destination = None if out is None else Destination(Path(out), recording.stem, stems, wanted)
    return Intake(options, asked, Library.at(library), store, again).analyze(recording, destination).scene


def extract(
    path: AnyPath,
    words: str,
    *,
    remove: bool = False,
    out: AnyPath | None = None,
    channel: int | None = None,
    speakers: int | None = None,
    models: ModelSet | None = None,
    library: AnyPath | None = None,
) -> Path:
    """Write the sources that `words` name, as in "dog" or "speaker 2, music", or all but those.

    Returns the new WAV or FLAC file. Raises NotHeardError, which lists what is heard, if one is not there.
    """
    options = Options(transcript=False, channel=channel, speakers=speakers)
    asked = check_request(options, True, models)
    target = extract_target(Path(path), words, remove, None if out is None else Path(out))
    from earwitness.services.intake import Intake

    Intake(options, asked, Library.at(library), store=False).extract(Path(path), words, remove, target)
    return target


def teach(
    label: str,
    examples: AnyPath | Iterable[AnyPath],
    *,
    parent: str | None = None,
    library: AnyPath | None = None,
) -> Lesson:
    """Teach a sound from files, folders or spans such as "yard.wav@1:02-1:05". Examples add up."""
    from earwitness.ontology.concepts import shipped_ontology
    from earwitness.services import teaching

    opened, files = Library.at(library), [examples] if isinstance(examples, str | os.PathLike) else examples
    lesson = teaching.teach(label, files, parent, opened, shipped_ontology())
    from earwitness.services.local import models_of, study

    study((lesson,), opened, models_of("compact"))  # now, rather than in the next analysis
    return lesson


def taught(*, library: AnyPath | None = None) -> tuple[Lesson, ...]:
    """The sounds that the library has been taught."""
    return Lessons(Library.at(library)).all()


def forget(label: str, *, library: AnyPath | None = None) -> None:
    """Delete a taught sound, with the library's copies of its examples."""
    Lessons(Library.at(library)).forget(label)


def extract_target(recording: Path, words: str, remove: bool, out: Path | None) -> Path:
    """By default NAME-dog.wav or NAME-without-dog.wav, in the working folder."""
    if not (parts := re.findall(r"\w+", words.lower())):
        raise EarwitnessError("name a source, such as 'dog' or 'speaker 2'")
    name = "-".join([recording.stem, *["without"] * remove, *parts]) + ".wav"
    target = out if out and not out.is_dir() else (out or Path()) / name
    if target.suffix.lower() not in (".wav", ".flac"):
        raise EarwitnessError(f"cannot write {target}: the name must end in .wav or .flac")
    check_new(target)
    return target


def check_request(options: Options, stems: bool, models: str | None) -> ModelSet:
    """Refuses what cannot be done, before any model loads. Returns the set that is asked for."""
    if stems and options.depth == "events":
        raise EarwitnessError("depth 'events' separates nothing: stems need depth 'scene'")
    if options.speakers and options.depth == "events":
        raise EarwitnessError("depth 'events' tells no speakers apart: their number needs depth 'scene'")
    return model_set(models)


def model_set(models: str | None) -> ModelSet:
    models = models or os.environ.get("EARWITNESS_MODELS") or "auto"
    if models not in get_args(ModelSet):
        raise EarwitnessError(
            f"this version has no model set called '{models}': use 'auto', 'full' or 'compact'"
        )
    return cast(ModelSet, models)
