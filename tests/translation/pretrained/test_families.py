"""Each family against transformers, used as the family's model card says."""

from functools import cache

import numpy as np
import pytest
import torch
import transformers

from fewpair.common.types import Pair, Query, Term
from fewpair.neural.decoding.beam import Limits
from fewpair.neural.pretrained.adapters import Adapters, with_rows
from fewpair.neural.pretrained.converted import ConvertedModel
from fewpair.neural.pretrained.encoder_decoder import PretrainedEncoderDecoder
from fewpair.neural.pretrained.families import SHIFT, Marian, family_of
from fewpair.neural.pretrained.masks import Masked
from fewpair.neural.pretrained.model import Pretrained, fetch_translation_tokeniser
from fewpair.neural.pretrained.proposers import PretrainedRescorer
from fewpair.neural.pretrained.tokeniser import TranslationTokeniser
from fewpair.text.protected import KINDS
from fewpair.text.tokens.vocabulary import END, RaggedIds

# The text before the source, and the tokeniser's keywords, for German to English.
CARDS = {
    "t5": ("translate German to English: ", {}),
    "madlad": ("<2en> ", {}),
    "marian": ("", {}),
    "marian-multi": (">>eng<< ", {}),
    "m2m100": ("", {"src_lang": "de", "tgt_lang": "en"}),
    "nllb": ("", {"src_lang": "deu_Latn", "tgt_lang": "eng_Latn"}),
    "mbart50": ("", {"src_lang": "de_DE", "tgt_lang": "en_XX"}),
}
pytestmark = pytest.mark.filterwarnings("ignore:Recommended")


@cache
def opened(folder):
    model = Pretrained.fetch(folder, "encoder-decoder")
    family = family_of(model.config["model_type"], fetch_translation_tokeniser(folder))
    return model, family, family.framing(family.tag_of("de") or "", family.tag_of("en") or "")


def own_ids(encoded, end):
    return np.where(encoded.ids == END, end, encoded.ids - SHIFT).tolist()


@pytest.mark.parametrize("name", CARDS)
def test_tokens_and_scores_are_those_of_transformers(name, toy, save_family):
    folder, (prefix, languages) = save_family(name), CARDS[name]
    tokeniser = transformers.AutoTokenizer.from_pretrained(folder, **languages)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    model, _, framing = opened(folder)
    pairs, expected = toy.test[:3], []
    for source, target in pairs:
        batch = tokeniser(prefix + source, text_target=target, return_tensors="pt")
        assert own_ids(framing.sources([source]), tokeniser.eos_token_id) == batch.input_ids[0].tolist()
        assert own_ids(framing.targets([target]), tokeniser.eos_token_id) == batch.labels[0].tolist()
        assert framing.decode(framing.targets([target]).ids[:-1].tolist()) == target
        expected.append(-network(**batch).loss.item() * batch.labels.shape[1])
    size = len(framing.tokeniser.tokens)
    for runnable, tolerance in (
        (model, 1e-5),
        (ConvertedModel.of(model, size, "float32"), 1e-3),
        (ConvertedModel.of(model, size, "int8"), 0.1),
    ):
        scores = PretrainedRescorer(runnable, "direct", framing=framing).rescore(pairs)
        assert scores == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("name", CARDS)
def test_the_search_writes_what_transformers_generates(name, toy, save_family):
    folder, (prefix, languages) = save_family(name), CARDS[name]
    model, _, framing = opened(folder)
    tokeniser, source = transformers.AutoTokenizer.from_pretrained(folder, **languages), toy.test[0].source
    size, opening = len(framing.tokeniser.tokens), [token - SHIFT for token in framing.opening]
    banned = [token - SHIFT for token in framing.unwritable if token >= SHIFT]
    generated = model.network.generate(
        **tokeniser(prefix + source, return_tensors="pt"),
        decoder_start_token_id=model.start_and_end[0],
        forced_bos_token_id=opening[0] if opening else None,
        forced_eos_token_id=None,
        suppress_tokens=[*banned, *range(size, model.config["vocab_size"])],
        max_new_tokens=len(opening) + 5,
    )[0, 1 + len(opening) :]
    limits = Limits(torch.tensor([6]), torch.tensor([6]), framing.unwritable)
    ((found,),) = PretrainedEncoderDecoder(model, size).search(
        framing.sources([source]), 1, limits, framing.opening
    )
    assert [token - SHIFT for token in found.tokens] == generated.tolist()


