"""Changes one part of a finished translator and leaves the rest: new pairs, or a new language model."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from operator import methodcaller
from typing import Any

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import BACKWARD, FORWARD, DomainPair, Pair
from fewpair.corpus import ReadOptions
from fewpair.phrase_based.adaptation.corrections import WEIGHTS
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.scoring.protocols import LearnsAtOnce, LearnsFromPairs, parts_of, with_parts
from fewpair.scoring.system import System
from fewpair.text.restoring.replacements import learn_replacements
from fewpair.translation.direction import Direction
from fewpair.translation.training.inputs import Inputs
from fewpair.translation.translator import Translator

MAX_GROWTH = 1.1
MAX_INCREMENTAL_PAIRS, MAX_UNALIGNED_SHARE = 20, 0.04  # More are better aligned together with the old pairs.


def updated(
    model: Translator,
    inputs: Inputs,
    language_model: str | None,
    encoding: str | None,
    incremental: bool | None,
) -> Translator:
    change: dict[str, Any] = dict(inputs.accounts)
    if inputs.target_text or language_model:
        from fewpair.translation.retuning import use_named, use_text  # Training is slow to import.

        dev = model.record.get("dev")
        if language_model:
            model, named = use_named(model, language_model, encoding)
            change |= named
        else:
            model = use_text(model, inputs.target_text)
        if dev and model.record["dev"] is not dev:
            change["dev_score_before"] = dev["score"]
    if inputs.pairs or inputs.lexicon:
        model = add_pairs(model, inputs.pairs, incremental, inputs.lexicon)
    return replace(model, record=model.record | {"updates": [*model.record.get("updates", ()), change]})


def lexicon_inputs(model: Translator, inputs: Inputs, lexicon: Any, read_options: ReadOptions) -> Inputs:
    """`inputs` with the word lists. The model's own pairs tell which way round those run."""
    with_pairs = replace(inputs, pairs=[*inputs.pairs, *(Pair(*pair) for pair in model.pairs)])
    with_pairs.read_lexicons(lexicon, read_options)
    return replace(with_pairs, pairs=inputs.pairs)


def lexicon_of(model: Translator) -> list[Pair]:
    return [Pair(*entry) for part in parts_of(model.forward.system, PhraseProposer) for entry in part.lexicon]


def add_pairs(
    model: Translator, new: Sequence[Pair], incremental: bool | None = None, lexicon: Sequence[Pair] = ()
) -> Translator:
    """A new pair replaces older ones with the same source. Networks and tuned weights stay as they are."""
    sources, known = {source for source, _ in new}, set(map(tuple, model.pairs))
    pairs = [pair for pair in model.pairs if pair[0] not in sources] + list(map(list, new))
    # The table of a model without pairs cannot be rebuilt.
    can_rebuild = any(parts_of(model.forward.system, LearnsFromPairs)) and "relation" not in model.record
    can_correct = any(parts_of(model.forward.system, LearnsAtOnce))
    if lexicon and not (can_rebuild and can_correct):
        raise InputError("--lexicon is for a model of counts that was trained on pairs. Give it as --pairs.")
    if not (can_correct or can_rebuild):
        log.warning("This model only looks the new pairs up. To learn from them, train it again.")
    unseen = [pair for pair in new if pair not in known]
    is_due = incremental is None and needs_rebuilding(model, len(unseen))
    if incremental is None:
        incremental, new = len(unseen) <= MAX_INCREMENTAL_PAIRS, unseen
    at_once = can_correct and (incremental or not can_rebuild)
    rebuilds = can_rebuild and (lexicon or is_due or not at_once)
    # A pair that replaces another is a correction in an update of any size, and outweighs earlier ones.
    replaced = sources & {source for source, _ in model.pairs}
    corrections = [pair for pair in new if at_once or (pair.source in replaced and pair not in known)]

    directions = model.directions
    for way in directions.keys() & {FORWARD, BACKWARD}:
        direction = directions[way]
        if corrections and can_correct:
            direction = _corrected(direction, _oriented(corrections, way), model.pairs, way)
        system = direction.system
        if lexicon:
            system = _with_lexicon(system, _oriented(lexicon, way))
        if rebuilds:
            system = with_pairs(system, _oriented(pairs, way))
        # In reverse, the target of a replaced pair no longer stands for its source.
        memory = {
            source: target
            for source, target in direction.memory.items()
            if way == FORWARD or target not in sources
        }
        learned = _oriented([*new, *lexicon], way) if can_correct or can_rebuild else []
        directions[way] = (direction.changed if at_once else partial(replace, direction))(
            system=system,
            unaligned=0 if rebuilds or not can_rebuild else direction.unaligned + len(new),
            confidence=direction.confidence.with_more(learned),
            memory=memory | dict(_oriented([pair for pair in pairs if pair[0] in sources], way)),
        )
    # Learning the checker anew takes seconds, and a few more pairs would teach it little.
    is_fresh = model.checker and not lexicon and len(pairs) <= MAX_GROWTH * model.checker.size
    changed = Translator.of(directions, pairs, model.dev, model.record)
    return replace(changed, checker=model.checker) if is_fresh else changed


