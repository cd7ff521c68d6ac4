import csv
import gzip
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import mutuality as mu
from mutuality.cli.app import app

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"
FRAME = pd.read_csv(PENGUINS)[["species", "bill_length_mm", "body_mass_g", "sex"]]
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)
PAIR = ["-x", "bill_length_mm", "-y", "body_mass_g"]
EXPECTED = mu.mutual_info(FRAME.bill_length_mm, FRAME.body_mass_g).value


def mi(*arguments, **options):
    return CliRunner().invoke(app, ["mi", *map(str, arguments)], **options)


def value_of(*arguments, **options):
    run = mi(*arguments, "--format", "json", **options)
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)["value"]


def spelled(**options):
    return FRAME.to_csv(**{"index": False, "lineterminator": "\n"} | options)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def test_results_go_to_stdout_and_notes_to_stderr():
    run = mi(PENGUINS, *PAIR)
    assert f"{EXPECTED:.3f} ± " in run.stdout
    assert "Left out 2 of 344 rows" in run.stderr
    assert "note" not in run.stdout


def test_options_reach_the_estimate():
    x, y, given = FRAME[["species", "bill_length_mm"]], FRAME.body_mass_g, FRAME.sex
    expected = mu.mutual_info(x, y, given=given, estimator=mu.estimators.KSG(k=7), base=2, rng=3)
    options = [
        "--estimator",
        "ksg",
        "--given",
        "sex",
        "-k",
        7,
        "--base",
        2,
        "--seed",
        3,
        "--workers",
        1,
    ]
    assert value_of(PENGUINS, "-x", "species", *PAIR, *options) == expected.value
    kernel = mu.mutual_info(FRAME.bill_length_mm, y, estimator="kde-mcd")
    assert value_of(PENGUINS, *PAIR, "--estimator", "kde-mcd") == kernel.value


