"""What each route answers, as JSON values."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Any, cast

from fewpair.common.errors import InputError
from fewpair.corpus.documents import Segmented, document_of
from fewpair.corpus.languages import language_of, name_of, similarity
from fewpair.corpus.rows import ReadOptions
from fewpair.corpus.sources import Source
from fewpair.server.batching import Batcher
from fewpair.server.fields import Fields
from fewpair.server.registry import ModelRegistry, Route
from fewpair.server.uploads import Upload
from fewpair.translation.result import Translation

if TYPE_CHECKING:
    from fewpair.classification.estimator import Classifier

MAX_ALTERNATIVES = 20
MIN_POSTERIOR_TO_KEEP = 99  # Of 100. A text that is so surely in the target language is left as it is.

Json = dict[str, Any]


class Service:
    def __init__(self, registry: ModelRegistry) -> None:
        self._registry, self._batcher = registry, Batcher()
        self._route = lru_cache(registry.route)
        # The first call of a model compiles code and builds tables, which no client should wait for.
        for route in self._registry.routes:
            route.translate(["a b"], 2)
        for model in self._registry.classifiers.values():
            _classified(["a b"], model, explain=True)

    def languages(self) -> list[Json]:
        routes = self._registry.routes
        codes = dict.fromkeys(code for route in routes for code in (route.source, route.target))
        return [
            {"code": code, "name": name_of(code), "targets": [r.target for r in routes if r.source == code]}
            for code in codes
        ]

    async def detect(self, fields: Fields) -> Any:
        if not self._registry.routes:
            raise InputError("This server has no translator.")
        found = await self._batcher.run(self._registry.detect, fields.texts)
        return fields.shaped([[_detection(each, code) for code in each] for each in found])

    async def classify(self, fields: Fields) -> Any:
        model, explain = self._registry.classifier(fields.optional("model")), fields.flag("explain")
        return fields.shaped(await self._batcher.run(_classified, fields.texts, model, explain))

    async def translate(self, fields: Fields) -> Json:
        source, target, texts = fields.required("source"), fields.required("target"), fields.texts
        nbest, has_details = 1 + fields.count("alternatives", MAX_ALTERNATIVES), fields.flag("details")
        if (form := fields.optional("format")) not in (None, "text", "html"):
            raise InputError("'format' must be text or html.")
        answer: Json = {}
        if source != "auto":
            results = await self._translated(self._route(source, target), texts, nbest, form == "html")
        else:
            routes, detections = await self._detected(texts, target, form == "html")
            answer["detectedLanguage"] = fields.shaped(detections)
            results = [Translation(text) for text in texts]
            for route in filter(None, dict.fromkeys(routes)):
                rows = [row for row, its in enumerate(routes) if its is route]
                found = await self._translated(route, [texts[row] for row in rows], nbest, form == "html")
                for row, result in zip(rows, found, strict=True):
                    results[row] = result
        answer["translatedText"] = fields.shaped([each.text for each in results])
        if nbest > 1:
            answer["alternatives"] = fields.shaped([[a.text for a in each.alternatives] for each in results])
        if has_details:
            details = [[each.as_json() for each in (best, *best.alternatives)] for best in results]
            answer["details"] = fields.shaped(details)
        return answer

    async def translate_file(self, fields: Fields) -> Upload:
        upload: Upload = fields.values["file"]
        source, target, text = fields.required("source"), fields.required("target"), "\n".join(fields.texts)
        if source != "auto":
            route: Route | None = self._route(source, target)
        else:
            (route,), _ = await self._detected([text], target, is_html=False)
        return (await self._batcher.run(upload.translated, [text], route))[0] if route else upload

    async def _detected(
        self, texts: list[str], target: str, is_html: bool
    ) -> tuple[list[Route | None], list[Json]]:
        """Each text's route, or None if it needs none, and its language."""
        candidates = self._registry.into(target)
        if is_html:
            texts = [" ".join(each.plain for each in page.segments) for page in await _parsed(texts)]
        routes, detections = [], []
        for probabilities in await self._batcher.run(self._registry.detect, texts):
            route = max(candidates, key=lambda each: probabilities[each.source])
            likeliest = next(iter(probabilities))
            is_target = likeliest != route.source and similarity(likeliest, target)
            is_done = is_target and probabilities[likeliest] >= MIN_POSTERIOR_TO_KEEP
            routes.append(None if is_done else route)
            detections.append(_detection(probabilities, likeliest if is_done else route.source))
        return routes, detections

    async def _translated(
        self, route: Route, texts: list[str], nbest: int, is_html: bool
    ) -> list[Translation]:
        if not is_html:
            return await self._batcher.run(route.translate, texts, nbest)
        pages = await _parsed(texts, route.target)
        segments = [text for page in pages for text in page.texts]
        found = iter(await self._batcher.run(route.translate, segments, nbest))
        return await asyncio.to_thread(
            lambda: [_filled(page, list(islice(found, len(page.texts)))) for page in pages]
        )


def _classified(texts: Sequence[str], model: "Classifier", explain: bool) -> list[Json]:
    return [each.as_json() for each in model.classify(texts, explain=explain)]


async def _parsed(texts: Sequence[str], target: str | None = None) -> list[Segmented]:
    """On another thread, since a long page would hold up all requests."""
    options = ReadOptions(target_lang=language_of(target) and target, format="html")
    sources = (Source("'q'", text.encode(), encoding="utf-8") for text in texts)
    return await asyncio.to_thread(lambda: [cast(Segmented, document_of(each, options)) for each in sources])


def _filled(page: Segmented, segments: list[Translation]) -> Translation:
    """The n-th alternative takes the n-th of each segment that has so many. The least sure segment counts."""
    ranked = [(each, *each.alternatives) for each in segments]
    best, *others = (
        page.filled([each[min(rank, len(each) - 1)].text for each in ranked])
        for rank in range(max(map(len, ranked), default=1))
    )
    confidence = 0.0 if best.failed else min((each.confidence for each in segments), default=1.0)
    return Translation(
        best.content.decode(),
        confidence=confidence,
        unfamiliar=any(each.unfamiliar for each in segments),
        alternatives=tuple(Translation(each.content.decode(), confidence=confidence) for each in others),
        note="Segments whose drafts broke the markup keep their source." if best.failed else None,
    )


def _detection(probabilities: dict[str, float], code: str) -> Json:
    return {"language": code, "confidence": probabilities[code]}
