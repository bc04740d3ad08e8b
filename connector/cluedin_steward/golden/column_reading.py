"""What survivorship needs to know of a column's values: which are real, and how they are ordered."""

import re
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cluedin_steward.columns.arrays import Clean, among, encode, lengths, matches, or_else, rewrite, texts
from cluedin_steward.columns.folding import fold
from cluedin_steward.columns.frames import Flags
from cluedin_steward.fields.field_plan import split_cells
from cluedin_steward.job import Field, Job
from cluedin_steward.kinds.headings import last_part, read_heading, words_of
from cluedin_steward.kinds.kind import Conventions
from cluedin_steward.kinds.placeholders import is_filler
from cluedin_steward.kinds.registry import kind_named
from cluedin_steward.kinds.role import Role

_KIND_OF_MEANING = {
    "email": "email", "phone": "phone", "date": "date", "birth_date": "date", "tax_id": "identifier",
    "name": "person_name", "given_name": "person_name", "family_name": "person_name",
}  # fmt: skip
# These kinds' cleaning empties their own placeholders, such as 1900-01-01 or 000-000-0000.
_KINDS_WITH_PLACEHOLDERS = ("email", "phone", "url", "date", "identifier")
_KINDS_WITH_SPELLINGS = (*_KINDS_WITH_PLACEHOLDERS, "address", "postcode", "country")
_WITHOUT_PREFIX = (r"^\+\d+ 0?|^0", "")  # A calling code or a trunk prefix.
# An even sample shows how a column writes dates and numbers, so a large one need not be read whole.
_MOST_VALUES_TO_SETTLE_BY = 50_000
_PLAIN_NUMBER = r"^-?(?:\d{1,7}|\d*[.,]\d+)$"


class ColumnReading:
    """Reads some of a column's values, in the way that the whole column shows them to be written."""

    def __init__(self, name: str, values: pa.Array, column: pa.Array, job: Job) -> None:
        self.name, self.values, self._column, self._job = name, values, column, job
        fields = [field for field in job.fields if name in job.columns_of(field)]
        self._field = job.fields[fields[0]] if fields else Field()
        self._meaning = None if mark_of(name) else read_heading(name).meaning  # do_not_email holds no email
        is_typed = self._field.type not in ("text", "raw")
        self._kind = self._field.type if is_typed else _KIND_OF_MEANING.get(self._meaning or "", "text")
        self._distinct, self._codes = encode(values.fill_null(""))

    @cached_property
    def is_real(self) -> Flags:
        """Neither missing nor a placeholder."""
        kind = kind_named(self._kind)
        is_empty = is_filler(self._folded)
        if kind.real_values and is_empty.any():
            is_empty &= ~among(pc.utf8_trim_whitespace(self._distinct), kind.real_values(self._sample))
        is_empty |= among(self._folded, fold(texts(self._field.missing)))
        is_one_value = len(self._field.column) < 2 and not self._field.split
        if self._kind in _KINDS_WITH_PLACEHOLDERS and is_one_value:
            is_empty |= lengths(self._clean(self._folded)) == 0
        return ~is_empty[self._codes]

    def moments(self) -> list[np.ndarray]:
        """Seconds since 1970, or NaN. There are two readings if days and months could be either way round."""
        return [_read_moments(self._folded, clean)[self._codes] for clean in self._cleaners("date")]

    @cached_property
    def magnitudes(self) -> list[np.ndarray]:
        """The values as dates or as numbers, in one reading or two. Empty if most are neither."""
        sample = self._folded_sample
        if not len(sample):
            return [np.full(len(self.values), np.nan)]
        may_be_dates = self._kind == "date" or (
            self._kind != "number" and not _most(matches(sample, _PLAIN_NUMBER))
        )
        if may_be_dates and _most(~np.isnan(_read_moments(sample, self._cleaners("date")[0]))):
            return self.moments()
        cleaners = self._cleaners("number")
        if self._kind == "number" or _most(lengths(cleaners[0](sample)) > 0):
            return [_as_floats(clean(self._folded))[self._codes] for clean in cleaners]
        return []

    @cached_property
    def amounts(self) -> list[pa.Array]:
        """The values as plain decimals, or empty, in one reading or two."""
        return [clean(self._folded).take(self._codes) for clean in self._cleaners("number")]

    @property
    def decimal_mark(self) -> str:
        return "." if self._cleaners("number")[0](texts(["1.234"]))[0].as_py() == "1.234" else ","

    def forbids_contact(self) -> Flags:
        return forbids_contact(self._folded, self.name)[self._codes] & self.is_real

    def split(self, cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
        """The values in some cells of this column, and the cell of each."""
        (values,), places = split_cells([cells], self._field)
        values = pc.utf8_trim_whitespace(values)
        is_filled = (lengths(values) > 0) | (np.diff(places, prepend=-1) != 0)
        return values.filter(pa.array(is_filled)), places[is_filled]

    def comparable(self, values: pa.Array) -> pa.Array:
        """Values of this column, in a form that is equal for two spellings of one value."""
        folded = fold(values)
        if self._kind not in _KINDS_WITH_SPELLINGS:
            return folded
        cleaned = self._clean(folded)
        return or_else(rewrite(cleaned, _WITHOUT_PREFIX) if self._kind == "phone" else cleaned, folded)

    def places_in(self, order: tuple[str, ...]) -> np.ndarray:
        """Where each value is in a list, whatever its case. NaN if it is not there."""
        places = pc.index_in(self._folded, fold(texts(order))).cast(pa.float64())
        return places.to_numpy(zero_copy_only=False)[self._codes]

    @cached_property
    def _folded(self) -> pa.Array:
        return fold(self._distinct)

    @cached_property
    def _sample(self) -> pa.Array:
        filled = self._column.drop_null()
        step = len(filled) // _MOST_VALUES_TO_SETTLE_BY + 1
        return filled.take(np.arange(0, len(filled), step)).unique()

    @cached_property
    def _folded_sample(self) -> pa.Array:
        folded = fold(self._sample)
        return folded.filter(pa.array(~is_filler(folded)))

    def _clean(self, folded: pa.Array) -> pa.Array:
        return (self._cleaners("date")[0] if self._kind == "date" else kind_named(self._kind).clean)(folded)

    def _cleaners(self, kind: str) -> list[Clean]:
        section, readings = self._job.survivorship, kind_named(kind).readings
        assert readings
        given = Conventions(
            Role.BIRTH_DATE if self._meaning == "birth_date" else None,
            self.name,
            self._field.date_order or (section.date_order if section else None),
            self._field.decimal_mark or (section.decimal_mark if section else None),
        )
        return readings(self._folded_sample, given)


def _most(flags: Flags) -> bool:
    return bool(flags.sum() > len(flags) / 2)


def _as_floats(cleaned: pa.Array) -> np.ndarray:
    numbers = pc.if_else(pa.array(lengths(cleaned) > 0), cleaned, None).cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False)


