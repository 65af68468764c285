"""What Microsoft Word leaves in text that was saved or pasted from it."""

import re

# <![if !supportFootnotes]> and its like. Tokenised corpora have spaces between the signs.
_IF = r"< ?! ?(?:-- ?)?\[ ?if {} ?\] ?(?:-- ?)?>"
_END_IF = r"< ?! ?(?:-- ?)?\[ ?endif ?\] ?(?:-- ?)?>"
# These hold the number that Word gave a note or comment. A list's numbers are printed, and stay.
_NUMBERED = _IF.format("! ?support(?:Footnotes|Annotations)")
_CONDITIONAL = re.compile(
    rf"{_NUMBERED}(?:(?!{_END_IF}).){{0,2000}}{_END_IF}"
    rf"|{_IF.format('! ?[a-zA-Z]+')}",
    re.S,
)

_FIELD_SWITCHES = r"""(?: +\\[a-z*](?: +(?:"[^"\n]*"|MERGEFORMAT\w*|ARABIC))?)*"""
_FIELD = (
    r"""(?:(?:HYPERLINK|INCLUDEPICTURE)(?: +\\l)? +"[^"\n]*"|(?:PAGEREF|NOTEREF|REF) +_\w+"""
    rf"|(?:TOC|PAGE|NUMPAGES|SEQ +\w+)(?= +\\[a-z*])){_FIELD_SWITCHES}"
)
_RESIDUE = re.compile(
    "|".join(
        [
            _END_IF,
            r"\x13[^\x13-\x15]*[\x14\x15]|\x15",  # A field's code, between Word's own delimiters.
            rf"\{{ *{_FIELD} *\}}|(?<![A-Za-z]){_FIELD}",
            r"\[\^_?ftn\w*\]|(?<![A-Za-z])_?(?:ftn|edn)(?:ref)?\d+",  # The name of a note's anchor.
        ]
    )
)


def remove_conditionals(markup: str) -> str:
    """Removes the note numbers from Word's HTML, before a parser drops the tags round them."""
    return _CONDITIONAL.sub("", markup)


def remove(text: str) -> str:
    """Removes conditional tags, field codes and anchors from plain text."""
    return _RESIDUE.sub("", remove_conditionals(text))
