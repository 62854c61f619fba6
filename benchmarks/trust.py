"""Glossaries, confidence and familiarity, for German to English captions with 1,000 pairs."""

import random
import re
from collections import Counter, defaultdict

import numpy as np
from sacrebleu.metrics import BLEU
from sklearn.metrics import roc_auc_score

import fewpair
from benchmarks.common import parser, print_table, training_files
from fewpair.corpus import read_pairs

SHORTEST_TERM = 4
MIN_DICE = 0.4


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--model", help="a model trained on those pairs (default: train one by counts)")
    arguments.add_argument("--split", default="test", choices=["dev", "test"])
    options = arguments.parse_args()

    def pairs_of(name):
        return read_pairs(options.data / name / f"{options.split}.tsv").items

    if options.model:
        model = fewpair.load(options.model)
    else:
        model = fewpair.train(**training_files(options.data, "multi30k-de-en", 1000), method="counts")
    captions = pairs_of("multi30k-de-en")
    results = model.translate([pair.source for pair in captions])
    terms = term_list(read_pairs(options.data / "multi30k-de-en" / "pairs-29000.tsv").items)
    print_table(["Glossary", "Terms used", "BLEU"], glossary_rows(model, captions, results, terms))
    print()
    print_table(["Half", "Mean confidence", "BLEU"], confidence_rows(captions, results))
    print()
    others = {
        "German captions": [pair.source for pair in captions],
        "French captions": [pair.source for pair in pairs_of("multi30k-fr-en")],
        "German news": random.Random(0).sample([pair.target for pair in pairs_of("wmt14-en-de")], 1000),
    }
    print_table(
        ["Input", "Flagged unfamiliar", "AUROC, familiarity", "AUROC, confidence"],
        familiarity_rows(model, results, others),
    )


def bleu(results, pairs):
    return (
        f"{BLEU().corpus_score([each.text for each in results], [[pair.target for pair in pairs]]).score:.1f}"
    )


def words(text):
    return re.findall(r"\w+", text)


def term_list(pairs):
    """For each German noun, the English words that often stand opposite it, likeliest first."""
    together, source_counts, target_counts = defaultdict(Counter), Counter(), Counter()
    for source, target in pairs:
        nouns = {word for word in words(source)[1:] if word.istitle() and len(word) >= SHORTEST_TERM}
        opposite = {word for word in words(target) if len(word) >= SHORTEST_TERM - 1}
        source_counts.update(nouns)
        target_counts.update(opposite)
        for noun in nouns:
            together[noun].update(opposite)
    terms = {}
    for noun, counts in together.items():
        dice = {
            word: 2 * count / (source_counts[noun] + target_counts[word])
            for word, count in counts.items()
            if count > 1
        }
        terms[noun] = sorted(
            (word for word in dice if dice[word] >= MIN_DICE), key=lambda word: (-dice[word], word)
        )
    return terms


def glossary_rows(model, pairs, plain, terms):
    """Each sentence gets a glossary of its own, with the terms that its reference uses."""
    glossaries = [
        {
            noun: word
            for noun in words(source)
            for word in reversed(terms.get(noun, []))
            if word in words(target)
        }
        for source, target in pairs
    ]
    forced = [
        model.translate([pair.source], glossary=glossary)[0]
        for pair, glossary in zip(pairs, glossaries, strict=True)
    ]
    for name, results in ("none", plain), ("from the references", forced):
        used = [
            word in words(each.text)
            for each, glossary in zip(results, glossaries, strict=True)
            for word in glossary.values()
        ]
        yield name, f"{sum(used):,} of {len(used):,}", bleu(results, pairs)


def confidence_rows(pairs, results):
    confidence = np.array([each.confidence for each in results])
    for name, half in zip(
        ("more confident", "less confident"), np.array_split(np.argsort(-confidence), 2), strict=True
    ):
        yield (
            name,
            f"{confidence[half].mean():.2f}",
            bleu([results[at] for at in half], [pairs[at] for at in half]),
        )


def familiarity_rows(model, familiar, inputs):
    for name, texts in inputs.items():
        results = model.translate(texts)
        truth = [1] * len(familiar) + [0] * len(results)
        measures = [lambda each: each.scores["familiarity"], lambda each: each.confidence]
        areas = [
            f"{roc_auc_score(truth, list(map(measure, familiar + results))):.3f}" for measure in measures
        ]
        yield (
            name,
            f"{np.mean([each.unfamiliar for each in results]):.1%}",
            *(["", ""] if results == familiar else areas),
        )


if __name__ == "__main__":
    main()
