import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import mutuality as mu
from mutuality.cli.app import app
from tests.test_cli import CLEAN, FRAME, PAIR, PENGUINS, spelled

EXPECTED = mu.pairwise(FRAME, estimator="ksg").to_dict()


def run(*arguments, code=0, **options):
    result = CliRunner().invoke(app, list(map(str, arguments)), **options)
    assert result.exit_code == code, result.output
    return result


def records(*arguments, **options):
    return pd.DataFrame(json.loads(run(*arguments, "--format", "json", **options).stdout))


def with_title(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="About")
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=2)
        book.sheets["Data"]["A1"] = "Palmer penguins"


WRITERS = {
    "plain.csv": lambda path: path.write_text(CLEAN),
    "commas.csv": lambda path: path.write_bytes(spelled(sep=";", decimal=",").encode("utf-16")),
    "spaces.txt.gz": lambda path: path.write_bytes(
        gzip.compress(spelled(sep=" ", na_rep="NA").encode())
    ),
    "empty columns.csv": lambda path: path.write_text(CLEAN.replace("\n", ",,\n")),
    "sentinel.csv": lambda path: path.write_text(spelled(na_rep="-200")),
    "plain.feather": FRAME.to_feather,
    "plain.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "title.xlsx": with_title,
    "plain.parquet": lambda path: FRAME.set_axis(FRAME.index * 2 + 1).to_parquet(path),
    "sentinel.parquet": lambda path: FRAME.fillna({"body_mass_g": -200}).to_parquet(path),
    "text.parquet": lambda path: pd.read_csv(io.StringIO(CLEAN), dtype=str).to_parquet(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_matrix(name, tmp_path):
    WRITERS[name](tmp_path / name)
    found = records("matrix", tmp_path / name, "--estimator", "ksg", "--missing", -200)
    for field in ("x", "y", "n"):
        assert found[field].tolist() == EXPECTED[field]
    assert found.value.tolist() == pytest.approx(EXPECTED["value"])


def test_an_array_has_numbered_columns(tmp_path):
    table = np.random.default_rng(0).normal(size=(100, 3)).cumsum(axis=1)
    np.save(tmp_path / "table.npy", table)
    found = records("rank", tmp_path / "table.npy", "--target", 3)
    assert found.feature.tolist() == ["2", "1"]
    assert found.value.tolist() == mu.rank_features(table[:, :2], table[:, 2]).values.tolist()


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "feather", "npy"])
def test_a_damaged_file_is_named(ending, tmp_path):
    (tmp_path / f"table.{ending}").write_text(CLEAN)
    assert f"table.{ending} is not a" in run("matrix", tmp_path / f"table.{ending}", code=1).stderr


def test_columns_can_be_chosen_excluded_and_given():
    chosen = records("matrix", PENGUINS, "--columns", "sex,island", "--columns", "YEAR", "--test")
    assert {*chosen.x, *chosen.y} == {"sex", "island", "year"}
    assert {"pvalue", "qvalue", "stderr"} < set(chosen)
    arguments = "--target", "sex", "--exclude", "species", "--given", "body_mass_g"
    assert list(records("rank", "-", *arguments, input=CLEAN).feature) == ["bill_length_mm"]
    assert "'species'" in run("matrix", PENGUINS, "--exclude", "speces", code=2).stderr


def test_a_stray_cell_does_not_turn_numbers_into_labels():
    result = run("rank", "-", "--target", "body_mass_g", input=CLEAN.replace("39.5", "3x.5", 1))
    assert "'3x.5' on line 3" in result.stderr
    assert "categories: species, sex." in result.stderr


@pytest.mark.parametrize("form", ["({})", "{}-"])
def test_accounting_negatives_are_numbers(form):
    def text(spell):
        rows = np.random.default_rng(0).normal(size=(100, 2)).cumsum(axis=1).round(2)
        return "a,b\n" + "".join(f"{spell(-a) if a < 0 else a},{b}\n" for a, b in rows)

    plain, spelt = (records("matrix", "-", input=text(one.format)) for one in ("-{}", form))
    assert spelt.equals(plain)


def test_select_and_its_picture(tmp_path):
    arguments = "--target", "species", "-n", 1, "--plot", tmp_path / "gains.svg"
    assert list(records("select", "-", *arguments, input=CLEAN).feature) == ["bill_length_mm"]
    assert "<svg" in (tmp_path / "gains.svg").read_text()
    assert ".png" in run("matrix", PENGUINS, "--plot", tmp_path / "m.txt", code=2).stderr


def test_names_stay_text_in_every_output(tmp_path):
    text = CLEAN.replace("species", "=1+1").replace("sex", "[red]$^$\x1b[2J")
    run("matrix", "-", "-o", tmp_path / "m.csv", "--plot", tmp_path / "m.png", input=text)
    assert "'=1+1" in {row[0] for row in csv.reader((tmp_path / "m.csv").read_text().splitlines())}
    assert r"[red]$^$\x1b[2J" in run("matrix", "-", input=text).stdout


def test_one_pair_gets_an_interval_and_a_test():
    found = json.loads(
        run(
            "mi",
            PENGUINS,
            *PAIR,
            "--interval",
            "--test",
            "--resamples",
            99,
            "--groups",
            "species",
            "--format",
            "json",
        ).stdout
    )
    assert found["low"] < found["value"] - found["stderr"] < found["high"]
    assert (found["pvalue"], found["null"]) == (0.01, "permutation within groups")
