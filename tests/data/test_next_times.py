from datetime import timezone

import numpy as np
import pandas as pd
import pytest

from qrc_qiskit.data import next_times

FREQUENCIES = [
    *("100ms", "15min", "h", "bh", "D", "B", "W-WED", "2W", "28D", "SMS", "SME", "MS", "ME"),
    *("BMS", "BME", "QS", "QS-FEB", "QE", "BQE", "6MS", "YS", "YE-JUN", pd.DateOffset(months=1)),
]


@pytest.mark.parametrize("frequency", FREQUENCIES, ids=str)
@pytest.mark.parametrize("missing", [[], [57], [7, 30, 31, 52]], ids=str)
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_calendar_goes_on_though_rows_are_missing(frequency, missing, zone):
    times = pd.date_range("1960-02-10 09:00", periods=90, freq=frequency, tz=zone)
    ahead = next_times(times[:60].delete(missing), 30)
    assert list(map(str, ahead)) == list(map(str, times[60:]))


def test_business_days_without_their_holidays():
    days = pd.bdate_range("2023-01-02", "2023-06-09").drop(["2023-04-07", "2023-05-29"])
    assert list(next_times(days, 2).strftime("%m-%d")) == ["06-12", "06-13"]


@pytest.mark.parametrize("frequency", ["h", "D", "B", "MS"])
def test_the_last_offset_is_kept_when_clocks_have_changed(frequency):
    times = pd.date_range(end="2023-10-30", periods=60, freq=frequency, tz="Europe/Berlin")
    ahead = next_times(times[:-1].tz_convert(timezone(times[-2].utcoffset())), 1)
    assert ahead.tz_localize(None)[0] == times.tz_localize(None)[-1]


def test_periods_and_numbers():
    quarters = pd.period_range("2000Q1", periods=22, freq="Q")
    assert next_times(quarters[:20].delete(5), 2).equals(quarters[20:])
    assert next_times(pd.Index([1990, 1995, 2000]), 2).tolist() == [2005, 2010]
    assert next_times(pd.RangeIndex(2), 2).tolist() == [2, 3]
    decimal_years = pd.Index((2000 + np.arange(36) / 12).round(3))
    np.testing.assert_allclose(next_times(decimal_years, 1), [2003], atol=1e-3)
    assert next_times(pd.Index([1, 2, 4, 8, 16, 32]), 1) is None


HOURS = pd.date_range("2023-01-02", periods=2400, freq="h")
MINUTES = pd.date_range("2023-01-02", periods=20_000, freq="min")
DAYS = pd.date_range("2023-01-02", periods=300)
MONTHS = pd.date_range("2000-01", periods=120, freq="MS")
ODD_CALENDARS = {
    "no Saturdays": DAYS[DAYS.day_of_week != 5],
    "three days a week": DAYS[DAYS.day_of_week.isin([0, 2, 4])],
    "no midnights": HOURS[HOURS.hour != 0],
    "early office": HOURS[(HOURS.day_of_week < 5) & HOURS.hour.isin(range(8, 16))],
    "open daily": HOURS[HOURS.hour.isin(range(9, 17))],
    "weekday hours": HOURS[HOURS.day_of_week < 5],
    "market minutes": MINUTES[MINUTES.hour.isin(range(9, 17))],
    "no Augusts": MONTHS[MONTHS.month != 8],
    "third Fridays": pd.date_range("2000", periods=120, freq="WOM-3FRI"),
    "at random": DAYS[np.random.default_rng(0).random(300) < 0.5],
}


@pytest.mark.parametrize("times", ODD_CALENDARS.values(), ids=ODD_CALENDARS)
def test_an_odd_calendar_gets_the_right_dates_or_none(times):
    for end in np.linspace(len(times) // 3, len(times) - 24, 12).astype(int):
        ahead = next_times(times[:end], 24)
        assert ahead is None or list(ahead) == list(times[end : end + 24])


def test_a_calendar_that_has_just_changed_is_not_told():
    assert next_times(MONTHS[:100].append(MONTHS[102::3][:3]), 1) is None


def test_dates_that_pandas_cannot_hold_are_not_told():
    assert next_times(MONTHS.as_unit("ns"), 10_000) is None
