"""Learn a sound from its name: crawl for it, weed out the wrongly tagged finds, and teach the rest."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np

from earwitness.agents.interpretation.crawl.policy import Policy
from earwitness.agents.interpretation.crawl.sources.base import mentions
from earwitness.agents.interpretation.crawl.weeding import agreeing
from earwitness.audio.spans import join, total
from earwitness.errors import RecordingError
from earwitness.library.finds import Clip
from earwitness.library.lessons import Lessons
from earwitness.library.plans import Plan
from earwitness.ontology.concepts import shipped_ontology
from earwitness.scene.options import Options
from earwitness.services.archive import Archive
from earwitness.services.crawling import Expedition
from earwitness.services.intake import Intake
from earwitness.services.placing import Placer
from earwitness.services.teaching import cut_example, parent_of, revised, teachable

SPARE = 1.5  # candidates for each example that is wanted, as some will be weeded out
NEAREST, ALIKE = 3, 0.4  # a clip has the whole reward if that many other finds have this mean cosine with it
TALK = 0.5  # of a clip's events. Commons holds more people who say "fox" than foxes
SURE = 0.85  # that it is speech or music. Most single words reach 0.9, and a sneeze 0.77


def lesson_plan(archive: Archive, plan: Plan, parent: str | None = None) -> Plan:
    """The query names the sound. Without a `parent`, a new concept goes where its name suggests."""
    ontology = archive.ontology
    label = teachable(plan.query, ontology)
    place = None if parent or label in ontology.nodes else Placer(ontology).place([label])[0]
    if parent:
        parent = parent_of(label, parent, revised(archive, shipped_ontology()), ontology)
    elif place and place.concept and place.verdict != "new" and "," not in place.concept:
        # "sneezing" is Sneeze, but a hen is not all of "Chicken, rooster".
        label = teachable(place.concept, ontology)
    elif place:
        parent = place.concept
    return plan.model_copy(update={"concept": label, "parent": parent, "wander": False})


def expedition_for(plan: Plan) -> type[Expedition]:
    return Hunt if plan.concept else Expedition


class Hunt(Expedition):
    """It keeps to the concept's names, and its reward is that a clip sounds like the other finds."""

    @cached_property
    def label(self) -> str:
        return self.plan.concept or self.plan.query

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.trail, self.embed, self.queries(), wanted=True)

    @cached_property
    def quick_pass(self) -> Intake | None:
        """To hear talk and music, unless that is what is to be learnt."""
        ontology = self.archive.ontology.extended({self.label: self.plan.parent})
        is_sound = ontology.kind(self.label) == "sound"
        return (
            Intake(Options(depth="events"), "compact", self.archive.library, store=False)
            if is_sound
            else None
        )

    def queries(self) -> list[str]:
        """A label that lists several things lends them only if all of it was asked for."""
        ontology, whole = self.archive.ontology, "," not in self.label or "," in self.plan.query
        names = ontology.synonyms(self.label) if whole and self.label in ontology.nodes else []
        bare = (
            re.sub(r"\(.*", "", name).strip().casefold() for name in (*self.plan.query.split(","), *names)
        )
        return list(dict.fromkeys(filter(None, bare)))

    def is_sated(self) -> bool:
        return bool(self.tally["taught"]) or len(self.candidates) >= SPARE * self.plan.keep

    def appraise(self, clip: Clip) -> float | None:
        if self.is_talk_or_music(clip):
            self.tally["weeded"] += 1
            return None
        cosines = sorted(
            float(one.embedding @ clip.embedding) for one in self.candidates if one.url != clip.url
        )
        return float(np.clip(np.mean(cosines[-NEAREST:]) / ALIKE, 0, 1)) if len(cosines) >= NEAREST else 0.75

    def is_talk_or_music(self, clip: Clip) -> bool:
        with self.loading:
            quick_pass = self.quick_pass
        sources = quick_pass.analyze(self.file_of(clip)).scene.sources if quick_pass else []
        sources = [one for one in sources if one.kind == "sound" or one.confidence >= SURE]
        heard, other = (
            total(join(span for source in sources if source.kind in kinds for span in source.spans))
            for kinds in (("speech", "music", "sound"), ("speech", "music"))
        )
        return other > TALK * heard

    def sort_out(self) -> None:
        """Every candidate waits for the end, when it is compared with all the others."""

    def conclude(self) -> str | None:
        """The lesson comes first, so that the clips' own scenes name the sound."""
        if not (self.tally["taught"] or self._teach()):
            return f"'{self.label}' is not taught, as too few finds sound alike"
        for clip in list(self.candidates):
            self.keep(clip)
        return f"it has taught '{self.label}' from {self.tally['taught']} examples"

    def _teach(self) -> bool:
        """Clips that earlier crawls kept under its names count too: they may have proposed it."""
        queries = self.queries()
        named = (one for one in self.earlier if any(mentions(one, words) for words in queries))
        usable = (one for one in named if self.file_of(one).exists() and not self.is_talk_or_music(one))
        clips = [*self.candidates, *islice(usable, self.plan.keep)]
        places = (
            agreeing(np.stack([one.embedding for one in clips]), [one.url for one in clips]) if clips else []
        )
        new = [clips[at] for at in places if at < len(self.candidates)]
        chosen, waves = new[: self.plan.keep] + [clips[at] for at in places if at >= len(self.candidates)], []
        for clip in chosen:
            with suppress(RecordingError):
                waves.append((clip.url, cut_example(self.file_of(clip), 0, None)))
        if waves:
            Lessons(self.archive.library).add(self.label, self.plan.parent, waves)
            self.tally["weeded"] += len(self.candidates) - len(new)
            for clip in [one for one in self.candidates if one not in chosen]:
                self.drop(clip)
            self.tally["taught"] = len(waves)
            self.save()
        return bool(waves)
