"""What Project Ben-Yehuda adds to a work: a credit, links, remarks and the marks of its notes."""

import re
from collections import Counter

from truth_order import LETTERS, MARKS

_PROJECT = r"פרוי?יקט\s+בן\W?יהודה"
_CREDIT = re.compile(
    rf"את הטקסט(?:\[ים\])? לעיל הפיקו מתנדבי(?:\s+{_PROJECT})?(?:\s+באינטרנט)?\.?"
    r"(?:\s*(?:הכל|הוא) זמין תמיד בכתובת הבאה:?)?"
    r"(?:\s*(?:https?://)?(?:www\.)?benyehuda\.org[!-~]*)?"
)
_NOTE_END = re.compile("↩[\ufe0e\ufe0f]?")
# The older site has no credit, but has one of these lines on each page.
_SITE_LINE = rf"{_PROJECT} זקוק לעזרתכם|לדף הראשי של {_PROJECT}"
_SIGNS = re.compile(f"{_CREDIT.pattern}|{_NOTE_END.pattern}|{_SITE_LINE}")
_PICTURE_NAME = r".{1,60}\.(?:jpe?g|png)"
_ADDED_LINE = re.compile(
    rf"^[ \t]*(?:{_SITE_LINE}|לחצו כאן לפרטים|לתוכן העניי?נים|{_PICTURE_NAME})[ .\t\r]*$", re.M
)
_SIGNED_REMARK = re.compile(rf"\[[^\[\]\n]*הערת {_PROJECT}[ .]*\]")

_HEBREW = LETTERS + MARKS
_DIGITS = re.compile(r"[0-9]+")
_WORD_BEFORE = re.compile(rf"([{_HEBREW}]+)[.,:;!?\"“”)\]…]*\Z")
_PREFIXES = re.compile("ו?ש?[בכלמה]?")  # As in ב12: these digits are a number.
_MAX_MARKER_DIGITS = 3


def remove_additions(text: str) -> str:
    """Cleans one work, or several joined. Text from anywhere else is returned as it is."""
    if not _SIGNS.search(text):
        return text
    text = _SIGNED_REMARK.sub("", _ADDED_LINE.sub("", text))
    return "".join(map(_without_note_marks, _CREDIT.split(text)))


def _without_note_marks(work: str) -> str:
    """In the plain-text dump, note N is marked by the bare number N stuck to a word, once."""
    work, notes = _NOTE_END.subn("", work)
    stuck = {digits.start(): digits[0] for digits in _DIGITS.finditer(work) if _is_stuck(digits)}
    counts = Counter(stuck.values())
    marks = {start for start, n in stuck.items() if counts[n] == 1 and 1 <= int(n) <= notes}
    return _DIGITS.sub(lambda digits: "" if digits.start() in marks else digits[0], work)


def _is_stuck(digits: re.Match[str]) -> bool:
    text, start, end = digits.string, digits.start(), digits.end()
    before, after = text[max(0, start - 20) : start], text[end : end + 2]
    word = _WORD_BEFORE.search(before)
    ends_word = word and not _PREFIXES.fullmatch(word[0]) and not re.match(r"[.,:/]\d", after)
    starts_word = not before[-1:].strip() and re.match(f"[{_HEBREW}]{{2}}", after)
    return len(digits[0]) <= _MAX_MARKER_DIGITS and bool(ends_word or starts_word)
