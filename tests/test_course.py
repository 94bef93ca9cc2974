"""The labs' checks, and the two notebooks that each lab is cut into. The exercises are read from the labs."""

import copy
import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from scipy.stats import binned_statistic
from sklearn.metrics import brier_score_loss, mean_pinball_loss

from balancing_nb.course.exercises import EXERCISES, check
from balancing_nb.course.grading import Hint, examine
from tools.labs import is_lab, solution_version, student_version

COURSE = Path(__file__).parents[1] / "nbs" / "course"
LABS = {path.stem: nbformat.read(path, 4) for path in sorted(COURSE.iterdir()) if is_lab(path)}
CHECK = re.compile(r"^check\((\w+)", re.MULTILINE)


def code(nb):
    return [cell.source for cell in nb.cells if cell.cell_type == "code"]


def text(nb):
    return "\n".join(cell.source for cell in nb.cells)


LAB_OF = {name: lab for lab in LABS.values() for name in CHECK.findall(text(lab))}

# What a student might write in place of a piece of the solution, and words from the hint that it must get.
DRAWS = "rng.integers(n_rows, size=(n_members, n_rows))"
HOLDERS = "np.where(holders > 0, holders, np.nan)"
WRONG = [
    ("draw_counts", DRAWS, "[rng.permutation(n_rows) for _ in range(n_members)]", "with replacement"),
    ("draw_counts", DRAWS, f"[{DRAWS}[0]] * n_members", "same sample"),
    ("draw_counts", "integers(n_rows,", "integers(n_rows - 1,", "never drawn"),
    ("draw_counts", "size=(n_members, n_rows)", "size=(n_members, n_rows // 2)", "exactly `n_rows`"),
    ("draw_counts", "np.bincount(sample, minlength=n_rows)", "sample", "row numbers"),
    ("draw_counts", "minlength=n_rows)", "minlength=n_rows) / n_rows", "whole numbers"),
    ("draw_counts", "rng.integers", "np.random.default_rng(1).integers", "caller's seed"),
    ("draw_counts", DRAWS, f"np.minimum({DRAWS}, {DRAWS})", "same chance"),
    ("draw_counts", "rng.integers", "np.random.default_rng().integers", "caller's seed"),
    ("draw_counts", "rng.integers", "rng.random(); draws = np.random.default_rng(1).integers", "caller's seed"),
    ("draw_counts", "bincount(sample", "bincount(draws", "one sample at a time"),
    ("draw_counts", ", minlength=n_rows", "", "minlength"),
    *(
        ("draw_counts", "np.array([np.bincount(sample, minlength=n_rows)", f"{join}([np.bincount(sample)", "minlength")
        for join in ["list", "np.stack", "np.vstack"]
    ),
    ("instability", "outputs.var(axis=0).mean()", "str(outputs.var(axis=0).mean())", "should return numbers"),
    ("instability", "axis=0", "axis=1", "Wrong axis"),
    ("instability", "var", "std", "standard deviations"),
    ("instability", ".mean()", "", r"should have shape \(\)"),
    ("bagged_error", "outputs.mean(axis=0)", "outputs", "outputs first"),
    ("bagged_error", "** 2", "** 2 / 2", "factor of two"),
    ("bagged_error", "axis=0", "axis=1", "raised ValueError"),
    ("bumped_member", "axis=1", "axis=1, where=counts > 0", "in-bag"),
    ("bumped_member", "axis=1", "axis=1, where=counts == 0", "only held-out"),
    ("bumped_member", "argmin", "argmax", "worst"),
    ("bumped_member", "argmin()", "argmin() * 1.0", "integer"),
    ("validation_error", "counts == 0", "counts > 0", "in-bag"),
    ("validation_error", ", where=counts == 0", "", "includes the in-bag"),
    ("validation_error", ", axis=1, where=counts == 0", " * (counts == 0), axis=1", "number of held-out"),
    ("validation_error", "axis=1", "axis=0", "Wrong axis"),
    ("validation_error", "** 2", "** 4", "by hand"),
    ("row_error", HOLDERS, "np.maximum(holders, 1)", "nobody held out"),
    ("row_error", "axis=0", "axis=1", "Wrong axis"),
    ("estimated_error", "np.nanmean(row)", "np.nansum(row) / len(row)", "count as 0"),
    ("estimated_error", "np.nanmean", "np.mean", "has spread"),
    ("estimated_error", " * np.nanmean(row)", "", "only the ratio"),
    ("disagreement", "** 2", "** 2 / 2", "factor of two"),
    ("disagreement", "np.mean", "np.sum", "sum over the rows"),
    ("ensemble_error", " / 2", "", "each pair twice"),
    ("ensemble_error", " - ", " + ", "Subtract"),
    ("best_weights", "(errors, D), method", "(errors / 2, D), method", "counts double"),
    ("best_weights", "(errors, D), method", "(errors, -D), method", "one member"),
    ("best_weights", "bounds=bounds, ", "", "negative"),
    ("best_weights", ", constraints=sums_to_one", "", "sum to 1"),
    ("best_weights", ").x", ")", "should return numbers"),
    ("out_of_bag_mean", "counts == 0", "counts > 0", "in-bag"),
    ("out_of_bag_mean", HOLDERS, "holders.clip(1)", "nobody held out"),
    ("multiplier", "np.abs", "", "absolute values"),
    ("multiplier", "/ scale", "/ scale[:]", "one number for all rows"),
    ("multiplier", "/ scale", "/ np.asarray(scale)[:]", "one number for all rows"),
    ("multiplier", "nanquantile", "quantile", "no prediction"),
    ("multiplier", "nanquantile", "nanpercentile", "counts to 100"),
    ("paired_difference", "differences.std(ddof=1)", "np.sqrt(a.var(ddof=1) + b.var(ddof=1))", "unrelated"),
    ("paired_difference", "differences.mean(), ", "", "two numbers"),
    ("paired_difference", "ddof=1", "", "ddof=1"),
    ("paired_difference", "differences = a - b", "a -= b; differences = a", "changes its argument `a`"),
    ("brier_score", "np.sum", "np.mean", "mean over the classes"),
    ("brier_score", "np.eye(probabilities.shape[1])[y]", "y[:, None]", "class numbers"),
    ("brier_score", "probabilities.shape[1]", "y.max() + 1", "every class"),
    ("mean_by_bin", "n_bins - 1", "n_bins", "exactly 1"),
    ("mean_by_bin", "np.nan", "0", "empty bin"),
    ("mean_by_bin", "np.nan", "None", "np.nan"),
    ("mean_by_bin", "range(n_bins)", "np.unique(bins)", "empty or not"),
    ("pinball_loss", "y - quantiles", "quantiles - y", "swapped"),
    ("pinball_loss", "level - 1", "1 - level", "sign"),
]


