"""xeno-canto's API v3: the calls of birds, bats, frogs, grasshoppers and land mammals."""

import re
from typing import Any
from urllib.parse import urljoin

from earwitness.agents.interpretation.crawl.fetching import Reply, Web
from earwitness.agents.interpretation.crawl.licences import licence_of
from earwitness.agents.interpretation.crawl.sources.base import PAGE, Page, Service, fields_of, listed
from earwitness.library.plans import Credit, Listing

EVERYTHING = 'q:">C" len:2-60'  # it takes no empty query: good, short recordings


class XenoCanto(Service):
    name = title = "xeno-canto"
    HOME, KEYS_AT, KEY_PARAMETER = "https://xeno-canto.org", "https://xeno-canto.org/account", "key"

    def search(self, web: Web, words: str, cursor: str) -> Page:
        """It takes only tags, so plain words are an English name."""
        page, name = int(cursor or 1), words.replace('"', " ").strip()
        query = words if re.search(r"\w:\S", words) else f'en:"{name}"' if name else EVERYTHING
        body = fields_of(
            web.ask(f"{self.home}/api/3/recordings", {"query": query, "page": page, "per_page": PAGE})
        )
        more = body["recordings"] and page < int(body["numPages"])
        return Page(listed(body["recordings"], self._listing), str(page + 1) if more else None)

    def check(self, reply: Reply) -> None:
        super().check(reply)
        if reply.status < 429 and (body := fields_of(reply)).get("error"):
            raise self.refusal(body.get("message") or body["error"])

    def _listing(self, one: dict[str, Any]) -> Listing | None:
        if not one.get("file") or "file" in (one.get("_meta") or {}).get("redacted_fields", ()):
            return None  # a restricted species
        credit = Credit(
            source=self.name,
            url=urljoin(f"{self.home}/", one.get("url") or str(one["id"])),
            title=f"XC{one['id']} {one['en']} ({one['gen']} {one['sp']}) {one.get('type') or ''}",
            author=one["rec"],
            tags=(one["en"],),
            **licence_of(one.get("lic") or ""),
        )
        return Listing(credit=credit, file=one["file"], like=f"gen:{one['gen']}" * one["gen"].isalpha())
