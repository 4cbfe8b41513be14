"""Which nodes of a directed graph can be come back to."""

from __future__ import annotations

import numpy as np

from ...maths.rotations import Array


def on_cycles(nodes: int, sources: Array, targets: Array) -> Array:
    """(nodes,): whether each lies in a strongly connected component that has an edge."""
    component = _components(nodes, sources, targets)
    alive = np.zeros(nodes, bool)
    alive[sources[component[sources] == component[targets]]] = True
    return alive


def _components(nodes: int, sources: Array, targets: Array) -> Array:
    """Kosaraju's two passes, on stacks of their own: a long clip is deeper than Python's."""
    onward, back = _neighbours(nodes, sources, targets), _neighbours(nodes, targets, sources)
    seen, finished = [False] * nodes, []
    for root in range(nodes):
        stack = [] if seen[root] else [root]
        while stack:
            seen[stack[-1]] = True
            if not onward[stack[-1]]:
                finished.append(stack.pop())
            elif not seen[following := onward[stack[-1]].pop()]:
                stack.append(following)
    component = [-1] * nodes
    for root in reversed(finished):
        stack = [root]
        while stack:
            if component[node := stack.pop()] < 0:
                component[node] = root
                stack += back[node]
    return np.array(component)


def _neighbours(nodes: int, sources: Array, targets: Array) -> list[list[int]]:
    found: list[list[int]] = [[] for _ in range(nodes)]
    for source, target in zip(sources.tolist(), targets.tolist()):
        found[source].append(target)
    return found
