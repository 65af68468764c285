"""Plain text. Exports from the web often leave a few tags and entities in it."""

import re
from html import unescape
from pathlib import Path

from alignment.text_files import read_text

_INLINE_TAGS, _BLOCK_TAGS = "a|b|i|u|em|strong|span|sup|small|big", "p|br|div|center|h[1-6]"
_TAG = re.compile(rf"</?(?:{_INLINE_TAGS}|({_BLOCK_TAGS}))(?: [^<>]*)?/?>")
_ENTITY = re.compile(r"&#?\w{2,8};")


def read(path: Path) -> str:
    text = _TAG.sub(lambda tag: "\n" if tag[1] else "", read_text(path))
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text)
