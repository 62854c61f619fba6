"""The counts' draft and a chat model's checked reply, as the candidates of one proposer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from fewpair.common.errors import InputError
from fewpair.common.progress import log
from fewpair.common.types import Pair, Query, Term
from fewpair.scoring.protocols import Candidate, parts_of, with_parts
from fewpair.scoring.system import System
from fewpair.text.glossary import Glossary
from fewpair.text.restoring.draft import missing_terms
from fewpair.translation.chat.prompt import Prompter
from fewpair.translation.chat.replies import ReplyCheck
from fewpair.translation.chat.server import OFF, PREFIX, ChatServer, Reply, Settings

NAME, COUNTS = "llm", "counts"
BY_LLM, MARGIN = f"by_{NAME}", "counts_margin"


@dataclass(eq=False)
class ChatProposer:
    """It is stored with the model's name, and never with a server."""

    counts: System
    model: str
    prompter: Prompter
    check: ReplyCheck
    server: ChatServer | None = field(default=None, init=False)
    glossary: Glossary | None = field(default=None, init=False)
    replies: dict[str, Reply] = field(default_factory=dict, init=False)
    is_off: bool = field(default=False, init=False)

    def connected(self, server: ChatServer | None, glossary: Glossary | None = None) -> Self:
        """A copy that asks this server. With none, it offers the counts' drafts."""
        copy = replace(self)
        copy.server, copy.glossary, copy.is_off = server, glossary, server is None
        return copy

    def at(self, url: str | None, glossary: Glossary | None = None) -> Self:
        if not url:
            raise InputError(
                f"This model translates with the chat model {self.model}, and no server is named. Give "
                f"--llm URL or set {PREFIX}URL. In place of an address, '{OFF}' lets the counts answer alone."
            )
        return self.connected(None if url == OFF else ChatServer(url, self.model), glossary)

    def propose(
        self, queries: Sequence[Query], count: int, weights: Mapping[str, float]
    ) -> list[list[Candidate]]:
        if not (self.server or self.is_off):
            return self.at(Settings.from_environment().url).propose(queries, count, weights)
        pools = [self._drafts(pool[:count]) for pool in self.counts.search(queries, count)]
        if self.server is None:
            return pools
        replies = self._replies(self.server, queries, [pool[0].text for pool in pools])
        return list(map(self._with_reply, queries, pools, replies))

    def children(self) -> Iterable[object]:
        return [self.counts, self.check.aligner]

    def with_children(self, change: Callable[[Any], Any]) -> Self:
        check = replace(self.check, aligner=change(self.check.aligner))
        return replace(self, counts=change(self.counts), check=check)

    def with_pairs(self, pairs: Sequence[Pair]) -> Self:
        return replace(self, prompter=replace(self.prompter, pairs=[list(pair) for pair in pairs]))

    def with_correction(self, pair: Pair) -> Self:
        others = [Pair(*each) for each in self.prompter.pairs if each[0] != pair.source]
        return self.with_pairs([*others, pair])

    def _drafts(self, pool: Sequence[Candidate]) -> list[Candidate]:
        best = self.counts.total(pool[0])
        return [
            replace(each, scores={MARGIN: self.counts.total(each) - best, BY_LLM: 0.0}, proposer=COUNTS)
            for each in pool
        ]

    def _replies(self, server: ChatServer, queries: Sequence[Query], drafts: Sequence[str]) -> list[Reply]:
        # A source is searched without its terms, and perhaps again with them. One request serves both.
        requests = {
            text: self.prompter.request(Query(text, terms or self._terms(text)), draft)
            for (text, terms, _), draft in zip(queries, drafts, strict=True)
            if text not in self.replies
        }
        self.replies.update(zip(requests, server.ask(list(requests.values())), strict=True))
        return [self.replies[query.text] for query in queries]

    def _terms(self, text: str) -> tuple[Term, ...]:
        return tuple(self.glossary.find(text)) if self.glossary else ()

    def _with_reply(self, query: Query, drafts: list[Candidate], reply: Reply) -> list[Candidate]:
        text = None
        if reply.fault:
            fault = reply.fault
        elif (text := self.check.translation_in(reply.text, query.text, drafts[0].text)) is None:
            fault = "The chat model's reply does not explain the source"
        elif missing_terms(query, text):
            text, fault = None, "The chat model's reply lacks a term of the glossary"
        if text is None:
            return [replace(each, note=f"{fault}, so the counts answered.") for each in drafts]
        for each in drafts:
            if each.text == text:
                each.scores[BY_LLM] = 1.0
                return drafts
        return [Candidate(text, {MARGIN: 0.0, BY_LLM: 1.0}, proposer=NAME), *drafts]


def connected(system: System, url: str, glossary: Glossary | None) -> System:
    """A copy of the system that asks the server at `url`."""
    if url != OFF and not any(parts_of(system, ChatProposer)):
        log.warning(
            "This model uses no chat model in this direction: it was trained without --llm, or its summary "
            "said that the chat model added nothing. Nothing is sent, and the counts answer."
        )
    return with_parts(system, ChatProposer, lambda part: part.at(url, glossary))
