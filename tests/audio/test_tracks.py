from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from earwitness.audio.tracks import IN_MEMORY, Columns
from tests.builders import track


def test_threads_that_share_a_track_on_disk_each_read_their_own_rows():
    rows = np.random.default_rng(0).random((IN_MEMORY // 4000, 2000), np.float32)
    shared = track(rows, 2000)

    def right(start):
        return np.array_equal(shared.values(start, start + 60), rows[start : start + 60].ravel())

    with ThreadPoolExecutor(16) as threads:
        assert all(threads.map(right, range(len(rows))))


@pytest.mark.parametrize("steps", [1, 3000, 7001])
def test_columns_are_those_of_the_rows(steps):
    rows, kept = np.random.default_rng(0).random((steps, 3), np.float32), np.arange(steps) % 5 < 4
    assert np.array_equal(list(Columns(track(rows, 3), "abc", kept).values()), rows.T * kept)
