"""Networks as proposers and rescorers, which is how they meet other parts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import regex
import torch

from fewpair.common.compute import Ints
from fewpair.common.errors import InputError, require_extra
from fewpair.common.mapped import blocks
from fewpair.common.types import Pair, Query
from fewpair.neural.decoding.batched import (
    LONGEST,
    SEARCHED_TOKENS,
    scored_or_guessed,
    search_batches,
    with_copies,
)
from fewpair.neural.decoding.beam import Hypothesis, Lengths, Noisy, Scorer
from fewpair.neural.decoding.grid import Mix, Networks, Output, grid_search
from fewpair.neural.models import engine
from fewpair.neural.models.alignment import Alignment
from fewpair.neural.models.model import NeuralModel
from fewpair.neural.models.padding import by_length, pad
from fewpair.neural.models.ssnt import Ssnt
from fewpair.scoring.protocols import Candidate, Rescorer
from fewpair.text.protected import find_spans
from fewpair.text.tokens.subwords import PAD, Subwords
from fewpair.text.tokens.vocabulary import END, RaggedIds

Role = Literal["direct", "channel", "language", "length"]

FEATURES = DIRECT, CHANNEL, LANGUAGE, LENGTH = tuple(f"neural_{role}" for role in Mix._fields)
ENGINE_HYPOTHESES = 320

_BREAKS = regex.compile(r"[ \x85\u2028\u2029]+")
_LOOP = regex.compile(r"(?<!\S)(\S+(?: \S+){0,3}?)(?: \1(?!\S)){2,}|(\P{N}{1,12}?)\2{4,}")


def search_all(
    scorer: Scorer[Any],
    subwords: Subwords,
    lengths: Lengths,
    sources: RaggedIds,
    width: int,
    device: torch.device | None = None,
) -> list[list[Hypothesis]]:
    limits = lengths.limits(torch.tensor(sources.lengths), subwords.unwritable)
    return search_batches(scorer, sources, width, limits, device)


def greedy_search(model: NeuralModel, lengths: Lengths, sources: RaggedIds) -> list[list[int]]:
    """Tokens without END, by the model's engine if it has one."""
    found = BeamProposer(model, lengths, 1).search(sources, 1, needs_scores=False)
    return [each[0].tokens if each else [] for each in found]


