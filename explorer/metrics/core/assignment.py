"""One-to-one matching in a sparse graph: the most pairs, then the least total cost.

Rows join one at a time along shortest augmenting paths (Jonker and Volgenant, 1987). A column's price
is its dual variable, which keeps the lengths non-negative for Dijkstra's search. Costs are integers, so
results repeat exactly.

A search that finds no free column has covered a region with too few columns; those stay
matched whatever happens later, so they are closed and never searched again. That is what keeps
long, saturated contours cheap.
"""

from typing import Literal

import numpy as np

from explorer.metrics.core.compiling import kernel

_UNSEEN = 2**62
_CLOSED = -_UNSEEN  # Below every real distance, so no path can improve on it.

Matching = Literal["overlap", "greedy", "hungarian"]


def assign(
    rows: np.ndarray, columns: np.ndarray, costs: np.ndarray, matching: Matching, scores: np.ndarray
) -> np.ndarray:
    """Which candidate pairs a strategy keeps. Only "greedy" looks at `scores`, which has one for each row."""
    if matching == "hungarian":
        return best_pairs(rows, columns, costs)
    order = np.lexsort((costs, rows, -scores[rows])) if matching == "greedy" else np.argsort(costs, kind="stable")
    kept, taken_rows, taken_columns = [], set(), set()
    for index, row, column in zip(order.tolist(), rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in taken_rows and column not in taken_columns:
            kept.append(index)
            taken_rows.add(row)
            taken_columns.add(column)
    return np.array(kept, np.int64)


def best_pairs(rows: np.ndarray, columns: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Which of some distinct candidate pairs to keep, as positions in the list. Costs lie in [0, 1]."""
    whole = np.rint(costs * 2**32).astype(np.int64)
    kept, scarce = _solve(rows, columns, whole)
    # Where columns are scarce the first pass kept whichever rows came first, so let the columns choose.
    contested = np.flatnonzero(scarce)
    chosen, _ = _solve(columns[contested], rows[contested], whole[contested])
    return np.concatenate([np.flatnonzero(kept & ~scarce), contested[chosen]])


def _solve(rows: np.ndarray, columns: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate: whether it is matched, and whether it lies where columns are scarce."""
    if not len(rows):
        return np.zeros(0, bool), np.zeros(0, bool)
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(rows.max() + 2))
    owner, closed = augment(starts, columns[order].astype(np.uint32), costs[order], int(columns.max()) + 1)
    served = np.zeros(len(starts), bool)
    served[owner[(owner >= 0) & ~closed]] = True
    return owner[columns] == rows, closed[columns] & ~served[rows]


@kernel
def augment(starts: np.ndarray, columns: np.ndarray, costs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each column's row or -1, and whether it is closed. Row i's candidates are starts[i]:starts[i + 1].

    The set of matched columns is optimal, and so are the pairs among open columns.
    """
    # Indices are unsigned, which spares Numba's check for negative ones.
    owner = np.full(count, -1, np.int32)
    price, distance = np.zeros(count, np.int64), np.full(count, _UNSEEN, np.int64)
    via_row, via_edge = np.empty(count, np.uint32), np.empty(count, np.uint32)
    held = np.empty(starts.size - 1, np.uint32)  # The edge by which each row is matched.
    seen = np.empty(count + 1, np.uint32)  # Settled columns first, then the frontier.
    for root in range(starts.size - 1):
        # Search outwards from the new row until no matched column is nearer than a free one, the sink.
        settled = reached = 0
        row, offset, shortest, sink = np.uint32(root), 0, _UNSEEN, -1
        while True:
            for edge in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                column = columns[edge]
                length = offset + costs[edge] + price[column]
                if length < min(distance[column], shortest):
                    via_row[column], via_edge[column] = row, edge
                    if owner[column] < 0:
                        shortest, sink = length, np.int64(column)  # type: ignore[assignment]
                    else:
                        # Written always and counted only if new, which spares an unpredictable branch.
                        seen[np.uint64(reached)] = column
                        reached += distance[column] == _UNSEEN
                        distance[column] = length
            # Contours are thin, so the frontier is short and a scan beats a heap.
            nearest, at = shortest, -1
            for index in range(settled, reached):
                length = distance[seen[np.uint64(index)]]
                if length < nearest:
                    nearest, at = length, index
            if at < 0:
                break
            column = seen[at]
            seen[at], seen[settled] = seen[settled], column
            settled += 1
            row = np.uint32(owner[column])
            offset = nearest - costs[held[row]] - price[column]
        # Update the prices and forget the search, or close the region if it had no free column.
        for index in range(reached):
            column = seen[index]
            if sink >= 0 and index < settled:
                price[column] += shortest - distance[column]
            distance[column] = _UNSEEN if sink >= 0 else _CLOSED
        # Flip the path: each row on it takes the column through which it was left.
        while sink >= 0:
            row, edge = via_row[sink], via_edge[sink]
            owner[sink] = row
            sink = -1 if row == root else np.int64(columns[held[row]])  # type: ignore[assignment]
            held[row] = edge
    return owner, distance == _CLOSED
