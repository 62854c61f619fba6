"""`--llm URL`: a chat model's replies join the counts' drafts, if they help on the dev pairs."""

from collections.abc import Iterator
from dataclasses import replace

from fewpair.common import distributed
from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.scoring.protocols import with_parts
from fewpair.scoring.system import System
from fewpair.translation.chat.prompt import Prompter
from fewpair.translation.chat.proposer import BY_LLM, MARGIN, NAME, ChatProposer
from fewpair.translation.chat.replies import ReplyCheck
from fewpair.translation.chat.server import ChatServer
from fewpair.translation.methods.pretrained.trial import Pooling, best_of, judged, try_out, word_aligner
from fewpair.translation.training.job import Job, Outcome, Recipe

TIME_SHARE = 0.5  # Of --minutes, kept for the requests.
# A reply that passed the check starts ahead. The margin keeps the counts' further drafts in their order.
START_WEIGHTS = {BY_LLM: 2.0, MARGIN: 10.0}


def with_chat_model(recipe: Recipe, job: Job) -> Recipe:
    """The options are checked now, before anything is trained."""
    url, name = job.options.llm, job.options.llm_model
    if not (url and name):
        raise InputError("Give both --llm URL and --llm-model NAME. Neither has a default.")
    if not job.data.pairs:
        raise InputError("A chat model is judged by what pairs teach, and there are none. Give --pairs FILE.")
    if distributed.size() > 1:
        raise InputError("Each process would ask the chat server again. Use --llm in one process.")
    server = ChatServer(url, name)

    def run(job: Job) -> Iterator[Outcome]:
        for outcome in recipe(job.reserving(TIME_SHARE * 60 * (job.options.minutes or 0))):
            yield outcome
        yield _with_replies(job, outcome, server, name)

    return run


def _with_replies(job: Job, outcome: Outcome, server: ChatServer, name: str) -> Outcome:
    check = ReplyCheck.learn(job.data.pairs, word_aligner(job, outcome.forward.system), job.data.dev)

    def pooled(job: Job, counts: System) -> System:
        data, options, aligner = job.data, job.options, word_aligner(job, counts)
        pairs, lexicon = ([list(pair) for pair in each] for each in (data.pairs, data.lexicon))
        prompter = Prompter(pairs, lexicon, options.source_lang, options.target_lang)
        proposer = ChatProposer(counts, name, prompter, replace(check, aligner=aligner))
        return judged(job, System({NAME: proposer.connected(server)}), counts, aligner, START_WEIGHTS)

    requests = len({source for source, _ in job.data.dev})
    log.info(
        f"Tuning makes up to {requests:,} requests to {name}, one for each dev source that is not cached."
    )
    tried = try_out(job, outcome.forward, Pooling(name, NAME, pooled))
    if not (tried.trained and tried.trained.refitted):
        return best_of(job, outcome, [tried])
    # The model that training returns asks no server until one is named again.
    kept = with_parts(tried.trained.refitted, ChatProposer, replace)
    return best_of(job, outcome, [replace(tried, trained=replace(tried.trained, refitted=kept))])
