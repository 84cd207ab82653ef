import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import earwitness
from earwitness import EarwitnessError, RecordingError
from earwitness.agents.interpretation.familiar import MOST_ROWS, shipped_start
from earwitness.audio.decoding import read_whole
from earwitness.audio.encoding import write_audio
from earwitness.audio.units import RATE
from earwitness.library.folder import Library
from earwitness.library.novelty import Novelties
from earwitness.library.prints import unpack
from earwitness.services import transfer, upkeep
from earwitness.services.archive import Archive
from earwitness.services.familiarity import familiar_now
from earwitness.services.local import models_of
from earwitness.services.novelty import judge_of
from earwitness.services.ranking import novelty
from tests.builders import GARAGE, ROOT, amid, buzzer, hiss, tone
from tests.shelves import cast, id_of, record, run, stock
from tests.sounds import printed


def stored(archive, name):
    with archive.database.reading() as connection:
        return Novelties(connection).get(id_of(name))


def many(sound, count, first=0):
    return [printed(f"{sound} {number}", sound, sound) for number in range(first, first + count)]


def rows_of(made):
    return unpack(made.analyses[0].prints.rows)


def write(path, wave):
    path.parent.mkdir(exist_ok=True)
    write_audio(path, [wave])
    return path


def machine(seed, hertz=100, seconds=6):
    hum = sum(tone(seconds, hertz=hertz * harmonic) / harmonic for harmonic in range(1, 12))
    return (hum / 4 + hiss(seconds, -30, seed=seed)) * np.float32(np.random.default_rng(seed).uniform(0.2, 1))


def test_a_sound_is_novel_when_it_first_arrives_and_ordinary_once_it_is_learnt(tmp_path):
    archive = stock(tmp_path, *many("fox", 40), printed("visit", "fox", "owl", "fox"))
    assert stored(archive, "fox 0").reconstruction > 0.95
    assert np.median([stored(archive, f"fox {n}").reconstruction for n in range(30, 40)]) < 0.8
    visit = stored(archive, "visit")
    assert (visit.start, visit.end) == (10, 12)
    assert [one.start for one in visit.moments] == [0, 10, 20]
    assert visit.score == max(one.score for one in visit.moments) > 0.95


def test_familiar_sounds_spread_evenly_however_large_the_library(tmp_path):
    sounds = ["fox", "owl", "elk", "gnu"]
    for first, count in ((0, 60), (60, 200)):
        archive = stock(
            tmp_path, *(printed(f"{n}", sounds[n % 4], "fox") for n in range(first, first + count))
        )
        with archive.database.reading() as connection:
            familiar = familiar_now(Novelties(connection))
        fresh = familiar.novelty(rows_of(printed("fresh", *sounds * 100)))
        assert np.quantile([one.score for one in fresh.moments], [0.2, 0.8]) == pytest.approx(
            [0.2, 0.8], abs=0.2
        )


def test_doubt_and_a_lack_of_examples_raise_the_score():
    familiar = shipped_start().grown(map(rows_of, many("fox", 60)))
    known, doubted, rare = (
        familiar.novelty(rows_of(printed("new", "fox", odds=odds)))
        for odds in ({"Dog": 0.7}, {"Dog": 0.4, "Cat": 0.3}, {"Owl": 0.7})
    )
    assert known.reconstruction == doubted.reconstruction == rare.reconstruction
    assert (known.doubt, doubted.doubt) == pytest.approx((0.3, 0.6), abs=0.01)
    assert known.usefulness < 0.4 and rare.usefulness == 1
    assert known.score < min(doubted.score, rare.score)


def test_a_score_stands_through_a_rebuild_and_an_export(tmp_path):
    archive = stock(tmp_path / "one", *many("fox", 20))
    first = stored(archive, "fox 0")
    upkeep.erase_transcripts(archive, archive.everything())
    upkeep.set_zone(archive, "Europe/Berlin")
    assert stored(archive, "fox 0") == first
    transfer.export(archive, tmp_path / "all.zip")
    transfer.merge(other := Archive.at(tmp_path / "other"), [tmp_path / "all.zip"])
    assert len(novelty(library=other.library.folder)) == 20


