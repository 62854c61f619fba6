"""Builds the count-based system for summaries, which choose among their source's words."""

from fewpair.phrase_based.summary.extractor import Extractor
from fewpair.phrase_based.summary.training import learn_salience, learn_traits
from fewpair.scoring.system import System
from fewpair.text.profile import learn_tokeniser
from fewpair.text.protected import KINDS
from fewpair.text.tokens.casing import Capitals
from fewpair.translation.training.job import Job
from fewpair.translation.training.monolingual import MonolingualCorpus

STARTING_WEIGHTS = {"overlap": 1.0, "runs": -1.0}
RESCORED = 10


def build_summariser(job: Job, target: MonolingualCorpus) -> System:
    data = job.data
    # Masks keep a number or an address in one piece, whether or not the summary keeps it.
    tokeniser = learn_tokeniser(data.all_source_lines(), "word", KINDS)
    traits = learn_traits(tokeniser, data.pairs, data.source_text, data.target_text)
    extractor = Extractor(
        tokeniser, learn_salience(data.pairs, tokeniser, traits), Capitals.learn(data.pairs)
    )
    return System({"extracts": extractor}, {"language_model": target.model}, STARTING_WEIGHTS, RESCORED)
