"""Language models in the ARPA text format, which KenLM and SRILM share. Its logarithms are to base 10."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from fewpair.common.errors import InputError
from fewpair.ngram.language_model import LanguageModel
from fewpair.ngram.model import ROOT, NgramModel
from fewpair.text.tokens.tokeniser import GLUE, MASK, SPACE, Tokeniser
from fewpair.text.tokens.vocabulary import RESERVED, Vocabulary

LN10 = math.log(10)
UNLISTED = -7.0  # For <unk> in a model with a closed vocabulary.
# Our marks are white space, which would end a word in this format.
_VISIBLE = {GLUE: "￭", SPACE: "▁", MASK: "⦙", "\xa0": "⍽", "\u202f": "␣"}
_SHOW, _HIDE = str.maketrans(_VISIBLE), str.maketrans({shown: mark for mark, shown in _VISIBLE.items()})


def arpa_word(form: str) -> str:
    return form.strip() if form in RESERVED else form.translate(_SHOW)


def arpa_lines(model: LanguageModel) -> Iterator[str]:
    ngrams, words = model.ngrams, [arpa_word(token) for token in model.vocabulary.tokens]
    texts = [""]
    sections: list[list[str]] = [[] for _ in range(ngrams.order)]
    for node in range(1, len(ngrams.word)):
        texts.append(f"{texts[ngrams.context[node]]} {words[ngrams.word[node]]}".lstrip(" "))
        length = texts[node].count(" ") + 1
        backoff = f"\t{ngrams.backoff[node] / LN10:.6f}" if length < ngrams.order else ""
        sections[length - 1].append(f"{ngrams.log_probability[node] / LN10:.6f}\t{texts[node]}{backoff}")
    yield "\\data\\"
    yield from (f"ngram {length}={len(section)}" for length, section in enumerate(sections, 1))
    for length, section in enumerate(sections, 1):
        yield from ("", f"\\{length}-grams:", *section)
    yield from ("", "\\end\\")


def read_arpa(name: str, lines: Iterable[str], tokeniser: Tokeniser) -> LanguageModel:
    entries = dict(_entries(name, lines))
    for marker in ("<s>", "</s>"):
        if (marker,) not in entries:
            raise InputError(f"{name} has no 1-gram {marker}, so it is not a model of sentences.")
    special = [token.strip() for token in RESERVED]
    words = list(dict.fromkeys([*special, *(ngram[0] for ngram in entries if len(ngram) == 1)]))
    ngrams = [(), *zip(words), *sorted((ngram for ngram in entries if len(ngram) > 1), key=len)]
    node = {ngram: index for index, ngram in enumerate(ngrams)}
    for ngram in ngrams[1:]:
        if ngram[:-1] not in node or ngram[-1:] not in node:
            raise InputError(f"{name} lists '{' '.join(ngram)}' without its start or its last word.")

    def longest_suffix(ngram: tuple[str, ...]) -> int:
        return next((node[ngram[cut:]] for cut in range(1, len(ngram)) if ngram[cut:] in node), ROOT)

    values = LN10 * np.array(
        [(0, 0), *(entries.get(ngram, (UNLISTED, 0)) for ngram in ngrams[1:])], np.float32
    )
    model = NgramModel.of_nodes(
        order=len(ngrams[-1]),
        context=np.array([node[ngram[:-1]] for ngram in ngrams], np.int32),
        word=np.array([max(node[ngram[-1:]] - 1, 0) for ngram in ngrams], np.int32),
        suffix=np.array([longest_suffix(ngram) for ngram in ngrams], np.int32),
        log_probability=values[:, 0].copy(),
        backoff=values[:, 1].copy(),
    )
    tokens = [*RESERVED, *(word.translate(_HIDE) for word in words[len(special) :])]
    return LanguageModel(tokeniser, Vocabulary(tokens), model, foreign=True)


def _entries(name: str, lines: Iterable[str]) -> Iterator[tuple[tuple[str, ...], tuple[float, float]]]:
    length = 0
    for number, line in enumerate(lines, 1):
        fields = [field for field in line.rstrip("\r\n").replace("\t", " ").split(" ") if field]
        try:
            if fields == ["\\end\\"]:
                return
            if len(fields) == 1 and fields[0].endswith("-grams:"):
                length = int(fields[0][1:].removesuffix("-grams:"))
            elif fields and length:
                score, *backoff = map(float, [fields[0], *fields[length + 1 :]])
                if len(fields) <= length or len(backoff) > 1 or math.isnan(score + sum(backoff)):
                    raise ValueError
                yield tuple(fields[1 : length + 1]), (max(score, -99), max(sum(backoff), -99))
        except ValueError:
            raise InputError(
                f"{name}, line {number}: expected a log-probability and {length} words."
            ) from None
    raise InputError(f"{name} is not a whole ARPA file: it has no \\end\\ line.")
