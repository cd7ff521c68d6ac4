"""Markdown output, ready to paste into the docs."""


def print_table(header, rows):
    print()
    for cells in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
