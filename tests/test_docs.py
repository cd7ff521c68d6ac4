"""The manual's commands and tables are true. pytest runs its Python examples as doctests."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import mutuality as mu
from mutuality import limits
from mutuality.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def blocks(language):
    return [
        b for page in PAGES.values() for b in re.findall(f"```{language}\n(.*?)```", page, re.S)
    ]


COMMANDS = dict(
    example.split("\n", 1) for block in blocks("console") for example in block.split("$ ")[1:]
)


@pytest.mark.parametrize("command", sorted(COMMANDS))
def test_a_command_prints_what_the_page_shows(command, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, shlex.split(command)[1:])
    assert (result.exit_code, result.stdout) == (0, COMMANDS[command])


def test_every_python_example_is_a_doctest():
    assert all(block.startswith(">>> ") for block in blocks("python"))


def test_the_reference_has_every_public_name():
    assert all(f"::: mutuality.{name}" in PAGES["api.md"] for name in mu.__all__)


@pytest.mark.parametrize(
    "name",
    [
        "ROWS",
        "COLUMNS",
        "CELLS",
        "DIMENSIONS",
        "NEIGHBOURS",
        "RESAMPLES",
        "LAGS",
        "DEPENDENT_PAIRS",
        "GIVEN",
        "PARENT_LAG",
        "MAP_CELLS",
        "MAP_TARGETS",
        "SYNERGY_COLUMNS",
    ],
)
def test_the_stated_limits_are_the_real_ones(name):
    assert re.search(rf"\| {getattr(limits, name):,},? ", PAGES["limits.md"])


def test_the_citation_and_the_changelog_name_this_version():
    assert f"version: {mu.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"## {mu.__version__}\n" in (ROOT / "CHANGELOG.md").read_text("utf-8")
