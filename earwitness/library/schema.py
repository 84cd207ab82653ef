"""The library's tables. A change to them needs a migration."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    column,
    table,
)

VERSION = "6"  # the latest migration
metadata = MetaData()


def _of_recording(primary_key: bool = False, index: bool = False) -> Column[int]:
    key = ForeignKey("recordings.number", ondelete="CASCADE")
    return Column("recording", Integer, key, nullable=False, primary_key=primary_key, index=index)


# What was found or told.

recordings = Table(
    "recordings",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("path", LargeBinary, nullable=False, index=True),  # where it was last seen
    Column("displaced", Boolean, nullable=False),  # other content has been seen at that path since
    Column("clues", JSON, nullable=False),  # to its origin, from the file
    Column("told", JSON, nullable=False),  # the same, from a user's table
)
files = Table(
    "files",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("stamp", Text, nullable=False),  # while it holds, the file need not be hashed again
    _of_recording(index=True),
)
analyses = Table(
    "analyses",
    metadata,
    Column("number", Integer, primary_key=True),
    _of_recording(),
    Column("options", Text, nullable=False),
    Column("key", Text, nullable=False),  # of all else that the result depends on
    Column("rank", Integer, nullable=False),  # the highest gives the recording's scene
    Column("scene", LargeBinary, nullable=False),  # as the models gave it: JSON, deflated
    UniqueConstraint("recording", "options"),
)
prints = Table(
    "prints",
    metadata,
    Column("analysis", Integer, ForeignKey("analyses.number", ondelete="CASCADE"), primary_key=True),
    Column("space", Text, nullable=False),  # the weights that made them
    Column("rows", LargeBinary, nullable=False),
)
revisions = Table(
    "revisions",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("at", Text, nullable=False),
    Column("note", Text, nullable=False),
    Column("undone", Boolean, nullable=False),
    Column("extra", JSON, nullable=False),
    Column("added", Text, nullable=False),  # N-Triples, as is the next
    Column("removed", Text, nullable=False),
)
corrections = Table(
    "corrections",
    metadata,
    Column("number", Integer, primary_key=True),
    _of_recording(index=True),
    Column("revision", Integer, ForeignKey("revisions.number")),  # with which it is undone
    Column("correction", JSON, nullable=False),
)
jobs = Table(
    "jobs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("key", Text, unique=True),  # the client's, so that a request that is sent again adds no job
    Column("recording", Text, nullable=False, index=True),  # its id, which may not be in the library yet
    Column("name", Text, nullable=False),  # of the file, as the client gave it
    Column("request", JSON, nullable=False),
    Column("urgent", Boolean, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("cancelling", Boolean, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("deaths", Integer, nullable=False),  # of the server, in a row, while it ran
    Column("strikes", Integer, nullable=False),  # those of them at which nothing else ran
    Column("outcome", JSON, nullable=False),
    Column("accepted_at", Text, nullable=False),  # UTC, in ISO 8601, as is the next
    Column("ended_at", Text),
)

# What follows from the above.

scenes = Table(
    "scenes",
    metadata,
    _of_recording(primary_key=True),
    Column("scene", LargeBinary, nullable=False),  # with origin, corrections and today's rules
)
summaries = Table(
    "summaries",
    metadata,
    _of_recording(primary_key=True),
    Column("analysis", Integer, nullable=False, unique=True),
    Column("depth", Text, nullable=False),
    Column("duration", Float, nullable=False, index=True),
    Column("started_at", Text, index=True),  # local, in ISO 8601
    Column("place", Text),
    Column("place_key", Text, index=True),  # folded to lower case, as are the next
    Column("device_key", Text, index=True),
    Column("name_key", Text, index=True),  # of the file
)
mentions = Table(
    "mentions",
    metadata,
    Column("number", Integer, primary_key=True),
    _of_recording(),
    Column("term", Text, nullable=False),  # a concept's label, or the id of a situation or a setting
    Column("concept", Text),  # the source's own; the term may be one of its instruments instead
    Column("source", Text),
    Column("unknown", Boolean, nullable=False),
    Column("name", Text, nullable=False),
    Column("start", Float, nullable=False),
    Column("end", Float, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("at", Text, index=True),  # the local time of its start, in ISO 8601
    Column("text", Text),
    Index("mentions_by_term", "term", "confidence", "recording", "start", "end", "concept", "at"),
    Index("mentions_by_recording", "recording", "term", "start", "end"),
)
words = table(
    "words", column("rowid"), column("words"), column("rank")
)  # FTS5 over the mentions' text, kept by triggers
stale = Table("stale", metadata, _of_recording(primary_key=True))  # scenes that wait to be reasoned anew
changes = Table(
    "changes",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Text, nullable=False),  # a recording whose scene came, changed or went
    Column("token", Text, nullable=False),  # random; tells this log from that of a restored backup
)
