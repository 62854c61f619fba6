import json
import shutil
from pathlib import Path

import ctranslate2
import numpy as np
import pytest
import torch
import transformers
from sklearn.preprocessing import normalize
from toy import LEXICON, write_lines

from fewpair.common.errors import InputError
from fewpair.common.types import Pair, Query
from fewpair.neural.decoding.beam import Lengths
from fewpair.neural.pretrained.converted import ConvertedModel
from fewpair.neural.pretrained.encoder_decoder import PretrainedEncoderDecoder
from fewpair.neural.pretrained.families import Framing
from fewpair.neural.pretrained.language import PretrainedLanguageModel
from fewpair.neural.pretrained.model import Pretrained, fetch_translation_tokeniser
from fewpair.neural.pretrained.proposers import TranslationProposer
from fewpair.neural.pretrained.tokeniser import TranslationTokeniser
from fewpair.text.tokens.vocabulary import END, RaggedIds
from fewpair.translation.methods.pretrained.dictionary import Lexis, find_guesses, word_vectors

CAUSAL = {
    "gpt2": {"n_embd": 16, "n_layer": 1, "n_head": 2},
    "llama": {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2},
    "bloom": {"hidden_size": 16, "n_layer": 1, "n_head": 2},
}


@pytest.mark.parametrize("kind", CAUSAL)
def test_a_tree_of_candidates_scores_as_each_alone(kind, toy, save_pretrained):
    folder = save_pretrained(kind, transformers.AutoModelForCausalLM, initializer_range=0.3, **CAUSAL[kind])
    network, tokeniser = (
        auto.from_pretrained(folder)
        for auto in (transformers.AutoModelForCausalLM, transformers.AutoTokenizer)
    )

    def log_probability(text):
        ids = torch.tensor([[1, *tokeniser.encode(text, add_special_tokens=False)]])
        return -network(ids, labels=ids).loss.item() * (ids.shape[1] - 1)

    primer = toy.pairs[0].target + "\n"
    texts = [target[:cut] for _, target in toy.test[:20] for cut in (0, 12, 99, 99)]
    judge = PretrainedLanguageModel(Pretrained.fetch(folder, "language model"), primer)
    expected = [log_probability(f"{primer}{text}\n") - log_probability(primer) for text in texts]
    assert judge.rescore([Pair("", text) for text in texts]) == pytest.approx(expected, abs=1e-3)
    assert judge._reads_trees == (kind != "bloom")


def test_text_beyond_the_context_still_counts(gpt):
    judge = PretrainedLanguageModel(Pretrained.fetch(gpt, "language model"), "")
    long, longer = judge.rescore([Pair("", "The bode " * count) for count in (300, 301)])
    assert -np.inf < longer < long


@pytest.mark.parametrize("kind", ["t5", "bart"])
def test_the_beam_scores_as_teacher_forcing_does(kind, toy, t5, save_pretrained):
    layers = {
        f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads")
    }
    shape = {"d_model": 16, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8, "init_std": 0.3, **layers}
    folder = t5 if kind == "t5" else save_pretrained(kind, transformers.AutoModelForSeq2SeqLM, **shape)
    framing = Framing.prompted(fetch_translation_tokeniser(folder), "")
    network = PretrainedEncoderDecoder(
        Pretrained.fetch(folder, "encoder-decoder"), len(framing.tokeniser.tokens)
    )
    sources = framing.sources(["Na", toy.test[0].source, toy.test[1].source[:15]])
    limits = Lengths(0.5, 1).limits(torch.tensor(sources.lengths), framing.unwritable)
    for row, found in enumerate(network.search(sources, 3, limits, [])):
        ids = [[*each.tokens, END] for each in found]
        targets = RaggedIds.from_lengths(np.concatenate(ids), list(map(len, ids)))
        forced = network.log_likelihoods(sources.take(np.full(3, row)), targets)
        assert [each.score for each in found] == pytest.approx(forced, abs=1e-3)


def test_what_the_tokeniser_cannot_spell_is_carried_through(t5):
    framing = Framing.prompted(fetch_translation_tokeniser(t5), "")
    proposer = TranslationProposer(Pretrained.fetch(t5, "encoder-decoder"), framing, Lengths(1, 1), 2, [])
    spelled, too_long = proposer.propose([Query("Na Жук wa."), Query("wa " * 2000)], 2, {})
    assert all("Жук" in each.text for each in spelled)
    assert [each.text for each in too_long] == ["wa " * 2000]


def test_code_that_comes_with_a_model_is_never_run(gpt, tmp_path):
    folder = Path(shutil.copytree(gpt, tmp_path / "model"))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}}
    config = json.loads((folder / "config.json").read_text()) | own
    (folder / "config.json").write_text(json.dumps(config))
    assert "auto_map" not in Pretrained.fetch(str(folder), "language model").config
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    with pytest.raises(InputError, match="never run"):
        Pretrained.fetch(str(folder), "language model")
    assert not (tmp_path / "ran").exists()


