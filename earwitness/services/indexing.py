"""Keep the triple index in step with the library's database, from which it can always be built anew."""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel
from sqlalchemy import Connection, select

from earwitness.errors import LibraryError
from earwitness.library.analyses import unpack
from earwitness.library.database import Database
from earwitness.library.folder import Library, read, write
from earwitness.library.lessons import Lessons
from earwitness.library.revisions import Revisions
from earwitness.library.scenes import Mark, Scenes
from earwitness.library.schema import stale
from earwitness.ontology.namespaces import DATA
from earwitness.ontology.store import TripleStore
from earwitness.scene.options import Progress

if TYPE_CHECKING:
    from earwitness.ontology.concepts import Ontology

FORMAT = 1  # of the triples. An index of another is built anew
CHUNK = 4000  # scenes that go in at once, and that a crash costs at most
TIDY_FROM = 1000  # new scenes, after which the files are compacted


class State(BaseModel):
    format: int = FORMAT
    mark: Mark | None = None  # how far it has followed the log
    ontology: str = ""  # a hash of what that is made from


class Indexer:
    """The caller holds the index's lock. The ontology loads only if there is something to do."""

    def __init__(self, library: Library, folder: Path, progress: Progress) -> None:
        self.library, self.folder, self.progress = library, folder, progress
        self.database = Database(library)
        self._triples: TripleStore | None = None
        self._shipped = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(DATA.glob("*.ttl"))))).hexdigest()

    def current(self) -> TripleStore:
        """With all that the library held when it was called."""
        with self.database.reading() as connection:
            if connection.scalar(select(stale).limit(1)):
                from earwitness.services.archive import Archive

                Archive(self.library, self.progress).refresh()
        with self.database.reading() as connection:
            scenes = Scenes(connection)
            triples, state = self._open(scenes)
            waiting, key = scenes.count_after(_number(state.mark)), self._ontology_key(connection)
            if key != state.ontology or waiting:
                ontology = self._ontology(connection)
                if key != state.ontology:
                    from earwitness.ontology.rdf import ontology_quads

                    triples.set_ontology(ontology_quads(ontology))
                    state = self._save(state, ontology=key)
                self._follow(scenes, triples, state, ontology, waiting)
        return triples

    def close(self) -> None:
        self._triples = None

    def drop(self) -> None:
        self.close()
        (self.folder / "state.json").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def _open(self, scenes: Scenes) -> tuple[TripleStore, State]:
        """One that is damaged, of another log, or further behind than an empty one, is dropped."""
        with suppress(LibraryError, RuntimeError, OSError):
            state = read(State, self.folder / "state.json")
            behind = scenes.count_after(_number(state.mark))
            if state.format == FORMAT and (
                not state.mark or (scenes.holds(state.mark) and (behind < TIDY_FROM or behind < len(scenes)))
            ):
                self._triples = self._triples or TripleStore(self.folder)
                return self._triples, state
        self.drop()
        self.folder.mkdir(0o700, parents=True)
        self._triples = TripleStore(self.folder)
        return self._triples, State()

    def _follow(
        self, scenes: Scenes, triples: TripleStore, state: State, ontology: "Ontology", waiting: int
    ) -> None:
        from earwitness.ontology.rdf import SceneWriter, scene_node

        done = 0
        while (later := scenes.changes_after(_number(state.mark), CHUNK))[0]:
            self.progress("Indexing", done / waiting)
            writer, (mark, changed) = SceneWriter(ontology), later
            quads = (quad for packed in changed.values() if packed for quad in writer.quads(unpack(packed)))
            triples.replace([scene_node(id) for id in changed], quads)
            if (done := done + len(changed)) >= waiting >= TIDY_FROM:
                triples.store.optimize()
            state = self._save(state, mark=mark)

    def _ontology_key(self, connection: Connection) -> str:
        taught = [(lesson.label, lesson.parent) for lesson in Lessons(self.library).all()]
        parts = self._shipped, Revisions(connection).version(), taught, Scenes(connection).concepts()
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    def _ontology(self, connection: Connection) -> "Ontology":
        from earwitness.services.archive import Archive

        return Archive(self.library).vocabulary(connection)

    def _save(self, state: State, **values: object) -> State:
        write(state := state.model_copy(update=values), self.folder / "state.json")
        return state


def _number(mark: Mark | None) -> int:
    return mark[0] if mark else 0
