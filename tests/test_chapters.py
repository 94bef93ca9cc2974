"""The chapters as a student meets them: exercises have answers, and links land where they say."""

import ast
import os
import re
from functools import cache
from pathlib import Path

import pytest

from tools.notebooks import bare_source, notebook_paths, read

GLOSSARY, SYMBOLS, API = (Path(f"reference/{name}.ipynb") for name in ("glossary", "symbols", "api"))
PAGES = [path for path in notebook_paths() if path.parts[0] != "course"]
ANSWER = '::: {.callout-tip collapse="true" title="Answer"}'


CODE = re.compile(r"<code>(.*?)</code>", re.DOTALL)
HEADING = re.compile(r"^(#{2,}) (.+)$", re.MULTILINE)
LINK = re.compile(r"\[([^\[\]]+)\]\(((?:[\w./]+\.ipynb)?)#([\w.-]+)\)")
ENTRY = re.compile(r"^\*\*\[(.+?)\]\((.+?)#(.+?)\)\{#(.+?)\}\.\*\* \S", re.MULTILINE)


@cache
def text_of(page):
    """A page's cells in order, with the code between <code> tags."""
    cells = read(page).cells
    return "\n".join(c.source if c.cell_type == "markdown" else f"<code>{bare_source(c)}</code>" for c in cells)


def anchor_of(heading):
    """The name that Quarto gives to a heading."""
    return "-".join(re.sub(r"[^\w\s.-]", "", heading.lower()).split())


@cache
def sections_of(page):
    """For each heading's anchor, the text from there to the next heading of its rank."""
    text = text_of(page)
    headings = list(HEADING.finditer(CODE.sub(lambda code: " " * len(code[0]), text)))
    sections = {}
    for number, heading in enumerate(headings):
        ends = (later.start() for later in headings[number + 1 :] if len(later[1]) <= len(heading[1]))
        sections[anchor_of(heading[2])] = text[heading.start() : next(ends, None)]
    return sections


def resolved(page, target):
    return Path(os.path.normpath(page.parent / target)) if target else page


def links_of(page):
    """The words, the page and the anchor of each link to an anchor."""
    prose = CODE.sub("", text_of(page))
    return [(words, resolved(page, target), anchor) for words, target, anchor in LINK.findall(prose)]


def says(text, term):
    """Whether the prose has the term, whatever its case, ending, emphasis or hyphens."""
    prose = re.sub(r"\]\(.*?\)|[*\[]", "", CODE.sub("", text))
    return bool(re.search(r"\b" + r"[\s-]+".join(re.split("[ -]", term)), prose, re.IGNORECASE))


ENTRIES = ENTRY.findall(text_of(GLOSSARY))
TERMS = {own_anchor: term for term, _, _, own_anchor in ENTRIES}


@pytest.mark.parametrize("page", [page for page in PAGES if "exercises" in sections_of(page)], ids=str)
def test_every_exercise_has_a_folded_answer_that_asserts(page):
    before, *exercises = re.split(r"^\*\*\d+\.\*\* ", sections_of(page)["exercises"], flags=re.MULTILINE)
    assert exercises and before.strip() == "## Exercises", "Start each exercise with its number in bold: **1.**"
    for exercise in exercises:
        question, opened, rest = exercise.partition(ANSWER)
        answer, closed, after = rest.partition("\n:::")
        assert opened and closed, f"No folded answer to: {question}"
        assert not re.search(r"^\d+\. ", CODE.sub("", question + after), re.MULTILINE), "A list has no answers."
        code = ast.parse("\n".join(CODE.findall(answer)))
        assert any(isinstance(node, ast.Assert) for node in ast.walk(code)), f"Nothing is asserted for: {question}"
        assert answer.rpartition("</code>")[2].strip(), f"Nothing is explained for: {question}"


@pytest.mark.parametrize("page", [page for page in PAGES if page.parts[0] == "paper"], ids=str)
def test_a_chapter_of_the_paper_names_its_section(page):
    assert re.search(r"^\*In the paper: \[sections? [1-5]", read(page).cells[0].source, re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if page.parts[0] in ("paper", "beyond")], ids=str)
def test_a_chapter_links_to_the_glossary(page):
    assert GLOSSARY in [target for _, target, _ in links_of(page)]


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_links_land_on_anchors_that_exist(page):
    for words, target, anchor in links_of(page):
        if target == GLOSSARY:
            assert anchor in TERMS, f"The glossary has no entry {anchor}."
            assert says(words, TERMS[anchor]), f"{words!r} links to the entry for {TERMS[anchor]!r}."
        elif target != API:  # that page is written when the site is built
            assert anchor in sections_of(target) or f"{{#{anchor}}}" in text_of(target), f"{target} lacks #{anchor}."


def test_every_glossary_entry_has_its_own_anchor_and_they_are_in_order():
    paragraphs = read(GLOSSARY).cells[1].source.split("\n\n")
    assert len(paragraphs) == len(ENTRIES) == len(TERMS)
    assert list(TERMS) == sorted(map(anchor_of, TERMS.values()))


@pytest.mark.parametrize("term, target, anchor", [entry[:3] for entry in ENTRIES], ids=list(TERMS))
def test_a_glossary_entry_leads_to_a_section_that_holds_the_term(term, target, anchor):
    assert says(sections_of(resolved(GLOSSARY, target))[anchor], term)


def table_rows(anchor):
    """For each row of a table on the page of symbols: its first cell, the words of its link, and the linked section."""
    _header, _rule, *rows = (line for line in sections_of(SYMBOLS)[anchor].splitlines() if line.startswith("|"))
    assert rows
    for row in rows:
        ((words, target, section),) = LINK.findall(row)
        yield row.split("|")[1].strip(), words, sections_of(resolved(SYMBOLS, target))[section]


def test_an_equation_leads_to_the_code_that_computes_it():
    for _, name, section in table_rows("equations-and-methods"):
        assert re.search(rf"\b(def|class) {name.strip('`')}\b", section), name


def test_a_symbol_leads_to_a_section_that_uses_it():
    for symbol, _, section in table_rows("the-chapters-own-symbols"):
        formulas = " ".join(re.findall(r"\$+([^$]+)\$+", CODE.sub("", section)))
        assert re.search(rf"(?<![\\a-zA-Z]){re.escape(symbol.strip('$'))}(?![a-zA-Z])", formulas), symbol


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_each_caption_has_its_stored_figure(page):
    captioned = [cell for cell in read(page).cells if cell.cell_type == "code" and "#| fig-cap" in cell.source]
    assert [cell.source for cell in captioned if not cell.outputs] == []