def run_exercise(name, version, old="", new=""):
    """Run a lab's imports and its exercise cells up to that of `name`, with `old` replaced in the last."""
    imports, *cells = code(version(LAB_OF[name]))
    namespace = {}
    exec(imports, namespace)
    for cell in filter(CHECK.search, cells):
        if CHECK.findall(cell) == [name]:
            assert old in cell
            return exec(cell.replace(old, new), namespace)
        exec(CHECK.split(cell)[0], namespace)


def test_every_exercise_has_a_check_and_a_wrong_answer():
    blanks = {
        name
        for lab in LABS.values()
        for name in re.findall(r"^def (\w+)\(.*\n +\.\.\.  # your", text(student_version(lab)), re.MULTILINE)
    }
    assert len(LABS) == 5
    assert blanks == set(LAB_OF) == set(EXERCISES) == {name for name, *_ in WRONG}


@pytest.mark.parametrize("name", LAB_OF)
def test_the_solution_passes(name, capsys):
    run_exercise(name, solution_version)
    assert capsys.readouterr().out == "✓ Correct.\n"


@pytest.mark.parametrize("name", LAB_OF)
def test_the_blank_is_reported_for_students_and_raises_when_strict(name, capsys):
    run_exercise(name, student_version)
    assert capsys.readouterr().out.startswith("✗ Not attempted")
    with pytest.raises(Hint, match="Not attempted"):
        run_exercise(name, student_version, f"check({name})", f"check({name}, strict=True)")


@pytest.mark.parametrize(("name", "old", "new", "hint"), WRONG)
def test_a_wrong_answer_stops_the_solved_lab_with_its_hint(name, old, new, hint):
    with pytest.raises(Hint, match=hint):
        run_exercise(name, solution_version, old, new)


