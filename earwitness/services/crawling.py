"""The curious loop: explore, judge, update the path model. What is kept becomes scenes in the library."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from earwitness.agents.interpretation.crawl.crawler import STRIKES, Crawler, Haul, Piece
from earwitness.agents.interpretation.crawl.duplicates import is_copy
from earwitness.agents.interpretation.crawl.fetching import Stopped
from earwitness.agents.interpretation.crawl.licences import is_allowed
from earwitness.agents.interpretation.crawl.pacing import Pacer
from earwitness.agents.interpretation.crawl.policy import Policy
from earwitness.agents.interpretation.crawl.sources.base import Page, Source
from earwitness.agents.interpretation.crawl.trail import Trail
from earwitness.agents.interpretation.novelty import Judge
from earwitness.audio.decoding import read_whole
from earwitness.audio.units import RATE, Floats
from earwitness.errors import EarwitnessError, RecordingError
from earwitness.library.crawls import Crawls
from earwitness.library.finds import Clip, Finds, crawled_folder
from earwitness.library.plans import CRAWLERS, Crawl, Listing, Plan, Step, Tally
from earwitness.library.recordings import Recordings
from earwitness.models.classes import MUSIC, SPEECH
from earwitness.scene.options import ModelSet, Options
from earwitness.services.archive import Archive
from earwitness.services.credits import Store, place_of
from earwitness.services.intake import Intake
from earwitness.services.local import models_of
from earwitness.services.logbook import Logbook, waiting_folder
from earwitness.services.novelty import judge_of
from earwitness.services.upkeep import remove
from earwitness.services.wanting import lacking, nameable, title_words

if TYPE_CHECKING:
    from earwitness.services.cluster.runner import Cluster

NOVEL = 0.9  # from which a clip is kept at once: nine in ten familiar sounds score less
FIRST_PAGES, PAGES = 3, 0.5  # listings that may be asked for at the start, and for each download
# Listings in a row that bring nothing new, after which it goes back to its first query, and gives up.
ASTRAY, EMPTY_PAGES = 3, 30
IDEAS = 10  # concepts that lack examples, which a crawl without a query looks for
GLANCE = 0.25  # seconds between looks at whether it is to stop
Hand = Callable[[Step], Future[Haul]]  # gives a step to a crawler that is free
Crew = Callable[["Expedition"], AbstractContextManager[list[Hand]]]


@contextmanager
def threads(expedition: "Expedition") -> Iterator[list[Hand]]:
    crawler = Crawler(expedition.sources, Pacer(), expedition.judge.hear)
    with ThreadPoolExecutor(expedition.crawlers) as pool:
        try:
            yield [lambda step: pool.submit(crawler.take, step)] * expedition.crawlers
        finally:
            crawler.stopped.set()


class Expedition:
    """It alone holds the graph and the policy. Each crawler gets its next step as soon as it reports."""

    def __init__(
        self,
        archive: Archive,
        plan: Plan,
        sources: Sequence[Source],
        id: int | None = None,
        models: ModelSet = "auto",
        crawlers: int = CRAWLERS,
        cluster: "Cluster | None" = None,
        loading: AbstractContextManager[object] | None = None,
    ) -> None:
        """With an `id`, it goes on with that crawl. `loading` is held while a model may be loading."""
        self.archive, self.plan, self.models, self.crawlers, self.cluster = (
            archive,
            plan,
            models,
            crawlers,
            cluster,
        )
        self.sources, self.loading = sources, loading or nullcontext()
        self.logbook, self.strikes = Logbook(archive), Counter[tuple[int, str]]()
        self.problems: dict[str, None] = {}  # of listings, and of hosts that were down
        self.empty_pages, self.id = 0, self.logbook.begin(plan, id)

    def run(self, crew: Crew = threads, halted: Callable[[], bool] = lambda: False) -> Crawl:
        """However it ends, it can go on from its last step."""
        self.halted, state, reason = halted, "failed", "it failed: see the log"
        try:
            self._recall()
            with crew(self) as hands:
                reason = self._explore(hands)
            state, reason = self._verdict(self.conclude() or reason)
        except (Stopped, KeyboardInterrupt) as error:
            state, reason = "stopped", "it was stopped"
            if isinstance(error, KeyboardInterrupt):
                raise
        except EarwitnessError as error:
            reason = str(error)
            raise
        finally:
            self.logbook.end(self.id, state, reason)
        return self.logbook.get(self.id)

    @cached_property
    def judge(self) -> Judge:
        return judge_of(self.archive.library, models_of("compact"))

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.trail, self.embed, [SPEECH, MUSIC, *nameable(self.archive)])

    @cached_property
    def intake(self) -> Intake:
        return Intake(Options(), self.models, self.archive.library, cluster=self.cluster)

    def embed(self, texts: Sequence[str]) -> Floats:
        with self.loading:
            return models_of("compact").text.embed(texts)

    def queries(self) -> list[str]:
        return (
            [self.plan.query]
            if self.plan.query or not self.plan.wander
            else ["", *lacking(self.archive)[:IDEAS]]
        )

    def is_sated(self) -> bool:
        return self.tally["kept"] >= self.plan.keep

    def appraise(self, clip: Clip) -> float | None:
        """The reward, or None for a clip that is of no use. What has been kept is no longer new."""
        return self.judge.rate(clip.prints).score

    def sort_out(self) -> None:
        """Keeps the candidates that are plainly novel. As many as there is room for wait for the end."""
        self._keep_from(max(NOVEL, self.plan.least_novelty))
        for clip in sorted(self.candidates, key=lambda one: -one.novelty)[
            self.plan.keep - self.tally["kept"] :
        ]:
            self.drop(clip)

    def conclude(self) -> str | None:
        """May give the reason for the end."""
        self._keep_from(self.plan.least_novelty)
        return None

    def analyse(self, path: Path) -> None:
        with self.loading:
            intake = self.intake
        intake.analyze(path)

    def keep(self, clip: Clip) -> None:
        """It stays a candidate until it has its scene, so that a kill loses neither it nor its credit."""
        self._go_on()
        Store(crawled_folder(self.archive.library)).put(place_of(clip), self.path_of(clip).read_bytes())
        try:
            self.analyse(crawled_folder(self.archive.library) / place_of(clip))
        except RecordingError:
            remove(crawled_folder(self.archive.library, clip.scene))
            self.tally["failed"] += 1
            return self.drop(clip)
        self.tally["kept"] += 1
        for source in range(len(self.sources)):
            if (key := f"{source} clip {clip.url}") in self.trail.steps:
                self.trail.change(key, state="kept")
        self._settle(clip, Finds.keep)
        self.judge.learn(clip.prints)

    def drop(self, clip: Clip) -> None:
        self._settle(clip, Finds.drop)
        self.heard.pop(clip.scene, None)

    def path_of(self, clip: Clip) -> Path:
        """Of a candidate."""
        return waiting_folder(self.archive.library, self.id) / place_of(clip)

    def file_of(self, clip: Clip) -> Path:
        """Of a candidate, or of a clip that has been kept."""
        return (
            path
            if (path := self.path_of(clip)).exists()
            else crawled_folder(self.archive.library) / place_of(clip)
        )

    def _recall(self) -> None:
        with self.archive.database.reading() as connection:
            crawls, finds = Crawls(connection), Finds(connection)
            self.tally = Counter(crawls.get(self.id).model_dump(include=set(Tally.model_fields)))
            self.trail, kept, candidates = (
                Trail(crawls.steps(self.id)),
                list(finds.kept()),
                finds.candidates(self.id),
            )
        self.candidates = [clip for clip in candidates if self.path_of(clip).is_file()]
        self.earlier, self.had = kept, {clip.url for clip in kept}
        # All that a new clip may be a copy of.
        self.heard = {clip.scene: (clip.embedding, clip) for clip in (*kept, *self.candidates)}
        self.waiting = Store(waiting_folder(self.archive.library, self.id))
        self.starts, self.unsaved, queries = list[str](), list[Clip](), self.queries()
        for place, source in enumerate(self.sources):
            own = queries if source.searchable else queries[:1]
            self.starts.append(
                self.trail.extend(Step(kind="query", source=place, words=one) for one in own)[0]
            )
        with self.loading:  # here, as threads would each load the models
            self.judge.hear(np.sin(np.arange(RATE, dtype=np.float32)))

    def _explore(self, idle: list[Hand]) -> str:
        flying: dict[Future[Haul], tuple[Hand, Step]] = {}
        self.sort_out()
        while not self.is_sated():
            self._go_on()
            while idle and (step := self._choose([step for _, step in flying.values()])):
                hand = idle.pop()
                flying[hand(step)] = hand, step
            if not flying:
                return self._spent(0) or "nothing more was found"
            for future in wait(flying, GLANCE, FIRST_COMPLETED).done:
                hand, step = flying.pop(future)
                idle.append(hand)
                self._report(step, future.result())
        return "it has kept enough"

    def _go_on(self) -> None:
        done = max(self.tally["kept"] / self.plan.keep, self.tally["downloaded"] / self.plan.downloads)
        self.archive.progress("Crawling", done)
        if self.halted() or self.logbook.is_stopping(self.id):
            raise Stopped

    def _spent(self, under_way: int) -> str | None:
        if self.tally["downloaded"] + under_way >= self.plan.downloads:
            return "its downloads are spent"
        return (
            f"its {self.plan.megabytes:g} MB are spent"
            if self.tally["size"] >= self.plan.megabytes * 2**20
            else None
        )

    def _choose(self, flying: Sequence[Step]) -> Step | None:
        """Each source's first query comes before any choice, or a source might never be asked."""
        downloads = sum(step.kind == "clip" for step in flying)
        if self._spent(downloads):
            return None
        steps, pages = self.trail.steps, self.tally["pages"] + len(flying) - downloads
        clips = [key for key in self.trail.open if steps[key].kind == "clip"]
        may_list = pages < FIRST_PAGES + PAGES * self.tally["downloaded"] or not (clips or flying)
        may_list &= self.empty_pages < EMPTY_PAGES
        astray, keys = may_list and self.empty_pages >= ASTRAY, list(self.trail.open) if may_list else clips
        due = [
            key for key in self.starts if key in self.trail.open and (astray or steps[key].state == "waiting")
        ]
        if not (due or keys):
            return None
        del self.trail.open[key := due[0] if due else self.policy.choose(keys)]
        return steps[key]

    def _report(self, step: Step, haul: Haul) -> None:
        self.tally["size"] += haul.size
        self.strikes[_host(step)] = self.strikes[_host(step)] + haul.strikes if haul.strikes else 0
        if haul.page:
            self._listed(step, haul.page)
        elif haul.strikes or step.kind != "clip":  # it stays open for another run
            self.problems[haul.problem] = None
            self.empty_pages += step.kind != "clip"
        else:
            self._fetched(step, haul)
        if down := {host for host, strikes in self.strikes.items() if strikes >= STRIKES}:
            self.trail.open = {
                key: None for key in self.trail.open if _host(self.trail.steps[key]) not in down
            }
        self.save()
        self.sort_out()

    def _listed(self, step: Step, page: Page) -> None:
        """Explore."""
        source, clips = self.sources[step.source], list[str]()
        before = sum(one.kind == "clip" for one in self.trail.steps.values())
        for listing in page.listings:
            if source.licensed and not is_allowed(listing.credit.licence, self.plan.licences):
                self.tally["unlicensed"] += 1
            elif listing.credit.url not in self.had:
                cursor = "" if source.searchable and self.plan.wander else None
                tags = (
                    Step(kind="tag", source=step.source, words=tag, cursor=cursor)
                    for tag in listing.credit.tags
                )
                clip = Step(kind="clip", source=step.source, listing=listing, links=self.trail.extend(tags))
                clips += self.trail.extend([clip])
        self.tally["pages"] += 1
        grown = sum(one.kind == "clip" for one in self.trail.steps.values()) > before
        self.empty_pages = 0 if grown else self.empty_pages + 1
        cursor = None if page.cursor == step.cursor else page.cursor
        self.trail.change(step.key, state="visited", cursor=cursor, links=(*step.links, *clips))

    def _fetched(self, step: Step, haul: Haul) -> None:
        """Judge, and update the path model."""
        assert step.listing
        rewards = [reward for reward in map(self._consider, haul.pieces) if reward is not None]
        self.tally.update(downloaded=1, failed=bool(haul.problem))
        reward, source = max(rewards, default=0.0), self.sources[step.source]
        self.policy.learn(step.key, reward)
        leads = _leads(step, step.listing, reward) if source.searchable and self.plan.wander else []
        state = "failed" if haul.problem else "visited" if rewards else "dropped"
        links = (*step.links, *self.trail.extend(leads))
        self.trail.change(step.key, state=state, cursor=None, reward=reward, note=haul.problem, links=links)

    def _consider(self, piece: Piece) -> float | None:
        with self.archive.database.reading() as connection:
            if Recordings(connection).get(piece.clip.scene) or piece.clip.scene in self.heard:
                self.tally["duplicates"] += 1
                return None
        self.waiting.put(place_of(clip := piece.clip), piece.data)
        if self._is_copy(clip):
            self.tally["duplicates"] += 1
        elif (reward := self.appraise(clip)) is not None:
            self.heard[clip.scene] = clip.embedding, clip
            self.candidates.append(
                clip := clip.model_copy(update={"novelty": self.judge.rate(clip.prints).score})
            )
            self.unsaved.append(clip)
            return reward
        remove(self.path_of(clip).parent)
        return None

    def _is_copy(self, clip: Clip) -> bool:
        others, wave = list(self.heard.values()), read_whole(self.path_of(clip))

        def wave_of(at: int) -> Floats | None:
            with suppress(RecordingError):
                return read_whole(self.file_of(others[at][1]))
            return None

        embeddings = np.array([embedding for embedding, _ in others]).reshape(-1, len(clip.embedding))
        return is_copy(wave, embeddings @ clip.embedding, wave_of)

    def _keep_from(self, least: float) -> None:
        """The most novel first. Each that is kept makes its like less so."""
        while self.candidates and self.tally["kept"] < self.plan.keep:
            clip = max(self.candidates, key=lambda one: one.novelty)
            if clip.novelty < least:
                return
            self.keep(clip)
            rated = (
                one.model_copy(update={"novelty": self.judge.rate(one.prints).score})
                for one in self.candidates
            )
            self.candidates = list(rated)

    def _settle(self, clip: Clip, fate: Callable[[Finds, Clip, int], None]) -> None:
        with self.archive.database.writing() as connection:
            fate(Finds(connection), clip, self.id)
            Crawls(connection).note(self.id, self.trail.changed.values(), self.tally)
        self.candidates.remove(clip)
        remove(self.path_of(clip).parent)

    def save(self) -> None:
        with self.archive.database.writing() as connection:
            for clip in self.unsaved:
                Finds(connection).add(clip, self.id)
            Crawls(connection).note(self.id, self.trail.changed.values(), self.tally)
        self.unsaved.clear()
        self.trail.changed.clear()

    def _verdict(self, reason: str) -> tuple[str, str]:
        """A crawl that a host has let down can go on later."""
        let_down = any(self.strikes.values()) and not (self.is_sated() or self._spent(0))
        if self.problems and (let_down or not (self.tally["pages"] or self.is_sated())):
            return "stopped" if self.tally["kept"] else "failed", "; ".join(list(self.problems)[:3])
        return "done", reason


def _host(step: Step) -> tuple[int, str]:
    """A source's API is one, and so is each place that its files lie at."""
    file = step.listing.file if step.listing and step.kind == "clip" else ""
    return step.source, "".join(file.partition("//")[2].split("/")[:1])


def _leads(step: Step, listing: Listing, reward: float) -> Iterator[Step]:
    """What is like the clip and, if it was novel, a new search for the words of its title."""
    if listing.like:
        yield Step(kind="related", source=step.source, listing=listing)
    if reward >= NOVEL and (words := title_words(listing.credit.title)[:2]):
        yield Step(kind="query", source=step.source, words=" ".join(words))
