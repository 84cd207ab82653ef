"""What the server tells Prometheus. No label holds a name, an id or a query."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from earwitness.services.server.messages import Status

ANALYSIS_SECONDS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)


class Metrics:
    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Histogram(
            "earwitness_request_seconds", "Until an answer starts", ["route", "status"], registry=own
        )
        self.analyses = Histogram(
            "earwitness_analysis_seconds", "Of one recording", buckets=ANALYSIS_SECONDS, registry=own
        )
        self.audio = Counter("earwitness_audio_seconds", "Of the recordings analysed", registry=own)
        self.ended = Counter("earwitness_runs", "Jobs that ran, by how they ended", ["state"], registry=own)
        self._jobs = Gauge("earwitness_jobs", "Jobs in the library", ["state"], registry=own)
        self._scenes = Gauge("earwitness_scenes", "Scenes in the library", registry=own)
        self._capacity = Gauge("earwitness_capacity", "Recordings that are analysed at once", registry=own)
        self._running = Gauge("earwitness_actors", "Actors that run", ["pool", "role"], registry=own)
        self._wanted = Gauge("earwitness_actors_wanted", "Actors asked for", ["pool", "role"], registry=own)

    def text(self, status: Status) -> bytes:
        self._scenes.set(status.scenes)
        self._capacity.set(status.capacity)
        for state, count in status.jobs.items():
            self._jobs.labels(state).set(count)
        for gauge in (self._running, self._wanted):
            gauge.clear()
        for pool in status.pools:
            self._running.labels(pool.name, pool.role).set(pool.running)
            self._wanted.labels(pool.name, pool.role).set(pool.wanted)
        return generate_latest(self._registry)
