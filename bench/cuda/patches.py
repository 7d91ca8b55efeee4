"""A profiled object is packed as the pages in which it differs from the plain one."""

import struct

PAGE = 4096
OFFSET = struct.Struct("<Q")


def difference(base: bytes, target: bytes) -> bytes:
    """The target's size, then each page that differs after its offset."""
    pages = [
        at for at in range(0, len(target), PAGE) if target[at : at + PAGE] != base[at : at + PAGE]
    ]
    return OFFSET.pack(len(target)) + b"".join(
        OFFSET.pack(at) + target[at : at + PAGE] for at in pages
    )


def patched(base: bytes, patch: bytes) -> bytearray:
    (size,) = OFFSET.unpack_from(patch)
    target = bytearray(base[:size].ljust(size))
    for start in range(OFFSET.size, len(patch), OFFSET.size + PAGE):
        (at,) = OFFSET.unpack_from(patch, start)
        target[at : at + PAGE] = patch[start + OFFSET.size : start + OFFSET.size + PAGE]
    return target
