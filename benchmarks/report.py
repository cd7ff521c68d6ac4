"""Reference values in; Markdown tables and pictures for the docs out."""

import csv
import itertools
from pathlib import Path

REFERENCE = Path(__file__).parent / "reference"
IMAGES = Path(__file__).parents[1] / "docs" / "images"


def read_reference(name):
    with (REFERENCE / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def print_table(header, rows):
    print()
    for cells in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def save_figure(figure, name):
    figure.savefig(IMAGES / name, dpi=90)
    print(f"\nDrew docs/images/{name}")
