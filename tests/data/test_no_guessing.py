"""A file is read right, or refused with advice that leads to the right reading."""

import ast
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import qrc_qiskit as qrc
from qrc_qiskit.cli import app
from qrc_qiskit.data import read_columns, suited_options
from qrc_qiskit.errors import InputError, MissingColumnError

Y = (100 + 10 * np.sin(np.arange(24))).round(2).tolist()
BIG = [round(10 * value, 1) for value in Y]
DAYS = pd.date_range("2020-01-01", periods=48).strftime("%Y-%m-%d").tolist()
MONTHS = pd.date_range("2015-01-01", periods=24, freq="MS")
SHOPS = ["north"] * 24 + ["south"] * 24


def table(header, *columns, separator=","):
    rows = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    return "\n".join([header, *rows] if header else rows) + "\n"


def following_advice(read, text, cause, **options):
    """The series after adding the first option that each refusal names, and the first refusal."""
    messages = []
    for _ in range(4):
        try:
            series = read(text, **options)
            break
        except InputError as error:
            messages.append(str(error))
            name, value = re.search(r"(\w+)=(\[.*?\]|'.*?'|\S+) \(--", messages[-1]).groups()
            options[name] = ast.literal_eval(value)
    assert re.search(cause, messages[0])
    return series, messages[0]


FIRST_TABLES = {
    "dates": table("date,units", MONTHS.strftime("%Y-%m-%d"), Y),
    "packed": table(",units", MONTHS.strftime("%Y%m"), Y),
    "labels": table("month,units", MONTHS.strftime("%b-%y"), Y),
}


@pytest.mark.parametrize("first", FIRST_TABLES.values(), ids=FIRST_TABLES)
@pytest.mark.parametrize("between", ["", "\n", "Yearly totals\n", "\nyear,units\n", "HEADER\n"])
@pytest.mark.parametrize("times", [("2015", "2016"), ("2015-12-31", "2016-12-31")])
def test_a_second_table_below_is_never_appended(read, first, between, times):
    second = between.replace("HEADER", first.split()[0]) + table("", times, [1201.4, 1199.9])
    with pytest.raises(InputError, match=r"line 2[678]\b.*(second table|not part of the series)"):
        read(first + second, "units")
    assert read(first, "units").tolist() == Y


@pytest.mark.parametrize("between", ["\n", "a,b\n", "c,d\n", "\nTotals\nc,d\n"])
def test_a_second_table_is_noticed_without_times(read, between):
    with pytest.raises(InputError, match="second table"):
        read(table("a,b", Y, BIG) + between + table("", Y[:5], Y[:5]), "b")


def test_a_short_table_above_a_long_one_is_not_a_title(read):
    with pytest.raises(InputError, match="second table"):
        read(table("date,y", DAYS[:5], Y[:5]) + table("year,y", range(1990, 2014), BIG))


@pytest.mark.parametrize(("gap", "name"), [(",", "date"), ("", "date"), (",", "year")])
def test_tables_side_by_side_keep_their_own_times(read, gap, name):
    times = DAYS[30:42] if name == "date" else list(range(2000, 2012))
    right = [f"{gap}{time},{value}" for time, value in zip(times, BIG, strict=False)]
    text = table(f"date,a,{gap}{name},b", DAYS[:24], Y, right + [gap + ","] * 12)
    assert read(text, "a").tolist() == Y
    series, _ = following_advice(read, text, "second table", column="b")
    assert series.tolist() == BIG[:12]
    assert str(series.index[0]).startswith(str(times[0]))


@pytest.mark.parametrize("word", ["average", "total", "mean"])
@pytest.mark.parametrize("count", [1, 9])
def test_a_category_is_not_a_summary(read, word, count):
    ratings = ["good"] * (24 - count) + [word] * count
    assert read(table("date,rating,y", DAYS[:24], ratings, Y)).tolist() == Y
    assert read(table("rating,date,y", ratings, DAYS[:24], Y)).tolist() == Y
    assert read(table("rating,y", ["good", word, word] * 8, Y)).tolist() == Y


def test_a_last_row_that_may_be_data_is_asked_about(read):
    with pytest.raises(InputError, match=r"line 25 may sum up"):
        read(table("label,y", [f"week {n}" for n in range(23)] + ["Average"], Y))
    for text in (table("y", Y) + "error\n", table("date,y", DAYS[:24], Y) + "today,101\n"):
        with pytest.raises(InputError, match="line 26"):
            read(text)
    with pytest.raises(InputError, match="line 26: 'end of March'"):
        read(table("date,y", DAYS[:24], Y) + "end of March,101\n")
    with pytest.raises(InputError, match="line 2: 'Total'"):
        read(table("date,y", ["Total", *DAYS[:23]], Y))
    with pytest.raises(InputError, match="line 2: 'about 99'"):
        read(table("y", ["about 99", *Y]))
    with pytest.raises(InputError, match="line 1: 'unknown'"):
        read("unknown,101\n" + table("", DAYS[:24], Y))


