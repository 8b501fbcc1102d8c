"""Room for Python's frames, for work that goes deep and comes back very often.

From 3.11 on, CPython keeps frames in small blocks, and asks the kernel for one each time that a call crosses the end of
the last. That can double the time of a recursive macro. A frame that is too large for such a block gets a block of up
to twice its size, and the calls below it use the rest.
"""

from __future__ import annotations

from collections.abc import Callable

_SLOTS = 2**15  # of 8 bytes, which are never touched


def with_room_for_frames(work: Callable[[], None]) -> None:
    work()


with_room_for_frames.__code__ = with_room_for_frames.__code__.replace(co_stacksize=_SLOTS)
