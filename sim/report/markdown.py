"""Pages as Markdown, for a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator

from sim.report.document import Code, Headline, Items, Part, Section, Table, Text

# An underscore inside a word is no markup, so a key such as system_prompt can be searched for.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")
# GitHub finds mentions, issues, links and emoji after it has removed the backslashes.
_ACTED_ON = re.compile(r"@|#|GH-|www(?=\.)|:(?=\S)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def _text(text: str) -> str:
    """Escape text, so that no name from a scenario can add markup, a link or a mention."""
    inert = _ACTED_ON.sub(rf"\g<0>{_WORD_JOINER}", " ".join(text.split()))
    return _MARKUP.sub(r"\\\g<0>", inert)


def _table(part: Table) -> Iterator[str]:
    rule = [":--" if column < part.labels else "--:" for column in range(len(part.headers))]
    for cells in (map(_text, part.headers), rule, *(map(_text, row) for row in part.rows)):
        yield f"| {' | '.join(cells)} |"


def _block(part: Part) -> str:
    if isinstance(part, Headline):
        return f"### {_text(part.text)}"
    if isinstance(part, Text):
        return _text(part.text)
    if isinstance(part, Items):
        return "\n".join(f"- {_text(item)}" for item in part.items)
    if isinstance(part, Code):
        return "\n".join(f"    {line}" for line in part.text.splitlines())
    return "\n".join(_table(part)) if isinstance(part, Table) else ""


def as_markdown(sections: Iterable[Section]) -> str:
    """Render what a terminal would show."""
    blocks = []
    for section in sections:
        if section.brief and (own := list(filter(None, map(_block, section.parts)))):
            if section.title:
                blocks.append(f"#### {_text(section.title)}")
            blocks += own
    return "\n\n".join(blocks)
