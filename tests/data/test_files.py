import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qrc_qiskit as qrc
from qrc_qiskit.data import next_times

VALUES = [1200.5, -3.25, 0.0, 18.0]
DAYS = ["2020-01-12", "2020-01-13", "2020-01-14", "2020-01-15"]
CLEAN = "date,load\n2020-01-12,1200.5\n2020-01-13,-3.25\n2020-01-14,0\n2020-01-15,18\n"
HEADER, *ROWS = CLEAN.splitlines(keepends=True)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n") + ",,,\n",
        CLEAN.replace("\n", "\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# exported, 2021\n# by 3 meters\n" + CLEAN,
        "Load of 2020\nExported,2021-03-01\n\n" + CLEAN + "\nSource: the grid, 2021\n",
        CLEAN + "Total,1215.25\n",
        CLEAN + ",1215.25\n",
        HEADER + ",-\n" + "".join(ROWS),
        CLEAN.replace("2020-01-1", "4384"),
        HEADER + ",MW\n" + "".join(ROWS),
        HEADER + "".join(ROWS[::-1]),
        HEADER + "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]),
        pd.read_csv(io.StringIO(CLEAN)).to_csv(),
        "date load\n" + "".join(f'"{i + 1}" {row.replace(",", " ")}' for i, row in enumerate(ROWS)),
        "Datum;load\n12.01.2020;1.200,5\n13.01.2020;-3,25\n14.01.2020;0\n15.01.2020;18\n",
        'date,load\n1/12/2020,"$1,200.50"\n1/13/2020,($3.25)\n1/14/2020,$0.00\n1/15/2020,$18.00\n',
        "date;load\n12/01/20;1 200,5\n13/01/20;\u22123,25\n14/01/20;0\n15/01/20;1,8e1\n",
        "year,month,day,load\n" + CLEAN.partition("\n")[2].replace("2020-01-", "2020,1,"),
        CLEAN.replace("2020-01-", "202001"),
    ],
)
def test_every_way_of_saving_gives_the_same_series(read, text):
    series = read(text)
    assert series.tolist() == VALUES
    assert [str(day.date()) for day in series.index] == DAYS
    assert series.name == "load"


@pytest.mark.parametrize(
    "text",
    [
        "1200.5\n-3.25\n0\n18",
        "# time x\n3 18\n2 0\n1 -3.25\n0 1200.5\n",
        "ts,x\n1600000900,18\n1600000600,0\n1600000300,-3.25\n1600000000,1200.5\n",
        "day,x\n20200202,18\n20200201,0\n20200131,-3.25\n20200130,1200.5\n",
        "week,x\n2022-W02,18\n2022-W01,0\n2021-W52,-3.25\n2021-W51,1200.5\n",
        "load\n1200,5\n-3,25\n0\n18\n",
        pd.Series(VALUES).to_csv(),
        pd.Series(VALUES, DAYS).rename_axis("stamp").to_csv(),
        "month,x\nJan,1200.5\nFeb,-3.25\nMar,0\nApr,18\nTotal,1215.25\n",
        "# t,x\n0.0,1200.5\n1.0,-3.25\n2.0,0\n3.0,18\n".replace("t,", "time,"),
        "YEAR,count\n1700,1200.5\n1701,-3.25\n1702,0\n1703,18\n",
        "1703 18\n1702 0\n1701 -3.25\n1700 1200.5\n",
        "year,quarter,gdp\n1999,3,1200.5\n1999,4,-3.25\n2000,1,0\n2000,2,18\n",
        "period,gdp\n2000Q2,18\n2000Q1,0\n1999Q4,-3.25\n1999Q3,1200.5\n",
    ],
)
def test_times_and_row_numbers_are_not_the_series(read, text):
    assert read(text).tolist() == VALUES


@pytest.mark.parametrize("mark", ["", ".", "NA", "#N/A", "null", "-"])
def test_missing_values_keep_their_place(read, mark):
    np.testing.assert_array_equal(read(CLEAN.replace("-3.25", mark)), [1200.5, np.nan, 0, 18])


