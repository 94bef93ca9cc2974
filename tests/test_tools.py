"""The in-sync check, the API page, and the rewriting of notebooks for readers."""

import re
import shutil
from importlib import import_module
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import balancing_nb
from balancing_nb import plots
from tools.api import PUBLIC_IN_MODULES, api_entries
from tools.check_sync import contents, export_afresh, faults
from tools.downloads import SITE_URL, standalone
from tools.labs import is_lab
from tools.notebooks import ROOT, module_of, notebook_paths, read, visible_cells
from tools.readme import prose
from tools.stage_site import PLOTLY, fold_imports, for_quarto


@pytest.fixture
def project(tmp_path):
    """A project of one notebook, in sync."""
    draft = tmp_path / "draft"
    shutil.copytree(ROOT / "tools", draft / "tools")
    shutil.copy(ROOT / "pyproject.toml", draft)
    for name in "README.md", "balancing_nb/__init__.py", "nbs/index.ipynb":
        (draft / name).parent.mkdir(exist_ok=True)
        (draft / name).touch()
    cells = [new_markdown_cell("# Title"), new_code_cell("#| default_exp core"), new_code_cell("#| export\nA = 1")]
    nbformat.write(new_notebook(cells=cells), draft / "nbs/index.ipynb")
    export_afresh(draft, tmp_path / "project")
    return tmp_path / "project"


def test_sync_check_names_each_stale_file_and_changes_none(project):
    assert faults(project) == []
    (project / "balancing_nb/core.py").write_text("A = 2\n")
    (project / "balancing_nb/orphan.py").write_text("B = 1\n")
    (project / "README.md").write_text("Edited by hand.\n")
    notebook = project / "nbs/index.ipynb"
    notebook.write_text(notebook.read_text().replace('"execution_count": null', '"execution_count": 3'))
    before = contents(project)
    assert faults(project) == [
        "README.md is out of date: run `make export`.",
        "balancing_nb/core.py is out of date: run `make export`.",
        "balancing_nb/orphan.py comes from no notebook.",
        "nbs/index.ipynb is out of date: run `make export`.",
    ]
    assert contents(project) == before


