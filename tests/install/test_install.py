"""The package as users get it: outside the checkout, without nbdev, from the lowest versions to the newest.

LOWEST_PYTHON and NEWEST_PYTHON name two interpreters. `make test-install` finds or fetches them.
"""

import json
import os
import re
import shutil
import sys
import zipfile
from configparser import ConfigParser
from email import message_from_bytes
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from tools.environments import PINS, build_wheel, install, run, run_alone
from tools.notebooks import NBS, ROOT

ENVIRONMENTS = ["lowest", "pinned", "newest"]
FIRST_PYTHON = "3.14.0"  # the earliest release that `requires-python` admits
TEST_REQUIREMENTS = ROOT / "requirements/test.txt"
TEST_PACKAGES = ["-r", TEST_REQUIREMENTS, "lightgbm; sys_platform == 'linux'"]


class Environment(NamedTuple):
    python: Path
    folder: Path  # holds a copy of the core tests


class Saved(NamedTuple):
    folder: Path
    answers: dict


def lowest_versions():
    """Each `name>=version` of settings.ini, extras included, as `name==version`."""
    settings = ConfigParser(default_section="none")
    settings.read(ROOT / "settings.ini", encoding="utf-8")
    declared = " ".join([settings["DEFAULT"]["requirements"], *settings["extras"].values()]).split()
    assert all(">=" in requirement for requirement in declared)
    return [requirement.replace(">=", "==") for requirement in declared]


def pins_of_test_packages():
    names = {"lightgbm", *re.findall(r"^[\w-]+", TEST_REQUIREMENTS.read_text(), re.MULTILINE)}
    return [pin for pin in PINS.read_text().splitlines() if pin.partition("==")[0] in names]


def environment(folder, base_python, *pip_arguments):
    """The core tests are those that need the package alone, and not the repository's tools and notebooks."""
    shutil.copytree(ROOT / "tests", folder / "tests", ignore=shutil.ignore_patterns("site", "install", "__pycache__"))
    shutil.copy(ROOT / "tests/install/swap_models.py", folder / "tests")
    for test in (folder / "tests").glob("test_*.py"):
        if re.search(r"^(from|import) tools\b", test.read_text(encoding="utf-8"), re.MULTILINE):
            test.unlink()
    return Environment(install(folder, *pip_arguments, base_python=base_python), folder)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def lowest(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lowest")
    # A newer pyparsing warns about calls in the oldest matplotlib, and some tests forbid warnings.
    (folder / "constraints.txt").write_text("\n".join([*pins_of_test_packages(), "pyparsing<3.3"]))
    packages = [wheel, *lowest_versions(), *TEST_PACKAGES]
    return environment(folder, os.environ["LOWEST_PYTHON"], "-c", "constraints.txt", *packages)


@pytest.fixture(scope="module")
def pinned(wheel, tmp_path_factory):
    return environment(tmp_path_factory.mktemp("pinned"), sys.executable, "-c", PINS, wheel)


@pytest.fixture(scope="module")
def newest(wheel, tmp_path_factory):
    packages = [f"{wheel}[course,dask]", *TEST_PACKAGES]
    return environment(tmp_path_factory.mktemp("newest"), os.environ["NEWEST_PYTHON"], "--only-binary=:all:", *packages)


@pytest.fixture(params=ENVIRONMENTS)
def installed(request):
    return request.getfixturevalue(request.param)


def swap_models(installed, action, folder):
    """The answers of each file that an environment saves into `folder`, or opens from it."""
    run(installed.python, "tests/swap_models.py", action, folder, "answers.json", cwd=installed.folder)
    return json.loads((installed.folder / "answers.json").read_text())


@pytest.fixture(scope="module", params=ENVIRONMENTS, ids="saved by {}".format)
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    return Saved(folder, swap_models(request.getfixturevalue(request.param), "save", folder))


def check_readme_example_without_nbdev(python, folder):
    assert not re.search(r"^(nbdev|fastcore)\b", run(python, "-m", "pip", "list", cwd=folder), re.MULTILINE)
    example = re.search(r"^```python\n(.*?)^```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S | re.M)[1]
    assert "balancing_nb" in example
    run(python, "-c", example, cwd=folder)


def test_wheel_runs_the_readme_example_without_nbdev(installed, tmp_path):
    check_readme_example_without_nbdev(installed.python, tmp_path)


def test_install_from_git_runs_the_readme_example_without_nbdev(tmp_path):
    check_readme_example_without_nbdev(install(tmp_path, f"git+{ROOT.as_uri()}"), tmp_path)


def test_wheel_carries_the_licences_of_the_code_and_the_data(wheel):
    about = next(path for path in zipfile.Path(wheel).iterdir() if path.name.endswith(".dist-info"))
    metadata = message_from_bytes((about / "METADATA").read_bytes())
    assert metadata["License-Expression"] == "Apache-2.0 AND BSD-3-Clause"
    assert set(metadata.get_all("License-File")) == {"LICENSE", "balancing_nb/data/LICENSE.txt"}
    for name in metadata.get_all("License-File"):
        assert (about / "licenses" / name).read_bytes() == (ROOT / name).read_bytes()


def test_pins_have_wheels_for_the_first_python(wheel, tmp_path):
    # `pip download` holds each package's Requires-Python to --python-version, which `pip install --dry-run` may not.
    download = ["-m", "pip", "download", "--quiet", "--only-binary=:all:", f"--python-version={FIRST_PYTHON}"]
    packages = ["-c", PINS, "-r", ROOT / "requirements/dev.txt", f"{wheel}[course,dask]"]
    run(sys.executable, *download, *packages, cwd=tmp_path)
    assert list(tmp_path.glob("jupyterlab-*.whl"))


def test_saved_models_give_the_same_answers_everywhere(saved, installed):
    found = swap_models(installed, "open", saved.folder)
    assert found and found.keys() == saved.answers.keys()
    for file, answers in saved.answers.items():
        for question, expected in answers.items():
            # The members compute in single precision, which leaves an answer near zero an absolute error.
            np.testing.assert_allclose(found[file][question], expected, 1e-5, 1e-6, err_msg=f"{file}: {question}")


def test_format_1_opens_under_the_scikit_learn_between_the_lowest_and_the_pinned(wheel, tmp_path):
    python, folder = environment(tmp_path, sys.executable, wheel, "scikit-learn==1.9.1", "pytest")
    printed = run(python, "-m", "pytest", "-q", "tests/test_saved.py", cwd=folder)
    assert "passed" in printed and "skipped" not in printed


@pytest.mark.parametrize("installed", ["lowest", "newest"], indirect=True)
def test_core_tests_pass(installed):
    run(installed.python, "-m", "pytest", "-q", "-n", "2", "tests", cwd=installed.folder)


@pytest.mark.parametrize("installed", ["lowest", "newest"], indirect=True)
@pytest.mark.parametrize("notebook", ["explore.ipynb", "guides/06_playground.ipynb"])
def test_users_of_the_course_extra_run(installed, notebook, tmp_path):
    run_alone(installed.python, NBS / notebook, tmp_path)
