"""Markdown, read back by an independent parser."""

import pytest
from markdown_it import MarkdownIt

from sim.report.document import Headline, Items, Section, Table, Text
from sim.report.markdown import as_markdown

NAMES = [
    *("a|b", "**bold**", "_x_", "__init__.md", "`code`", "<b>x</b>", "[a](b)", "![a](b)", "a\\"),
    *("# one", "- one", "1. one", "> one", "---", "~~x~~", "&amp;", "a #", "$x$", "a\\|b"),
]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_stays_text_in_every_part(name):
    parts = [Headline(name), Text(name), Items([name]), Table([name, "b"], [[name, "1"]])]
    tokens = MarkdownIt("js-default", {"html": True}).parse(as_markdown([Section(name, parts)]))
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inlines for child in children} == {"text"}
    texts = ["".join(c.content for c in children).replace("\u2060", "") for children in inlines]
    assert texts == [*[name] * 5, "b", name, "1"]


@pytest.mark.parametrize("name", ["@someone", "#12", "https://example", "www.example", ":smile:"])
def test_a_name_makes_no_mention_link_or_emoji(name):
    assert name not in MarkdownIt().render(as_markdown([Section("", [Text(name)])]))


def test_plain_names_can_be_searched_for():
    line = "prompt.md (workload.system_prompt)"
    assert as_markdown([Section("", [Text(line)]), Section("", [Text("x")], brief=False)]) == line
