"""The graph of a crawl: queries and tags lead to clips, and clips to their tags and to what is like them."""

from collections.abc import Iterable

import networkx as nx

from earwitness.library.plans import Step


class Trail:
    def __init__(self, steps: Iterable[Step] = ()) -> None:
        self.graph = nx.Graph()
        self.steps: dict[str, Step] = {}  # by key, in the order in which they were found
        self.open: dict[str, None] = {}  # the keys of those that may be taken now
        self.changed: dict[str, Step] = {}  # since the caller last cleared it
        for step in steps:
            self.put(step)
        self.changed.clear()

    def put(self, step: Step) -> None:
        key = step.key
        self.steps[key] = self.changed[key] = step
        self.graph.add_node(key)
        self.graph.add_edges_from((key, other) for other in step.links)
        if step.cursor is None:
            self.open.pop(key, None)
        else:
            self.open[key] = None

    def change(self, key: str, **fields: object) -> None:
        self.put(Step.model_validate(dict(self.steps[key]) | fields))

    def extend(self, steps: Iterable[Step]) -> tuple[str, ...]:
        """With those that are new. Returns the keys of all."""
        by_key = {step.key: step for step in steps}
        for key, step in by_key.items():
            if key not in self.steps:
                self.put(step)
        return tuple(by_key)

    def around(self, key: str) -> list[Step]:
        return [self.steps[other] for other in self.graph[key]]

    def outline(self, most: int) -> nx.Graph:
        """The steps that were taken, the kept clips first, and then the others that join most of those."""
        taken = {key for key, step in self.steps.items() if step.state != "waiting"}

        def rank(key: str) -> tuple[bool, bool, int]:
            return self.steps[key].state == "kept", key in taken, len(taken.intersection(self.graph[key]))

        chosen = sorted(self.steps, key=rank, reverse=True)[:most]
        (outline := nx.Graph()).add_nodes_from(chosen)
        outline.add_edges_from(edge for edge in self.graph.edges(chosen) if edge[1] in outline)
        return outline
