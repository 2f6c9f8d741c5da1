"""Graph algorithms, without recursion: a file's call graph can be as deep as the file is long."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def reachable(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The roots and all that they lead to, nearest first."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def components(
    roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> list[list[Node]]:
    """Tarjan's strongly connected components, each after all those that it leads to."""
    done = 1 << 62
    low: dict[Node, int] = {}
    open_nodes: list[Node] = []
    found: list[list[Node]] = []
    for root in roots:
        if root in low:
            continue
        low[root] = 0
        open_nodes.append(root)
        path = [(root, 0, iter(successors(root)))]
        while path:
            node, index, rest = path[-1]
            for successor in rest:
                if successor not in low:
                    low[successor] = len(open_nodes)
                    path.append((successor, len(open_nodes), iter(successors(successor))))
                    open_nodes.append(successor)
                    break
                low[node] = min(low[node], low[successor])
            else:
                path.pop()
                if low[node] == index:
                    found.append(open_nodes[index:])
                    del open_nodes[index:]
                    low.update(dict.fromkeys(found[-1], done))
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
    return found
