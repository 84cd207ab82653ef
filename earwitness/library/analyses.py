"""What the models made of each recording, once for each set of options, and what people said of it."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, insert, select

from earwitness.library.corrections import Correction
from earwitness.library.prints import Prints
from earwitness.library.ratings import NOBODY, Rating, answers, rate
from earwitness.library.schema import analyses, corrections, prints
from earwitness.scene.nodes import Node
from earwitness.scene.options import Options
from earwitness.scene.scene import Scene


class Analysis(Node):
    options: Options
    key: str  # a hash of the version, the models, the taught sounds and the priors
    scene: Scene
    prints: Prints | None = None

    @property
    def rank(self) -> int:
        """A quick or narrow analysis never hides a fuller one."""
        whole, deep = not (self.options.listen_for or self.options.use_case), self.options.depth == "scene"
        return 4 * whole + 2 * deep + (deep and self.options.transcript)

    def wordless(self) -> "Analysis":
        sources = [
            source.model_copy(update={"events": [e.model_copy(update={"text": None}) for e in source.events]})
            for source in self.scene.sources
        ]
        options = self.options.model_copy(update={"transcript": False})
        return self.model_copy(
            update={"options": options, "scene": self.scene.model_copy(update={"sources": sources})}
        )


def pack(scene: Scene) -> bytes:
    return zlib.compress(scene.model_dump_json(exclude_defaults=True).encode(), 3)


def unpack(packed: bytes) -> Scene:
    return Scene.model_validate_json(zlib.decompress(packed))


class Analyses:
    """Those of one recording."""

    def __init__(self, connection: Connection, recording: int) -> None:
        self.connection, self.recording = connection, recording

    def find(self, options: Options, key: str) -> Scene | None:
        same = analyses.c.options == _spelt(options), analyses.c.key == key
        packed = self.connection.scalar(self._select().where(*same))
        return unpack(packed) if packed else None

    def best(self) -> tuple[int, Options, Scene]:
        """With its number. Of equals, the latest."""
        row = self.connection.execute(self._select().limit(1)).one()
        return row.number, Options.model_validate_json(row.options), unpack(row.scene)

    def best_options(self) -> Options | None:
        spelt = self.connection.scalar(self._select().with_only_columns(analyses.c.options).limit(1))
        return Options.model_validate_json(spelt) if spelt else None

    def all(self) -> list[Analysis]:
        """The best comes last."""
        rows = self.connection.execute(self._select().add_columns(prints).outerjoin(prints))
        return [
            Analysis(
                options=Options.model_validate_json(row.options),
                key=row.key,
                scene=unpack(row.scene),
                prints=Prints(space=row.space, rows=row.rows) if row.space else None,
            )
            for row in reversed(rows.all())
        ]

    def put(self, analysis: Analysis) -> None:
        """In place of an earlier one with the same options."""
        row = {"recording": self.recording, "options": _spelt(analysis.options), "key": analysis.key}
        row |= {"rank": analysis.rank, "scene": pack(analysis.scene)}
        replacing = insert(analyses).prefix_with("OR REPLACE").returning(analyses.c.number)
        number = self.connection.execute(replacing, row).scalar_one()
        if analysis.prints and analysis.prints.rows:
            self.connection.execute(insert(prints), {"analysis": number, **dict(analysis.prints)})

    def clear(self) -> None:
        self.connection.execute(delete(analyses).where(analyses.c.recording == self.recording))

    def corrections(self) -> list[Correction]:
        return [correction for correction, _ in self.corrections_with_revisions()]

    def corrections_with_revisions(self) -> list[tuple[Correction, int | None]]:
        return [(Correction(**row.correction), row.revision) for row in self._correction_rows()]

    def numbered_corrections(self) -> dict[int, Correction]:
        return {row.number: Correction(**row.correction) for row in self._correction_rows()}

    def correct(self, new: Iterable[Correction], revision: int | None = None) -> None:
        for one in new:
            row = {
                "recording": self.recording,
                "revision": revision,
                "correction": one.model_dump(mode="json"),
            }
            self.connection.execute(insert(corrections), row)

    def withdraw_corrections(self) -> None:
        """With the raters' answers, which would bring some back."""
        for table in (corrections, answers):
            self.connection.execute(delete(table).filter_by(recording=self.recording))

    def drop_corrections(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self.connection.execute(delete(corrections).filter_by(recording=self.recording, number=number))

    def undo_correction(self, number: int) -> bool:
        """Whether it was there. If active labelling made it, its clip goes back to people."""
        if one := self.numbered_corrections().get(number):
            self.drop_corrections([number])
            if one.clip:
                self.connection.execute(delete(answers).filter_by(clip=one.clip))
                rate(self.connection, Rating(place=one, rater=NOBODY, label=None))
        return one is not None

    def _correction_rows(self) -> Sequence[Row[Any]]:
        own = select(corrections).filter_by(recording=self.recording).order_by(corrections.c.number)
        return self.connection.execute(own).all()

    def _select(self) -> Select[bytes, int, str, str]:
        own = select(analyses.c.scene, analyses.c.number, analyses.c.options, analyses.c.key)
        best_first = analyses.c.rank.desc(), analyses.c.number.desc()
        return own.where(analyses.c.recording == self.recording).order_by(*best_first)


def _spelt(options: Options) -> str:
    """An option that a later version adds leaves this as it is."""
    return options.model_dump_json(exclude_defaults=True)
