"""Finding the National Library of Israel's record id in what a user pastes."""

import re

from heocr_base.errors import InputError

_RECORD = re.compile(r"(?<!\d)99\d{12}5171(?!\d)|(?:^|(?<=NNL_ALEPH)|(?<=MANUSCRIPTS))\d{9}(?!\d)")
_CATALOGUE = re.compile(r"(?i)(https?://)?(?!iiif\.)([\w-]+\.)*nli\.org\.il/")
_DOCID = re.compile(r"(?i)https?://iiif\.nli\.org\.il/.*DOCID/NNL_ALEPH99\d{16}/manifest/?$")


def record_id(source: str) -> str | None:
    """Return the record id in an id or a catalogue link, or None for a manifest's own address."""
    # NLI can refuse the DOCID form of an address where the plain form works.
    names_record = _CATALOGUE.match(source) or _DOCID.match(source)
    if re.match("(?i)https?://", source) and not names_record:
        return None
    if record := _RECORD.search(source):
        return record[0]
    raise InputError(
        f"{source!r} holds no NLI record id. Give an id such as 990018546440205171, "
        "a link to the record in NLI's catalogue, or a IIIF manifest's address."
    )
