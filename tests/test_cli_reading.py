"""No row vanishes, no cell is misread, and time is found, however a file is written."""

import bz2
import gzip
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet
from xopen import xopen

from mutuality.cli.job import Job
from mutuality.cli.options import Shared
from mutuality.data.values import as_floats
from tests.test_cli_tables import records, run

N = 120
X, NOISE = np.random.default_rng(0).normal(size=(2, N)).round(3)
FRAME = pd.DataFrame({"g": np.resize(list("abc"), N), "x": X, "y": np.roll(X, 3) + NOISE / 4})
FRAME = FRAME.round(3)
DAYS = pd.date_range("2023-01-01", periods=N)
SEPARATORS = [",", ";", "\t", " "]


def text_of(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


@pytest.fixture
def read(tmp_path):
    """The columns that a job on all of them would get, and its notes."""

    def read(content, name="table.csv", **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        job = Job(Shared(tmp_path / name, **options), [], excluded=[])
        return pd.DataFrame(job.features), " ".join(job.notes)

    return read


def assert_same(found, expected=FRAME):
    assert found.to_dict("list") == expected.to_dict("list")


def with_column(cells, rows=N):
    return text_of(pd.DataFrame({"v": np.resize(cells, rows), "x": np.resize(X, rows)}))


@pytest.mark.parametrize("sep", SEPARATORS)
@pytest.mark.parametrize(
    ("place", "rows", "note"),
    [
        (N + 1, ["# exported 2024"], "1 comment(s)"),
        (50, ["// paused|2024|resumed", "% a|b|c|d"], "2 comment(s)"),
        (N + 1, ["TOTAL|3|4", "Mean:|1|2", "SD|1|1"], "3 row(s) of totals"),
        (N + 1, ["n|9|9", "Average|0|0", "Std. Dev.|1|1", "75%|1|1"], "4 row(s) of totals"),
        (1, ["text|mm|m3/s"], "1 row(s) of units"),
        (50, ["g|x|y"], "1 repeat(s) of the header"),
        (50, ["", "||"], "2 empty row(s)"),
        (0, ["# made by hand", "Results"], "2 line(s) above"),
    ],
)
def test_a_row_that_is_no_data_is_left_out_and_counted(read, sep, place, rows, note):
    lines = text_of(FRAME, sep=sep).splitlines()
    lines[place:place] = [row.replace("|", sep) for row in rows]
    found, notes = read("\n".join(lines))
    assert_same(found)
    assert f"Left out {note}" in notes
    assert len(read(None, keep_rows=True)[0]) == N + len(rows) * (place > 0)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}], ids=str)
@pytest.mark.parametrize("labels", [["Summe"], ["合计"], [""], ["Total", "Total"]], ids=str)
def test_totals_are_left_out_whatever_they_are_called(read, labels, options):
    totals = pd.DataFrame({"g": labels, "x": FRAME.x.sum(), "y": FRAME.y.sum()}).round(3)
    found, notes = read(text_of(pd.concat([FRAME, totals]), **options))
    assert_same(found)
    assert f"{len(labels)} row(s) of totals" in notes


@pytest.mark.parametrize("sep", SEPARATORS)
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    "label", ["Subtotal", "TOTAL:", "{} Total", "Sub-total {}", "# {}", "//{}"]
)
def test_subtotals_and_rows_commented_out_are_left_out(read, label, place, sep):
    table = FRAME.sort_values("g")
    table.insert(1 - place, "site", "north")
    parts = [
        pd.concat([part, part[:1].assign(g=label.format(name), x=99.0)])
        for name, part in table.groupby("g")
    ]
    found, notes = read(text_of(pd.concat([*parts, table]), sep=sep))
    assert_same(found, pd.concat([table, table]))
    assert "3 row(s) of totals, statistics or data commented out, the first on line 42" in notes
    assert len(read(None, keep_rows=True)[0]) == 2 * N + 3


@pytest.mark.parametrize("label", ["#s7", "% change", "total protein", "mean age"])
def test_a_mark_that_may_be_part_of_a_label_keeps_its_row_with_a_note(read, label):
    table = FRAME.assign(g=[label if row == 50 else f"p{row}" for row in range(N)])
    found, notes = read(text_of(table))
    assert_same(found, table)
    assert "line 52. To leave them out, use --drop-rows" in notes
    assert_same(read(None, keep_rows=False)[0], table.drop(50))