def test_what_is_deleted_is_unlearnt(tmp_path):
    archive = stock(tmp_path, *many("owl", 10), *many("fox", 30))
    upkeep.delete(archive, [one for one in archive.everything() if "owl" in one.path.name])
    with archive.database.reading() as connection:
        assert Novelties(connection).autoencoder(shipped_start().space) == (0, b"")
    stock(tmp_path, printed("owl again", "owl"), *many("fox", 5, first=30))
    assert stored(archive, "owl 0") is None
    assert stored(archive, "owl again").reconstruction > 0.95
    assert min(stored(archive, f"fox {n}").reconstruction for n in range(30, 35)) < 0.8


def test_a_scene_without_comparable_prints_has_no_score_until_it_gets_some(tmp_path):
    archive = stock(tmp_path, record("bare", cast("Dog", (1, 2))), printed("alien", "fox", space="other"))
    assert stored(archive, "bare") is stored(archive, "alien") is None
    assert "Left out: 2 scenes" in run(tmp_path, "novelty").stderr
    path = write(tmp_path / "buzz.wav", amid(buzzer(0)))
    earwitness.analyze(path, depth="events", library=tmp_path)
    assert not novelty(library=tmp_path)
    earwitness.analyze(path, transcript=False, library=tmp_path)
    assert [one.path for one in novelty(library=tmp_path)] == [str(path)]


def test_an_older_library_is_scored_without_torch(tmp_path):
    with zipfile.ZipFile(ROOT / "tests/data/library-0.4.zip") as archive:
        archive.extractall(tmp_path)
    [database] = tmp_path.rglob("earwitness.db")
    script = "from earwitness.services.ranking import novelty; import sys\n"
    script += "assert novelty(library=sys.argv[1])[0].moments and 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, database.parent], check=True)


def test_training_takes_a_bounded_sample_with_the_latest_scenes_and_the_earliest(tmp_path):
    records = many("fox", 50)
    with stock(tmp_path, *records).database.reading() as connection:
        sample = list(Novelties(connection).sample(shipped_start().space, 20, {id_of("fox 48")}))
    taken = [n for n, one in enumerate(records) if one.analyses[0].prints.rows in sample]
    assert len(taken) <= 20 and taken[0] < 6 and taken[-4:] == [45, 46, 47, 49]
    long = np.tile(rows_of(records[0]), 20 * MOST_ROWS)
    familiar = shipped_start().grown([long, rows_of(printed("rare", "owl"))])
    assert familiar.novelty(rows_of(printed("rare", "owl"))).reconstruction < 0.1


def test_the_stored_scenes_are_listed_with_their_times(tmp_path):
    stock(tmp_path, *many("fox", 30), printed("visit", "fox", "owl", odds={"Dog": 0.05}))
    heading, first, *rest = run(tmp_path, "novelty").stdout.splitlines()
    assert heading.split() == ["Recording", "Novelty", "Start", "End", "Autoencoder", "Doubt", "Usefulness"]
    assert len(rest) == 19
    listed = json.loads(run(tmp_path, "novelty", "--json", "--limit", 0).stdout)
    assert [one["score"] for one in listed] == sorted((one["score"] for one in listed), reverse=True)
    [visit] = (one for one in listed if one["path"].endswith("visit.wav"))
    assert (len(listed), visit["top"]["start"], len(visit["moments"])) == (31, 10, 2)
    assert first.startswith(listed[0]["path"])


