import csv
import html
import io

import jams
import pytest
import webvtt
from hypothesis import given
from pyannote.database.util import load_rttm

from earwitness.scene import exports
from earwitness.scene.nodes import Concept
from tests.builders import scene, source, sources


def rows(text):
    return list(csv.reader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE))


def times(found):
    return sorted((event.start, event.end) for source in found for event in source.events)


@given(sources())
def test_tables_have_a_row_for_each_event(found):
    dcase, raven = rows(exports.dcase(scene(found))), rows(exports.raven(scene(found)))
    assert dcase[0] == ["filename", "onset", "offset", "event_label"]
    assert [(float(start), float(end)) for _, start, end, _ in dcase[1:]] == times(found)
    assert not any("," in row[3] for row in dcase)
    assert raven[0][3:5] == ["Begin Time (s)", "End Time (s)"]
    assert [(float(row[3]), float(row[4])) for row in raven[1:]] == times(found)
    assert [(float(start), float(end)) for start, end, _ in rows(exports.audacity(scene(found)))] == times(
        found
    )


@given(found=sources())
def test_pyannote_reads_the_rttm(tmp_path_factory, found):
    speakers = [source for source in found if source.kind == "speech"]
    path = tmp_path_factory.mktemp("rttm") / "a.rttm"
    path.write_text(exports.rttm(scene(found)))
    if not speakers:
        assert not path.read_text()
        return
    diary = load_rttm(path)["take_1"]
    assert len(diary.labels()) == len(speakers)
    assert sorted((round(s.start, 3), round(s.end, 3)) for s, _ in diary.itertracks()) == times(speakers)


@given(sources().filter(bool))
def test_captions_keep_their_words_as_text(found):
    captions = webvtt.from_string(exports.webvtt(scene(found)))
    for caption, (_, event) in zip(captions, scene(found).timeline(), strict=True):
        hours, minutes, seconds = map(float, caption.start.split(":"))
        assert 3600 * hours + 60 * minutes + seconds == pytest.approx(event.start)
        if event.text:
            assert html.unescape(caption.text).split() == event.text.split()


@given(sources())
def test_jams_validates_and_holds_every_event(found):
    loaded = jams.load(io.StringIO(exports.jams(scene(found))), validate=True, strict=True)
    observed = [(o.time, round(o.time + o.duration, 3)) for a in loaded.annotations for o in a.data]
    assert sorted(observed) == times(found)


@pytest.mark.parametrize("export", [exports.dcase, exports.raven, exports.audacity])
def test_a_label_is_no_formula(export):
    odd = source("s1", "sound", [(0, 1)], Concept(id="ew:own:x", label="=1+1"))
    assert "'=1+1" in rows(export(scene([odd])))[-1]


def test_a_file_name_is_no_formula(ontology):
    dog = source("s1", "sound", [(0, 1)], ontology.ground("Dog"))
    assert rows(exports.dcase(scene([dog], "=1+1\t.wav")))[1] == ["./=1+1 .wav", "0.000", "1.000", "Dog"]