@pytest.mark.parametrize("row", [0, N - 1])
@pytest.mark.parametrize("name", ["Max", "Min", "SD", "N"])
def test_a_name_by_itself_is_no_summary(read, name, row):
    table = FRAME.assign(g=[name if other == row else f"p{other}" for other in range(N)])
    assert len(read(text_of(table))[0]) == N
    assert len(read(text_of(FRAME) + f"Mean,0,0\n{name},1,1\n")[0]) == N


@pytest.mark.parametrize("levels", [["min", "max", "mean"], ["male", "female", "total"]], ids=str)
def test_a_summary_that_is_a_common_label_is_data(read, levels):
    for labels in (np.resize(levels, N), np.repeat(levels, [50, 30, 40])):
        assert_same(read(text_of(FRAME.assign(g=labels)))[0], FRAME.assign(g=labels))


def with_summaries(table, name, sum_up, by=None):
    """Each group of rows, and below it its summary."""
    groups = [part for _, part in table.groupby(by)] if by else [table]
    rows = (part[["x", "y"]].agg([sum_up]).round(3).assign(g=name) for part in groups)
    return pd.concat([one for pair in zip(groups, rows, strict=True) for one in pair])


@pytest.mark.parametrize("step", [1, -1], ids=["below", "above"])
@pytest.mark.parametrize("name", ["Välisumma", "a", ""])
@pytest.mark.parametrize(("by", "sum_up"), [(None, "sum"), ("g", "sum"), ("g", "mean")])
def test_sums_and_means_are_known_by_their_numbers(read, by, name, sum_up, step):
    table = FRAME.sort_values("g")
    found, notes = read(text_of(with_summaries(table, name, sum_up, by)[::step]))
    assert_same(found, table[::step])
    assert f"Left out {3 if by else 1} row(s) of totals" in notes


@pytest.mark.parametrize("step", [1, -1], ids=["below", "above"])
def test_one_rounded_mean_may_be_chance_unless_its_label_agrees(read, step):
    found, notes = read(text_of(with_summaries(FRAME, "Mittel", "mean")[::step]))
    assert (len(found), "--drop-rows" in notes) == (N + 1, True)
    assert_same(read(None, keep_rows=False)[0], FRAME[::step])
    assert_same(read(text_of(with_summaries(FRAME, "mean of all", "mean")))[0])


def test_the_centre_of_a_design_is_data(read):
    corners = 100 + 100 * (np.arange(16)[:, None] >> np.arange(4) & 1)
    design = pd.DataFrame([*corners, [150] * 4]).add_prefix("v").assign(y=X[:17])
    assert_same(read(text_of(design))[0], design)


@pytest.mark.parametrize("n", [N, 25_000])
def test_the_sum_of_a_sparse_or_long_table(read, n):
    table = pd.DataFrame(np.random.default_rng(n).poisson(0.2, (n, 2)), columns=["x", "y"])
    assert_same(read(text_of(with_summaries(table, "Summe", "sum")))[0][["x", "y"]], table)


@pytest.mark.parametrize("rows", [[50], [20, 21, 70, N - 1]], ids=["lone", "recurring"])
@pytest.mark.parametrize("label", ["mean", "sum", "total"])
def test_a_word_for_a_summary_inside_the_table_keeps_its_row(read, label, rows):
    table = FRAME.assign(g=np.where(np.isin(range(N), rows), label, FRAME.g))
    found, notes = read(text_of(table))
    assert_same(found, table)
    assert "--drop-rows" in notes


@pytest.mark.parametrize("row", ["ERR,ERR", "offline,", "timeout"])
def test_words_in_place_of_a_reading_keep_their_step(read, row):
    lines = text_of(FRAME[["x", "y"]]).splitlines()
    lines.insert(51, row)
    found, notes = read("\n".join(lines))
    assert_same(found.drop(50), FRAME[["x", "y"]])
    assert found.loc[50].isna().all()
    assert "on line 52" in notes


def test_rows_of_words_do_not_make_labels_of_scores(read):
    rows = [f"{row % 3},{row % 5}" if row % 20 != 9 else "ERR,ERR" for row in range(N)]
    found = read("\n".join(["a,b", *rows]))[0]
    assert (len(found), found.a.count(), set(found.a.dropna())) == (N, N - 6, {0, 1, 2})


