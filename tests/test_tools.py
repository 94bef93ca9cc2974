"""The in-sync check, the API page, and the rewriting of notebooks for readers."""

import re
import shutil
from importlib import import_module

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import balancing_nb
from balancing_nb import plots
from tools.api import PUBLIC_IN_MODULES, api_markdown
from tools.check_sync import contents, export_afresh, faults
from tools.labs import is_lab
from tools.notebooks import ROOT, module_of, notebook_paths, read
from tools.readme import prose
from tools.stage_site import PLOTLY, for_quarto, standalone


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


def test_api_page_has_each_public_name_once_with_the_inherited_methods(notebooks):
    page = api_markdown({module_of(notebook): ("Title", path) for path, notebook in notebooks.items()})
    entries = re.findall(r"^#+ .* \{#(.*)\}$", page, re.MULTILINE)
    assert len(entries) == len(set(entries))
    assert {name for name in entries if "." not in name} == {*balancing_nb.__all__, *PUBLIC_IN_MODULES}
    methods = [name.partition(".")[2] for name in entries if name.startswith("BalancingRegressor.")]
    assert methods[:2] == ["fit", "predict"]
    assert {"predict_interval", "predict_members", "score", "rebalance", "summary", "relevance"} <= set(methods)
    assert "predict_quantiles" in methods
    assert {f"plots.{name}" for name in vars(plots) if name.startswith("plot_")} <= set(entries)
    assert not {"get_params", "set_fit_request"} & set(methods)
    assert not re.search(r":\w+:`", page), "Sphinx markup"


@pytest.mark.parametrize("module", PUBLIC_IN_MODULES)
def test_a_modules_public_names_are_those_that_the_readme_guides_and_labs_use(module, notebooks):
    paths = [path for path in notebooks if path.parts[0] in ("index.ipynb", "guides") or is_lab(path)]
    text = "\n".join(cell.source for path in paths for cell in notebooks[path].cells)
    mentions = re.findall(rf"\b{module}(?:\.| import )(\w+(?:, \w+)*)", text)
    used = set(", ".join(mentions).split(", ")) & set(import_module(f"balancing_nb.{module}").__all__)
    assert used - set(balancing_nb.__all__) == set(PUBLIC_IN_MODULES[module])


def test_download_keeps_code_captions_and_outside_links():
    cells = [
        new_markdown_cell("See [the pool](../05_pool.ipynb#top), [NumPy](https://numpy.org) and `f[0](x)`."),
        new_code_cell("#| default_exp core"),
        new_code_cell("#| hide\nimport nbdev"),
        new_code_cell('#| export\n#| fig-cap: "A: b."\nA = 1'),
    ]
    sources = [cell.source for cell in standalone(new_notebook(cells=cells)).cells]
    assert sources == ["See the pool, [NumPy](https://numpy.org) and `f[0](x)`.", "A = 1", "*A: b.*"]


def test_readme_links_lead_into_the_notebooks_folder():
    assert prose("[a](paper/a.ipynb) [b](#b) [c](../LICENSE)") == "[a](nbs/paper/a.ipynb) [b](#b) [c](LICENSE)"


def test_text_in_a_plotly_figure_cannot_end_its_script():
    output = new_output("display_data", {PLOTLY: {"layout": {"title": "</script>"}}})
    cell = for_quarto(new_code_cell('#| fig-alt: "</script>"\nfigure', outputs=[output]))
    assert cell.outputs[0].data["text/markdown"].count("</script>") == 1


@pytest.mark.parametrize(("name", "form"), [("CITATION.cff", "\nversion: {}\n"), ("CHANGELOG.md", "\n## {}\n")])
def test_file_names_the_current_version(name, form):
    assert form.format(balancing_nb.__version__) in (ROOT / name).read_text(encoding="utf-8")
