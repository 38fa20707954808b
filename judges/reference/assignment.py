import math
from collections.abc import Sequence


def cheapest_assignment(costs: Sequence[Sequence[int]]) -> list[int]:
    """For each row of a square table its own column, at the least total cost (the Hungarian method).

    Taking each row's best free column would fail a right answer whenever one call suits two references.
    """
    size = len(costs)
    start = size  # A spare column, which holds the row that is being placed.
    row_price, column_price = [0.0] * size, [0.0] * (size + 1)
    row_in = [-1] * (size + 1)
    for row in range(size):
        row_in[start], column = row, start
        slack, reached_from = [math.inf] * size, [start] * size
        open_columns, visited = list(range(size)), []
        while (moving := row_in[column]) != -1:
            visited.append(column)
            for other in open_columns:
                if (cost := costs[moving][other] - row_price[moving] - column_price[other]) < slack[other]:
                    slack[other], reached_from[other] = cost, column
            column = min(open_columns, key=slack.__getitem__)
            step = slack[column]
            for other in visited:
                row_price[row_in[other]] += step
                column_price[other] -= step
            for other in open_columns:
                slack[other] -= step
            open_columns.remove(column)
        while column != start:
            row_in[column], column = row_in[reached_from[column]], reached_from[column]
    return sorted(range(size), key=row_in.__getitem__)
