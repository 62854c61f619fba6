"""Changes one part of a finished translator and leaves the rest: new pairs, or a new language model."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import dropwhile
from operator import methodcaller
from pathlib import Path
from typing import Any

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.settings import fill
from fewpair.common.types import BACKWARD, FORWARD, DomainPair, Pair
from fewpair.corpus import ReadOptions, sources
from fewpair.ngram.arpa import read_arpa
from fewpair.ngram.language_model import LanguageModel, SearchesWithLanguageModel
from fewpair.phrase_based.adaptation.corrections import WEIGHTS
from fewpair.phrase_based.decoder.proposer import PhraseProposer
from fewpair.scoring.protocols import LearnsAtOnce, LearnsFromPairs, parts_of, with_parts
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune
from fewpair.text.profile import Profile, learn_tokeniser
from fewpair.text.restoring.replacements import learn_replacements
from fewpair.text.tokens.tokeniser import Tokeniser
from fewpair.translation.direction import Direction
from fewpair.translation.methods.counts.phrase_system import word_rescorers
from fewpair.translation.record import Record
from fewpair.translation.training.data import Data, thinned, without_dev_sentences
from fewpair.translation.training.finish import finish_direction
from fewpair.translation.training.held_out import Split, related_sources
from fewpair.translation.training.inputs import Inputs
from fewpair.translation.training.job import Job, Trained
from fewpair.translation.training.monolingual import MonolingualCorpus
from fewpair.translation.training.options import Options
from fewpair.translation.translator import Translator

NEW_RESCORER_WEIGHT = 0.1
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
    dev = model.record.get("dev")
    if inputs.target_text:
        model = use_text(model, inputs.target_text)
    if language_model and _is_arpa(Path(language_model)):
        model = use_arpa(model, language_model, sources.load(language_model, encoding).lines)
        change["language_model"] = Path(language_model).name
    elif language_model:
        model = use_pretrained(model, language_model)
        change["pretrained"] = model.record["pretrained"]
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


def split_of(earlier: object, pairs: Sequence[Pair]) -> Split | None:
    """What a resumed run held out. Its model has the other pairs in their order, and then those."""
    if (
        not isinstance(earlier, Translator)
        or not earlier.record["dev_held_out"]
        or "updates" in earlier.record
    ):
        return None
    unread = iter(pairs)
    held_out = {source for source, _ in dropwhile(lambda pair: tuple(pair) in unread, earlier.pairs)}
    return Split(held_out, {source for source, _ in earlier.dev}) if held_out else None


def with_updates_of(earlier: Translator, model: Translator) -> Translator:
    """The model of a resumed run, with the pairs and words that updates had given to the earlier one."""
    if not earlier.record.get("updates"):
        return model
    known = set(map(tuple, model.pairs))
    pairs = [Pair(*pair) for pair in earlier.pairs if tuple(pair) not in known]
    words = sorted(set(lexicon_of(earlier)) - set(lexicon_of(model)))
    model = add_pairs(model, pairs, lexicon=words) if pairs or words else model
    return replace(model, record=model.record | {"updates": earlier.record["updates"]})


def lexicon_of(model: Translator) -> list[Pair]:
    return [Pair(*entry) for part in parts_of(model.forward.system, PhraseProposer) for entry in part.lexicon]


def _is_arpa(path: Path) -> bool:
    """A mistyped file's name must not be looked up on Hugging Face."""
    return not path.is_dir() and (path.exists() or bool({".arpa", ".lm", ".gz", ".txt"} & set(path.suffixes)))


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
            direction = _corrected(direction, _oriented(corrections, way), _oriented(model.pairs, way))
        system = direction.system
        if lexicon:
            system = _with_lexicon(system, _oriented(lexicon, way))
        if rebuilds:
            system = _with_pairs(system, _oriented(pairs, way))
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
        system = _with_pairs(system, _oriented(pairs, way))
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


def _corrected(direction: Direction, corrections: Sequence[Pair], pairs: Sequence[Pair]) -> Direction:
    """Each correction is compared with its draft, unless drafting takes a network or a server."""
    is_quick = all(isinstance(each, PhraseProposer) for each in direction.system.proposers.values())
    for correction in corrections:
        system, replacements = direction.system, direction.replacements
        lesson: Pair | None = correction
        if is_quick:
            (draft,) = direction.translate([correction.source], 1, None)
            replacements, lesson = learn_replacements(replacements, correction, draft.text, pairs)
        if lesson:
            system = with_parts(system, LearnsAtOnce, methodcaller("with_correction", lesson))
            system = with_parts(system, System, lambda each: replace(each, weights=each.weights | WEIGHTS))
        direction = direction.changed(system=system, replacements=replacements)
    return direction


