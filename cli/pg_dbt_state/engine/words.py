"""Tells which names a text may hold, without knowing its language. It errs towards too many."""

import re
from collections.abc import Set
from functools import lru_cache

# Any other byte parts words, so a name is found however JSON spells the letters beyond ASCII.
WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_"
ONLY_WORDS = bytes(byte if byte in WORD_BYTES else ord(" ") for byte in bytes(range(256)).lower())
JSON_ESCAPE = re.compile(rb"\\(?:u....|.)")

# Postgres cuts a name at 63 bytes, or before the character that does not fit.
LONGEST_WHOLE_NAME = 59

Words = Set[bytes]


def words_in(text: bytes) -> list[bytes]:
    return text.translate(ONLY_WORDS).split()


@lru_cache(maxsize=4)
def words_in_json(text: bytes) -> Words:
    return frozenset(words_in(JSON_ESCAPE.sub(b" ", text)))


def has_name(words: Words, name: str) -> bool:
    spelt = name.encode()
    parts = words_in(spelt)
    if len(spelt) > LONGEST_WHOLE_NAME and parts:
        # Without the rest of the name, this would match thousands.
        last = parts.pop()
        return all(part in words for part in parts) and any(word.startswith(last) for word in words)
    return all(part in words for part in parts)
