"""Read a licence from its address or its name, and say whether a crawl may take it."""

import re

from earwitness.library.plans import Licences

SITE = "https://creativecommons.org/"
ADDRESS = re.compile(
    r"(?:https?:)?//(?:www\.)?creativecommons\.org/(licenses|publicdomain)/([a-z+-]+)/?(\d\.\d)?", re.I
)
FREE = {"zero": "CC0", "mark": "Public domain", "publicdomain": "Public domain"}
CONDITIONS = {"NC": r"\bnc\b|non.?commercial", "ND": r"\bnd\b|no.?deriv", "SA": r"\bsa\b|share.?alike"}
OPEN = re.compile(r"(CC0|Public domain|CC BY(-SA)?)( \d\.\d)?")
NONCOMMERCIAL = re.compile(r"CC (BY-NC(-SA)?|Sampling\+)( \d\.\d)?")


def licence_of(address: str = "", words: str = "") -> dict[str, str]:
    """A credit's `licence` and `licence_url`. Terms that are not understood stay as they are stated."""
    if found := ADDRESS.match(address := address.strip()):
        terms, version = found[2].lower(), found[3] or ""
        name = FREE.get(terms) or f"CC {terms.upper() if terms.startswith('by') else terms.capitalize()}"
        url = SITE + address.split("/", 3)[3]
        return {"licence": f"{name} {version * (name != 'Public domain')}".strip(), "licence_url": url}
    if not address and (inside := ADDRESS.search(words)) and "reserved" not in words.lower():
        return licence_of(inside[0] + "/")
    return {"licence": _named(words) or words or address, "licence_url": address}


def is_allowed(licence: str, licences: Licences) -> bool:
    if licences == "any" or OPEN.fullmatch(licence):
        return True
    return licences == "noncommercial" and bool(NONCOMMERCIAL.fullmatch(licence))


def _named(words: str) -> str | None:
    text = words.strip().lower()
    if re.search(r"all rights reserved|\bnot\b|\bexcept\b", text):
        return None
    version = "".join(f" {number}" for number in re.findall(r"\b[1-4]\.[05]\b", text)[:1])
    if re.search(r"\bcc[ -]by\b|creative commons\W+attribution", text):
        return (
            "-".join(["CC BY", *(name for name in CONDITIONS if re.search(CONDITIONS[name], text))]) + version
        )
    if re.search(r"\bcc[ -]?(0|zero)\b", text):
        return "CC0" + version
    return "Public domain" if re.fullmatch(r"public domain\.?|pd", text) else None
