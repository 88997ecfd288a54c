"""The points that a reader adds to the cubic, as text that fits in a link."""

from typing import TypeAlias

from evinam_core.errors import InputError

Points: TypeAlias = tuple[tuple[float, float], ...]

X_LIMIT, Y_LIMIT = 4.5, 75.0
"""The edges of the figure."""
MOST_POINTS = 40


def read_points(text: str) -> Points:
    """The distinct points in ``text``, which must lie within the figure.

    >>> read_points("0,5  -1.25,20 0,5")
    ((0.0, 5.0), (-1.25, 20.0))
    """
    pairs = text.split()
    if len(pairs) > MOST_POINTS:
        raise InputError(f"There are {len(pairs)} points, and the limit is {MOST_POINTS}.")
    points = []
    for number, pair in enumerate(pairs, start=1):
        try:
            x, y = map(float, pair.split(","))
        except ValueError:
            raise InputError(
                f"Point {number} is not two numbers. Write points as x,y with spaces between them."
            ) from None
        if not (abs(x) <= X_LIMIT and abs(y) <= Y_LIMIT):
            raise InputError(
                f"Point {number} is off the figure: keep x within ±{X_LIMIT:g} and y within "
                f"±{Y_LIMIT:g}."
            )
        points.append((round(x, 2), round(y, 2)))
    return tuple(dict.fromkeys(points))


def write_points(points: Points) -> str:
    """
    >>> write_points(((0.0, 5.0), (-1.25, 20.0)))
    '0,5 -1.25,20'
    """
    return " ".join(f"{x:g},{y:g}" for x, y in points)
