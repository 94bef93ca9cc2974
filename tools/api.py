"""The API reference, as Markdown, from the package's own signatures and numpydoc docstrings."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import balancing_nb

# Public beside `balancing_nb.__all__`: what the README, the guides and the labs use from these modules.
PUBLIC_IN_MODULES = {
    "datasets": ["load_boston", "load_stores", "store_inputs", "make_toy", "toy_curve"],
    "simulations": ["PAPER_COMBINERS"],
    "plots": [
        "plot_weights",
        "plot_error_ambiguity",
        "plot_learning_curves",
        "plot_intervals",
        "plot_relevance",
        "plot_explanation",
        "plot_reliability",
        "plot_figure1",
    ],
    "palette": ["COLORS", "CYCLE"],
}
HELPER_METHODS = {"sizes", "n_weights", "checked_outputs"}  # shared between our modules, and not meant for users
FIRST_METHODS = ["fit", "predict", "score"]  # in the order of use; `predict` stands for `predict_interval` too
NAME_SECTIONS = {"Parameters", "Attributes"}  # a term without a colon is a name here, and a type in the others
LIST_SECTIONS = NAME_SECTIONS | {"Returns", "Yields", "Raises", "Warns", "See Also"}


class Entry(NamedTuple):
    name: str  # in full, such as `Pool.errors`; also its anchor
    markdown: str


def definition_list(title: str, section: str) -> str:
    """Lay out numpydoc's `name : type` lines, each with the indented text below it."""
    items = []
    for term, text in re.findall(r"^(\S.*)((?:\n(?: .*)?$)*)", section, flags=re.MULTILINE):
        name, _, its_type = term.partition(" : ")
        if its_type:
            heading = f"`{name}` [{its_type}]{{.api-type}}"
        else:
            heading = f"`{term}`" if title in NAME_SECTIONS else f"[{term}]{{.api-type}}"
        items.append(f"{heading}\n:   {textwrap.indent(textwrap.dedent(text).strip(), '    ').lstrip()}")
    return "\n\n".join(items)


def laid_out(docstring: str) -> str:
    summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    blocks = [summary]
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title in LIST_SECTIONS:
            text = definition_list(title, text)
        elif title == "Examples":
            text = re.sub(r"^>>> .*(\n.+)*", "```python\n\\g<0>\n```", text, flags=re.MULTILINE)
        blocks += [f"[{title}]{{.api-section}}", text]
    return "\n\n".join(blocks)


def code_block(code: str) -> str:
    """Python in which a function stands as its name and not as its address, wrapped to fit beside the contents."""
    code = re.sub(r"<function (\w+) at \w+>", r"\1", code)
    return f"```python\n{textwrap.fill(code, 96, subsequent_indent='    ', break_long_words=False)}\n```"


def signature(name: str, function: Any) -> str:
    """How to call it. Types are left to the docstring, which gives them in words."""
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return code_block(f"{name}{inspect.Signature([p for p in parameters if p.name != 'self'])}")


def is_ours(thing: Any) -> bool:
    return thing.__module__.partition(".")[0] == balancing_nb.__name__


def description(thing: Any) -> str:
    """Our docstring, laid out. Of a method inherited from scikit-learn, the summary without its Sphinx link."""
    docstring = inspect.getdoc(thing) or ""
    if isinstance(thing, property) or is_ours(thing):
        return laid_out(docstring)
    return re.sub(r":\w+:`(.*?)( <.*?>)?`", r"\1", docstring.partition("\n\n")[0])


