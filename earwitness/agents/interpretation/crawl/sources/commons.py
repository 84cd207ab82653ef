"""Wikimedia Commons, by Wikimedia's rules for robots."""

import json
import re
from typing import Any

from markupsafe import Markup

from earwitness.agents.interpretation.crawl.fetching import Reply, Web
from earwitness.agents.interpretation.crawl.licences import licence_of
from earwitness.agents.interpretation.crawl.sources.base import PAGE, Page, Service, fields_of, listed
from earwitness.library.plans import Credit, Listing

ASKED: dict[str, str | int] = {"action": "query", "format": "json", "maxlag": 5, "generator": "search"}
ASKED |= {"gsrnamespace": 6, "gsrlimit": PAGE, "prop": "imageinfo", "iiprop": "url|size|mime|extmetadata"}
# Categories that are about a file's licence or its upkeep, and not its sound.
HOUSEKEEPING = re.compile(
    r"^(CC|PD|GFDL)\b|licen[sc]|self-published|upload|files (with|from|by)|missing", re.I
)


class Commons(Service):
    name, title = "commons", "Wikimedia Commons"
    HOME = "https://commons.wikimedia.org"
    # Seconds, for 200 requests a minute, or 10 without a contact; and after a request of over a second.
    PAUSE, NAMELESS, AFTER_SLOW = 0.3, 6.0, 5.0
    BYTES_A_SECOND = 25e6 / 8

    def search(self, web: Web, words: str, cursor: str) -> Page:
        asked = json.loads(cursor or "{}") | ASKED | {"gsrsearch": f"filetype:audio {words}".strip()}
        body = fields_of(web.ask(f"{self.home}/w/api.php", asked))
        if not body:
            raise ValueError
        pages = body.get("query", {}).get("pages", {}).values()
        return Page(
            listed(pages, self._listing), json.dumps(body["continue"]) if "continue" in body else None
        )

    def pause(self, seconds: float, size: int) -> float:
        least = self.PAUSE if self.contact else self.NAMELESS
        return max(least, self.AFTER_SLOW * (seconds > 1), size / self.BYTES_A_SECOND - seconds)

    def check(self, reply: Reply) -> None:
        """An error comes as HTTP 200."""
        super().check(reply)
        if error := fields_of(reply).get("error"):
            if error["code"] in ("maxlag", "ratelimited"):
                raise reply.busy(self.AFTER_SLOW)
            raise self.refusal(error.get("info") or error["code"])

    def _listing(self, page: dict[str, Any]) -> Listing | None:
        info = page["imageinfo"][0]
        said = {
            name: Markup(str(one["value"])).striptags()
            for name, one in dict(info.get("extmetadata", ())).items()
        }
        if "midi" in info.get("mime", ""):  # it counts as audio there
            return None
        licence = licence_of(said.get("LicenseUrl", ""), said.get("LicenseShortName", ""))
        credit = Credit(
            source=self.name,
            url=info["descriptionurl"],
            title=page["title"].removeprefix("File:").rsplit(".", 1)[0],
            author=said.get("Attribution") or said.get("Artist") or said.get("Credit", ""),
            tags=tuple(one for one in said.get("Categories", "").split("|") if not HOUSEKEEPING.search(one)),
            **({"licence": "Not free"} if said.get("NonFree", "").lower() in ("true", "1") else licence),
        )
        return Listing(credit=credit, file=info["url"])