@pytest.mark.parametrize("name", EXERCISES)
def test_the_cases_tell_all_known_mistakes_apart(name):
    exercise = EXERCISES[name]
    examine(exercise, exercise.solution)
    for hint, mistake in exercise.mistakes.items():
        with pytest.raises(Hint, match=re.escape(hint)):
            examine(exercise, mistake)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("draw_counts", lambda n, p, rng: rng.multinomial(p, np.full(p, 1 / p), size=n)),
        ("draw_counts", lambda n, p, rng: [np.bincount(rng.choice(p, p), minlength=p).tolist() for _ in range(n)]),
        ("draw_counts", lambda n, p, rng: [np.bincount(own.choice(p, p), minlength=p) for own in rng.spawn(n)]),
        ("mean_by_bin", lambda c, v, n: np.histogram(c, n, (0, 1), weights=1.0 * v)[0] / np.histogram(c, n, (0, 1))[0]),
        ("mean_by_bin", lambda c, v, n: binned_statistic(c, v, bins=n, range=(0, 1)).statistic),
        ("brier_score", lambda p, y: brier_score_loss(y, p, labels=range(p.shape[1]))),
        ("pinball_loss", lambda z, y, q: mean_pinball_loss(y, z, alpha=q)),
        ("row_error", lambda o, y, c: pd.DataFrame((o - y) ** 2).where(c == 0).mean()),
        ("row_error", lambda o, y, c: np.ma.array((o - y) ** 2, mask=c > 0).mean(axis=0)),
        ("row_error", lambda o, y, c: np.nanmean(np.where(c == 0, (o - y) ** 2, np.nan), axis=0)),
    ],
)
def test_another_right_answer_passes_without_warnings(name, answer, recwarn):
    examine(EXERCISES[name], answer)
    assert not recwarn


@pytest.mark.parametrize("name", EXERCISES)
def test_the_right_numbers_as_text_are_refused(name):
    exercise = EXERCISES[name]
    with pytest.raises(Hint, match="should return numbers"):
        examine(exercise, lambda *arguments: np.asarray(exercise.solution(*arguments)).astype(str).tolist())


@pytest.mark.parametrize("name", ["row_error", "out_of_bag_mean", "mean_by_bin"])
@pytest.mark.parametrize("container", [list, np.array])
def test_none_does_not_pass_for_nan(name, container):
    exercise = EXERCISES[name]
    with pytest.raises(Hint, match="holds `None`"):
        examine(exercise, lambda *args: container([None if np.isnan(x) else x for x in exercise.solution(*args)]))


def solved_functions(name):
    """The namespace of a solved lab's imports and functions."""
    imports, *cells = code(solution_version(LAB_OF[name]))
    namespace = {}
    exec("\n".join([imports, *(CHECK.split(cell)[0] for cell in cells if CHECK.search(cell))]), namespace)
    return namespace


@pytest.mark.parametrize(
    ("name", "change", "hint"),
    [
        ("estimated_error", "def row_error(*arguments): ...", "`row_error`, so solve that first.*\nNot attempted"),
        ("estimated_error", "def validation_error(o, y, c): return ((o - y) ** 2).mean(1)", "`validation_.*\n.*in-bag"),
        ("estimated_error", "del row_error", "`row_error`.*Run the cell"),
        ("estimated_error", "row_error = np.ones(4)", "`row_error`.*Run the cell"),
        ("best_weights", "def ensemble_error(*arguments): ...", "`ensemble_error`, so solve that first"),
        (
            "best_weights",
            "def ensemble_error(*arguments): ...\n"
            "def objective(errors, D): return lambda weights: ensemble_error(weights, errors, D)\n"
            "def best_weights(errors, D): return minimize(objective(errors, D), errors).x",
            "`ensemble_error`, so solve that first",
        ),
        ("best_weights", "def best_weights(errors, D): return best_weights(errors, D)", "^It raised RecursionError"),
    ],
)
def test_the_hint_names_the_answer_that_is_at_fault(name, change, hint):
    namespace = solved_functions(name)
    exec(change, namespace)
    with pytest.raises(Hint, match=hint):
        check(namespace[name], strict=True)


@pytest.mark.parametrize("answer", [lambda: 0, np.zeros(3), None, "instability"])
def test_check_lists_the_exercises_if_given_something_else(answer):
    with pytest.raises(ValueError, match="takes a function.*draw_counts"):
        check(answer)


