"""Writes the project's names and text into Markdown, so that they add no markup and mention nobody."""

import re

from pg_dbt_state.output import cell_text


def code_span(value: object) -> str:
    """The value on one line, between more backticks than it holds in a row."""
    text = cell_text(value)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def prose(message: str) -> str:
    """A message of the extension. What it quotes becomes code, and so does a word that could be markup."""
    words = re.finditer(r'"([^"]+)"|\S+', cell_text(message))
    pieces, position = [], 0
    for word in words:
        is_plain = re.fullmatch(r"\(?[\w'%-]*[.,:;)]*", word[0]) and "_" not in word[0]
        pieces += [
            word.string[position : word.start()],
            word[0] if is_plain else code_span(word[1] or word[0]),
        ]
        position = word.end()
    return "".join(pieces)