def test_files_are_ranked_against_the_rest_of_the_library_and_not_kept(tmp_path):
    paths = [write(tmp_path / f"{seed}.wav", amid(buzzer(seed), 4, 1)) for seed in range(3)]
    [strange] = novelty(paths[0], library=tmp_path)
    assert strange.top.start < 3 and strange.top.end > 1
    assert Archive.at(tmp_path).size() == (0, 0)
    earwitness.analyze(paths[0], transcript=False, library=tmp_path)
    assert novelty(paths[0], library=tmp_path)[0].score == pytest.approx(strange.score, abs=0.02)
    ranked = novelty([write(tmp_path / "silent.wav", np.zeros(RATE, np.float32)), paths[1]], library=tmp_path)
    assert ranked[0].top.reconstruction < strange.top.reconstruction - 0.2
    assert (ranked[1].score, ranked[1].top) == (0, None)


def test_a_judge_hears_a_clip_and_learns_one_that_is_kept(tmp_path):
    judge = judge_of(Library(tmp_path), models_of("compact"))
    assert judge.hear(np.zeros(RATE, np.float32)) is judge.hear(np.zeros(0, np.float32)) is None
    wave = np.concatenate([buzzer(0), np.zeros(4 * RATE, np.float32), read_whole(GARAGE)[: 2 * RATE + 7]])
    verdict = pickle.loads(pickle.dumps(judge.hear(wave)))
    assert [one.start for one in verdict.novelty.moments] == pytest.approx([0, 6], abs=0.7)
    assert np.linalg.norm(verdict.embedding) == pytest.approx(1, abs=1e-4)
    assert 0 < sum(verdict.odds.values()) < 1.001
    other = judge.hear(buzzer(1))
    judge.learn(verdict.prints)
    assert judge.rate(other.prints).reconstruction < other.novelty.reconstruction - 0.2


@pytest.fixture
def normal(tmp_path):
    for seed in range(8):
        write(tmp_path / f"normal/{seed}.wav", machine(seed))
    return tmp_path / "normal"


def test_a_machine_that_sounds_wrong_comes_first_with_when_and_what(tmp_path, normal):
    squealing = machine(20, seconds=12)
    squealing[7 * RATE : 8 * RATE] += tone(1, hertz=3000) * squealing.std()
    waves = {"healthy": machine(21), "squeal": squealing, "fast": machine(22, 106), "off": 0 * machine(23)}
    for name, wave in waves.items():
        write(tmp_path / f"today/{name}.wav", wave)
    ranked = {one.path.rpartition("/")[2][:-4]: one for one in novelty(tmp_path / "today", normal=normal)}
    assert list(ranked)[-1] == "healthy" and ranked.pop("healthy").score < 0.99
    assert all(one.score > 0.999 for one in ranked.values())
    top = ranked["squeal"].top
    assert top.start < 7.5 < top.end and "+" in top.change
    assert 2800 <= int(top.change.split()[-2]) <= 3200


def test_a_bad_file_is_reported_and_the_rest_are_ranked(tmp_path, normal):
    (bad := tmp_path / "bad.wav").write_text("no audio")
    tiny = write(tmp_path / "tiny.wav", machine(9)[:50])
    result = run(tmp_path, "novelty", bad, tiny, tmp_path / "gone", "--normal", normal)
    assert result.exit_code == 1
    assert "bad.wav" in result.stderr and "no such file" in result.stderr
    assert "tiny.wav" in result.stdout and "Clearest change" in result.stdout
    with pytest.raises(RecordingError, match=r"bad\.wav"):
        novelty(bad, normal=normal)


def test_what_cannot_be_ranked_is_refused(tmp_path, normal):
    with pytest.raises(EarwitnessError, match="too short"):
        novelty(normal, normal=normal / "0.wav")
    with pytest.raises(EarwitnessError, match="name the recordings"):
        novelty(normal=normal)
    with pytest.raises(EarwitnessError, match="1 or more"):
        novelty(limit=0)
    assert "no such file" in run(tmp_path, "novelty", normal, "--normal", tmp_path / "gone").stderr
