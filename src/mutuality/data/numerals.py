"""Numbers as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

_DECORATION = str.maketrans({"−": "-"} | dict.fromkeys("%$€£¥₹₩₽₺₪'’ "))  # noqa: RUF001
_NUMBER = {
    mark: re.compile(
        rf"""[+-]? ( ( \d+ | [1-9]\d?\d? (\{group}\d\d\d)+ ) (\{mark}\d*)?
                   | \{mark}\d+ | inf(inity)? )
             (e[+-]?\d+)?""",
        re.IGNORECASE | re.ASCII | re.VERBOSE,
    )
    for mark, group in (".,", ",.")
}
_ACCOUNTING = re.compile(r"\((.+)\)|(.+)-")  # two ways to write a negative number
_UNIT = re.compile(r"(?<=\d)\s*[^\W\d]\D*$|\s*°\D*$")
_BOUND = re.compile(r"([<≤>≥])=?\s*(.+)")
_CODE = re.compile(r"\d+([.E]\d+)?")
_LEADING_ZERO = re.compile(r"0\d")

LARGEST_EXACT_INTEGER = 2**53


def number(cell: str, mark: str) -> float | None:
    """`mark` is the decimal mark. The other of point and comma may group thousands."""
    if not _NUMBER[mark].fullmatch(cell):
        cell = unicodedata.normalize("NFKC", cell).translate(_DECORATION)
        if negative := _ACCOUNTING.fullmatch(cell):
            cell = f"-{negative[1] or negative[2]}"
        if not _NUMBER[mark].fullmatch(cell):
            return None
    return float(cell.replace(",", "") if mark == "." else cell.replace(".", "").replace(",", "."))


def number_either_way(cell: str) -> float | None:
    """With a decimal point, or else with a decimal comma."""
    value = number(cell, ".")
    return number(cell, ",") if value is None else value


def unit_of(cell: str) -> str | None:
    """What follows a number or a bound, under either mark: "" for nothing, None for no number."""
    unit = match[0] if (match := _UNIT.search(cell)) else ""
    bare = cell.removesuffix(unit).lstrip("<≤>≥= ")
    return unit if number_either_way(bare) is not None else None


def is_number(cell: str) -> bool:
    return unit_of(cell) == ""


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark under which more of the cells are numbers, or None if they do not tell."""
    lead = sum((number(cell, ".") is not None) - (number(cell, ",") is not None) for cell in cells)
    return None if lead == 0 else "." if lead > 0 else ","


def without_unit(cells: Collection[str]) -> dict[str, str]:
    """Each cell without its unit, as in "39.1 mm", if most of them have the same one."""
    units = Counter(match[0] for cell in cells if (match := _UNIT.search(cell)))
    unit = next((unit for unit, count in units.items() if 2 * count > len(cells)), "")
    return {cell: cell.removesuffix(unit) for cell in cells}


def beyond_limit(cell: str, mark: str, lowest: float, highest: float) -> float | None:
    """Half the limit further out, for "<0.03". The limit of "<LOD" is the last value measured."""
    if not (bound := _BOUND.fullmatch(cell)):
        return None
    side, extreme = (-1, lowest) if bound[1] in "<≤" else (1, highest)
    limit = extreme if bound[2].isalpha() else number(bound[2], mark)
    return None if limit is None else limit + side * (abs(limit) or 1) / 2


def merged_codes(
    numbers: Mapping[str, float], counts: Mapping[str, int], are_few: bool
) -> tuple[str, str] | None:
    """Two cells that are one number, but seem to be different codes.

    A slip of the hand does not recur. Among many values, 2.5 and 2.50 come from two exports.
    """
    seen: dict[tuple[float, bool], str] = {}
    for cell, value in numbers.items():
        is_long = abs(value) >= LARGEST_EXACT_INTEGER
        if (is_long or counts[cell] > 1) and _CODE.fullmatch(cell):
            twin = seen.setdefault((value, "." in cell), cell)  # 3 and 3.0 are the same
            if twin != cell and (is_long or are_few or any(map(_LEADING_ZERO.match, (twin, cell)))):
                return twin, cell
    return None
