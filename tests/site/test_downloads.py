"""The site's command installs the package, and with it each notebook that the site offers runs alone."""

import re
import shlex

import nbformat
import pytest

from tools.browser import SITE, serve, visit
from tools.downloads import GUESTS, SITE_URL
from tools.environments import PINS, install, run_alone
from tools.labs import is_lab
from tools.notebooks import notebook_paths

DOWNLOADS = sorted((SITE / "downloads").rglob("*.ipynb"))


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """The site at an address that the build could not know, in a folder of its host."""
    host = tmp_path_factory.mktemp("host")
    (host / "course").symlink_to(SITE)
    with serve(host) as address:
        yield f"{address}course/"


@pytest.fixture(scope="module")
def course_python(browser, elsewhere, tmp_path_factory):
    with visit(browser, elsewhere, "reference/api.html") as (page, _):
        *command, requirement = shlex.split(page.inner_text(".install pre"))
    assert command == ["pip", "install"] and elsewhere in requirement
    return install(tmp_path_factory.mktemp("course"), "-c", PINS, requirement.replace(" @", "[course] @"), *GUESTS)


def test_every_chapter_guide_and_lab_links_to_its_download():
    paths = [path for path in notebook_paths() if path.parts[0] in ("paper", "beyond", "guides") or is_lab(path)]
    assert paths
    for path in paths:
        page = (SITE / path).with_suffix(".html").read_text(encoding="utf-8")
        for file in [path, path.with_stem(f"{path.stem}_solutions")] if is_lab(path) else [path]:
            assert f'downloads/{file.as_posix()}"' in page
            assert SITE / "downloads" / file in DOWNLOADS


def test_download_installs_from_and_links_to_the_site_that_served_it(browser, elsewhere, course_python, tmp_path):
    with visit(browser, elsewhere, "paper/06_bagging.html") as (page, _), page.expect_download() as started:
        page.get_by_text("Download this notebook").click()
        started.value.save_as(file := tmp_path / "saved" / started.value.suggested_filename)
    text = file.read_text(encoding="utf-8")
    assert SITE_URL not in text and f"]({elsewhere}paper/" in text
    assert f"@ {elsewhere}downloads/" in nbformat.read(file, as_version=4).cells[0].source
    run_alone(course_python, file, tmp_path)


@pytest.mark.parametrize("file", DOWNLOADS, ids=lambda file: file.stem)
def test_download_is_plain_keeps_its_links_and_runs_alone(file, course_python, tmp_path_factory):
    notebook = nbformat.read(file, as_version=4)
    assert notebook.cells.pop(0).source.startswith("%pip install")  # the test above runs this line
    for cell in notebook.cells:
        assert not re.search(r"^#\||^:::|(import|from) nbdev|\]\([^:)]*\.(ipynb|qmd)", cell.source, re.MULTILINE)
        for target in re.findall(rf"\]\({re.escape(SITE_URL)}([^#)]*)", cell.source):
            assert (SITE / target).exists()
    nbformat.write(notebook, copy := tmp_path_factory.mktemp("copy") / file.name)
    run_alone(course_python, copy, tmp_path_factory.mktemp("run"))
