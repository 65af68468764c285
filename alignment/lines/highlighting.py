"""Where a label and a reading differ, for showing to a person."""

import regex
from rapidfuzz.distance import Levenshtein

from truth_order import FOLDED_SIGNS

_CLUSTER = regex.compile(r"\P{M}\p{M}*|\p{M}+")


def marked(label: str, reading: str) -> list[str]:
    """The label in pieces, of which every second differs from the reading."""
    clusters = _CLUSTER.findall(label)
    ours, theirs = (
        [FOLDED_SIGNS.get(cluster, cluster) for cluster in side]
        for side in (clusters, _CLUSTER.findall(reading))
    )
    pieces = [""]
    for tag, start, end, _, _ in Levenshtein.opcodes(ours, theirs).as_list():
        if (tag == "equal") != len(pieces) % 2:
            pieces.append("")
        pieces[-1] += "".join(clusters[start:end])
    return pieces
