"""Fetch the sounds in a Debian package. Needs apt-get and dpkg-deb, but installs nothing."""

import subprocess
import zipfile
from pathlib import Path


def unpack(package: str, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / package).exists():
        subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
        subprocess.run(
            ["dpkg-deb", "-x", next(folder.glob(f"{package}_*.deb")), folder / package], check=True
        )
        for pattern in ("*.pk3", "public.zip"):  # where some games keep their sounds
            for path in list((folder / package).rglob(pattern)):
                with zipfile.ZipFile(path) as archive:
                    archive.extractall(
                        path.parent, [n for n in archive.namelist() if n.endswith((".ogg", ".wav"))]
                    )
    return folder / package