def needs_rebuilding(model: Translator, more: int = 0) -> bool:
    """Whether enough corrections have come, with `more`, to be worth aligning all the pairs again."""
    return model.forward.unaligned + more > max(MAX_INCREMENTAL_PAIRS, MAX_UNALIGNED_SHARE * len(model.pairs))


def forgetting(model: Translator, sources: Container[str], lexicon: bool) -> Translator:
    """A model without the pairs that have these sources, and if `lexicon`, without its word lists."""
    pairs, directions = [pair for pair in model.pairs if pair[0] not in sources], model.directions
    for way in directions.keys() & {FORWARD, BACKWARD}:
        memory = {pair[0]: pair[1] for pair in directions[way].memory.items() if pair[way[0]] not in sources}
        system = directions[way].system
        if lexicon:
            system = with_parts(system, PhraseProposer, lambda part: replace(part, lexicon=[]))
        system = with_pairs(system, _oriented(pairs, way))
        directions[way] = replace(directions[way], system=system, memory=memory)
    return Translator.of(directions, pairs, model.dev, model.record)


def _oriented(pairs: Iterable[Sequence[str]], way: DomainPair) -> list[Pair]:
    return [Pair(pair[way[0]], pair[way[1]]) for pair in pairs]


def _with_lexicon(system: System, entries: Sequence[Pair]) -> System:
    """A new entry replaces older ones for the same word."""
    words = {word for word, _ in entries}

    def extended(part: PhraseProposer) -> PhraseProposer:
        kept = [entry for entry in part.lexicon if entry[0] not in words]
        return replace(part, lexicon=[*kept, *map(list, entries)])

    return with_parts(system, PhraseProposer, extended)


def _corrected(
    direction: Direction, corrections: Sequence[Pair], pairs: Sequence[Sequence[str]], way: DomainPair
) -> Direction:
    """Each correction is compared with its draft, unless drafting takes a network or a server."""
    is_quick = all(isinstance(each, PhraseProposer) for each in direction.system.proposers.values())
    oriented = cache(partial(_oriented, pairs, way))
    for correction in corrections:
        system, replacements = direction.system, direction.replacements
        lesson: Pair | None = correction
        if is_quick:
            (draft,) = direction.translate([correction.source], 1, None)
            replacements, lesson = learn_replacements(replacements, correction, draft.text, oriented)
        if lesson:
            system = with_parts(system, LearnsAtOnce, methodcaller("with_correction", lesson))
            system = with_parts(system, System, lambda each: replace(each, weights=each.weights | WEIGHTS))
        direction = direction.changed(system=system, replacements=replacements)
    return direction


def with_pairs(system: System, pairs: Sequence[Pair]) -> System:
    return with_parts(system, LearnsFromPairs, lambda part: part.with_pairs(pairs))