@pytest.mark.parametrize("units", ["-,m,kg", "(name),(feet),(stone)", "text,m/s,°C"])
def test_commented_units_are_no_names(read, units):
    assert_same(read(f"# g,x,y\n# {units}\n" + text_of(FRAME, header=False))[0])


def test_points_that_may_group_thousands_are_noted(read):
    assert "--decimal ," in read("a;b\n840;1.084\n1.519;990\n700;2.300\n")[1]
    assert read(None, decimal=",")[0].a.tolist() == [840, 1519, 700]


def test_subtotals_within_subtotals(read):
    table = FRAME.sort_values("g").assign(part=np.arange(N) // 10)
    parts = [
        pd.concat(
            [with_summaries(one, "Summe", "sum", "part"), with_summaries(one, "Σ", "sum")[-1:]]
        )
        for _, one in table.groupby("g")
    ]
    report = pd.concat([*parts, with_summaries(table, "Gesamt", "sum")[-1:]])
    assert_same(read(text_of(report[["g", "x", "y"]]))[0], table[["g", "x", "y"]])


def test_a_block_of_statistics_in_another_language(read):
    block = FRAME[["x", "y"]].describe().round(3).assign(g=list("абвгдежз"))
    assert_same(read(text_of(pd.concat([FRAME, block]), sep=";", decimal=","))[0])


@pytest.mark.parametrize("n", [12, 30, 400])
def test_rows_that_add_up_by_chance_are_data(read, n):
    rng = np.random.default_rng(n)
    for values in (
        np.arange(n)[:, None] * [1, 1, 2],
        2 ** np.arange(n % 19)[:, None] * [1, 1, 0.5],
        rng.integers(1, 6, (n, 6)),
        rng.poisson(0.3, (n, 2)),
        rng.normal(size=(n // 3, 3)).round(3).repeat(3, axis=0)[:n],
    ):
        assert len(read(text_of(pd.DataFrame(values).add_prefix("v")))[0]) == len(values)


def test_a_grade_named_average_is_data(read):
    table = FRAME.assign(g=np.resize(["poor", "fair", "good", "best", "average"], N))
    assert_same(read(text_of(table))[0], table)


@pytest.mark.parametrize("gap", ["", "NA"])
def test_a_row_with_only_its_name_keeps_its_step(read, gap):
    table = FRAME.assign(g=[f"p{row}" for row in range(N)])
    table.loc[50, ["x", "y"]] = np.nan
    assert read(text_of(table, na_rep=gap))[0].g.tolist() == table.g.tolist()


def test_units_inside_joined_files_are_left_out(read):
    part = text_of(FRAME).replace("\n", "\n,mm,kg\n", 1)
    assert_same(read(part * 4)[0], pd.concat([FRAME] * 4))


def test_a_row_that_an_unquoted_comma_has_shifted_is_refused(read):
    lines = text_of(FRAME[["g", "x"]]).splitlines()
    lines.insert(50, "Smith, J,1.5")
    with pytest.raises(ValueError, match="line 51 has 3 cells"):
        read("\n".join(lines))


@pytest.mark.parametrize("n_filled", [10, 110])
def test_rows_may_omit_their_last_empty_cells(read, n_filled):
    table = FRAME.assign(z=np.where(np.arange(N) < n_filled, NOISE, np.nan))
    pd.testing.assert_frame_equal(read(text_of(table).replace(",\n", "\n"))[0], table)


def test_more_details_above_the_table_than_rows_in_it(read):
    assert_same(read("".join(f"key{i},{i}\n" for i in range(200)) + text_of(FRAME))[0])


def test_the_last_opening_comment_may_be_the_header(read):
    assert_same(read("# by me, in May, 2024\n# by you, too, later\n# " + text_of(FRAME))[0])


def test_small_counts_that_add_up_by_chance_are_data(read):
    assert len(read("a,b\n" + "0,0\n" * 20 + "1,0\n0,1\n1,1\n")[0]) == 23


@pytest.mark.parametrize("place", [1, 50, N + 1])
@pytest.mark.parametrize("row", ["a,n.d.,n.d.", "a,,"])
def test_a_known_label_keeps_a_row_without_numbers(read, row, place):
    lines = text_of(FRAME).splitlines()
    lines.insert(place, row)
    assert_same(read("\n".join(lines))[0].drop(place - 1))


@pytest.mark.parametrize("sep", SEPARATORS)
@pytest.mark.parametrize("copies", [1, 10], ids=["short", "long"])
def test_closing_remarks_of_any_width_are_left_out_but_a_ragged_row_is_refused(read, sep, copies):
    table = pd.concat([FRAME] * copies)
    found, notes = read(text_of(table, sep=sep) + "Source:|A|B|C|and|D\n".replace("|", sep))
    assert_same(found, table)
    assert f"remarks, the first on line {len(table) + 2}" in notes
    with pytest.raises(ValueError, match=f"line {len(table) + 2} has 4 cells"):
        read(text_of(table, sep=sep) + "a|1|2|3\n".replace("|", sep))


@pytest.mark.parametrize("lines", [2, 2000], ids=["short", "long"])
def test_a_last_cell_over_several_lines_is_read_and_noted(read, lines):
    table = pd.concat([FRAME[["x", "y", "g"]]] * 10)
    table.iloc[-1, -1] = "\n".join(["a line"] * lines)
    found, notes = read(text_of(table))
    assert_same(found[["x", "y"]], table[["x", "y"]])
    assert f"1 row(s) run over several lines, the first from line {len(table) + 1}" in notes


def test_commas_that_may_be_decimal_marks_between_spaces_are_asked_about(read):
    with pytest.raises(ValueError, match="--sep"):
        read(text_of(FRAME[["x", "y"]], sep=" ", decimal=",", header=False))
    assert read(None, sep=" ")[0]["1"].tolist() == X.tolist()


def test_a_header_that_is_too_narrow_is_refused(read):
    with pytest.raises(ValueError, match="line 2 has 3 cells, but the table has 1"):
        read("Results\n" + text_of(FRAME, header=False) + "# the end\n", skip=0)


def test_details_that_look_like_data_are_asked_about(read):
    with pytest.raises(ValueError, match="--skip 2"):
        read("Place,52.1,13.4\nHeight,30,2\n" + text_of(FRAME))
    assert_same(read(None, skip=2)[0])


@pytest.mark.parametrize("sep", SEPARATORS)
@pytest.mark.parametrize("comment", ["##key=value", "#made, by; me"])
def test_any_number_of_opening_comments(read, comment, sep):
    assert_same(read(f"{comment}\n" * 300 + text_of(FRAME, sep=sep))[0])


@pytest.mark.parametrize("labels", [["% up"], ["% up", "down"], ["#fff", "red"]], ids=str)
def test_a_header_and_first_row_that_both_start_like_comments(read, labels):
    table = FRAME.assign(g=np.resize(labels, N)).rename(columns={"g": "% of all"})
    assert_same(read(text_of(table, sep=";"))[0], table)


@pytest.mark.parametrize("sep", SEPARATORS)
@pytest.mark.parametrize(
    "labels",
    [
        ["# of visits", "% change", "cost"],
        ["#FFFFFF", "#000000", "#ABCDEF"],
        ["//a", "%b", "#c"],
        ["Na", "K", "Nan", "Null"],
        ["1_11", "11_1", "1_2"],
        ["038.9", "38.9", "1.5"],
        ["1.1", "1.10", "1.2"],
        ["1E2", "10E1", "2E3"],
        [f"{code:0{width}}" for code in range(1, 21) for width in (3, 4)],
        [str(10**18 + code) for code in range(60)],
        [*map(str, range(1, 23)), "X"],
        ["1 Main St,\nLeeds, UK", 'the "Ship",\nHull, UK', "none"],
    ],
    ids=lambda labels: labels[0],
)
def test_labels_stay_apart_and_keep_their_rows(read, labels, sep):
    found, _ = read(text_of(FRAME.assign(g=np.resize(labels, N)), sep=sep))
    codes, is_category = as_floats(found.g.to_numpy(), "g", False)
    assert_same(found[["x", "y"]], FRAME[["x", "y"]])
    assert (is_category, len(set(codes))) == (True, len(labels))
    assert np.isfinite(codes).all()


@pytest.mark.parametrize("cells", [["3", "3.0", "4"], ["01", "02", "10"], ["-0.0", "0.0", "1.5"]])
def test_other_spellings_of_a_number_are_numbers(read, cells):
    assert read(with_column(cells))[0].v.tolist() == np.resize(cells, N).astype(float).tolist()


def test_codes_can_be_declared_numbers(read):
    found, notes = read(with_column(["0.5", "0.50", "2"]))
    assert "--numeric" in notes
    assert set(read(None, numeric=["v"])[0].v) == {0.5, 2} != set(found.v)


@pytest.mark.parametrize(
    "others", [["EU", "AS"], list(map(str, X[:59]))], ids=["labels", "numbers"]
)
def test_gaps_are_counted(read, others):
    found, notes = read(with_column(["NA", *others]))
    assert found.v.isna().sum() == N / (len(others) + 1)
    assert f"{found.v.isna().sum()} of 'NA'" in notes


def test_declared_labels_keep_what_looks_like_a_gap_unless_they_are_numeric_codes(read):
    assert read(with_column(["NA", "EU", "-"]), categorical=["v"])[0].v.notna().all()
    assert read(None, categorical=["v"], missing=["NA"])[0].v.isna().sum() == N / 3
    assert read(with_column(["NA", "1", "2"]), categorical=["v"])[0].v.isna().sum() == N / 3


def test_a_late_cell_decides_the_type_as_an_early_one_does(read):
    cells = [*map(str, range(100, 3100)), "0100", "0100", "100"]
    for order in (cells, cells[::-1]):
        assert read(with_column(order, len(cells)))[0].v.nunique() == 3001


@pytest.mark.parametrize(("low", "high"), [("<0.5", ">2"), ("< 0.5", "≥2"), ("<LOD", ">ULOQ")])
def test_values_beyond_a_limit_are_tied_at_that_end(read, low, high):
    amount = np.exp(X)
    is_low, is_high = amount < 0.5, amount > 2
    found, notes = read(with_column(np.where(is_low, low, np.where(is_high, high, amount))))
    assert ((found.v == found.v.min()) == is_low).all()
    assert ((found.v == found.v.max()) == is_high).all()
    assert f"{is_low.sum() + is_high.sum()} cell(s) like" in notes


@pytest.mark.parametrize("spell", ["{h}:{m:02}:00", "{h}:{m:02}", "{d} days {r:02}:{m:02}:00"])
def test_durations_may_be_longer_than_a_day(read, spell):
    cells = [spell.format(h=h, m=h % 60, d=h // 24, r=h % 24) for h in range(N)]
    minutes = read(with_column(cells))[0].v.dt.total_seconds() / 60
    assert minutes.tolist() == [60 * h + h % 60 for h in range(N)]


@pytest.mark.parametrize(
    "pattern",
    ["%Y/%m/%d", "%d/%m/%y", "%d-%b-%y", "%B %d, %Y", "%a %b %d %H:%M:%S %Y", "%m/%d/%Y %I:%M %p"],
)
def test_dates_are_read_exactly(read, pattern):
    assert read(with_column(DAYS.strftime(pattern)))[0].v.tolist() == DAYS.tolist()


@pytest.mark.parametrize("pattern", ["%y-%m-%d", "%y/%m/%d", "%y.%m.%d %H:%M"])
def test_a_short_year_that_may_come_first_is_asked_about(read, pattern):
    with pytest.raises(ValueError, match="--dates ymd"):
        read(with_column(DAYS.strftime(pattern)))
    assert read(None, dates="ymd")[0].v.tolist() == DAYS.tolist()


@pytest.mark.parametrize("zone", ["%z", " %z", " %Z", " GMT%z"])
@pytest.mark.parametrize("day", ["%Y-%m-%dT", "%d.%m.%Y "])
def test_a_change_of_clocks_repeats_no_hour(read, day, zone):
    hours = pd.date_range("2023-10-27", periods=N, freq="h", tz="Europe/Berlin")
    found = read(with_column(hours.strftime(f"{day}%H:%M{zone}")))[0]
    assert found.v.tolist() == hours.tz_convert(None).tolist()


@pytest.mark.parametrize("sep", SEPARATORS)
def test_labels_without_a_header_keep_all_rows(read, sep):
    votes = pd.DataFrame({"1": np.where(X > 0, "y", "n"), "2": np.where(NOISE > 0, "y", "n")})
    found, notes = read(text_of(votes, header=False, sep=sep))
    assert_same(found, votes)
    assert "--skip 0" in notes
    assert len(read(None, skip=0)[0]) == N - 1


@pytest.mark.parametrize(
    "names",
    [["c", "2019", "2020"], ["c", "1990", "2005"], ["0", "1", "2"], ["c", "431.9", "400.5"]],
)
def test_numbers_that_may_be_names_are_asked_about(read, names):
    table = FRAME.assign(g=NOISE) if names[0] == "0" else FRAME
    with pytest.raises(ValueError, match=r"--skip 0.* --no-header"):
        read(text_of(table, header=names))
    assert list(read(None, skip=0)[0]) == names
    assert len(read(None, no_header=True)[0]) == N + 1


@pytest.mark.parametrize(
    "names",
    [["5nm", "10nm", "20nm"], ["#", "x", "y"], ["% of all", "x", "y"]],
)
def test_a_header_that_is_much_like_data_or_a_comment(read, names):
    table = FRAME.assign(g=NOISE).set_axis(names, axis=1)
    assert_same(read(text_of(table))[0], table)


@pytest.mark.parametrize(
    "options", [{}, {"index_label": "Unnamed: 0"}, {"index_label": False, "sep": " "}], ids=str
)
def test_row_numbers_are_no_variable(read, options):
    found, notes = read(text_of(FRAME, index=True, **options))
    assert_same(found)
    assert "only names the rows" in notes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16-le", "cp1251", "shift_jis"])
def test_a_named_encoding_is_used(read, encoding):
    table = FRAME.rename(columns={"g": "вид"})
    assert_same(read(text_of(table).encode(encoding), encoding=encoding)[0], table)
    with pytest.raises(ValueError, match="--encoding utf-32"):
        read(None, encoding="utf-32")


def zipped(path, content):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("folder/table.csv", content)


PACKERS = {
    "t.csv.GZ": lambda path, content: path.write_bytes(gzip.compress(content)),
    "t.csv.bz2": lambda path, content: path.write_bytes(bz2.compress(content)),
    "t.tsv.xz": lambda path, content: path.write_bytes(lzma.compress(content)),
    "t.zst": lambda path, content: path.write_bytes(pa.compress(content, "zstd", asbytes=True)),
    "t.zip": zipped,
}


@pytest.mark.parametrize("name", PACKERS)
def test_packed_text_is_read_if_it_is_whole(read, tmp_path, name):
    PACKERS[name](tmp_path / name, text_of(FRAME).encode())
    assert_same(read(None, name)[0])
    with pytest.raises(ValueError, match="cannot be unpacked"):
        read((tmp_path / name).read_bytes()[:-30], name)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("t.sav", "SPSS"), ("t.RDS", "R data"), ("t.json.gz", "JSON"), ("t.tar.gz", "tar")],
)
def test_a_format_that_is_not_read_is_named(read, name, kind):
    with pytest.raises(ValueError, match=f"{kind}.* not read"):
        read(text_of(FRAME), name)


def test_details_of_an_export_are_no_header(read):
    assert_same(read("Station,Palmer,south\n\n" + text_of(FRAME))[0])
    assert_same(read("Rate,1000\nChannels,2\n" + text_of(NUMBERS))[0], NUMBERS)
    assert_same(read("A title of five words\n" + text_of(FRAME, sep=" "))[0])


@pytest.mark.parametrize("codes", [[3, 1, 2], ["0.5", "NA", "2"]])
@pytest.mark.parametrize("ending", ["parquet", "feather"])
def test_a_saved_categorical_stays_labels(read, tmp_path, ending, codes):
    table = FRAME.assign(g=pd.Categorical(np.resize(codes, N)))
    getattr(table, f"to_{ending}")(tmp_path / f"t.{ending}")
    assert set(read(None, f"t.{ending}")[0].g.dropna()) == set(map(str, codes)) - {"NA"}


def test_repeated_names_in_parquet(read, tmp_path):
    parquet.write_table(pa.table([X, NOISE], ["a", "a"]), tmp_path / "t.parquet")
    assert_same(read(None, "t.parquet")[0], pd.DataFrame({"a": X, "a (column 2)": NOISE}))


NUMBERS = FRAME[["x", "y"]].set_axis([f"S{row}" for row in range(N)])
TURNED = {
    "samples.tsv": (lambda path: NUMBERS.T.to_csv(path, sep="\t", index_label="gene"), NUMBERS),
    "from R.txt": (lambda path: NUMBERS.T.to_csv(path, sep=" ", index_label=False), NUMBERS),
    "mixed.csv": (lambda path: FRAME.T.to_csv(path, header=False), FRAME),
    "numbered.csv": (FRAME.T.to_csv, FRAME),
    "t.xlsx": (FRAME.T.to_excel, FRAME),
    "t.parquet": (NUMBERS.T.to_parquet, NUMBERS),
    "bare.txt": (lambda path: np.savetxt(path, NUMBERS.T), NUMBERS.set_axis(["1", "2"], axis=1)),
    "t.npy": (lambda path: np.save(path, NUMBERS.T), NUMBERS.set_axis(["1", "2"], axis=1)),
}


@pytest.mark.parametrize("name", TURNED)
def test_variables_in_rows(read, tmp_path, name):
    write, expected = TURNED[name]
    write(tmp_path / name)
    assert_same(read(None, name, transpose=True, no_header=name == "bare.txt")[0], expected)


def test_rows_without_names_are_noted(read):
    assert "--no-header" in read(text_of(NUMBERS.T, header=False), transpose=True)[1]


SERIES = FRAME[["x", "y"]].assign(t=DAYS).drop(range(20, 100, 9))[::-1]  # newest first, with skips
HOURLY = DAYS[12] + (SERIES.t - DAYS[0]) / 24
TIMED = {
    "footer.csv": lambda path: path.write_text(text_of(SERIES) + "Source: a survey\n# the end\n"),
    "units.csv": lambda path: path.write_text(text_of(SERIES).replace("\n", "\n-,-,\n", 1)),
    "compact.csv": lambda path: SERIES.to_csv(path, date_format="%Y%m%d"),
    "no time.csv": lambda path: path.write_text(text_of(SERIES) + "1,2,\n"),
    "apart.csv": lambda path: SERIES.assign(t=HOURLY.dt.date, at=HOURLY.dt.time).to_csv(path),
    "index.parquet": lambda path: SERIES.set_index("t").rename_axis(None).to_parquet(path),
    "periods.parquet": lambda path: SERIES.set_index("t").to_period("D").to_parquet(path),
    "elapsed.parquet": lambda path: (
        SERIES[["x", "y"]].set_axis(SERIES.t - DAYS[0]).to_parquet(path)
    ),
    "text.parquet": lambda path: SERIES.astype({"t": str}).to_parquet(path),
    "days.feather": lambda path: SERIES.assign(t=SERIES.t.dt.date).to_feather(path),
    "t.xlsx": SERIES.to_excel,
}


@pytest.mark.parametrize("name", TIMED)
def test_time_is_found_wherever_it_is(tmp_path, name):
    TIMED[name](tmp_path / name)
    SERIES[::-1].to_csv(tmp_path / "clean.csv", index=False)
    scan = "-x", "x", "-y", "y", "--lags", "-3:3:6", "--estimator", "gaussian"
    found, clean = (records("lags", tmp_path / file, *scan) for file in (name, "clean.csv"))
    assert found.equals(clean)
    assert found.value[1] > 1 > found.value[0]


@pytest.mark.parametrize("name", ["out.tsv", "out.TSV.gz", "out.csv.xz", "out.json.gz"])
def test_the_output_follows_its_ending(tmp_path, name):
    run("matrix", "-", "--estimator", "ksg", "-o", tmp_path / name, input=text_of(FRAME))
    with xopen(tmp_path / name, threads=0) as file:
        sep = "," if "csv" in name else "\t"
        found = pd.DataFrame(json.load(file)) if "json" in name else pd.read_csv(file, sep=sep)
    assert found.n.tolist() == [N] * 3


@pytest.mark.parametrize("name", ["out.feather", "out.csv.zip", "out.ods"])
def test_an_output_that_would_not_be_what_its_ending_says_is_refused(tmp_path, name):
    assert "-o writes text" in run("matrix", "-", "-o", tmp_path / name, code=2).stderr