# Dates and times in any spelling, as seconds since 1970.


_CLOCK = (
    r"(?:t| |^)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?:z|[a-z]{3,4}))?(?: ?(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?\b)?"
)
_COMPACT_TIME = (r"^(\d{8})t?(\d\d)(\d\d)(\d\d)z?$", r"\1 \2:\3:\4")
_UNIX_TIME = r"^(?:/date\()?(?P<count>\d{9,10}|\d{12,13})(?:\.\d+|(?:[+-]\d{4})?\)/)?$"
_PART_OF_A_SERIAL_DAY = r"^\d{5}[.,](?P<digits>\d+)$"
_WHOLE_YEAR_OR_MONTH = ((r"^(\d{4})$", r"\1-01"), (r"^(\d{4}-\d\d)$", r"\1-01"))
# As seconds, this would be past the year 5000. As milliseconds, it is 1973.
_LEAST_MILLISECONDS = 1e11
_HOUR, _DAY = 3600, 86_400


def _read_moments(folded: pa.Array, clean_date: Clean) -> np.ndarray:
    """Each value in seconds, or NaN if it is no date. `clean_date` reads the day, and this adds the time."""
    folded = rewrite(folded, _COMPACT_TIME)
    days = rewrite(clean_date(folded), *_WHOLE_YEAR_OR_MONTH)
    midnights = pc.strptime(days, format="%Y-%m-%d", unit="s", error_is_null=True).cast(pa.int64())
    moments = midnights.to_numpy(zero_copy_only=False) + _seconds_of_day(folded)
    if matches(folded, _UNIX_TIME).any():
        counts = _numbers(pc.extract_regex(folded, _UNIX_TIME).field("count"))
        moments = np.where(counts > 0, np.where(counts < _LEAST_MILLISECONDS, counts, counts / 1000), moments)
    return moments


