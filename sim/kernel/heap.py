"""A binary heap of tickets, the earliest first. Its owner counts them in `queued`."""

from sim.kernel.jit import helper
from sim.kernel.records import Array, Record


@helper
def is_before(time_s: float, number: int, other: Record) -> bool:
    return time_s < other["time_s"] or (time_s == other["time_s"] and number < other["number"])


@helper
def copy_into(ticket: Record, other: Record) -> None:
    """numba's own assignment of a record is slower, since it moves one byte at a time."""
    ticket["time_s"] = other["time_s"]
    ticket["number"], ticket["slot"] = other["number"], other["slot"]


@helper
def insert(owner: Record, heap: Array, time_s: float, number: int, slot: int) -> None:
    hole = owner["queued"]
    owner["queued"] += 1
    while hole > 0 and is_before(time_s, number, heap[(hole - 1) >> 1]):
        copy_into(heap[hole], heap[(hole - 1) >> 1])
        hole = (hole - 1) >> 1
    heap[hole]["time_s"], heap[hole]["number"], heap[hole]["slot"] = time_s, number, slot


@helper
def pop(owner: Record, heap: Array) -> None:
    owner["queued"] -= 1
    size, hole = owner["queued"], 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        right = heap[child + 1]  # at worst the last ticket, which is moving anyway
        child += int(is_before(right["time_s"], right["number"], heap[child]))
        if child == size or is_before(heap[size]["time_s"], heap[size]["number"], heap[child]):
            break
        copy_into(heap[hole], heap[child])
        hole = child
    copy_into(heap[hole], heap[size])
