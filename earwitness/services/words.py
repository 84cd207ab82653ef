"""Check the words that users name sounds by. They become labels in every export."""

from collections.abc import Iterable

from earwitness.errors import EarwitnessError

LONGEST = 200  # characters
MOST = 200  # things to listen for
RESERVED = {"nothing", "any sound", "two voices"}  # what the networks' other outputs are called


def check_words(words: str, commas: bool = True) -> None:
    """A label that began with a sign would be a formula to a spreadsheet."""
    if not (words[:1].isalnum() and words.isprintable()) or len(words) > LONGEST:
        raise EarwitnessError(
            f"a name starts with a letter or digit and has up to {LONGEST} characters: {words[:40]!r}"
        )
    if words in RESERVED or ("," in words and not commas):
        raise EarwitnessError(
            f"'{words}' cannot be a name" + ": commas part one from the next" * ("," in words)
        )


def parse_words(listen_for: str | Iterable[str] | None) -> tuple[str, ...]:
    """Commas, semicolons and lines part the items."""
    texts = [listen_for] if isinstance(listen_for, str) else list(listen_for or ())
    parts = ",".join(texts).replace(";", ",").replace("\n", ",").split(",")
    items = tuple(" ".join(part.split()) for part in parts if part.strip())
    if (texts and not items) or len(items) > MOST:
        raise EarwitnessError(f"listen for 1 to {MOST} things, such as 'a dog, a zip'")
    for item in items:
        check_words(item)
    return items