@pytest.mark.parametrize(
    ("text", "cause", "options", "values"),
    [
        ("a,b\n1.5,7\n2.5,3\n", "'a', 'b'; choose", {"column": "B"}, [7, 3]),
        (
            "x\n310\n-99.99\n312\n315\n",
            "missing=-99.99",
            {"missing": -99.99},
            [310, np.nan, 312, 315],
        ),
        ("time,x\n9,1\n2,2\n5,3\n", "out of order", {"time": "none"}, [1, 2, 3]),
        ("run,time\n1,9\n2,2\n3,5\n", "out of order", {"column": "time"}, [9, 2, 5]),
        ("x\n1\n2\n3\n999\n", "missing='none'", {"missing": "none"}, [1, 2, 3, 999]),
        ("t,x\n1,5\n2,oops\n3,6\n", "line 3: 'oops'", {"missing": "oops"}, [5, np.nan, 6]),
        ("x\n5\n\n6\n7\n8\n", "line 3 is blank", {"missing": ""}, [5, np.nan, 6, 7, 8]),
        ("year;x\n2000;1.234\n2001;2.500\n", "decimal", {"decimal": ","}, [1234, 2500]),
        ("d,x\n01/02/2024,1\n02/01/2024,5\n", "dayfirst", {"dayfirst": True}, [5, 1]),
        ("d,x\n2024-01-01,1\n2024-01-01,5\n", "repeats the time", {"time": "none"}, [1, 5]),
        ("größe\n1\n5\n".encode("cp1252"), "UTF-8", {"encoding": "cp1252"}, [1, 5]),
        (
            "YEAR,JAN,FEB,MAR,APR,MAY,JUN,JUL,AUG,SEP,OCT,NOV,DEC\n1951"
            + ",2" * 12
            + "\n1950"
            + ",1" * 12,
            "year-by-month",
            {"wide": True},
            [1] * 12 + [2] * 12,
        ),
    ],
)
def test_an_ambiguous_file_names_its_cause_and_an_option_resolves_it(
    read, text, cause, options, values
):
    with pytest.raises(ValueError, match=cause):
        read(text)
    np.testing.assert_array_equal(read(text, **options), values)


def test_headers_that_programs_write(read):
    assert read(pd.Series([100.0, 101.5, 99.0]).to_csv(index=False)).tolist() == [100, 101.5, 99]
    assert read("0\n0.5\n-0.5\n").tolist() == [0, 0.5, -0.5]
    quotes = "Price,Close,High\nTicker,ACME,ACME\nDate,,\n2024-01-02,1,2\n2024-01-03,3,4\n"
    assert read(quotes, "Close").tolist() == [1, 3]


def test_monthly_dates_settle_the_order_of_day_and_month(read):
    months = pd.date_range("2020-01-01", periods=15, freq="MS")
    for layout in ("%d/%m/%Y", "%m/%d/%Y"):
        assert list(
            read("date,x\n" + "".join(f"{m:{layout}},1.5\n" for m in months)).index
        ) == list(months)


def test_a_short_header_is_aligned_from_the_left_and_says_so(read):
    series = read("year,month,mean,days\n1958,3,315.7,-1,0.5\n1958,4,317.5,-1,0.2\n", "mean")
    assert (series.tolist(), str(series.index[0])) == ([315.7, 317.5], "1958-03")
    assert "aligned from the left" in series.attrs["notes"][0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no data"),
        ("year,x\n1990,985\n1991,1,057\n", "line 3 has more fields"),
        ("a,b\n", "no rows of numbers"),
        ("year,x\n1990,\n1991,\n", "found no series"),
        ("x\n1\ninf\n2\n", "not finite"),
        (CLEAN.replace("01-14", "02-31"), "line 4"),
        ("2020\nt,x\n0,1200.5\n1,-3.25\n", "line 2 is a heading.*are titles, delete them"),
        ("inf\n1.5\n2.5\n", "line 1: 'inf'"),
        ("year\n1990\n1991\n1992\n", "found no series"),
        (CLEAN + ",20.5\n", "line 6 may sum up"),
        ("date,x\n12/01/20 1:00 h,1\n13/01/20 1:00 h,2\n", "no known layout"),
        ("date,x\n12/31/68,1\n01/01/69,2\n", "all four digits"),
        ('x\n1\n"2\n3\n', "quotation"),
    ],
)
def test_broken_files(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_workbooks_and_arrays(tmp_path):
    frame = pd.DataFrame({"date": pd.to_datetime(DAYS), "load": VALUES})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        frame.to_excel(book, sheet_name="first", startrow=2, startcol=1)
        frame[::-1].to_excel(book, sheet_name="second", index=False)
    with pytest.raises(ValueError, match="sheet="):
        qrc.read_series(tmp_path / "book.xlsx")
    np.save(tmp_path / "values.npy", np.column_stack([np.ones(4), VALUES]))
    found = [qrc.read_series(tmp_path / "book.xlsx", sheet=name) for name in ("first", "second")]
    assert [s.tolist() for s in (*found, qrc.read_series(tmp_path / "values.npy", 2))] == [
        VALUES
    ] * 3


@given(st.integers(0, 10**6), st.sampled_from([",.", ";,", "\t,", "\t.", "|."]), st.booleans())
def test_what_pandas_writes_is_read_exactly(tmp_path_factory, seed, marks, index):
    values = np.random.default_rng(seed).normal(size=30) * 10.0 ** (seed % 17 - 8)
    path = tmp_path_factory.mktemp("files") / "data.txt"
    pd.DataFrame({"x": values}).to_csv(path, sep=marks[0], decimal=marks[1], index=index)
    np.testing.assert_array_equal(qrc.read_series(path), values)


@pytest.mark.parametrize("frequency", ["h", "D", "B", "W", "MS", "ME", "QS", "YE"])
def test_the_next_times_continue_the_calendar(frequency):
    times = pd.date_range("2019-01-01", periods=45, freq=frequency)
    assert list(next_times(times[:40].delete(-3), 5)) == list(times[40:])