def test_sync_check_ignores_line_endings(project):
    module = project / "balancing_nb/core.py"
    module.write_text(module.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    assert faults(project) == []


@pytest.fixture(scope="module")
def notebooks():
    return {path: read(path) for path in notebook_paths()}


@pytest.fixture(scope="module")
def chapters(notebooks):
    return {module_of(notebook): ("Title", path) for path, notebook in notebooks.items()}


def test_api_page_has_each_public_name_once_with_the_inherited_methods(chapters):
    entries, texts = zip(*api_entries(chapters), strict=True)
    assert len(entries) == len(set(entries))
    assert {name for name in entries if "." not in name} == {*balancing_nb.__all__, *PUBLIC_IN_MODULES}
    methods = [name.partition(".")[2] for name in entries if name.startswith("BalancingRegressor.")]
    assert methods[:2] == ["fit", "predict"]
    assert {"predict_interval", "predict_members", "score", "rebalance", "summary", "relevance"} <= set(methods)
    assert "predict_quantiles" in methods
    assert {f"plots.{name}" for name in vars(plots) if name.startswith("plot_")} <= set(entries)
    assert not {"get_params", "set_fit_request"} & set(methods)
    assert not re.search(r":\w+:`", "".join(texts)), "Sphinx markup"


def test_api_page_puts_a_regressor_before_its_classifier_and_shows_shared_names_as_names(chapters):
    entries = dict(api_entries(chapters))
    models = ["BalancingRegressor", "BalancingClassifier", "DistilledRegressor", "DistilledClassifier"]
    assert [name for name in entries if "." not in name][:4] == models
    assert "`n_estimators, combiner," in entries["BalancingClassifier"]
    assert "BalancingClassifier.columns_" not in entries, "Its attributes list it already."


def test_a_new_public_class_gets_entries_for_its_own_methods_and_links_to_shared_ones(chapters, monkeypatch):
    class Another(balancing_nb.BalancingRegressor):
        __module__ = balancing_nb.BalancingRegressor.__module__

        def predict(self, X):
            """Its own."""

    monkeypatch.setattr(balancing_nb, "Another", Another, raising=False)
    monkeypatch.setattr(balancing_nb, "__all__", ["Another", *balancing_nb.__all__])
    entries = dict(api_entries(chapters))
    assert [name for name in entries if name.startswith("Another.")] == ["Another.predict"]
    assert "(#BalancingRegressor.fit)" in entries["Another"]


@pytest.mark.parametrize("module", PUBLIC_IN_MODULES)
def test_a_modules_public_names_are_those_that_the_readme_guides_and_labs_use(module, notebooks):
    paths = [path for path in notebooks if path.parts[0] in ("index.ipynb", "guides") or is_lab(path)]
    text = "\n".join(cell.source for path in paths for cell in notebooks[path].cells)
    mentions = re.findall(rf"\b{module}(?:\.| import )(\w+(?:, \w+)*)", text)
    used = set(", ".join(mentions).split(", ")) & set(import_module(f"balancing_nb.{module}").__all__)
    assert used - set(balancing_nb.__all__) == set(PUBLIC_IN_MODULES[module])


def downloaded(*cells):
    """The cells of a download, after its install line."""
    return standalone(new_notebook(cells=list(cells)), Path("paper/a.ipynb")).cells[1:]


def test_download_keeps_code_captions_and_links():
    cells = downloaded(
        new_markdown_cell("## Top {#top}\n[b](../b.ipynb#c), [up](#top), [term]{#term}, [NumPy](https://numpy.org)"),
        new_markdown_cell("`f[0](x)` and $E[f](x)$"),
        new_code_cell("#| default_exp core"),
        new_code_cell("#| hide\nimport nbdev"),
        new_code_cell('#| export\n#| fig-cap: "A: b."\nA = 1'),
    )
    links = f"## Top\n[b]({SITE_URL}b.html#c), [up]({SITE_URL}paper/a.html#top), term, [NumPy](https://numpy.org)"
    assert [cell.source for cell in cells] == [links, "`f[0](x)` and $E[f](x)$", "A = 1", "*A: b.*"]


def test_an_answer_in_a_download_is_one_fold_that_running_the_notebook_cannot_open():
    outputs = [
        new_output("stream", text="Sum:\n"),
        new_output("execute_result", {"text/plain": "2"}),
        new_output("display_data", {"text/plain": "<Figure>", "image/png": ""}),
    ]
    question, answer, rest, later = downloaded(
        new_markdown_cell('Why?\n\n::: {.callout-tip collapse="true" title="Answer"}\nBecause.'),
        new_code_cell("1 + 1", outputs=outputs),
        new_markdown_cell(":::\n\nNext."),
        new_code_cell("2 + 2"),
    )
    assert (question.source, rest.source, later.metadata) == ("Why?", "Next.", {})
    listing = "```python\n1 + 1\n```\n\n> ```text\n> Sum:\n> ```\n\n> ```text\n> 2\n> ```"
    assert answer.source == f"<details><summary>Answer</summary>\n\nBecause.\n\n{listing}\n\n</details>"


def test_other_folded_code_in_a_download_still_runs():
    opening = new_markdown_cell('::: {.callout-note collapse="true" title="The code"}')
    (cell,) = downloaded(opening, new_code_cell("a = 1"), new_markdown_cell(":::"))
    assert (cell.cell_type, cell.source) == ("code", "# The code\na = 1") and cell.metadata.jupyter["source_hidden"]


@pytest.mark.parametrize("hiding", ["#| hide", "#| echo: false"])
def test_hidden_code_is_folded_instead_if_the_code_in_view_needs_it(hiding):
    sources = [f"{hiding}\nimport a", "#| hide\nc = 0", f"{hiding}\nb = a.b", "c = b + 1", "c"]
    cells = visible_cells(new_notebook(cells=list(map(new_code_cell, sources))))
    assert [cell.source for cell in cells] == [
        f"#| code-fold: true\n{code}" for code in ("import a", "b = a.b")
    ] + sources[3:]


def test_imports_share_one_fold_but_a_late_one_stays_in_its_place():
    sources = ["#| export\nimport a, b\nimport c", "import d", "e = 1", "import f\nimport g\nimport h", "import i"]
    cells = fold_imports(list(map(new_code_cell, sources)))
    assert [cell.source[-1] if cell.cell_type == "code" else "|" for cell in cells] == list("|cdh|1i")


def test_readme_links_lead_into_the_notebooks_folder():
    assert prose("[a](paper/a.ipynb) [b](#b) [c](../LICENSE)") == "[a](nbs/paper/a.ipynb) [b](#b) [c](LICENSE)"


def test_text_in_a_plotly_figure_cannot_end_its_script():
    output = new_output("display_data", {PLOTLY: {"layout": {"title": "</script>"}}})
    cell = for_quarto(new_code_cell('#| fig-alt: "</script>"\nfigure', outputs=[output]))
    assert cell.outputs[0].data["text/markdown"].count("</script>") == 1


@pytest.mark.parametrize(("name", "form"), [("CITATION.cff", "\nversion: {}\n"), ("CHANGELOG.md", "\n## {}\n")])
def test_file_names_the_current_version(name, form):
    assert form.format(balancing_nb.__version__) in (ROOT / name).read_text(encoding="utf-8")
