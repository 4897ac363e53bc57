"""Tells which names a text may hold, without knowing its language. It errs towards too many."""

import re
from collections.abc import Set
from functools import cache, lru_cache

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


@cache
def words_of_name(name: str) -> tuple[tuple[bytes, ...], bytes | None]:
    """Its whole words, and then the start of one if Postgres may have cut it."""
    spelt = name.encode()
    parts = words_in(spelt)
    cut_word = parts.pop() if len(spelt) > LONGEST_WHOLE_NAME and parts else None
    return tuple(parts), cut_word


def has_name(words: Words, name: str) -> bool:
    whole_words, cut_word = words_of_name(name)
    for word in whole_words:
        if word not in words:
            return False
    # Without the rest of the name, this would match thousands.
    return cut_word is None or any(word.startswith(cut_word) for word in words)