def methods_and_properties(cls: type) -> list[str]:
    """The public ones, inherited or not, and `score`. A property that the docstring lists is not given again."""
    names = [name for base in cls.__mro__ if is_ours(base) for name in vars(base) if not name.startswith("_")]
    members = {name: getattr(cls, name, None) for name in [*names, "score"] if name not in HELPER_METHODS}
    terms = re.findall(r"^(\w+(?:, \w+)*)(?: : |$)", inspect.getdoc(cls) or "", flags=re.MULTILINE)
    listed = ", ".join(terms).split(", ")
    methods = [name for name, member in members.items() if inspect.isroutine(member) and not name.endswith("_request")]
    properties = [name for name, member in members.items() if isinstance(member, property) and name not in listed]
    first = [name for start in FIRST_METHODS for name in sorted(methods) if name.startswith(start)]
    return first + [name for name in methods if name not in first] + properties


def entry(name: str, thing: Any, *notes: str) -> Entry:
    if callable(thing):
        blocks = [signature(name, thing), description(thing)]
    else:
        blocks = [description(thing) if isinstance(thing, property) else code_block(f"{name} = {thing!r}")]
    return Entry(name, "\n\n".join([*blocks, *notes]))


def link(name: str) -> str:
    return f"[`{name.rpartition('.')[2]}`](#{name})"


def class_entries(name: str, cls: type, chapter: str, documented: dict[Any, str]) -> Iterator[Entry]:
    """A class and its methods. One that is `documented` under an earlier class gets only a link."""
    members = {f"{name}.{member}": inspect.getattr_static(cls, member) for member in methods_and_properties(cls)}
    shared = [link(documented[member]) for member in members.values() if member in documented]
    yield entry(name, cls, *([f"It also has {', '.join(shared)}, as described above."] if shared else []), chapter)
    for full_name, member in members.items():
        if documented.setdefault(member, full_name) == full_name:
            yield entry(full_name, getattr(cls, full_name.rpartition(".")[2]))


def position(thing: Any) -> tuple[bool, ...]:
    """The estimators, the distilled models, the other classes, the functions, and last the modules.

    A regressor stands before its classifier, whose docstring builds on it.
    """
    is_regressor = thing in (balancing_nb.BalancingRegressor, balancing_nb.DistilledRegressor)
    return not hasattr(thing, "rebalance"), not is_regressor, not inspect.isclass(thing), inspect.ismodule(thing)


def api_entries(chapters: dict[str, tuple[str, Path]]) -> list[Entry]:
    """Every public name. `chapters` has each module's title and page."""
    sources = {module: f"Chapter: [{title}](../{path.as_posix()})." for module, (title, path) in chapters.items()}
    public = {name: getattr(balancing_nb, name) for name in balancing_nb.__all__}
    public |= {name: import_module(f"balancing_nb.{name}") for name in PUBLIC_IN_MODULES}
    entries: list[Entry] = []
    documented: dict[Any, str] = {}
    for name, thing in sorted(public.items(), key=lambda item: position(item[1])):
        if inspect.ismodule(thing):
            entries.append(Entry(name, sources[thing.__name__]))
            entries += [entry(f"{name}.{member}", getattr(thing, member)) for member in PUBLIC_IN_MODULES[name]]
        elif inspect.isclass(thing):
            entries += class_entries(name, thing, sources[thing.__module__], documented)
        else:
            entries.append(entry(name, thing, sources[thing.__module__]))
    return entries


def api_markdown(entries: list[Entry]) -> str:
    return "\n\n".join(
        f"##{'#' * name.count('.')} `{name.rpartition('.')[2]}` {{#{name}}}\n\n{markdown}" for name, markdown in entries
    )


def search_index(entries: list[Entry]) -> list[dict[str, Any]]:
    """The entries as plain text, in the form of Quarto's index, for assets/search.js."""
    markup = re.compile(r"(?s)```.*?```|\{\.api-\w+\}|(?<=\])\(\S+\)|[`*\[\]]|\n:")
    return [
        {
            "href": f"reference/api.html#{name}",
            "title": "API reference",
            "section": name,
            "text": markup.sub("", text),
            "defines": re.findall(r"(?m)^`(\w+)` \[", text),
        }
        for name, text in entries
    ]
