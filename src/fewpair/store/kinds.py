"""The only classes that a model folder can hold. A manifest names a kind, never an import path."""

from importlib import import_module
from typing import Any

from fewpair.errors import require_extra

# Classes are named, not imported, so that opening a count-based model never loads PyTorch.
KINDS = {
    # Translators
    "vocabulary": "text.vocabulary.Vocabulary",
    "truecaser": "text.casing.Truecaser",
    "capitals": "text.casing.Capitals",
    "word_pieces": "text.word_pieces.WordPieces",
    "tokeniser": "text.tokeniser.Tokeniser",
    "morphology": "text.morphology.Morphology",
    "analyser": "text.analyser.Analyser",
    "policy": "text.policy.Policy",
    "ngram": "models.ngram.NgramModel",
    "language_model": "models.language_model.LanguageModel",
    "unknown_words": "models.language_model.UnknownWords",
    "dictionary": "models.dictionary.Dictionary",
    "phrase_table": "models.phrase_table.PhraseTable",
    "word_channel": "models.word_channel.WordChannel",
    "word_traits": "models.word_traits.WordTraits",
    "salience": "models.salience.Salience",
    "style": "models.style.Style",
    "confidence": "models.confidence.Confidence",
    "phrase_proposer": "search.phrase_proposer.PhraseProposer",
    "extractor": "search.extractor.Extractor",
    "system": "search.system.System",
    "direction": "direction.Direction",
    "translator": "translator.Translator",
    # Classifiers
    "classifier": "classifier.ClassifierModel",
    "text_features": "models.classifiers.features.Features",
    "linear_scorer": "models.classifiers.linear.LinearScorer",
    "ngram_bayes": "models.classifiers.ngram_bayes.NgramBayes",
    "lstm_scorer": "models.classifiers.lstm.LstmScorer",
    "independent_lstms": "models.classifiers.lstm.IndependentLstms",
    "text_model": "models.classifiers.familiarity.TextModel",
    "familiarity": "models.classifiers.familiarity.Familiarity",
    "rehearsal": "models.classifiers.rehearsal.Rehearsal",
    "sentence_encoder": "models.classifiers.encoder.SentenceEncoder",
    "gaussian_scorer": "models.classifiers.gaussian.GaussianScorer",
    "centres": "models.classifiers.gaussian.Centres",
    # Networks
    "subwords": "text.subwords.Subwords",
    "network": "models.neural.model.NeuralModel",
    "transformer_config": "models.neural.configs.TransformerConfig",
    "lstm_config": "models.neural.configs.LstmConfig",
    "gru_config": "models.neural.configs.GruConfig",
    "ssnt_config": "models.neural.configs.SsntConfig",
    "neural_language_model_config": "models.neural.configs.LanguageModelConfig",
    "output_lengths": "search.scorer.Lengths",
    "beam_proposer": "search.neural.BeamProposer",
    "subsystem": "search.subsystem.Subsystem",
    "grid_proposer": "search.neural.GridProposer",
    "neural_rescorer": "search.neural.NeuralRescorer",
    "quick_channel": "search.quick_channel.QuickChannel",
    # Pretrained parts
    "pretrained": "models.pretrained.model.Pretrained",
    "pretrained_language_model": "models.pretrained.language.PretrainedLanguageModel",
    "pretrained_proposer": "search.pretrained.PretrainedProposer",
    "pretrained_rescorer": "search.pretrained.PretrainedRescorer",
    "shortlist": "search.shortlist.Shortlist",
}
_KIND_OF_CLASS = {f"fewpair.{path}": kind for kind, path in KINDS.items()}


def kind_of(part: object) -> str:
    return _KIND_OF_CLASS[f"{type(part).__module__}.{type(part).__name__}"]


def class_of(kind: str) -> Any:
    module, _, name = KINDS[kind].rpartition(".")
    try:
        return getattr(import_module(f"fewpair.{module}"), name)
    except ModuleNotFoundError:
        require_extra("neural", "torch", "This model")
        raise