def test_all_that_is_skipped_is_named(read):
    text = "# note\nSales\ndate,y\n,kg\n" + table("", DAYS[:24], Y) + "Total,9\nSource: us\n"
    series = read(text)
    assert (series.name, series.tolist()) == ("y", Y)
    assert series.attrs["notes"] == [
        "Skipped 1 comment line(s).",
        "Skipped the titles, units or footers on line(s) 2, 4, 29, 30.",
    ]


def test_rows_that_only_look_like_comments_or_headers_are_data(read):
    assert read(table("tag,y", [f"#{n}x" for n in range(24)], Y)).tolist() == Y
    assert read(table("y", [0, *Y])).tolist() == [0, *Y]
    assert read("t,x\n0,1\n0.5,2\n1,3\n").tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="a header or a value"):
        read(table("", [0, *Y[1:5]]))
    broken = 'date,note,y\n2020-01-01,"two\nlines",1\n# comment\n2020-01-02,,2\n2020-01-03,,3\n'
    assert read(broken).tolist() == [1, 2, 3]


def test_blank_values_keep_their_rows_at_both_ends(read):
    values = ["", *Y[:21], "", ""]
    for times in (DAYS[:24], range(1990, 2014), [f"week {n}" for n in range(24)]):
        found = read(table("when,y", times, values))
        np.testing.assert_array_equal(found, [np.nan, *Y[:21], np.nan, np.nan])
    found = read(table("y", ["M", *Y, "M"]), missing="M")
    np.testing.assert_array_equal(found, [np.nan, *Y, np.nan])


@pytest.mark.parametrize("marks", [[-200], [-9999], [-1], [9999], [-999.9], [-32768], [1e20],
    [-9999, 9999], [-1, -200], [4095] * 3])  # fmt: skip
def test_a_code_for_a_gap_is_asked_about(read, marks):
    text = table("y", Y[:9] + marks + Y[9:])
    series, _ = following_advice(read, text, "apart from its other values")
    np.testing.assert_array_equal(series, Y[:9] + [np.nan] * len(marks) + Y[9:])
    assert read(text, missing="none").tolist() == Y[:9] + marks + Y[9:]


@pytest.mark.parametrize(
    "values",
    [
        [*Y, 35000, *Y],
        [*Y, -512.37, *Y],
        [*Y, 0, 0, 0, *Y, 0],
        [*Y, 300, 301, 300, 300],
        [0] * 20 + [3, 0, 10, 0, 1, 10, 0, 2, 10],
        [4, 2, 0, -1, -3, -1, 2, 5, -10, 7],
        [1, -1, 0, 1, -1],
        [91, 95, 99, 93, 97],
    ],
)
def test_spikes_zeros_and_negative_values_are_data(read, values):
    assert read(table("y", values)).tolist() == values


def test_positions_count_every_field(read):
    text = table("", [""] * 24, Y, [""] * 24, BIG, Y)
    assert (read(text, 2).tolist(), read(text, 4).tolist()) == (Y, BIG)
    with pytest.raises(InputError, match="'3' has no values"):
        read(text, 3)
    assert read(pd.DataFrame(np.c_[Y, BIG]).to_csv(), "1").tolist() == BIG  # a name comes first
    with pytest.raises(MissingColumnError):
        read(text, 6)


@pytest.mark.parametrize(
    ("start", "frequency", "layout"),
    [
        ("2020-01-01", "D", "%Y;%m;%d"),
        ("2020-01-20", "4D", "%Y;%m;%d"),
        ("2019-12-20", "D", "%Y;%m;%d"),
        ("2019-03-01", "MS", "%Y;%m"),
    ],
)
def test_unnamed_years_months_and_days(read, start, frequency, layout):
    times = pd.date_range(start, periods=24, freq=frequency)
    series = read(table("", times.strftime(layout), Y, separator=";"), layout.count("%") + 1)
    assert series.tolist() == Y
    assert list(series.index.strftime(layout)) == list(times.strftime(layout))


