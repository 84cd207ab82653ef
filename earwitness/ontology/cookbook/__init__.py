"""Queries to start from. Each file opens with a comment that says what it finds."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Recipe:
    title: str
    text: str


@cache
def cookbook() -> dict[str, Recipe]:
    """By name."""
    texts = {path.stem: path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.rq"))}
    return {name: Recipe(text.partition("\n")[0].lstrip("# "), text) for name, text in texts.items()}
