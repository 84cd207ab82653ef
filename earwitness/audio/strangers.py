"""Look at a file from a stranger before it is decoded."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from earwitness.errors import RecordingError

# FFmpeg's names for formats that hold their own audio. Others, such as playlists, lead it to further files.
SELF_CONTAINED = (
    "aac,ac3,aiff,amr,amrnb,amrwb,ape,asf,au,avi,caf,dsf,dss,dts,eac3,flac,flv,gsm,iff,ircam,loas,matroska,"
    "mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wv"
)


@contextmanager
def self_contained(path: Path) -> Iterator[InputContainer]:
    options = {"protocol_whitelist": "file", "format_whitelist": SELF_CONTAINED}
    try:
        with av.open(str(path.absolute()), options=options) as container:
            yield container
    except av.ArgumentError:  # how FFmpeg refuses a format that is not on the list
        raise RecordingError(path, "a playlist, or in a format that is not taken") from None
    except av.FFmpegError:
        raise RecordingError(path, "not audio or video, or damaged or truncated past reading") from None