def _seconds_of_day(folded: pa.Array) -> np.ndarray:
    clock = pc.extract_regex(folded, _CLOCK)
    hour, minute, second, zone_hours, zone_minutes = (
        _numbers(clock.field(name)) for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    half = clock.field("half")
    hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "p"), hour)
    offset = np.where(matches(clock.field("sign"), "-"), -1, 1) * (zone_hours * _HOUR + zone_minutes * 60)
    digits = pc.extract_regex(folded, _PART_OF_A_SERIAL_DAY).field("digits")
    part_of_day = _numbers(pc.binary_replace_slice(digits, 0, 0, "0."))
    return hour * _HOUR + minute * 60 + second - offset + part_of_day * _DAY


def _numbers(texts: pa.Array) -> np.ndarray:
    """A part of each time as a number, or 0 where it was not written."""
    return pc.binary_replace_slice(texts.fill_null(""), 0, 0, "0").cast(pa.float64()).to_numpy()


# Marks that forbid contact, such as a yes under do_not_email or a no under marketing_opt_in.


Mark = Literal["ban", "permission", "status"]

_CHANNEL = (
    r"(?:(?:bulk|direct|postal|third party|to|be) ?)*"
    r"(?:e ?mail|mail|post|call|phone|tele|sms|text|fax|contact|market|solicit|newsletter|promo|advert)"
)
# These say the same as a heading and as a value.
_BAN = (
    rf"\b(?:not|no|never|stop|cannot) ?(?:{_CHANNEL}|consent|permi|allow|subscri|opt)"
    r"|\b(?:do ?not|don ?t\b|ne ?pas)|\b(?:dn[cems]|[tm]ps|dead|died|unsub|unsubbed)\b"
    r"|opt(?:ed)? ?out|unsubscri|deceased|death|suppress|(?:black|block) ?list|bounced|gone ?away|robinson"
    r"|sperr|widerspr|abgemeldet|verstorben|keine? ?werbung|decede|desinscri|desabonn|fallecid|falecid"
    r"|decedut|overleden|afgemeld|afmeldt|avliden"
)
_PERMISSION = (
    rf"\b(?:can|may|ok|accepts?|wants?|receives?|send) ?{_CHANNEL}|{_CHANNEL}\w* ?(?:able|ok)\b"
    r"|opt(?:ed)? ?in\b|consent|permission|permitted|\ballow(?:s|ed)?\b|subscribed?\b|newsletter|\balive\b"
    r"|^(?:\w+ )?marketing(?: flag)?$|einwillig|erlaubt|zustimmung|toestemming|samtykke|samtycke|consenso"
)
_REFUSED = r"blocked|\bblock\b|objection|objected|withdrawn|revoked|denied|declined|refused|widerruf"
_NO_BAN = r"\bnot? ?(?:deceased|opt(?:ed)? ?out|blocked|suppressed)"
_STATUS = rf"^(?:(?:{_CHANNEL}\w*|customer|member|life|vital|subscription) ?)*(?:status|preferences?)$"
_NO = r"^(?:false|f|no|n|0(?: 0+)?|off|unchecked|nein|nee|nej|nei|non|nao|nie|falsch|faux|falso|нет)$"
_PERMITS = rf"^(?:allow|ok\b|opt(?:ed)? ?in|subscribed|alive|active)|{_NO_BAN}"


def mark_of(column: str) -> Mark | None:
    """What a heading says of its values: that a yes forbids contact, that a no does, or that a word may."""
    words = " ".join(words_of(last_part(column)))
    if re.search(_NO_BAN, words):
        return "permission"
    is_about_contact = re.search(f"{_PERMISSION}|{_CHANNEL}|^(?:is )?blocked$", words)
    if re.search(_BAN, words) or (is_about_contact and re.search(_REFUSED, words)):
        return "ban"
    return "permission" if re.search(_PERMISSION, words) else "status" if re.search(_STATUS, words) else None


def forbids_contact(folded: pa.Array, column: str) -> np.ndarray:
    """Under a ban, or a heading that says nothing, any value but a no does, such as a date of death."""
    words, mark = rewrite(folded, (r"[^\pL\pN]+", " "), ("^ | $", "")), mark_of(column)
    if mark in ("ban", None):
        return ~matches(words, f"{_PERMITS}|{_NO}")
    forbidding = f"{_BAN}|{_REFUSED}|{_NO}" if mark == "permission" else _BAN
    return matches(words, forbidding) & ~matches(words, _PERMITS)
