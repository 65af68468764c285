"""Rich Text Format, read by striprtf."""

from pathlib import Path

import regex
from striprtf.striprtf import rtf_to_text

from alignment.text_files import read_bytes
from heocr_base.errors import InputError

_REST_OF_GROUP = r"(?P<rest>(?:[^{}\\]++|\\.|\{(?&rest))*+\})"
_FOOTNOTE = regex.compile(r"\{(?:\\\*)?\\footnote\b" + _REST_OF_GROUP, regex.S)
# A group whose formatting says that it is deleted, with changes tracked, or hidden.
_UNPRINTED = regex.compile(
    r"\{(?:\\(?!rtf|u-?\d)[a-z]++-?\d*+|\s)*?\\(?:deleted|v)\b" + _REST_OF_GROUP, regex.S
)
_CELL = regex.compile(r"(?<!\\)\\(?:nest)?cell\b")


def read(path: Path) -> str:
    source = read_bytes(path).decode("latin-1").rstrip("\0\r\n\t ")
    if not (source.startswith("{\\rtf") and source.endswith("}")):
        raise InputError(f"{path} is not a whole .rtf file. Save it again.")
    # The library would leave out footnotes, end each cell with | and spell out a link's address.
    notes = "".join(r"\par{" + note["rest"] for note in _FOOTNOTE.finditer(source))
    source = _UNPRINTED.sub("", f"{source[:-1]}{notes}}}")
    source = _CELL.sub(r"\\par", source).replace("HYPERLINK", "")
    try:
        # RTF counts in UTF-16 units, so a character can come in two halves.
        text = rtf_to_text(source, encoding="cp1255")
        return str(text.encode("utf-16", "surrogatepass").decode("utf-16"))
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        raise InputError(f"{path} is not a readable .rtf ({error}). Save it as .docx.") from error
