"""Run Earwitness from a clone. The first call sets up .venv, which takes a few minutes and about 6 GB.

Usage: python3 run.py analyze FILE...    or any other `earwitness` command
       python3 run.py test [PYTEST OPTIONS]
"""

import compileall
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
# Ray's tests have the machine to themselves, as its actors give way to any other process.
ALL_TESTS = [["-n", "2", "--dist", "loadfile", "--ignore", "tests/cluster"], ["tests/cluster"]]


def set_up() -> None:
    stamp, wanted = ENVIRONMENT / "installed.toml", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing Earwitness into {ENVIRONMENT}", file=sys.stderr)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    python = str(PROGRAMS / "python")
    subprocess.run(
        [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv"], check=True
    )
    install = [
        "pip",
        "install",
        "-q",
        "--compile-bytecode",
        "--python",
        str(ENVIRONMENT),
        "--editable",
        ".[dev]",
    ]
    subprocess.run([python, "-m", "uv", *install], cwd=ROOT, check=True)
    compileall.compile_dir(ROOT / "earwitness", quiet=1)  # uv leaves out an editable package
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    try:
        set_up()
    except subprocess.CalledProcessError:
        print(
            "Set-up failed; the cause is above. It needs a package index and a C compiler.", file=sys.stderr
        )
        return 1
    if arguments[:1] == ["test"]:
        runs = [arguments[1:]] if arguments[1:] else ALL_TESTS
        return max(subprocess.call([PROGRAMS / "pytest", *options], cwd=ROOT) for options in runs)
    return subprocess.call([PROGRAMS / "earwitness", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
