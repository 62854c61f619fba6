"""Chooses the tags that tell a pretrained translation model the two languages."""

import difflib
from typing import Literal, NamedTuple

from fewpair.common.errors import InputError
from fewpair.common.progress import task
from fewpair.neural.pretrained.families import Family
from fewpair.neural.pretrained.proposers import Model, PretrainedRescorer
from fewpair.translation.training.job import Job

TRIED_PAIRS = 5


class Tag(NamedTuple):
    text: str
    """Empty if the model needs none."""
    is_borrowed: bool = False
    """The language is named, the model has no tag for it, and the user chose none."""
    note: str = ""


def choose_tags(job: Job, family: Family, model: Model) -> tuple[Tag, Tag]:
    """The user's tag, else the language's own, else the one under which some pairs are likeliest."""
    tags, (source, target) = family.tags(), given_tags(job, family)
    # Pairs of middling length are long enough to tell a language by, and quick to score.
    by_length = sorted(job.data.pairs, key=lambda pair: len(pair.source) + len(pair.target))
    sample = by_length[len(by_length) // 3 :][:TRIED_PAIRS]

    def likeliest(side: str, language: str | None, other: str, role: Literal["direct", "channel"]) -> Tag:
        totals = {}
        with task("Choosing a language tag", len(tags)) as advance:
            for tag in tags:
                totals[tag] = sum(PretrainedRescorer(model, role, family.framing(other, tag)).rescore(sample))
                advance(1)
        best = max(tags, key=totals.__getitem__)
        cause = f"The model has no tag for '{language}'" if language else f"The {side} language is not named"
        note = f"{cause}, and '{best}' fits the pairs best. To choose, give --{side}-tag."
        return Tag(best, bool(language), note)

    options = job.options
    second = (
        likeliest("target", options.target_lang, source or tags[0], "direct")
        if target is None
        else Tag(target)
    )
    first = (
        likeliest("source", options.source_lang, second.text, "channel") if source is None else Tag(source)
    )
    return first, second


def given_tags(job: Job, family: Family) -> tuple[str | None, str | None]:
    """None where the options do not settle the tag."""
    options, tags = job.options, family.tags()

    def given(side: str, choice: str | None, language: str | None, is_needed: bool) -> str | None:
        if not is_needed:
            if choice:
                raise InputError(f"This model takes no {side} tag. Leave out --{side}-tag.")
            return ""
        if choice and not family.tag_of(choice):
            alike = difflib.get_close_matches(choice, tags, n=5, cutoff=0)
            raise InputError(
                f"--{side}-tag: the model has no tag '{choice}'. It has {', '.join(alike)}, among others."
            )
        named = choice or language
        return family.tag_of(named) if named else None

    return (
        given("source", options.source_tag, options.source_lang, not family.is_one_way),
        given("target", options.target_tag, options.target_lang, bool(tags)),
    )
