"""`--method counts`: the noisy channel from count-based parts, in both directions."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from fewpair.common import distributed
from fewpair.common.progress import task
from fewpair.common.types import BACKWARD, FORWARD, DomainPair
from fewpair.scoring.metrics import headline
from fewpair.scoring.tune import tune
from fewpair.text.tokens.tokeniser import Unit
from fewpair.translation.methods.counts.glossing import with_glossing
from fewpair.translation.methods.counts.phrase_system import Hyperparameters, SystemBuilder
from fewpair.translation.methods.counts.phrase_training import TUNING_SECONDS, Built
from fewpair.translation.methods.counts.units import choose_units
from fewpair.translation.record import Record
from fewpair.translation.training.data import thinned
from fewpair.translation.training.finish import dev_outputs
from fewpair.translation.training.job import Job, Outcome, Trained
from fewpair.translation.training.monolingual import MonolingualCorpus
from fewpair.translation.training.selection import MAX_DEV_PAIRS, refitted

INDUCTION_COST = 3  # For one direction, in times that it takes to read and count both texts.


def run(job: Job) -> Iterator[Outcome]:
    yield learn(job)


def learn(job: Job) -> Outcome:
    """With over two domains, each two are learned apart."""
    first = _both_ways(job.between(0, 1))
    directions = dict(first.directions)
    for source, target in list(combinations(range(len(job.data.domains)), 2))[1:]:
        outcome = _both_ways(job.between(source, target))
        policy = outcome.policy or job.policy
        directions[source, target] = replace(outcome.forward, policy=policy)
        directions[target, source] = replace(outcome.directions[BACKWARD], policy=policy)
    return replace(first, directions=directions)


def _both_ways(job: Job) -> Outcome:
    most = job.options.counts.most_characters
    texts = thinned(job.data.source_text, most, "source"), thinned(job.data.target_text, most, "target")
    job = replace(job, data=replace(job.data, source_text=texts[0], target_text=texts[1]))
    if not job.data.pairs:
        from fewpair.translation.methods.unpaired.relation import learn_without_pairs

        return learn_without_pairs(job)
    units = choose_units(job)
    with task("Training by counts", 3) as advance:
        started = distributed.now()
        source = MonolingualCorpus.of(job, job.data.all_source_lines(), units[0])
        target = MonolingualCorpus.of(job, job.data.all_target_lines(), units[1])
        induction_seconds = INDUCTION_COST * (distributed.now() - started)
        record: Record = {"chosen": f"counts, from {units[0]}s to {units[1]}s", "units": units, "notes": []}
        tuned: dict[DomainPair, Built] = {}
        directions: dict[DomainPair, Trained] = {}
        for way, sides, name in (
            (FORWARD, (source, target), "forward"),
            (BACKWARD, (target, source), "reverse"),
        ):
            builder = SystemBuilder(job.between(*way), *sides)
            if _summarises(builder):
                directions[way] = _summariser(builder)
                continue
            # Time for the other direction's tuning is always kept back.
            induces = job.budget.left() > induction_seconds + (2 - len(tuned)) * TUNING_SECONDS
            if not induces and job.data.source_text and job.data.target_text:
                record["notes"].append(f"--minutes left no time to induce a {name} dictionary.")
            builder = builder.with_dictionary(induces and job.kind != "summaries")
            tuned[way] = Built.by_trials(builder).tuned()
            advance(1)
        if len(tuned) == 2:
            tuned[BACKWARD] = tuned[BACKWARD].with_back_translation(tuned[FORWARD].system)
            tuned[FORWARD] = tuned[FORWARD].with_back_translation(tuned[BACKWARD].system)
        directions |= {way: each.trained() for way, each in tuned.items()}
        if job.data.parallel and FORWARD in tuned:
            from fewpair.translation.methods.counts.parallel import learn_mixture

            mixture, ranking = learn_mixture(job, tuned[FORWARD])
            directions[FORWARD] = replace(directions[FORWARD], mixture=mixture)
            record |= ranking | {"notes": record["notes"] + ranking["notes"]}
        chosen = tuned[FORWARD].hyperparameters if FORWARD in tuned else Hyperparameters()
        if FORWARD in tuned:
            record["chosen"] += _additions(tuned[FORWARD])
            record["notes"] += _notes_on_names(tuned[FORWARD].builder)
        has_text = job.data.source_text or job.data.target_text
        if has_text and job.options.counts.trials and job.budget.left() > TUNING_SECONDS:
            record["dev_score_without_unpaired"] = round(_score_from_pairs_alone(job, units, chosen), 2)
        advance(1)
    return with_glossing(job, Outcome(directions, record))


def _summarises(builder: SystemBuilder) -> bool:
    return builder.job.kind == "summaries" and builder.source.tokeniser.unit == "word"


def _summariser(builder: SystemBuilder) -> Trained:
    # It brings in scikit-learn.
    from fewpair.translation.methods.counts.summary_system import build_summariser

    job, target = builder.job, builder.target
    rounds = 3 if job.budget.left() > TUNING_SECONDS else 1
    system = tune(build_summariser(job, target), job.data.dev[:MAX_DEV_PAIRS], job.metric, rounds)
    kept = refitted(
        job,
        system.weights,
        lambda whole: build_summariser(whole, target.of_lines(whole.data.all_target_lines())),
    )
    return Trained(system, kept, builder.source.model)


def _additions(tuned: Built) -> str:
    """For the summary."""
    chosen, names = tuned.hyperparameters, tuned.builder.names
    used = {
        "transliteration": names and names.names.transliterator,
        "letters for unseen words": tuned.builder.analyser.guesses_stems and tuned.builder.guesser.letters,
        f"stems of {chosen.stem_length} letters": chosen.stem_length,
        "preordering": chosen.preorders,
        "back-translation": chosen.back_translated,
    }
    additions = [name for name, is_used in used.items() if is_used]
    return f", with {', '.join(additions)}" if additions else ""


def _notes_on_names(builder: SystemBuilder) -> list[str]:
    if builder.names and builder.names.lacks_examples:
        return ["The pairs hold too few names to learn their spelling from, so new names are copied."]
    return []


def _score_from_pairs_alone(job: Job, units: tuple[Unit, Unit], chosen: Hyperparameters) -> float:
    """To tell users what their unpaired text was worth."""
    job = replace(job, data=replace(job.data, source_text=[], target_text=[], held_out=()))
    source = MonolingualCorpus.of(job, job.data.all_source_lines(), units[0])
    target = MonolingualCorpus.of(job, job.data.all_target_lines(), units[1])
    builder = SystemBuilder(job, source, target).with_dictionary(induces=False)
    alone = (
        _summariser(builder)
        if _summarises(builder)
        else Built.of(builder, replace(chosen, back_translated=())).tuned()
    )
    sources, references = zip(*job.data.dev, strict=True)
    return headline(job.metric_name, dev_outputs(job, alone.system.best(sources)), references)
