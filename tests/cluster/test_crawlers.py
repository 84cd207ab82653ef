"""On a real embedded Ray."""

import json
from itertools import pairwise

from earwitness.agents.interpretation.crawl.sources.feed import Feed
from tests.archives import buzz, knocks, podcast, rush
from tests.shelves import run


def test_crawler_actors_share_one_rate_limit_and_their_finds_become_scenes(tmp_path):
    with podcast({"buzz": buzz(0), "knocks": knocks(0), "rush": rush(0), "text": b"<html>"}) as site:
        result = run(tmp_path, "crawl", f"{site.url}/feed", "--ray", "--crawlers", 2, "--json")
    told = json.loads(result.stdout)
    assert (sorted(one["title"] for one in told["kept"]), told["failed"]) == (["buzz", "knocks", "rush"], 1)
    assert len(site.requests) == 5
    assert min(later.at - earlier.at for earlier, later in pairwise(site.requests)) >= Feed.PAUSE
