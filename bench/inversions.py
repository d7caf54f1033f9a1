"""Counts the pairs out of order in each row of an array, which are the flips of a fit to an ascending q."""

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray
from racetrack import Reals


@numba.njit(fastmath=True)
def by_all_pairs(fits: Reals) -> int:
    flips = 0
    for row in range(len(fits)):
        for i in range(fits.shape[1]):
            for j in range(i):
                flips += fits[row, j] > fits[row, i]
    return flips


@intrinsic
def count_bits(_typing: object, word: object) -> object:
    return numba.int64(numba.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@numba.njit
def count_in_orders(orders: NDArray[np.int64]) -> int:
    """A bit for each entry seen, under a Fenwick tree of the words' counts."""
    words = orders.shape[1] // 64 + 1
    levels = int(np.log2(words)) + 1
    flips = 0
    for row in range(len(orders)):
        seen, tree = np.zeros(words, np.uint64), np.zeros(1 << levels, np.int32)
        for place in orders[row]:
            word, bit = np.uint64(place >> 6), np.uint64(place & 63)
            flips += count_bits(seen[word] >> bit)
            seen[word] |= np.uint64(1) << bit
            node = (place >> 6) + (1 << levels)
            for _ in range(levels):  # always as many steps, so that no branch is mispredicted
                is_right, node = node & 1, node >> 1
                flips += tree[np.uint64(node)] * (1 - is_right)
                tree[np.uint64(node)] += is_right
    return flips


@numba.njit
def tag_with_places(fits: Reals, mask: int) -> NDArray[np.int64]:
    words = fits.view(np.int64)
    tagged = np.empty_like(words)
    for row in range(len(words)):
        for i in range(words.shape[1]):
            tagged[row, i] = words[row, i] & ~mask | i
    return tagged


@numba.njit
def keep_places(fits: Reals, tagged: NDArray[np.int64], mask: int) -> None:
    """Leaves each sorted row's argsort, after reordering the few entries that differ only in the bits overwritten."""
    for row in range(len(fits)):
        order, before, run_start = tagged[row], 0, 0
        for i in range(len(order)):
            high, place, j = order[i] & ~mask, order[i] & mask, i
            if high != before:
                before, run_start = high, i
            while j > run_start and (fits[row, order[j - 1]], order[j - 1]) > (fits[row, place], place):
                order[j] = order[j - 1]
                j -= 1
            order[j] = place


def by_sorting(fits: Reals) -> int:
    """NumPy's vectorised sort is much faster than its argsort, so each entry carries its place in its low bits."""
    mask = (1 << fits.shape[1].bit_length()) - 1
    tagged = tag_with_places(fits, mask)
    tagged.view(np.float64).sort(axis=1)
    keep_places(fits, tagged, mask)
    return count_in_orders(tagged)
