"""What a library has heard over time, and how much the server has analysed."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, func, select

from earwitness.library.schema import jobs, mentions, recordings, summaries
from earwitness.scene.nodes import Node

Unit = Literal["hour", "day", "week", "month", "year"]
MOST_PERIODS = 62  # the shortest unit that stays within it is taken; a phone still shows that many
CONCEPTS = 16  # the most heard; about what fits a screen


class Period(Node):
    first: str  # a local date, or an hour of the day from 00 to 23
    last: str


class Course(Node):
    label: str
    total: float  # seconds, also in recordings without a date unless dates are given
    seconds: list[float]  # for each period. An event counts where it starts


class Heard(Node):
    unit: Unit
    periods: list[Period]
    concepts: list[Course]  # the most heard first
    scenes: int  # in the whole library, as are the next
    undated: int
    duration: float


class Stint(Node):
    start: datetime
    done: int
    failed: int
    audio: float  # seconds of the recordings that are done


def heard(connection: Connection, by_hour: bool, since: str | None, until: str | None) -> Heard:
    m = mentions.c
    when = func.substr(m.at, 12, 2) if by_hour else func.substr(m.at, 1, 10)
    query = select(m.term, when, func.sum(m.end - m.start)).where(m.term == m.concept)
    # A copy of the time keeps SQLite off its index, which would cost a look-up for each row.
    dates = [*([m.at + "" >= since] if since else []), *([m.at + "" < until + "~"] if until else [])]
    rows = connection.execute(query.where(*dates).group_by(m.term, when)).all()
    keys = sorted({key for _, key, _ in rows if key})
    unit, periods = ("hour", _hours()) if by_hour else _periods(keys)
    places = {key: next(at for at, one in enumerate(periods) if key <= one.last) for key in keys}
    totals, courses = Counter[str](), defaultdict[str, list[float]](lambda: [0] * len(periods))
    for label, key, seconds in rows:
        totals[label] += seconds
        if key:
            courses[label][places[key]] += seconds
    sums = select(func.count(), func.count(summaries.c.started_at), func.total(summaries.c.duration))
    scenes, dated, duration = connection.execute(sums).one()
    concepts = [
        Course(label=label, total=round(total, 1), seconds=[round(one, 1) for one in courses[label]])
        for label, total in totals.most_common(CONCEPTS)
    ]
    return Heard(
        unit=unit,
        periods=periods,
        concepts=concepts,
        scenes=scenes,
        undated=scenes - dated,
        duration=duration,
    )


def throughput(connection: Connection, step: timedelta, count: int) -> list[Stint]:
    """The jobs that ended in each of the last `count` steps, of which the latest is still running."""
    epoch = datetime.fromtimestamp(0, UTC)
    first = epoch + step * ((datetime.now(UTC) - epoch) // step - count + 1)
    tables = jobs.outerjoin(recordings, recordings.c.id == jobs.c.recording).outerjoin(summaries)
    ended = select(jobs.c.ended_at, jobs.c.state, summaries.c.duration).select_from(tables)
    states, audio = [Counter[str]() for _ in range(count)], [0.0] * count
    for at, state, seconds in connection.execute(ended.where(jobs.c.ended_at >= first.isoformat())):
        states[place := min(count - 1, (datetime.fromisoformat(at) - first) // step)][state] += 1
        audio[place] += (seconds or 0) * (state == "done")
    return [
        Stint(start=first + step * at, done=own["done"], failed=own["failed"], audio=round(audio[at], 1))
        for at, own in enumerate(states)
    ]


def _hours() -> list[Period]:
    return [Period(first=f"{hour:02}", last=f"{hour:02}") for hour in range(24)]


def _periods(days: list[str]) -> tuple[Unit, list[Period]]:
    """From the first day to the last, without gaps."""
    if not days:
        return "day", []
    first, last = date.fromisoformat(days[0]), date.fromisoformat(days[-1])
    every = [first + timedelta(count) for count in range((last - first).days + 1)]
    units: dict[Unit, list[object]] = {
        "day": list(every),
        "week": [day.isocalendar()[:2] for day in every],
        "month": [(day.year, day.month) for day in every],
        "year": [day.year for day in every],
    }
    unit = next(unit for unit, keys in units.items() if unit == "year" or len(set(keys)) <= MOST_PERIODS)
    groups = defaultdict[object, list[str]](list)
    for key, day in zip(units[unit], every, strict=True):
        groups[key].append(day.isoformat())
    return unit, [Period(first=own[0], last=own[-1]) for own in groups.values()]
