"""The search for the least whole number that is enough."""

from collections.abc import Callable


def fewest(is_enough: Callable[[int], bool], too_few: int, enough: int) -> int:
    """The least number above ``too_few`` that is enough, if every larger one is enough too."""
    while enough > too_few + 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_enough(middle) else (middle, enough)
    return enough
