"""RVL, Wilson's lossless depth coding: runs of holes alternate with runs of differences."""

from active_perception_ros.arrays import Array
from active_perception_ros.jit import inline, kernel

_NIBBLES_A_WORD = 8
_MOST_BITS = 33


@kernel
def expand_rvl(words: Array, pixels: Array) -> bool:
    """Fills `pixels`, which start as zeros. False if `words` do not hold exactly that many."""
    pixel = nibble = value = 0
    while pixel < len(pixels):
        holes, nibble = _number_at(words, nibble)
        readings, nibble = _number_at(words, nibble)
        pixel += holes
        if min(holes, readings) < 0 or pixel + readings > len(pixels):
            return False
        for _ in range(readings):
            zigzag, nibble = _number_at(words, nibble)
            if zigzag < 0:
                return False
            value += (zigzag >> 1) ^ -(zigzag & 1)
            pixels[pixel] = value
            pixel += 1
    return True


@inline
def _number_at(words: Array, nibble: int) -> tuple[int, int]:
    """A number, or -1, and the nibble after it. Each holds three bits, and a flag for more."""
    number = shift = 0
    while nibble < _NIBBLES_A_WORD * len(words) and shift < _MOST_BITS:
        bits = words[nibble >> 3] >> (28 - 4 * (nibble & 7))
        number |= (bits & 7) << shift
        nibble, shift = nibble + 1, shift + 3
        if not bits & 8:
            return number, nibble
    return -1, nibble