def use_text(model: Translator, text: Sequence[str]) -> Translator:
    """The new language model is of this text and the targets of the pairs."""
    job = _tunable_job(model)
    text = without_dev_sentences([target for _, target in job.data.dev], text, "target")
    text = thinned(text, job.options.counts.most_characters, "target")
    job = replace(job, data=replace(job.data, target_text=text))
    language = MonolingualCorpus.of(job, job.data.all_target_lines(), _target_tokeniser(model, job))
    system = model.forward.system
    if system.rescorers.keys() >= (words := word_rescorers(job, language)).keys():
        system = replace(system, rescorers=system.rescorers | words)
    return _retuned(model, job, system, language.model)


def use_arpa(model: Translator, name: str, lines: Iterable[str]) -> Translator:
    job = _tunable_job(model)
    return _retuned(model, job, model.forward.system, read_arpa(name, lines, _target_tokeniser(model, job)))


def use_pretrained(model: Translator, name: str) -> Translator:
    """A pretrained language model judges the best candidates, beside the model's own language model."""
    from fewpair.neural.pretrained.model import Pretrained

    pretrained = Pretrained.fetch(name, "language model")
    from fewpair.translation.methods.pretrained import reranking

    job, system = _job(model), model.forward.system
    judge, record = reranking.primed(job, pretrained), model.record | {"pretrained": pretrained.name}
    # An n-gram model of more than the pairs cannot be built again without the held-out ones.
    given = [model.record["data"], *model.record.get("updates", ())]
    has_own_text = any("target_text" in each or "language_model" in each for each in given)
    if not job.data.dev or (job.data.held_out and has_own_text):
        log.warning(
            f"The model has no dev pairs that it has not learned from, so {pretrained.name} gets a usual "
            "weight and is not scored. To tune it, train with --pretrained."
        )
        return replace(
            model, forward=replace(model.forward, system=reranking.joined(system, judge)), record=record
        )
    without_dev = system
    if job.data.held_out:
        language = MonolingualCorpus.of(job, job.data.all_target_lines(), _target_tokeniser(model, job))
        without_dev = _with_language_model(_with_pairs(system, job.data.pairs), language.model)
    trained = reranking.reranked(
        job, Trained(without_dev, system, model.forward.confidence.source_model), judge
    )
    return _finished(replace(model, record=record), job, trained)


def _retuned(model: Translator, job: Job, system: System, language_model: LanguageModel) -> Translator:
    system = _with_language_model(system, language_model)
    steers_search = any(isinstance(each, SearchesWithLanguageModel) for each in system.proposers.values())
    if not steers_search:
        rescorers = system.rescorers | {"language_model": language_model}
        system = replace(
            system, rescorers=rescorers, weights={"language_model": NEW_RESCORER_WEIGHT} | system.weights
        )
    # The saved table has learned from the held-out pairs, and could not be tuned on them.
    without_dev = _with_pairs(system, job.data.pairs) if job.data.held_out else system
    without_dev = tune(
        without_dev,
        job.data.dev,
        job.metric,
        rounds=3 if steers_search else 1,
        count=40 if steers_search else 1,
    )
    trained = Trained(
        without_dev, replace(system, weights=without_dev.weights), model.forward.confidence.source_model
    )
    return _finished(model, job, trained)


def _finished(model: Translator, job: Job, trained: Trained) -> Translator:
    forward, dev = finish_direction(job, trained)
    record: Record = model.record | {"dev": dev, "dev_score_without_unpaired": None}
    return replace(
        model,
        forward=replace(
            forward,
            mixture=model.forward.mixture,
            memory=model.forward.memory,
            replacements=model.forward.replacements,
        ),
        record=record,
    )


def _tunable_job(model: Translator) -> Job:
    if not (model.pairs and model.dev):
        raise InputError(
            "This model has no pairs to tune a new language model on. Train it again with the text."
        )
    return _job(model)


def _job(model: Translator) -> Job:
    pairs, dev = ([Pair(*pair) for pair in each] for each in (model.pairs, model.dev))
    scored = {source for source, _ in dev} if model.record["dev_held_out"] else set()
    held = {source for group in related_sources(pairs) if scored.intersection(group) for source in group}
    data = Data(
        [pair for pair in pairs if pair.source not in held],
        dev,
        [],
        [],
        [p for p in pairs if p.source in held],
    )
    return Job(data, fill(Options, model.record["options"]), model.forward.policy)


def _target_tokeniser(model: Translator, job: Job) -> Tokeniser:
    for part in parts_of(model.forward.system, SearchesWithLanguageModel):
        return part.language_model.tokeniser
    lines = job.data.all_target_lines()
    return learn_tokeniser(lines, "word" if Profile.of(lines).spaced else "char", job.policy.copy)


def _with_pairs(system: System, pairs: Sequence[Pair]) -> System:
    return with_parts(system, LearnsFromPairs, lambda part: part.with_pairs(pairs))


def _with_language_model(system: System, model: LanguageModel) -> System:
    return with_parts(system, SearchesWithLanguageModel, lambda part: part.with_language_model(model))
