"""Simulates transcription errors where the label is right, to learn what real ones weigh."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from alignment.checking.likelihoods import Likelihoods, Outputs, Replacement
from truth_order import LETTERS, MARKS

Edit = tuple[str, str]  # What is typed, and what is printed in its place.
Place = tuple[Outputs, int]  # A character of a line's reading.

_PLANTED_PER_GROUP = 80  # Enough to show a tail of a few percent, and bounds time.


class Planter:
    """Plants errors in a sample of the book's lines."""

    def __init__(self, sample: Sequence[Outputs], likelihoods: Likelihoods) -> None:
        self._likelihoods = likelihoods
        # Under each character that the label confirms, and under each mark and space of the label.
        self._places: dict[str, list[Place]] = defaultdict(list)
        self._letters: list[Place] = []
        # Where the reading already has what an edit would type, that error would weigh nothing.
        self._misread: dict[Edit, list[Place]] = defaultdict(list)
        for outputs in sample:
            label = outputs.line.label
            for place, read in outputs.line.agreed.items():
                base, attached = label.bases[place], label.attached[place]
                for character in base + attached:
                    self._places[character].append((outputs, read))
                if base in LETTERS and read:
                    self._letters.append((outputs, read))
            for place, read in sorted(outputs.line.pairs.items() - outputs.line.agreed.items()):
                self._misread[outputs.line.reading.bases[read], label.bases[place]].append(
                    (outputs, read)
                )

    def weights(self, edits: Sequence[Edit]) -> list[float]:
        """The weights of these edits, each made at a few places. There may be no place for any."""
        rng = Random(0)
        chosen = rng.choices(edits, k=_PLANTED_PER_GROUP)
        if "".join(chosen[0])[0] in MARKS + " ":
            return self._attached(chosen, rng)
        places = {edit: self._places_for(edit) for edit in set(chosen)}
        planted = (
            Replacement(outputs, read, read + len(printed), typed)
            for typed, printed in chosen
            if places[typed, printed]
            for outputs, read in [rng.choice(places[typed, printed])]
        )
        return self._likelihoods.log_ratios(list(dict.fromkeys(planted)))

    def _places_for(self, edit: Edit) -> list[Place]:
        typed, printed = edit
        if not printed:  # A letter is added anywhere, and a sign beside a word.
            return self._letters if typed.isalnum() else self._places[" "]
        return self._misread[edit] + [
            (outputs, read)
            for outputs, read in self._places[printed[0]]
            if outputs.line.reading.bases.startswith(printed, read)
        ]

    def _attached(self, edits: Sequence[Edit], rng: Random) -> list[float]:
        weights = []
        for typed, printed in edits:
            if places := self._places[printed] if printed else self._letters:
                outputs, read = rng.choice(places)
                if not typed or typed not in outputs.line.label.attached[outputs.line.places[read]]:
                    change = typed, printed, read, read + 1
                    weights += self._likelihoods.attached_log_ratios(outputs, [change])
        return weights
