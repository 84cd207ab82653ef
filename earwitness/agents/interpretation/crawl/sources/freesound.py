"""Freesound's API v2. It gives previews for a key, and originals only to a user who has signed in."""

from typing import Any

from earwitness.agents.interpretation.crawl.fetching import Reply, ShutError, Web
from earwitness.agents.interpretation.crawl.licences import licence_of
from earwitness.agents.interpretation.crawl.sources.base import PAGE, Page, Service, fields_of, listed
from earwitness.library.plans import Credit, Listing

FIELDS = "id,name,tags,username,license,url,previews,gen_ai_preference"
PREVIEWS = ("preview-hq-ogg", "preview-hq-mp3", "preview-lq-ogg", "preview-lq-mp3")  # the best first


class Freesound(Service):
    name, title = "freesound", "Freesound"
    HOME, KEYS_AT = "https://freesound.org", "https://freesound.org/apiv2/apply"
    THROTTLED = 30  # seconds. Its limit is by the minute, and it sends no Retry-After

    def search(self, web: Web, words: str, cursor: str) -> Page:
        return self._page(web, {"query": words}, cursor)

    def related(self, web: Web, like: str, cursor: str) -> Page:
        return self._page(web, {"similar_to": like}, cursor)

    def check(self, reply: Reply) -> None:
        super().check(reply)
        detail = str(fields_of(reply).get("detail", ""))[:200]
        if reply.status == 429 and ("suspended" in detail or "/day" in detail):
            raise ShutError(f"Freesound refuses further requests: {detail}")
        if reply.status == 429:
            raise reply.busy(self.THROTTLED)
        if reply.status in (400, 404) and detail:
            raise self.refusal(detail)

    def _page(self, web: Web, asked: dict[str, str], cursor: str) -> Page:
        page = int(cursor or 1)
        parameters = asked | {"fields": FIELDS, "page": page, "page_size": PAGE}
        body = fields_of(web.ask(f"{self.home}/apiv2/search/", parameters))
        return Page(listed(body["results"], self._listing), str(page + 1) if body.get("next") else None)

    def _listing(self, sound: dict[str, Any]) -> Listing:
        wishes = sound.get("gen_ai_preference") or ""
        credit = Credit(
            source=self.name,
            url=sound.get("url") or f"{self.home}/s/{sound['id']}/",
            title=sound["name"],
            author=sound["username"],
            tags=sound.get("tags") or (),
            wishes=wishes.removeprefix("no-additional-preferences"),
            **licence_of(sound.get("license") or ""),
        )
        previews = [sound["previews"][name] for name in PREVIEWS if name in sound["previews"]]
        return Listing(credit=credit, file=previews[0], like=str(sound["id"]))