def test_times_in_named_parts(read):
    hours = pd.date_range("2020-01-31 20:00", periods=24, freq="h")
    text = table("year,month,day,hour,y", hours.strftime("%Y,%b,%d,%H"), Y)
    assert list(read(text).index) == list(hours)
    text = table("date,hour,y", hours.strftime("%Y-%m-%d,%H"), Y)
    assert following_advice(read, text, "line 3 repeats the time")[0].tolist() == Y


LONG_FILES = {
    "blocks": table("shop,date,y", SHOPS, DAYS[:24] * 2, Y + BIG),
    "in turn": table("date,k,y", np.repeat(DAYS[:24], 2), "ab" * 24, np.c_[Y, BIG].flat),
    "numbers": table("k,promo,date,y", [7] * 24 + [9] * 24, "011" * 16, DAYS[:24] * 2, Y + BIG),
    "unnamed": table("", np.repeat(range(1990, 2014), 2), "12" * 24, np.c_[Y, BIG].flat),
    "two keys": table(
        "a,b,date,y", "x" * 48 + "z" * 48, SHOPS * 2, DAYS[:24] * 4, Y + BIG + BIG + BIG
    ),
    "distinct times": table("shop,date,y", SHOPS, DAYS, Y + Y),
    "distinct levels": table("k,date,y", SHOPS, DAYS, Y + BIG),
    "no times": table("k,y", SHOPS, Y + Y),
    "steps": table("store_id,t,y", [1] * 24 + [2] * 24, [*range(24)] * 2, Y + BIG),
}


@pytest.mark.parametrize("text", LONG_FILES.values(), ids=LONG_FILES)
def test_one_series_is_picked_from_a_long_file(read, text):
    series, message = following_advice(read, text, "several series")
    assert series.tolist() == Y
    assert "--time" not in message


def test_where(read):
    text = LONG_FILES["distinct times"]
    assert read(text, where="Shop = south").index[0] == pd.Timestamp(DAYS[24])
    assert read(text, where="shop=*").tolist() == Y + Y
    assert read(table("y", Y), where="").tolist() == Y
    for where, cause in (("shop", "COLUMN=VALUE"), ("shop=nort", "'north'"), ("s=1", "no column")):
        with pytest.raises(InputError, match=cause):
            read(text, where=where)


def test_the_flags_in_the_advice_work_as_printed(tmp_path):
    (path := tmp_path / "shops.csv").write_text(
        table("a,b,t,y", ["x 1"] * 160 + ["z"] * 160, (["n"] * 80 + ["s"] * 80) * 2,
              [f"{day:%Y-%m-%d}" for day in pd.date_range("2020", periods=80)] * 4,
              np.sin(np.arange(320) / 3).round(3))
    )  # fmt: skip
    with pytest.raises(InputError) as refusal:
        qrc.read_series(path, where="a=x 1")
    flags = shlex.split(re.search(r"\((--.*)\)", str(refusal.value))[1])
    assert flags == ["--where", "a=x 1", "--where", "b=n"]
    arguments = ["forecast", str(path), "--qubits", "2", "--out", str(tmp_path / "run"), *flags]
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output
    assert "2020-03-21" in (tmp_path / "run" / "forecast.csv").read_text()


@pytest.mark.parametrize("column", [None, 2013])
@pytest.mark.parametrize(
    "times", [range(1990, 2014), [f"{year} [YR{year}]" for year in range(1990, 2014)], DAYS[:24]]
)
def test_series_that_run_along_the_rows(read, times, column):
    rows = [("Country Name", "Code", *times), ("Korea, Rep.", "KOR", *Y), ("Peru", "PER", *BIG)]
    text = '"Data Source","WDI",\n\n' + "".join(
        '"' + '","'.join(map(str, r)) + '",\n' for r in rows
    )
    with pytest.raises(InputError, match="run along the rows, under line 3; transpose"):
        read(text, column)
    years = [str(time).partition(" [")[0] for time in times]
    assert read(table("time,KOR,PER", years, Y, BIG), "PER").tolist() == BIG


def test_values_or_names_that_resemble_years_do_not_turn_a_table(read):
    assert read("a,b,c,d\n2000,2001,2002,2003\n5,6,7,8\n", "b").tolist() == [2001, 6]
    assert read(table("date,2019,2020,2021,2022", DAYS[:24], BIG, Y, BIG, BIG), 2020).tolist() == Y


@pytest.mark.parametrize(
    ("text", "values"), [("7,5\n3,25\n", [7.5, 3.25]), ("7 500\n3 250\n", [7500, 3250])]
)
def test_a_separator_that_lies_within_one_number(read, text, values):
    with pytest.raises(InputError, match="if each line is one number, pass separator=';'"):
        read(text)
    assert read(text, separator=";").tolist() == values


