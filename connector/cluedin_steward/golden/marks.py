"""Marks that forbid contact, such as a yes under do_not_email or a no under marketing_opt_in."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa

from cluedin_steward.arrays import matches, rewrite
from cluedin_steward.kinds.headings import last_part, words_of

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
