"""Limits far above real use, so that a damaged or hostile file is refused quickly."""

from fewpair.common.errors import InputError

LONGEST_TEXT = 1_000_000
DEEPEST_NESTING = 256  # libxml2 has the same limit.
LARGEST_EXPANSION = 100
ALWAYS_UNPACKED = 64 << 20
MAX_COLUMNS = 1000
MAX_CELLS = 50_000_000
LARGEST_DOCUMENT = 20 << 20  # Four times a Bible in USFM.
LARGEST_WORD_TEXT = 50 << 20  # Its XML is about ten times the text that it holds.


def unpacked_limit(packed_size: int) -> int:
    return max(ALWAYS_UNPACKED, LARGEST_EXPANSION * packed_size)


def too_long(name: str, line: int) -> InputError:
    return InputError(
        f"{name}, line {line}: the text is longer than the limit of {LONGEST_TEXT:,} characters. "
        "Put each sentence or paragraph on a line of its own."
    )


def too_large(name: str) -> InputError:
    return InputError(
        f"{name} expands past the limit of {LARGEST_EXPANSION} times its size. "
        "If you trust it, unpack it or save it as plain text first."
    )


def too_wide(name: str) -> InputError:
    return InputError(
        f"{name} has more than the limit of {MAX_COLUMNS:,} columns. Put one example in each row."
    )


def too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested deeper than the limit of {DEEPEST_NESTING} levels. Flatten it.")


def too_much(name: str, limit: int) -> InputError:
    return InputError(f"{name} is larger than the limit of {limit >> 20} MiB for its format. Split it.")
