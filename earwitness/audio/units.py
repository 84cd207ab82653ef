"""The sample rate, the time step and the array types that the whole pipeline shares."""

import numpy as np
from numpy.typing import NDArray

RATE = 16000
STEPS_PER_SECOND = 10
STEP = RATE // STEPS_PER_SECOND  # samples; levels, detections and voices all come once a step
HOP = 320  # samples; features and masks come once a frame
FRAMES_PER_STEP = STEP // HOP
FRAME_RATE = RATE // HOP
FFT = 800  # samples in the window of a frame's spectrum
BINS = FFT // 2 + 1

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]
Facts = dict[str, float | str]  # numbers and terms, by name
Span = tuple[int, int]  # start and exclusive end, in steps unless said otherwise
