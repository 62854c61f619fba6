"""Chooses the tags that tell a pretrained translation model the two languages."""

import difflib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewpair.common.errors import InputError
from fewpair.common.progress import task
from fewpair.common.types import Pair
from fewpair.neural.pretrained.families import Family
from fewpair.neural.pretrained.proposers import Runner
from fewpair.translation.training.job import Job

TRIED_PAIRS = 5
SHOWN_TAGS = 5


class Tag(NamedTuple):
    text: str
    """Empty if the model needs none."""
    is_borrowed: bool = False
    """The language is named, the model has no tag for it, and the user chose none."""
    note: str = ""


def choose_tags(job: Job, family: Family, runner: Runner) -> tuple[Tag, Tag]:
    """The user's tag, else the language's own, else the one under which some pairs are likeliest."""
    options, tags = job.options, family.tags()
    languages = options.source_lang, options.target_lang
    source, target = given_tags(job, family)
    # Pairs of middling length are long enough to tell a language by, and quick to score.
    by_length = sorted(job.data.pairs, key=lambda pair: len(pair.source) + len(pair.target))
    sample = by_length[len(by_length) // 3 :][:TRIED_PAIRS]
    chosen = [Tag(source or ""), Tag(target or "")]
    if target is None:
        target = _likeliest(family, runner, source or tags[0], sample)
        chosen[1] = _guessed(target, "target", languages[1])
    if source is None:
        swapped = [Pair(pair.target, pair.source) for pair in sample]
        chosen[0] = _guessed(_likeliest(family, runner, target, swapped), "source", languages[0])
    return chosen[0], chosen[1]


def given_tags(job: Job, family: Family) -> tuple[str | None, str | None]:
    """None where the options do not settle the tag."""
    options, tags = job.options, family.tags()

    def given(side: str, choice: str | None, language: str | None, is_needed: bool) -> str | None:
        if not is_needed:
            if choice:
                raise InputError(f"This model takes no {side} tag. Leave out --{side}-tag.")
            return ""
        if choice and not family.tag_of(choice):
            alike = difflib.get_close_matches(choice, tags, SHOWN_TAGS, cutoff=0)
            raise InputError(
                f"--{side}-tag: the model has no tag '{choice}'. It has {', '.join(alike)}, among others."
            )
        named = choice or language
        return family.tag_of(named) if named else None

    return (
        given("source", options.source_tag, options.source_lang, not family.is_one_way),
        given("target", options.target_tag, options.target_lang, bool(tags)),
    )


def _likeliest(family: Family, runner: Runner, source: str, pairs: Sequence[Pair]) -> str:
    tags, totals = family.tags(), []
    with task("Choosing a language tag", len(tags)) as advance:
        for tag in tags:
            framing = family.framing(source, tag)
            sources, targets = zip(*pairs, strict=True)
            totals.append(runner.log_likelihoods(framing.sources(sources), framing.targets(targets)).sum())
            advance(1)
    return tags[np.argmax(totals)]


def _guessed(tag: str, side: str, language: str | None) -> Tag:
    cause = f"The model has no tag for '{language}'" if language else f"The {side} language is not named"
    note = f"{cause}, and '{tag}' fits the pairs best. To choose, give --{side}-tag."
    return Tag(tag, bool(language), note)
