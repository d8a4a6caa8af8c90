"""MKL's compact routines, in mkl_compact.c, whose compiled form SCHUR_MKL_LOOP names."""

import ctypes

from compiled import CompiledPeer, Loop
from peer import Setup

UPPER, PACKS = 1, 2
# More packs to a call spread its overhead, and fewer stay in a nearer cache.
PACKS_A_CALL = (1, 4, 16, 64)
MOST_LANES = 8
MOST_ENTRIES = 1 << 16  # in one member's matrices; the routines are for small ones


class Library(CompiledPeer):
    name = "MKL compact"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, "SCHUR_MKL_LOOP")
        self.library = ctypes.CDLL(self.built)
        self.library.describe.restype = ctypes.c_char_p
        self.software = [self.library.describe().decode()]

    def loop(self, name: str, n: int, m: int, threads: int) -> Loop | None:
        entries = (n + m) * (m + 2) if name == "woodbury" else (n + m) ** 2
        if entries > MOST_ENTRIES:
            return None
        self.library.MKL_Set_Num_Threads(1)
        sizes = [packs for packs in PACKS_A_CALL if packs == 1 or packs * entries <= MOST_ENTRIES // 4]
        variants = {
            f"{triangle}, {packs} packs a call": packs * PACKS | upper
            for packs in sizes
            for triangle, upper in (("lower", 0), ("upper", UPPER))
        }
        return Loop(self.library[name], variants, max(sizes) * MOST_LANES * (8 * entries + 256 * m))
