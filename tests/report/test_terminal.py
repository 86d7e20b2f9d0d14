"""Tables in a terminal of 80 columns."""

from sim.report.document import Section, Table
from sim.report.terminal import as_text

HEADERS = ["setting", "best", "from", "to"]
FIGURES = ["[tokens, 110000]", "[tokens, 55000]", "[tokens, 130000]"]


def lines_of(name):
    return as_text([Section("", [Table(HEADERS, [[name, *FIGURES]])])]).splitlines()


def test_a_table_is_split_before_a_name_is_chopped():
    name = "AnthropicPromptCachingMiddleware.ttl"
    lines = lines_of(name)
    rows = [" ".join(line.split()) for line in lines if name in line]
    assert rows == [f"{name} {FIGURES[0]}", f"{name} {FIGURES[1]} {FIGURES[2]}"]
    assert max(map(len, lines)) <= 80


def test_a_table_stays_whole_if_its_label_can_wrap_or_could_never_fit():
    for name in ("several words " * 6, "x" * 120):
        lines = lines_of(name)
        assert sum("setting" in line for line in lines) == 1
        assert any(all(figure in line for figure in FIGURES) for line in lines)
