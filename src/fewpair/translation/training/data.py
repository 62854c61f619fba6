"""The data of one training run, with dev pairs that nothing is trained on."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.mapped import LARGE_SAMPLE, evenly, gathered
from fewpair.common.progress import log
from fewpair.common.types import Pair
from fewpair.translation.training.held_out import MAX_HELD_OUT, Split, split

MIN_PAIRS = 10
MIN_TO_SPARE_SOME = 200
SHORTEST_LEAK = 25  # Characters. Shorter lines recur by nature, and stay in the unpaired text.


class Domain(NamedTuple):
    text: Sequence[str]
    checks: Sequence[str]


@dataclass(frozen=True)
class Data:
    pairs: list[Pair]
    dev: list[Pair]
    source_text: Sequence[str]
    target_text: Sequence[str]
    held_out: Sequence[Pair] = ()
    """Pairs that were set aside, with `dev` among them. Once a recipe has tuned, it may learn from them."""
    source_checks: Sequence[str] = ()
    target_checks: Sequence[str] = ()
    """Without pairs: lines of each text that were set aside, to judge a system by."""
    more: Sequence["Domain"] = ()
    """The domains after the source and the target, if there are over two."""
    lexicon: Sequence[Pair] = ()
    """The entries of the user's word lists."""
    guesses: Sequence[tuple[str, str, float]] = ()
    """Source words, each with a translation and its probability, from an outside source."""
    parallel: Mapping[str, Mapping[Pair, str]] = field(default_factory=dict)
    """For each parallel text, what it has for the pairs, the dev pairs among them."""

    @classmethod
    def prepare(
        cls,
        pairs: list[Pair],
        dev: list[Pair] | None,
        source_text: Sequence[str],
        target_text: Sequence[str],
        seed: int,
        keys: Mapping[Pair, str] | None = None,
        chosen: Split | None = None,
    ) -> "Data":
        """`keys` holds the verse or key of the pairs that have one. A resumed run has `chosen` its split."""
        sources = list(dict.fromkeys(source for source, _ in pairs))
        if not pairs:
            return cls._without_pairs(dev or [], source_text, target_text, seed)
        if len(sources) < MIN_PAIRS:
            raise InputError(
                f"Too few pairs: found {len(sources)} with different sources, and training needs at least "
                f"{MIN_PAIRS}. A few hundred make a useful model."
            )
        held_out: list[Pair] = []
        if dev is None:
            chosen = chosen or split(pairs, seed, keys or {})
            held_out = [pair for pair in pairs if pair.source in chosen.held_out]
            pairs = [pair for pair in pairs if pair.source not in chosen.held_out]
            dev = list({pair.source: pair for pair in held_out if pair.source in chosen.dev}.values())
        unseen = [*dev, *held_out]
        source_text = without_dev_sentences([source for source, _ in unseen], source_text, "source")
        target_text = without_dev_sentences([target for _, target in unseen], target_text, "target")
        return cls(pairs, dev, source_text, target_text, held_out)

    @classmethod
    def _without_pairs(
        cls, dev: list[Pair], source_text: Sequence[str], target_text: Sequence[str], seed: int
    ) -> "Data":
        if not (source_text and target_text):
            raise InputError(
                "There are no pairs to learn from. Give --pairs FILE or --pair-files SRC TGT, "
                "or else both --source-text and --target-text."
            )
        (sources, source_checks), (targets, target_checks) = (
            _set_aside(without_dev_sentences([pair[index] for pair in dev], text, side) or text, seed)
            for index, (side, text) in enumerate((("source", source_text), ("target", target_text)))
        )
        return cls([], dev, sources, targets, (), source_checks, target_checks)

    def with_more(self, texts: Sequence[Sequence[str]], seed: int) -> "Data":
        if not texts:
            return self
        # The first two domains meet the others without pairs, so they need checks too.
        source, target = (each if each.checks else _set_aside(each.text, seed) for each in self.domains)
        more = [_set_aside(text, seed) for text in texts]
        return replace(
            self,
            source_text=source.text,
            target_text=target.text,
            source_checks=source.checks,
            target_checks=target.checks,
            more=more,
        )

    @property
    def domains(self) -> list[Domain]:
        first = Domain(self.source_text, self.source_checks), Domain(self.target_text, self.target_checks)
        return [*first, *self.more]

    def between(self, source: int, target: int) -> "Data":
        """Of two domains. Only the first two have pairs, a lexicon and guesses."""
        if {source, target} == {0, 1}:
            return self.swapped() if source else replace(self, more=())
        first, second = self.domains[source], self.domains[target]
        return Data([], [], first.text, second.text, (), first.checks, second.checks)

    def samples(self) -> tuple[Sequence[str], Sequence[str]]:
        """Lines that show what each side looks like."""
        if self.pairs:
            return [source for source, _ in self.pairs], [target for _, target in self.pairs]
        return self.source_text, self.target_text

    def swapped(self) -> "Data":
        def swap(pairs: Sequence[Pair]) -> list[Pair]:
            return [Pair(target, source) for source, target in pairs]

        texts, checks = (self.target_text, self.source_text), (self.target_checks, self.source_checks)
        return Data(
            swap(self.pairs),
            swap(self.dev),
            *texts,
            swap(self.held_out),
            *checks,
            lexicon=swap(self.lexicon),
            guesses=[(target, source, probability) for source, target, probability in self.guesses],
        )

    def whole(self) -> "Data":
        """With the held-out pairs put back."""
        return replace(self, pairs=[*self.pairs, *self.held_out], held_out=())

    def all_source_lines(self) -> Sequence[str]:
        return gathered([source for source, _ in self.pairs], self.source_text)

    def all_target_lines(self) -> Sequence[str]:
        return gathered([target for _, target in self.pairs], self.target_text)


def _set_aside(lines: Sequence[str], seed: int) -> Domain:
    """Lines to learn from and lines to check with. A short text, such as a cryptogram, serves as both."""
    distinct = list(dict.fromkeys(evenly(lines, LARGE_SAMPLE)))
    if len(distinct) < MIN_TO_SPARE_SOME:
        return Domain(lines, distinct)
    checks = random.Random(seed).sample(distinct, min(MAX_HELD_OUT, len(distinct) // 20))
    chosen = set(checks)
    return Domain(gathered(line for line in lines if line not in chosen), checks)


def without_dev_sentences(dev: Sequence[str], text: Sequence[str], side: str) -> Sequence[str]:
    """A language model that knew the dev sentences by heart would be given far too much weight."""
    leaks = {line for line in dev if len(line) >= SHORTEST_LEAK}
    kept = gathered(line for line in text if line not in leaks) if leaks else text
    if len(kept) < len(text):
        log.info(f"Left out {len(text) - len(kept):,} lines of {side} text that are also dev sentences.")
    return kept


def thinned(text: Sequence[str], characters: int, side: str) -> Sequence[str]:
    """An even sample, for counts whose memory grows with the distinct n-grams."""
    step = -(-sum(map(len, text)) // characters)
    if step <= 1:
        return text
    log.warning(
        f"The counts learn from one line in {step} of the {side} text, to bound their memory. "
        "To use more, raise 'most_characters' under [counts] in a --config file."
    )
    return gathered(islice(text, 0, None, step))
