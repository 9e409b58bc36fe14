"""Read dates in any spelling that has one meaning."""

from dataclasses import dataclass

import pandas as pd

_TIME = r"(?:[T ,]+\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|[-+]\d\d:?\d\d|[-+]\d\d))?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*\.?"
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_SHAPES = {
    "iso": r"\d{4}-\d\d-\d\d",
    "year_first": r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
    "named": rf"{_WEEKDAY}(?:{_DAY}[-./ ]*{_MONTH}[-,/ ]*\d{{4}}"
    rf"|{_MONTH}[- ]{_DAY}[-, ]+\d{{4}}|\d{{4}}[- ]{_MONTH}[- ]\d{{1,2}})",
    "numeric": r"\d{1,2}[-/.] ?\d{1,2}[-/.] ?\d{4}",
    "short_year": rf"\d{{1,2}}/\d{{1,2}}/\d\d|\d\d[-.]\d\d[-.]\d\d|\d{{1,2}}[- ]?{_MONTH}[- ]?\d\d",
}
_EXCEL_EPOCH = pd.Timestamp("1899-12-30")


@dataclass(frozen=True)
class Dates:
    """`values` is missing where a text is no date. `doubt` says why the texts in `unclear` have two meanings."""

    values: pd.Series
    unclear: pd.Series
    doubt: str = ""


def look_like_dates(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(f"(?:{'|'.join(_SHAPES.values())}){_TIME}")


def read_dates(texts: pd.Series, date_format: str | None) -> Dates:
    """A time with an offset becomes UTC."""
    nowhere = pd.Series(False, texts.index)
    if date_format == "excel":
        days = pd.to_numeric(texts, errors="coerce")
        return Dates(
            _EXCEL_EPOCH + pd.to_timedelta(days.where(days.between(61, 100_000)), unit="D").dt.round("s"), nowhere
        )
    values = _parse(texts, date_format) if date_format else _parse(texts.where(nowhere), "ISO8601")
    shapes = {name: texts.str.fullmatch(f"(?:{shape}){_TIME}") & values.isna() for name, shape in _SHAPES.items()}
    values = values.fillna(_parse(texts[shapes["iso"]], "ISO8601"))
    values = values.fillna(_parse(texts[shapes["named"]], "mixed"))
    values = values.fillna(_year_first(texts[shapes["year_first"] & values.isna()]))
    if date_format:
        return Dates(values, nowhere)
    if shapes["short_year"].any():
        doubt = (
            "has a year of two digits. Say how it is written, as in `date_format: '%d/%m/%y'` (00 to 68 are then 20xx)"
        )
        return Dates(values, shapes["short_year"], doubt)
    numeric = texts[shapes["numeric"]]
    readings = [
        _year_first(numeric.str.replace(r"^(\d+)[-/.] ?(\d+)[-/.] ?(\d{4})", order, regex=True))
        for order in (r"\3-\2-\1", r"\3-\1-\2")
    ]
    day_first, month_first = readings
    best = max(readings, key=pd.Series.count)
    undecided = (day_first != month_first) & day_first.notna() & month_first.notna()
    if day_first.count() == month_first.count() and undecided.any():
        mark = next(character for character in numeric.iloc[0] if not character.isdigit())
        doubt = (
            f"may have the day or the month first. Set `date_format: '%d{mark}%m{mark}%Y'` or `'%m{mark}%d{mark}%Y'`"
        )
        return Dates(values.fillna(best), undecided.reindex(texts.index, fill_value=False), doubt)
    return Dates(values.fillna(best), nowhere)


def _year_first(texts: pd.Series) -> pd.Series:
    """The day is read strictly, since the lenient parser would swap it with a month that is too large."""
    day = _parse(texts.str.replace(r"^(\d+)[-/.](\d+)[-/.](\d+).*", r"\1-\2-\3", regex=True), "%Y-%m-%d")
    timed = day.notna() & texts.str.contains(":", regex=False)
    if not timed.any():
        return day
    spelled = day[timed].dt.strftime("%Y-%m-%d ") + texts[timed].str.replace(r"^[\d/.-]+[T ,]+", "", regex=True)
    moments = _parse(spelled, "ISO8601")
    return day.mask(timed, moments.fillna(_parse(spelled[moments.isna()], "mixed")))


def _parse(texts: pd.Series, date_format: str) -> pd.Series:
    return pd.to_datetime(texts, format=date_format, errors="coerce", utc=True).dt.tz_localize(None).dt.as_unit("us")