@pytest.mark.parametrize("lab", LABS)
def test_a_lab_mixes_its_exercises_and_solves_each(lab):
    exercises = re.findall(r"^## Exercise (\d+) \((\w+)\)(.*?)(?=^## |\Z)", text(LABS[lab]), re.MULTILINE | re.DOTALL)
    assert len(exercises) >= 5
    assert [int(number) for number, _, _ in exercises] == list(range(1, len(exercises) + 1))
    assert {kind for _, kind, _ in exercises} == {"derivation", "code", "experiment"}
    for _, kind, body in exercises:
        assert "BEGIN SOLUTION" in body
        assert len(re.findall(r"^check\(\w+, strict=True\)$", body, re.MULTILINE)) == (kind == "code")


@pytest.mark.parametrize("lab", LABS)
def test_the_student_version_gives_nothing_away(lab):
    source = copy.deepcopy(LABS[lab])
    student, solved = student_version(source), solution_version(source)
    assert source == LABS[lab]
    for version in (student, solved):
        nbformat.validate(version)
        assert not re.search(r"SOLUTION|#\|(?! fig-)|nbdev", text(version))
    for answer in re.findall(r"BEGIN SOLUTION.*\n((?:.*\n)*?).*END SOLUTION", text(source)):
        assert answer.strip() not in text(student)
        assert answer.strip() in text(solved)
    first = next(i for i, cell in enumerate(source.cells) if "SOLUTION" in cell.source)
    assert any(cell.get("outputs") and "fig-alt" in cell.source for cell in student.cells[:first])
    assert not any(cell.get("outputs") or "#|" in cell.source for cell in student.cells[first:])
    assert "strict" not in text(student)


@pytest.mark.parametrize("lab", LABS)
def test_the_student_version_runs_with_its_blanks(lab, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "subplots", lambda **options: (fig := plt.Figure(**options), fig.subplots()))
    exec("\n".join(code(student_version(LABS[lab]))), {})
    assert capsys.readouterr().out.count("Not attempted") == len(CHECK.findall(text(LABS[lab])))


def test_markers_and_directives_in_a_small_lab():
    nb = new_notebook(
        cells=[
            new_code_cell("#| hide\nimport nbdev"),
            new_code_cell("#| echo: true\nif a:\n    # BEGIN SOLUTION\n    b\n    # END SOLUTION\nc"),
            new_markdown_cell("Why?\n<!-- BEGIN SOLUTION -->\nBecause.\n<!-- END SOLUTION -->"),
        ]
    )
    assert text(student_version(nb)) == "if a:\n    ...  # your code here\nc\nWhy?\n*Your answer here.*"
    assert text(solution_version(nb)) == "if a:\n    b\nc\nWhy?\nBecause."


@pytest.mark.parametrize(
    "source",
    [
        "# BEGIN SOLUTION\nsecret",
        "secret\n# END SOLUTION",
        "#begin solution\nsecret\n#end solution",
        "x = 1  # BEGIN SOLUTION\nsecret\n# END SOLUTION",
        "# BEGIN SOLUTION\na\n# BEGIN SOLUTION\nsecret\n# END SOLUTION",
    ],
)
def test_a_stray_marker_is_refused(source):
    with pytest.raises(ValueError, match="do not pair up"):
        student_version(new_notebook(cells=[new_code_cell(source)]))


def test_only_the_sources_of_labs_are_labs():
    assert is_lab("nbs/course/lab_12.ipynb")
    assert not any(map(is_lab, ["lab_1_solutions.ipynb", "lab_1.qmd", "lab_1.ipynb/index.ipynb", "slides_1.qmd"]))


def test_the_slides_embed_exactly_the_stored_pictures():
    cells = nbformat.read(COURSE / "figures.ipynb", 4).cells
    stored = {
        re.search(r"label: (\S+)", cell.source)[1]
        for cell in cells
        if any("image/png" in output.get("data", {}) for output in cell.get("outputs", []))
    }
    decks = [(COURSE / f"{lab.replace('lab', 'slides')}.qmd").read_text(encoding="utf-8") for lab in LABS]
    assert set(re.findall(r"embed figures\.ipynb#(\S+)", "".join(decks))) == stored