def test_a_repeated_hour_when_clocks_go_back(read):
    times = pd.date_range("2023-10-28 20:00", periods=24, freq="h", tz="Europe/Berlin")
    naive = table("time,y", times.tz_localize(None), Y)
    assert following_advice(read, naive, "line 9 repeats the time")[0].tolist() == Y
    with pytest.raises(InputError, match=r"^(?!.*--time none)"):  # that would read it backwards
        read(table("time,y", times.tz_localize(None)[::-1], Y))
    for order in (1, -1):
        series = read(table("time,y", times[::order], Y[::order]))
        assert (series.tolist(), list(series.index)) == (Y, list(times))
        assert str(series.index[-1]) == "2023-10-29 18:00:00+01:00"
    with pytest.raises(InputError, match=r"line 26.*no time zone"):
        read(table("time,y", times, Y) + "2023-10-29 19:00:00,100\n")


def test_shuffled_rows_are_sorted_if_they_fill_a_calendar_or_on_request(read):
    order = np.random.default_rng(0).permutation(24)
    uneven = np.cumsum(np.arange(24))
    assert read(table("time,y", np.array(DAYS)[order], np.array(Y)[order])).tolist() == Y
    text = table("time,y", uneven[order], np.array(Y)[order])
    with pytest.raises(InputError, match=r"out of order.*name the times with --time"):
        read(text)
    assert read(text, time="time").tolist() == Y
    text = table("seconds,y", uneven[::-1], Y[::-1])
    assert following_advice(read, text, "newest first", column="y")[0].tolist() == Y


@pytest.mark.parametrize("order", [1, -1])
def test_a_workbook_with_a_sheet_of_notes_just_reads(tmp_path, order):
    sheets = {
        "notes": pd.DataFrame({"About": ["Version", "Year", "By"], "": [2, 2021, "us"]}),
        "data": pd.DataFrame({"date": pd.to_datetime(DAYS[:24]), "y": np.divide(Y, 10).round(3)}),
    }
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name in list(sheets)[::order]:
            sheets[name].to_excel(book, sheet_name=name, index=False)
    for series in (qrc.read_series(path), qrc.read_series(path, decimal=",")):
        assert series.tolist() == sheets["data"]["y"].tolist()
        assert "'data'" in series.attrs["notes"][0]


def test_an_option_without_effect_is_an_error(tmp_path):
    frame = pd.DataFrame({"y": Y})
    frame.to_csv(tmp_path / "y.csv", index=False)
    frame.to_excel(tmp_path / "y.xlsx", index=False)
    np.save(tmp_path / "y.npy", Y)
    for name, options in (
        ("y.csv", {"sheet": "a"}),
        ("y.xlsx", {"separator": ";"}),
        ("y.xlsx", {"encoding": "cp1252"}),
        ("y.npy", {"where": "a=b"}),
        ("y.npy", {"wide": True}),
    ):
        with pytest.raises(InputError, match=f"{next(iter(options))} has no effect"):
            qrc.read_series(tmp_path / name, **options)
        assert suited_options(name, options | {"missing": -1}) == {"missing": -1}
        defaults = {"wide": False, "where": [], "sheet": None, "encoding": "utf-8-sig"}
        assert read_columns(tmp_path / name, [None], **defaults).iloc[:, 0].tolist() == Y


@pytest.mark.parametrize("name", ["y.xlsx", "y.npy", "y.xls", "y.parquet"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04\x00\xff", b"\x93NUMPY\x01\x00\x03\x00{(\n"])
def test_damaged_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        qrc.read_series(tmp_path / name)


def test_a_harmless_extra_column_is_no_cause_for_refusal(read):
    days = pd.to_datetime(DAYS[:24])
    extras = {
        "station": [72503] * 24,
        "weekday": days.day_name(),
        "season": ["winter"] * 12 + ["spring"] * 12,
        "level": ["high" if value > 100 else "low" for value in Y],
        "year": days.year,
    }
    for name, cells in extras.items():
        assert read(table(f"date,{name},y", DAYS[:24], cells, Y)).tolist() == Y


def test_a_comment_is_a_header_only_if_it_fits_the_rows(read):
    assert read("# a y\n" + table("", BIG, Y, separator=" "), "y").tolist() == Y
    for text in ("# note\n7,5\n3,25\n", "# time of day\n3.5 7\n4.5 9\n7.5 8\n"):
        with pytest.raises(InputError, match="several series"):
            read(text)
