"""Reading labelled audio in each of its forms, and splitting it."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import soundfile
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from earwitness.audio.units import RATE
from earwitness.errors import EarwitnessError
from earwitness.library.folder import Library
from earwitness.services.datasets import read_dataset
from earwitness.training.examples import Example, waves_of
from earwitness.training.splits import split
from tests.builders import hiss


def clips(folder, *names, seconds=0.05):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, hiss(seconds, seed=list(name.encode())), RATE, "FLOAT")
    return folder


def table(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def read(source, **columns):
    return read_dataset(source, Library(Path("unused")), **columns)


def facts(data, *names):
    return [(one.path.name, *(getattr(one, name) for name in names)) for one in data.examples]


def together(data):
    groups = {one.group for one in data.examples}
    return sorted(sorted(one.path.stem for one in data.examples if one.group == group) for group in groups)


def test_each_folder_is_a_class_and_what_cannot_be_used_is_listed(tmp_path):
    clips(tmp_path, "dog/a.wav", "dog/deep/b.wav", "train/a.wav", "loose.wav", ".git/c.wav")
    table(tmp_path / "dog/broken.wav", "no audio")
    table(tmp_path / "README.txt", "Recorded in 2020, by the pond.\nTwo classes.\n")
    (tmp_path / "cat").mkdir()
    data = read(tmp_path)
    assert facts(data, "label", "split") == [
        ("a.wav", "dog", ""),
        ("b.wav", "dog", ""),
        ("a.wav", "train", ""),
    ]
    assert [Path(one.split(": ")[0]).name for one in data.problems] == ["loose.wav", "cat", "broken.wav"]


def test_class_folders_may_lie_under_parts_or_folds(tmp_path):
    clips(
        tmp_path,
        "parts/Train/dog/a.wav",
        "parts/test/Dog/b.wav",
        "folds/fold1/x/c.wav",
        "folds/fold_02/x/d.wav",
    )
    assert facts(read(tmp_path / "parts"), "label", "split") == [
        ("a.wav", "dog", "train"),
        ("b.wav", "dog", "test"),
    ]
    assert facts(read(tmp_path / "folds"), "fold") == [("c.wav", "1"), ("d.wav", "2")]


@pytest.mark.parametrize("given", ["", "metadata/UrbanSound8K.csv"])
def test_urbansound8k_has_whole_clips_whatever_its_times_say(tmp_path, given):
    clips(tmp_path, "audio/fold5/100032-3-0-0.wav", "audio/fold10/100263-2-0-117.wav")
    table(
        tmp_path / "metadata/UrbanSound8K.csv",
        "slice_file_name,fsID,start,end,salience,fold,classID,class\n"
        "100032-3-0-0.wav,100032,0.0,0.317551,1,5,3,dog_bark\n"
        "100263-2-0-117.wav,100263,58.5,62.5,1,10,2,children_playing\n",
    )
    data = read(tmp_path / given)
    assert [fact[1:] for fact in facts(data, "label", "group", "fold", "end")] == [
        ("dog_bark", "100032", "5", None),
        ("children_playing", "100263", "10", None),
    ]
    assert (data.timed, split(data.examples).how) == (False, "fold 10")


def test_esc50_is_read_by_its_own_table_alone(tmp_path):
    clips(tmp_path, "audio/1-100032-A-0.wav")
    header = "filename,fold,target,category,esc10,src_file,take\n"
    table(tmp_path / "meta/esc50.csv", header + "1-100032-A-0.wav,1,0,dog,True,100032,A\n")
    table(tmp_path / "meta/esc50-human.xlsx", "not read")
    data = read(tmp_path)
    assert (facts(data, "label", "group", "fold"), data.problems) == (
        [("1-100032-A-0.wav", "dog", "100032", "1")],
        [],
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("path,start,end,label\npond/a.wav,0.5,1.25,Möwe\n", "utf-8"),
        (
            "Survey of the pond\r\n\r\nFILE;Onset (s);Offset (s);CLASS\r\npond\\A.WAV;0,5;1,25;Möwe\r\n",
            "utf-8-sig",
        ),
        ("filename\tonset\toffset\tevent_label\na\t0:00.5\t0:01.25\tMöwe\n", "utf-16"),
        ("file,start (ms),end (ms),species\nC:\\field\\pond\\a.wav,500,1250,Möwe\n", "utf-8"),
        ("file,start,duration,label\na.wav,0.5,0.75,Möwe\n", "utf-8"),
        ("pond/a.wav\tlakeside\t0.5\t1.25\tMöwe\tmixture\n", "utf-8"),
    ],
)
def test_a_table_may_be_written_in_many_ways(tmp_path, text, encoding):
    clips(tmp_path, "pond/a.wav")
    data = read(table(tmp_path / "labels.csv", text, encoding))
    assert (facts(data, "label", "start", "end"), data.problems) == ([("a.wav", "Möwe", 0.5, 1.25)], [])


def test_a_spreadsheet_and_columns_of_the_users_choice(tmp_path):
    with xlsxwriter.Workbook(path := clips(tmp_path, "a.wav") / "labels.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["File", "Label", "Emotion", "Site", "Fold"])
        sheet.write_row(1, 0, ["a.wav", "speech", "calm", "barn", 3])
    data = read(path, label="emotion", group="site")
    assert facts(data, "label", "group", "fold") == [("a.wav", "calm", "barn", "3")]
    with pytest.raises(EarwitnessError, match="no header row with a mood column"):
        read(path, label="mood")


def test_missing_files_and_unreadable_rows_are_listed_by_line(tmp_path):
    clips(tmp_path, "x/a.wav", "x/b.wav", "y/b.wav")
    rows = ["x/a.wav,0,1,Dog", "y/a.wav,0,1,dog", "b.wav,0,1,dog", "a.wav,soon,1,dog", "a.wav,2,1,dog"]
    rows += ["a.wav,0,1,", ",0,1,dog", "a.wav,1,2, DOG ", "x/b.wav,,,"]
    data = read(table(tmp_path / "t.csv", "\n".join(["path,start,end,label", *rows])))
    assert (facts(data, "label", "start"), [one.path.name for one in data.empty]) == (
        [("a.wav", "Dog", 0), ("a.wav", "Dog", 1)],
        ["b.wav"],
    )
    causes = [
        "no such file: y/a.wav",
        "b.wav may be",
        "'soon', is not a time",
        "not after",
        "no label",
        "no file",
    ]
    for line, (problem, cause) in enumerate(zip(data.problems, causes, strict=True), 3):
        assert f"line {line}: " in problem
        assert cause in problem


def test_raven_and_audacity_labels_go_with_the_recordings_of_their_names(tmp_path):
    clips(tmp_path, "pond.wav", "pond_2.wav", "still.wav", "second.wav")
    header = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
    views = (f"1\t{view} 1\t1\t1.5\t2.5\t0\t800\tfrog\n" for view in ("Waveform", "Spectrogram"))
    table(tmp_path / "pond.Table.1.selections.txt", f"{header}Annotation\n{''.join(views)}")
    table(tmp_path / "labels/pond_2.txt", "0,250000\t0,750000\ttree frog\n\\\t100,0\t900,0\n3\t3\ta point\n")
    row = "1\tSpectrogram 1\t1\t61\t63\t0\t800\tsecond.wav\t1\towl\n"
    table(tmp_path / "night.txt", f"{header}Begin File\tFile Offset (s)\tSpecies\n{row}")
    table(tmp_path / "still.txt", "")
    data = read(tmp_path)
    assert sorted(facts(data, "label", "start", "end")) == [
        ("pond.wav", "frog", 1.5, 2.5),
        ("pond_2.wav", "tree frog", 0.25, 0.75),
        ("second.wav", "owl", 1, 3),
    ]
    assert (data.timed, [one.path.name for one in data.empty], len(data.problems)) == (True, ["still.wav"], 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a.wav,dog\n", "no header row with a label column"), ("label\ndog\n", "names no audio file")],
)
def test_a_table_that_cannot_be_used_says_why(tmp_path, text, cause):
    with pytest.raises(EarwitnessError, match=cause):
        read(table(clips(tmp_path, "a.wav") / "t.csv", text))


def test_slices_and_copies_share_their_source_recordings_group(tmp_path):
    dogs = ["7-3-0-0", "7-3-1-5", "1-7-A-0", "8-3-0-0", "dog_1", "dog_2", "yard", "yard_part2", "yard (1)"]
    clips(tmp_path, *(f"dog/{name}.wav" for name in dogs))
    clips(tmp_path, *(f"frog/{place}_{number}.wav" for place in ("pond", "lake") for number in (1, 2)))
    shutil.copy(tmp_path / "dog/dog_1.wav", tmp_path / "dog/renamed.wav")
    assert together(read(tmp_path)) == [
        ["1-7-A-0", "7-3-0-0", "7-3-1-5"],
        ["8-3-0-0"],
        ["dog_1", "renamed"],
        ["dog_2"],
        ["lake_1", "lake_2"],
        ["pond_1", "pond_2"],
        ["yard", "yard (1)", "yard_part2"],
    ]


def test_spans_are_cut_from_one_decoding_and_those_past_the_end_are_listed(tmp_path):
    path, problems = clips(tmp_path, "a.wav", seconds=2) / "a.wav", []
    spans = [Example(path, "x", start=start, end=end) for start, end in ((0.5, 0.75), (1.5, 9), (3, 4))]
    (_, first), (_, second) = waves_of(spans, problems)
    whole = soundfile.read(path, dtype="float32")[0]
    assert np.array_equal(first, whole[8000:12000])
    assert np.array_equal(second, whole[24000:])
    assert problems == [f"{path}@3-4: the span holds none of the file's 2.0 s"]


rows = st.tuples(st.sampled_from("abc"), st.sampled_from("uvwxyz"), st.sampled_from("12"))


@given(st.lists(rows, min_size=1, max_size=30), st.sampled_from(["auto", "groups"]), st.integers(0, 9))
def test_no_group_lies_on_both_sides(rows, how, seed):
    examples = [
        Example(Path(str(at)), label, group, fold=fold) for at, (label, group, fold) in enumerate(rows)
    ]
    parts = split(examples, how, seed=seed)
    assert {one.group for one in parts.train}.isdisjoint(one.group for one in parts.test)
    if how == "groups":
        assert {one.label for one in parts.train} == {one.label for one in examples}
        assert len(parts.train) + len(parts.test) == len(examples)


def test_a_fifth_of_each_class_is_held_out_and_a_random_split_says_that_it_leaks():
    examples = [Example(Path(str(at)), "ab"[at >= 40], str(at // 2)) for at in range(60)]
    for how in ("auto", "random"):
        parts = split(examples, how)
        assert Counter(one.label for one in parts.test) == {"a": 8, "b": 4}
        assert ("leaks" in "".join(parts.notes)) == (how == "random")
        assert parts == split(examples, how) != split(examples, how, seed=1)


def test_the_datas_own_test_part_is_never_trained_on_by_default():
    places = [("1", "train"), ("2", "train"), ("3", "validation"), ("4", "test")]
    examples = [Example(Path(fold), "a", fold, fold=fold, split=part) for fold, part in places]
    assert (split(examples).train, split(examples).test) == (examples[:2], examples[3:])
    assert split(examples, fold="2").train == examples[:1]
    with pytest.raises(EarwitnessError, match=r"no fold 9\. Its folds: 1, 2, 3, 4"):
        split(examples, fold="9")