@pytest.mark.parametrize("name", ["marian", "mbart50"])
def test_a_converted_beam_scores_as_pytorch_does(name, toy, save_family):
    model, _, framing = opened(save_family(name))
    model, size = model.as_trained(), len(framing.tokeniser.tokens)
    sources, end = framing.sources([toy.test[0].source]), model.start_and_end[1]
    with torch.no_grad():  # A random network would seldom end.
        model.network.final_logits_bias[0, end] = 3
    converted, limits = ConvertedModel.of(model, size, "float32"), Limits(*torch.tensor([[2], [60]]), [])
    (found,) = converted.search(sources, 20, limits, framing.opening)
    targets = RaggedIds.of([*framing.opening, *each.tokens, END] for each in found)
    forced = PretrainedEncoderDecoder(model, size).log_likelihoods(
        sources.take(np.zeros(len(found), int)), targets
    )
    assert len(found) > 1
    # They differ by a constant: the forced tag's score, and not ending at once.
    assert np.ptp(forced - [each.score for each in found]) < 1e-2
    banned = found[0].tokens[0]
    (found,) = converted.search(sources, 20, limits._replace(banned=[banned]), framing.opening)
    assert all(banned not in each.tokens for each in found)


@pytest.mark.parametrize(
    ("name", "language", "tag"),
    [
        ("nllb", "lug", "lug_Latn"),
        ("nllb", "zh-TW", "zho_Hant"),
        ("nllb", "zh", "zho_Hans"),
        ("nllb", "ar", "arb_Arab"),
        ("nllb", "Swahili", "swh_Latn"),
        ("nllb", "wal", None),
        ("nllb", "tw", "twi_Latn"),
        ("nllb", "Korean", "kor_Hang"),
        ("nllb", "ps", "pbt_Arab"),
        ("nllb", "ff", "fuv_Latn"),
        ("nllb", "qu", "quy_Latn"),
        ("nllb", "fa", "pes_Arab"),
        ("nllb", "no", "nob_Latn"),
        ("nllb", "sr-Latn", None),
        ("m2m100", "deu_Latn", "__de__"),
        ("mbart50", "pt-BR", "pt_XX"),
        ("madlad", "English", "<2en>"),
        ("marian-multi", "fr", ">>fra<<"),
    ],
)
def test_a_language_finds_its_tag(name, language, tag, save_family):
    assert opened(save_family(name))[1].tag_of(language) == tag


def test_each_tags_own_code_finds_it(save_family):
    family = opened(save_family("nllb"))[1]
    assert [tag for tag in family.tags() if not (family.tag_of(tag[:3]) or "").startswith(tag[:3])] == []
    assert [tag for tag in family.tags() if family.tag_of(tag.replace("_", "-")) != tag] == []
    marian = Marian(TranslationTokeniser([">>pt<<", ">>pt_BR<<", ">>pt_PT<<"], []))
    assert [marian.tag_of(each) for each in ("pt", "pt-BR", "pt-AO")] == [">>pt<<", ">>pt_BR<<", ">>pt<<"]


@pytest.mark.parametrize("name", ["t5", "marian", "m2m100", "nllb"])
def test_added_letters_are_spelled_and_learned(name, save_family):
    model, _, framing = opened(save_family(name))
    old, text = framing.tokeniser, "The boŋo ŋŋe."
    assert (old.missing_letters(text, True), old.can_spell(text, True)) == ({"ŋ"}, False)
    framing = type(framing)(
        old.with_tokens(["ŋ"], []), framing.prompt, framing.source_tags, framing.target_tags
    )
    assert framing.decode(framing.targets([text]).ids[:-1].tolist()) == text

    size = len(framing.tokeniser.tokens)
    grown = with_rows(model, size - 1, [[5, 6, 7]], seed=0).as_trained()
    before = grown.network.get_input_embeddings().weight.detach().clone()
    network, adapters = (
        PretrainedEncoderDecoder(grown, size),
        Adapters(grown.network, 2, range(size - 1, size)),
    )
    sides = framing.sources(["Na ŋa."]), framing.targets([text])
    optimiser, first = torch.optim.Adam(adapters.parameters(), 0.02), network.log_likelihoods(*sides)
    for _ in range(3):
        optimiser.zero_grad()
        (-network(*(torch.tensor(side.ids)[None].long() for side in sides))).backward()
        optimiser.step()
    learned = network.log_likelihoods(*sides)
    adapters.merge()
    merged = grown.as_trained()
    changed = (merged.network.get_input_embeddings().weight != before).any(dim=1).nonzero()
    assert (learned > first, changed.tolist()) == (True, [[size - 1]])
    scores = PretrainedRescorer(ConvertedModel.of(merged, size, "float32"), "direct", framing=framing)
    assert scores.rescore([Pair("Na ŋa.", text)]) == pytest.approx(learned, rel=1e-3)


def test_what_must_not_be_translated_is_masked_and_restored(save_family):
    tokeniser = opened(save_family("t5"))[2].tokeniser
    query = Query("Na<b>Tükä</b> wa {n} 12 Жук pita.", (Term(28, 32, "Bode lo"),))
    masked = Masked.of(query, KINDS, tokeniser)
    assert masked.text == "Na X1 Tuka X3 wa X4 12 X5 X6."
    assert masked.restored("X6 X5, X4 Tuka X12") == "Bode lo Жук, {n} Tükä X12"
