"""A multilingual encoder supplies a dictionary, which the counts take as soft evidence. It is not stored.

Each source word's nearest target words are found by CSLS (Conneau et al. 2018). The pairs then tell how often
such a neighbour is really in the translation, so an encoder that does not know a language supplies little.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from fewpair.common.compute import Floats, Ints
from fewpair.common.errors import InputError
from fewpair.common.mapped import LINES_IN_MEMORY, blocks, evenly
from fewpair.common.progress import task
from fewpair.common.types import Pair
from fewpair.neural.models.devices import find_device
from fewpair.neural.pretrained.model import Pretrained
from fewpair.text.words import Words
from fewpair.translation.training.job import Job, Outcome, Recipe

# These were set on the dev pairs of news-tr-en, with paraphrase-multilingual-MiniLM-L12-v2.
SOURCE_WORDS, TARGET_WORDS = 50_000, 20_000
NEIGHBOURS, HUB_NEIGHBOURS = 5, 10
FUNCTION_WORDS = 60  # The commonest target words are in most translations, and would pass for right.
MAX_USES = 5  # In the pairs, of a source word that stands for the words that they lack.
MIN_RIGHT = 20
MIN_PROBABILITY = 0.05
WORDS_AT_ONCE, TIME_SHARE = 2000, 0.2

Guess = tuple[str, str, float]


class Lexis(NamedTuple):
    """The commonest words of one language."""

    words: list[str]
    counts: Floats
    vectors: Floats


def run(job: Job, model: Pretrained, recipe: Recipe) -> Iterator[Outcome]:
    if not job.data.pairs:
        raise InputError(f"The dictionary of {model.name} is checked on pairs. Give --pairs FILE.")
    model.network.to(find_device(job.options.device))
    seconds = TIME_SHARE * job.budget.left()
    source = _lexis(job, model, job.data.all_source_lines(), SOURCE_WORDS, seconds)
    target = _lexis(job, model, job.data.all_target_lines(), TARGET_WORDS, seconds)
    guesses = find_guesses(source, target, job.data.pairs)
    note = f"{model.name} supplied translations of {len({word for word, _, _ in guesses}):,} source words."
    if not guesses:
        note = f"{model.name} added nothing: the pairs bear out too few of its translations."
    for outcome in recipe(replace(job, data=replace(job.data, guesses=guesses))):
        yield replace(outcome, record=outcome.record | {"pretrained": model.name}).noting(note)


def find_guesses(source: Lexis, target: Lexis, pairs: Sequence[Pair]) -> list[Guess]:
    if not source.words or len(target.words) <= FUNCTION_WORDS + HUB_NEIGHBOURS:
        return []
    neighbours, features = _neighbours(source, target)
    sources, targets = (np.array(list(map(Words.key, side.words))) for side in (source, target))
    # A word that is nearest to itself is a name or a loan, and is best copied.
    is_guess = (neighbours >= FUNCTION_WORDS) & (targets[neighbours] != sources[:, None]).all(
        axis=1, keepdims=True
    )
    row_of = {key: row for row, key in enumerate(sources.tolist())}
    uses = Counter(key for text, _ in pairs for key in Words.of(text).keys)
    rows, is_right = [], []
    for pair in pairs:
        keys, translation = Words.of(pair.source).keys, set(Words.of(pair.target).keys)
        for row in (row_of[key] for key in keys if key in row_of and uses[key] <= MAX_USES):
            rows.append(row)
            is_right.append([word in translation for word in targets[neighbours[row]]])
    labels = np.array(is_right, bool).reshape(-1, NEIGHBOURS)[is_guess[rows]]
    if min(labels.sum(), (~labels).sum()) < MIN_RIGHT:
        return []
    classifier = LogisticRegression(C=10, max_iter=1000).fit(features[rows][is_guess[rows]], labels)
    probabilities = np.zeros(neighbours.shape)
    probabilities[is_guess] = classifier.predict_proba(features[is_guess])[:, 1]
    return [
        (source.words[row], target.words[neighbours[row, rank]], float(probabilities[row, rank]))
        for row, rank in np.argwhere(probabilities >= MIN_PROBABILITY)
    ]


def _lexis(job: Job, model: Pretrained, lines: Sequence[str], size: int, seconds: float) -> Lexis:
    """As many of the commonest words as `seconds` allow."""
    common, deadline = _commonest(evenly(lines, LINES_IN_MEMORY), size), job.budget.spent() + seconds
    parts = [np.zeros((0, model.network.config.hidden_size), np.float32)]
    with task(f"Reading words with {model.name}", len(common)) as advance:
        for block in blocks(common, WORDS_AT_ONCE):
            parts.append(word_vectors(model, [word for word, _ in block]))
            advance(len(block))
            if job.budget.spent() > deadline:
                break
    vectors = np.concatenate(parts)
    common = common[: len(vectors)]
    # Centring removes what marks the language.
    centred = normalize(vectors - vectors.mean(axis=0)) if common else vectors
    return Lexis([word for word, _ in common], np.array([count for _, count in common]), centred)


@torch.inference_mode()
def word_vectors(model: Pretrained, words: Sequence[str]) -> Floats:
    """[words, size]: the mean of the last layer's states. A batch has one length, so nothing is padded."""
    network, rows = (
        model.network,
        [each.ids[: model.longest - 2] for each in model.tokeniser.encode_batch(words)],
    )
    lengths, vectors = (
        np.array(list(map(len, rows))),
        np.zeros((len(words), network.config.hidden_size), np.float32),
    )
    for length in np.unique(lengths[lengths > 0]):
        for batch in blocks(np.flatnonzero(lengths == length).tolist(), max(WORDS_AT_ONCE // length, 1)):
            ids = torch.tensor([rows[row] for row in batch], device=network.device)
            vectors[batch] = network(input_ids=ids).last_hidden_state.mean(dim=1).cpu().numpy()
    return vectors


def _commonest(lines: Iterable[str], size: int) -> list[tuple[str, int]]:
    """Each word in lower case, unless it never is."""
    written = Counter(words.text[start:end] for words in map(Words.of, lines) for start, end in words.spans)
    counts = Counter[str]()
    for word, count in written.items():
        if len(word) > 1 and not any(map(str.isdigit, word)):
            counts[word.lower() if written[word.lower()] > count / 10 else word] += count
    return counts.most_common(size)


def _neighbours(source: Lexis, target: Lexis) -> tuple[Ints, Floats]:
    """Each source word's nearest target words, [S, K], and what is known of each, [S, K, features]."""
    sources, targets = torch.from_numpy(source.vectors), torch.from_numpy(target.vectors)
    count = min(HUB_NEIGHBOURS, len(sources))
    hubs = torch.cat(
        [(block @ sources.T).topk(count)[0].mean(1) for block in torch.split(targets, WORDS_AT_ONCE)]
    )
    best = [(2 * block @ targets.T - hubs).topk(NEIGHBOURS) for block in torch.split(sources, WORDS_AT_ONCE)]
    csls, neighbours = (torch.cat(each).numpy() for each in zip(*best, strict=True))
    cosine = (csls + hubs.numpy()[neighbours]) / 2
    uses, target_uses = np.log(source.counts)[:, None], np.log(target.counts)[neighbours]
    margin, commonness = (
        csls - csls.max(axis=1, keepdims=True),
        target_uses - target_uses.max(axis=1, keepdims=True),
    )
    columns = cosine, csls, 5 * margin, target_uses, commonness, abs(target_uses - uses)
    return neighbours, np.stack(columns, axis=-1)