def with_pytorch_file(saved, folder, **extra):
    """A copy whose only weights are a pytorch_model.bin, as NLLB's are."""
    shutil.copytree(saved, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    weights = transformers.AutoModelForSeq2SeqLM.from_pretrained(saved).state_dict()
    torch.save(weights | extra, folder / "pytorch_model.bin")
    return str(folder)


def test_the_documented_nllb_command_loads_a_pytorch_file(save_family, toy, cli, tmp_path):
    folder = with_pytorch_file(save_family("nllb"), tmp_path / "nllb")
    ours, theirs = (
        Pretrained.fetch(each, "encoder-decoder").weights for each in (folder, save_family("nllb"))
    )
    np.testing.assert_equal(ours, theirs)
    languages = "--source-lang", "en", "--target-lang", "wal", "--target-tag", "gaz_Latn"
    pairs = write_lines(tmp_path / "few.tsv", toy.pairs[:30])
    status, _, err = cli(
        "train", "--pairs", pairs, *languages, "--pretrained", folder, "--steps", 1, "-o", tmp_path / "m"
    )
    assert (status, "nllb (fine-tuned) added" in " ".join(err.split())) == (0, True), err


def test_a_pytorch_file_that_holds_code_is_refused(save_family, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(InputError, match="more than tensors"):
        Pretrained.fetch(with_pytorch_file(save_family("nllb"), tmp_path / "m", x=Touch()), "encoder-decoder")
    assert not (tmp_path / "ran").exists()


def test_a_gpu_that_fails_at_its_first_product_gives_way_to_the_cpu(t5, monkeypatch):
    model, real, asked = (
        ConvertedModel.of(Pretrained.fetch(t5, "encoder-decoder"), 300, "int8"),
        ctranslate2.Translator,
        [],
    )

    class WithoutLibraries:
        def score_batch(self, *_):
            raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    def translator(name, device, **options):
        asked.append((device, options["device_index"]))
        return real(name, device, **options) if device == "cpu" else WithoutLibraries()

    monkeypatch.setattr(ctranslate2, "Translator", translator)
    monkeypatch.setattr("fewpair.neural.pretrained.converted.find_device", lambda _: torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 3)
    with pytest.raises(InputError, match="libcublas"):
        model.move_to("cuda")
    model.move_to("auto")
    assert model.log_likelihoods(*[RaggedIds.of([[9, END]])] * 2) < 0
    assert asked == [("cuda", 3), ("cuda", 3), ("cpu", 0)]


def test_a_tokeniser_of_bytes_cuts_as_transformers_does(tmp_path):
    theirs, text = transformers.ByT5Tokenizer(), "Ŋa </s> 狗."
    ours = TranslationTokeniser.of(theirs)
    assert ours.encode(text) == [byte + theirs.offset for byte in text.encode()]
    assert ours.encode("Ŋa") == theirs.encode("Ŋa", add_special_tokens=False)
    assert (ours.decode(ours.encode(text)), ours.opening(), ours.missing_letters(text)) == (text, [], set())


def test_no_conversion_service_is_asked_for_pickled_weights(gpt, monkeypatch):
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    seen, load = [], transformers.GPT2LMHeadModel.from_pretrained

    def watched(*arguments, **keywords):
        seen.append(transformers.utils.is_env_variable_true("DISABLE_SAFETENSORS_CONVERSION"))
        return load(*arguments, **keywords)

    monkeypatch.setattr(transformers.GPT2LMHeadModel, "from_pretrained", watched)
    Pretrained.fetch(gpt, "language model")
    assert seen[0]


@pytest.mark.parametrize("kind", ["t5", "gpt"])
def test_a_sentence_encoder_may_be_of_any_build(kind, request):
    model = Pretrained.fetch(request.getfixturevalue(kind), "encoder", is_sentence_encoder=True)
    assert word_vectors(model, ["Na", "The bode"]).shape == (2, model.network.config.hidden_size)


def test_an_encoders_neighbours_are_kept_as_far_as_the_pairs_bear_them_out(toy):
    random = np.random.default_rng(0)
    vectors = normalize(random.standard_normal((len(LEXICON), 30)))
    sources, targets = map(list, zip(*LEXICON, strict=True))
    source = Lexis(sources, np.ones(len(sources)), vectors)
    near = normalize(vectors + 0.1 * random.standard_normal(vectors.shape))
    guesses = find_guesses(source, source._replace(words=targets, vectors=near), toy.pairs)
    sure = {(word, translation) for word, translation, probability in guesses if probability > 0.5}
    assert len(sure & set(LEXICON)) > max(300, 0.99 * len(sure))
    assert not find_guesses(
        source, source._replace(words=targets, vectors=np.roll(near, 1, axis=0)), toy.pairs
    )
