"""The manual's examples run as they stand, and its links lead somewhere."""

import asyncio
import re
import shlex
import shutil
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from typer.testing import CliRunner

import earwitness
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE
from earwitness.client import asynchronous
from earwitness.services.cli import app
from tests.builders import GARAGE, ROOT, amid, buzzer, encode, hiss
from tests.server.hosts import TOKEN, Host
from tests.shelves import stock, village

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("*/*.md"))]
PAGES = [page for page in PAGES if not page.parent.name.startswith(".")]
# These need the network, Ray or a corpus, or never end. Their options are checked, and other tests run them.
NOT_RUN = re.compile(
    r"^(crawl|learn|serve)|--ray|models (download|check)|SCENES|UrbanSound8K|ESC-50|urban-cnn|meetings/"
)


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(block):
    lines = (shlex.split(line.split(" > ")[0], comments=True) for line in block.splitlines())
    return [words[1:] for words in lines if words[:1] == ["earwitness"]]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """The files that the examples speak of."""
    folder, talk = tmp_path_factory.mktemp("manual"), read_whole(GARAGE)
    waves = {
        "yard.wav": np.concatenate([talk[-3 * RATE :], np.zeros(59 * RATE), buzzer(9), np.zeros(2 * RATE)]),
        "talk.wav": talk[: 10 * RATE],
        "garden.wav": talk[-3 * RATE :],
        **{name: amid(buzzer(8), 3, 0) for name in ("one.wav", "bark.wav", "dawn.wav", "street.wav")},
        **{
            f"{name}/a.wav": amid(buzzer(7), 3, 1) for name in ("archive", "field-trip", "last-night", "more")
        },
        "survey/a.wav": hiss(1),
        "healthy/a.wav": hiss(30),
        "today/a.wav": hiss(5, seed=1),
    }
    for seed in range(6):
        for own, names in ((620, ("clips/dog", "birds/wren")), (2000, ("clips/cat", "birds/robin"))):
            waves |= {f"{name}/{seed}.wav": buzzer(seed, own)[:RATE] for name in names}
    for name, wave in waves.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, wave, RATE)
    encode(folder / "interview.m4a", talk[: 10 * RATE], "aac", RATE)
    shutil.copytree(GARAGE.parent, folder / "examples")
    (folder / "sites.csv").write_text("file,place\na.wav,Site B\n")
    (folder / "labels.csv").write_text("label\nbadger\n")
    (folder / "my-site.toml").write_text("[waveform]\ngain = { p = 1 }\n")
    return folder


@pytest.fixture
def reader(recordings, tmp_path, monkeypatch):
    """Someone in a folder of recordings, with a library of their own."""
    monkeypatch.chdir(shutil.copytree(recordings, tmp_path / "work"))
    monkeypatch.setenv("EARWITNESS_LIBRARY", str(tmp_path / "library"))
    return tmp_path / "library"


def follow(page, capsys, swap=lambda code: code, **names):
    """Each line of a plain block must be in the output of the block before it."""
    said, names = "", {"earwitness": earwitness, **names}
    for kind, block in blocks(page):
        if kind == "sh":
            said = ""
            for words in (words for words in commands(block) if not NOT_RUN.search(" ".join(words))):
                result = CliRunner().invoke(app, words, catch_exceptions=False)
                assert result.exit_code == 0, (words, result.stderr)
                said += result.stdout
        elif kind == "python":
            if waiting := eval(compile(swap(block), page, "exec", PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
                asyncio.run(waiting)
            said = capsys.readouterr().out
        elif not kind and page.stem == "tour":
            assert all(line in " ".join(said.split()) for line in block.splitlines()), said


@pytest.mark.parametrize(
    "name",
    [
        *("tour", "usage", "library", "search", "origins", "labelling", "ontology", "own-sounds"),
        *("novelty", "dashboard", "models", "own-models", "augmentation", "evaluating"),
    ],
)
def test_a_pages_examples_run(reader, capsys, name):
    if name in ("search", "ontology"):
        stock(reader, *village())
    for file in ("yard.wav", "talk.wav") * (name in ("labelling", "search")):
        earwitness.analyze(file, transcript=False)
    batch = {"wave": buzzer(0), "mels": torch.rand(2, 64, 50), "labels": torch.tensor([0, 1])}
    follow(ROOT / f"docs/{name}.md", capsys, **batch)


@pytest.mark.parametrize("name", ["client", "server"])
def test_the_examples_for_a_server_run(reader, capsys, monkeypatch, name):
    monkeypatch.setenv("EARWITNESS_TOKEN", TOKEN)
    with Host(reader) as host:

        def swap(code):
            code = code.replace(asynchronous.URL, host.url).replace('"..."', repr(TOKEN))
            return code.replace("AsyncClient()", f"AsyncClient({host.url!r})")

        follow(ROOT / f"docs/{name}.md", capsys, swap, samples=hiss(1, rate=48000), token=TOKEN)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_has_the_options_that_a_page_gives_it(page):
    for words in (words for kind, block in blocks(page) if kind == "sh" for words in commands(block)):
        result = CliRunner().invoke(app, [*words, "--help"])
        assert result.exit_code == 0, (words, result.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = Path(page.parent, name or page.name)
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], link
