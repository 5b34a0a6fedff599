"""Makes glibc give back the memory that reading a blog takes for a moment. With another C library it does nothing.

By default each thread keeps up to 64 MB of what it has freed. Measured with `python -m benchmarks.memory` on 2,000
Japanese posts: after an edit the server holds 857 MB without this module, and 703 MB with it.
"""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_LARGE_BYTES = 4 * 2**20  # above the local model's working arrays, which are cheaper to reuse
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def configure_allocator() -> None:
    """Have all threads share one heap, and keep large blocks out of it. Call it before any thread starts."""
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)
        _glibc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        _glibc.mallopt(_M_TRIM_THRESHOLD, 4 * _LARGE_BYTES)


def release_free_memory() -> None:
    """Return the heap's free pages to the system."""
    if _glibc:
        _glibc.malloc_trim(0)
