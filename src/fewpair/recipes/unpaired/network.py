"""The neural stage of `--method auto` for two languages without pairs."""

from dataclasses import replace

from fewpair.models.neural.mappings import Way
from fewpair.recipes import fmae
from fewpair.recipes.job import Job, Outcome, Trained
from fewpair.recipes.joining import COUNTS, MIXES, START_WEIGHTS, channel_of, joined
from fewpair.recipes.mappings.studio import Studio

SECONDS_TO_CHOOSE = 60
LEAST_GAIN = 0.005


def improve(job: Job, by_counts: Outcome) -> Outcome:
    """A feature matching auto-encoder starts from the counts, and the round trip chooses a mix of them."""
    with fmae.studio_of(replace(job, started=job.started - SECONDS_TO_CHOOSE)) as studio:
        _, stages = fmae.train(studio, by_counts)
        tried = {COUNTS: by_counts.directions}
        tried |= {name: _mix(studio, by_counts, is_pooled) for name, is_pooled in MIXES.items()}
        scores = {
            name: studio.round_trip({way: each.system.best for way, each in directions.items()})
            for name, directions in tried.items()
        }
        chosen = max(scores, key=lambda name: scores[name] + LEAST_GAIN * (name == COUNTS))
        record = by_counts.record | studio.shop.record()
        record["tried"] = stages | {name: round(100 * score, 2) for name, score in scores.items()}
        if chosen != COUNTS:
            record |= {
                "chosen": f"{chosen}, without pairs",
                "checks": {"round trip and fluency": scores[chosen]},
            }
        return Outcome.of(tried[chosen], record)


def _mix(studio: Studio, by_counts: Outcome, is_pooled: bool) -> dict[Way, Trained]:
    networks, is_quick = {way: studio.proposer(way) for way in studio.ways}, studio.shop.options.quick_channel
    mixed = {}
    for (source, target), counts in by_counts.directions.items():
        channel = channel_of(studio.job.between(source, target), networks[target, source].model, is_quick)
        system = joined(counts.system, networks[source, target], channel, START_WEIGHTS, is_pooled)
        mixed[source, target] = replace(counts, system=system)
    return mixed
