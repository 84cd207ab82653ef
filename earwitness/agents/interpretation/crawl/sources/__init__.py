"""Where a crawl looks: four services through their official APIs, podcast feeds and folders."""

from earwitness.agents.interpretation.crawl.sources.archive import InternetArchive
from earwitness.agents.interpretation.crawl.sources.base import Service
from earwitness.agents.interpretation.crawl.sources.commons import Commons
from earwitness.agents.interpretation.crawl.sources.freesound import Freesound
from earwitness.agents.interpretation.crawl.sources.xeno_canto import XenoCanto

SERVICES: dict[str, type[Service]] = {
    kind.name: kind for kind in (Freesound, Commons, InternetArchive, XenoCanto)
}