@dataclass(eq=False)
class BeamProposer:
    model: NeuralModel
    lengths: Lengths
    width: int
    source_tag: int = END
    """The tag that tells a network with several jobs which one to do."""
    shortlist: Ints | None = None
    """The only tokens that an engine's search considers. The fewer they are, the faster it is."""

    def __post_init__(self) -> None:
        if self.shortlist is not None and not np.isin(self.shortlist, range(len(self.model.subwords))).all():
            raise ValueError("the shortlist does not fit the vocabulary")

    @cached_property
    def _engine(self) -> engine.Engine | None:
        return self.model.engine if self.shortlist is None else self.model.engine_for(self.shortlist)

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        sources = self.model.subwords.encode([query.text for query in queries], self.source_tag)
        return self._named(queries, self.search(sources, max(self.width, count)), count)

    def search(self, sources: RaggedIds, width: int, needs_scores: bool = True) -> list[list[Hypothesis]]:
        subwords, searcher = self.model.subwords, self._engine
        if not searcher:
            return search_all(self.model.network, subwords, self.lengths, sources, width)
        # An engine's batch has one pair of limits. With one length in it, no output depends on its batch.
        rows, batches, sizes = [], [], sources.lengths
        for length in np.unique(sizes[sizes <= LONGEST]).tolist():
            shortest, longest, _ = self.lengths.limits(torch.tensor(length), [])
            for batch in blocks(np.flatnonzero(sizes == length).tolist(), max(1, ENGINE_HYPOTHESES // width)):
                rows += batch
                batches.append((sources.take(np.array(batch)), int(min(shortest, longest)), int(longest)))
        found: list[list[Hypothesis]] = [[] for _ in sizes]
        for row, outputs in zip(rows, searcher.search(batches, width, subwords.unwritable), strict=True):
            for tokens, score in outputs:
                if tokens[-1] != END:  # It was cut off at the limit, without the cost of ending there.
                    tokens = [*tokens, END]
                    if needs_scores:
                        pair = sources.take(np.array([row])), RaggedIds.of([tokens])
                        score = float(searcher.log_likelihoods(*pair, np.arange(1))[0])
                found[row].append(Hypothesis(tokens[:-1], score))
        return found

    def own_rescorers(self) -> dict[str, Rescorer]:
        direct = NeuralRescorer(self.model, "direct", self.source_tag)
        return {DIRECT: direct, LENGTH: NeuralRescorer(self.model, "length")}

    def draw(self, queries: Sequence[Query], count: int, seed: int) -> list[list[Candidate]]:
        model, scorer = self.model, Noisy(self.model.network, torch.Generator().manual_seed(seed))
        sources = model.subwords.encode(
            [query.text for query in queries for _ in range(count)], self.source_tag
        )
        drawn = search_all(scorer, model.subwords, self.lengths, sources, 1)
        targets = RaggedIds.of([*(each[0].tokens if each else ()), END] for each in drawn)
        rows = np.flatnonzero(list(map(len, drawn)))
        for row, score in zip(rows, model.log_likelihoods(sources, targets, rows).tolist(), strict=True):
            drawn[row] = [drawn[row][0]._replace(score=score)]  # The search's own has the noise in it.
        return self._named(queries, [list(chain(*each)) for each in blocks(drawn, count)], count)

    def export_ctranslate2(self, folder: Path) -> None:
        require_extra("neural", "ctranslate2", "--ctranslate2")
        model = self.model
        if not engine.can_run(model.config):
            raise InputError(
                "CTranslate2 runs only Transformers that do not copy, and this network is another kind."
            )
        engine.write(folder, model.config, model.weights, model.subwords, self.source_tag, model.precision)
        (folder / "sentencepiece.model").write_bytes(model.subwords.model)

    def _named(
        self, queries: Sequence[Query], found: Sequence[list[Hypothesis]], count: int
    ) -> list[list[Candidate]]:
        outputs = ([(ids, {DIRECT: score, LENGTH: len(ids) + 1.0}) for ids, score in each] for each in found)
        return [
            _candidates(self.model, query.text, each, (DIRECT, LENGTH), count, self.source_tag)
            for query, each in zip(queries, outputs, strict=True)
        ]


@dataclass(eq=False)
class GridProposer:
    """The three models share their subwords."""

    direct: NeuralModel
    channel: NeuralModel
    language: NeuralModel
    lengths: Lengths
    k1: int
    k2: int

    def own_rescorers(self) -> dict[str, Rescorer]:
        models = self.direct, self.channel, self.language, self.direct
        return dict(zip(FEATURES, map(NeuralRescorer, models, get_args(Role)), strict=True))

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        direct, channel, subwords = self.direct.network, self.channel.network, self.direct.subwords
        assert isinstance(direct, Ssnt)
        assert isinstance(channel, Ssnt)
        networks = Networks(direct, channel, self.language.network)
        mix = Mix(*(weights.get(name, 0.0) for name in FEATURES))
        texts = sorted({query.text for query in queries})  # Neighbours then share prefixes of their outputs.
        sources = subwords.encode(texts)
        usable = np.flatnonzero(sources.lengths <= LONGEST)
        found: dict[str, list[Output]] = {}
        for batch in by_length(sources.lengths[usable], SEARCHED_TOKENS // self.k2):
            source = pad(sources, usable[batch])
            limits = self.lengths.limits((source != PAD).sum(1), subwords.unwritable)
            outputs = grid_search(networks, source, mix, self.k1, self.k2, limits)
            found.update(zip((texts[row] for row in usable[batch]), outputs, strict=True))

        def named(text: str) -> Iterator[tuple[list[int], dict[str, float]]]:
            return ((ids, dict(zip(FEATURES, scores, strict=True))) for ids, scores in found.get(text, ()))

        return [_candidates(self.direct, text, named(text), FEATURES, count) for text, *_ in queries]


@dataclass(eq=False)
class NeuralRescorer:
    """log p(y|x), log p(x|y), log p(y) or the number of tokens of y, by its role."""

    model: NeuralModel
    role: Role
    source_tag: int = END

    def rescore(self, pairs: Sequence[Pair]) -> list[float]:
        given, written = [source for source, _ in pairs], [target for _, target in pairs]
        if self.role == "channel":
            given, written = written, given
        targets = self.model.subwords.encode(written)
        if self.role == "length":
            return [float(length) for length in targets.lengths]
        sources = self.model.subwords.encode(
            [""] * len(given) if self.role == "language" else given, self.source_tag
        )
        return list(scored_or_guessed(self.model.log_likelihoods, sources, targets, len(self.model.subwords)))


def _candidates(
    model: NeuralModel,
    source: str,
    outputs: Iterable[tuple[list[int], dict[str, float]]],
    features: Sequence[str],
    count: int,
    source_tag: int = END,
) -> list[Candidate]:
    """Distinct texts, as one text can be spelled by different tokens. With none, the source stands in."""
    distinct: dict[str, Candidate] = {}
    # A network that cannot copy can make nothing of unseen letters, so they are put in as terms are.
    unseen = [] if getattr(model.config, "copy", False) else model.subwords.unseen_words(source)
    spans, has_loop = find_spans(source, ("placeholder", "tag")) if unseen else [], _LOOP.search(source)
    unseen = [
        (start, end) for start, end in unseen if not any(x.start < end and start < x.end for x in spans)
    ]
    for tokens, scores in outputs:
        text = _BREAKS.sub(" ", model.subwords.decode(tokens).replace("\ufffd", "")).strip()
        if not has_loop:
            text = _LOOP.sub(lambda loop: loop[1] or loop[2], text)
        if text := with_copies(source, unseen, text):
            distinct.setdefault(
                text, Candidate(text, scores, Alignment(model, Pair(source, text), source_tag))
            )
        if len(distinct) == count:
            break
    return list(distinct.values()) or [Candidate(source, dict.fromkeys(features, 0.0))]