SPELLINGS = {
    "semicolons and decimal commas": spelled(sep=";", decimal=","),
    "quoted decimal commas": spelled(decimal=","),
    "tabs": spelled(sep="\t"),
    "aligned with spaces": FRAME.to_string(index=False),
    "padded": CLEAN.replace(",", " , "),
    "a space before each quotation": spelled(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "all quoted": spelled(quoting=csv.QUOTE_ALL),
    "thousands": CLEAN.replace(",3750.0,", ',"3,750.0",'),
    "Windows": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "UTF-16": spelled(sep="\t").encode("utf-16"),
    "cp1252": CLEAN.replace("Adelie", "Adélie").encode("cp1252"),
    "title": "Penguins, measured 2007\n\n" + CLEAN,
    "padded title": "Penguins,,,\nExported,2024-01-05,,\n,,,\n" + CLEAN,
    "comments": '# a 5" bill, or so\n% more\n' + CLEAN + "# the end\n",
    "commented header": "# " + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n\n,,,,,\n"),
    "row names without a heading": spelled(index=True)[1:],
    "units in cells": FRAME.assign(
        body_mass_g=FRAME.body_mass_g.map("{} g".format, "ignore")
    ).to_csv(),
    "identifiers like comments": CLEAN.replace("Adelie", "#Adelie"),
    "metadata as wide as the table": "Station,Palmer,Region,Anvers\n" + CLEAN,
    "names as words": CLEAN.replace("_", " "),
    "upper case": CLEAN.upper(),
    "other words for missing": spelled(na_rep="#N/A"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it(saved, spelling):
    assert value_of(saved(SPELLINGS[spelling]), *PAIR) == EXPECTED


def test_other_ways_in(saved):
    assert value_of("-", *PAIR, input=CLEAN) == EXPECTED
    assert value_of(saved(gzip.compress(CLEAN.encode()), "table.csv.gz"), *PAIR) == EXPECTED
    assert value_of(saved(BODY), "-x", 2, "-y", 3) == EXPECTED
    assert value_of(saved(spelled(na_rep="-200.0")), *PAIR, "--missing", -200) == EXPECTED
    assert (
        value_of(saved("a\nb~c\n" + spelled(sep="~")), *PAIR, "--sep", "~", "--skip", 2) == EXPECTED
    )


def test_a_stray_cell_is_missing_and_located(saved):
    run = mi(saved(CLEAN.replace("39.5", "39.5?", 1)), *PAIR, "--format", "json")
    assert json.loads(run.stdout)["n"] == 341
    assert "'39.5?' on line 3" in run.stderr


@pytest.mark.parametrize("levels", [("+", "-", "0"), ("1", "2", "X")])
def test_labels_that_look_like_numbers_or_gaps(saved, levels):
    renamed = FRAME.replace(dict(zip(FRAME.species.unique(), levels, strict=True)))
    run = mi(saved(renamed.to_csv()), "-x", "species", "-y", "body_mass_g", "--format", "json")
    assert json.loads(run.stdout)["n"] == 342
    assert "3 categories" in run.stderr


def test_a_header_of_numbers(saved):
    assert value_of(saved(FRAME.set_axis(range(4), axis=1).to_csv()), "-x", 1, "-y", 2) == EXPECTED
    years = CLEAN.replace(HEADER, "species,2019,2020,sex")
    assert value_of(saved(years), "-x", 2019, "-y", 2020) == EXPECTED


def test_an_angle(saved):
    turned = FRAME.assign(bill_length_mm=(FRAME.bill_length_mm - 44) % 360)
    expected = mu.mutual_info(turned.bill_length_mm, FRAME.body_mass_g, period={"x": 360}).value
    assert value_of(saved(turned.to_csv()), *PAIR, "--period", "BILL_length_mm=360") == expected


@pytest.mark.parametrize("twin", ["ADELIE", "Adelie."])
def test_labels_in_mixed_case_are_one_label(saved, twin):
    pair = "-x", "species", "-y", "body_mass_g"
    assert value_of(saved(CLEAN.replace("Adelie", twin, 50)), *pair) == value_of(PENGUINS, *pair)


@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y"])
def test_dates_in_any_spelling(saved, pattern):
    dated = FRAME.assign(day=pd.date_range("2021-03-01", periods=len(FRAME)))
    file = saved(dated.to_csv(index=False, date_format=pattern))
    expected = mu.mutual_info(dated.day, dated.body_mass_g).value
    assert value_of(file, "-x", "day", "-y", "body_mass_g") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cell", "message", "flag"),
    [
        ("{},250", "decimals or thousands", ["--decimal", ","]),
        ("0{}/02/2024", "day or the month", ["--dates", "dmy"]),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(saved, cell, message, flag):
    file = saved("a;b\n" + "".join(f"{cell.format(i)};{i * i % 7}\n" for i in range(1, 10)))
    refused = mi(file, "-x", "a", "-y", "b")
    assert refused.exit_code == 1
    assert message in refused.stderr
    assert flag[0] in refused.stderr
    assert mi(file, "-x", "a", "-y", "b", *flag).exit_code == 0


@pytest.mark.parametrize(
    ("content", "options", "code", "message"),
    [
        (CLEAN, ["--given", "specie"], 2, "Did you mean 'species'"),
        (CLEAN, ["--estimator", "kgs"], 2, "estimator must be one of"),
        (CLEAN, ["--estimator", "ksg", "-k", 0], 2, "k must be at least 1"),
        (CLEAN, ["--encoding", "klingon"], 2, "not a known encoding"),
        (CLEAN, ["--estimator", "ksg", "-k", 500], 1, "too few rows"),
        (CLEAN.replace("39.5", "inf"), [], 1, "'bill_length_mm') has an infinite value"),
        (CLEAN.replace("39.5", "39,5", 1), [], 1, "line 3 has 5 cells"),
        (CLEAN.replace("Gentoo", '"Gentoo', 1), [], 1, "never closed"),
        (CLEAN.replace("Gentoo", '"Gentoo', 2), [], 1, "closed rows later"),
        (FRAME.to_string(index=False, na_rep=""), [], 1, "line 5 has 1 cells"),
        (CLEAN.replace("sex", "body_mass_g"), [], 1, "2 columns are named"),
        (HEADER, [], 1, "too few rows"),
        ("", [], 1, "holds no table"),
        (bytes(range(256)) * 9, [], 1, "not delimited text"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_failures_name_the_cause_and_leave_the_output_whole(saved, content, options, code, message):
    output = saved("earlier result", "out.json")
    run = mi(saved(content), *PAIR, *options, "-o", output)
    assert (run.exit_code, run.stdout) == (code, "")
    assert message in run.stderr
    assert output.read_text() == "earlier result"


def test_output_files(saved, tmp_path):
    file = saved(CLEAN)
    assert mi(file, *PAIR, "-o", tmp_path / "out.csv").stdout == ""
    assert pd.read_csv(tmp_path / "out.csv").value[0] == pytest.approx(EXPECTED)
    assert mi(file, *PAIR, "-o", file).exit_code == 2
    assert file.read_text() == CLEAN
    assert "No such file" in mi(tmp_path / "absent.csv", *PAIR).stderr


def test_names_stay_text(saved):
    formula, markup = "=1+1", "[red]a\x1b[2J"
    file = saved(CLEAN.replace("bill_length_mm", formula).replace("body_mass_g", markup))
    table, sheet = (mi(file, "-x", formula, "-y", markup, "--format", f) for f in ("table", "csv"))
    assert r"[red]a\x1b[2J" in table.stdout
    assert "\x1b" not in table.output + sheet.output
    assert sheet.stdout.splitlines()[1].startswith("'=1+1,")


def test_help_does_not_wait_for_numba():
    program = (
        "import sys, mutuality.cli.app; print('numba' in sys.modules or 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


@pytest.mark.parametrize(("label", "n"), [("row", 40), ("total", 41)])
def test_a_row_of_totals_is_left_out_unless_others_have_that_label(tmp_path, label, n):
    rows = [f"{label},{i},{i * i % 17}" for i in range(40)]
    (path := tmp_path / "table.csv").write_text("\n".join(["name,a,b", *rows, "Total,780,320"]))
    result = CliRunner().invoke(app, ["mi", str(path), "-x", "a", "-y", "b", "--format", "json"])
    assert json.loads(result.stdout)["n"] == n


def test_synergy_gives_either_measure():
    def run(*arguments):
        return CliRunner().invoke(app, ["synergy", str(PENGUINS), "--format", "json", *arguments])

    three = json.loads(run("-x", "species", "-y", "sex", "-z", "body_mass_g").stdout)
    assert (
        three["value"]
        == mu.interaction_information(FRAME.species, FRAME.sex, FRAME.body_mass_g).value
    )
    whole = json.loads(run("--columns", "species,sex,body_mass_g").stdout)
    assert whole["value"] == pytest.approx(-three["value"], abs=0.05)
    assert run("-x", "sex").exit_code == 2
