"""The only classes that a model folder can hold. A manifest names a kind, never an import path."""

from importlib import import_module
from typing import Any

from fewpair.common.errors import require_extra

# Classes are named, not imported, so that opening a count-based model never loads PyTorch.
KINDS = {
    # Translators
    "vocabulary": "text.tokens.vocabulary.Vocabulary",
    "truecaser": "text.tokens.casing.Truecaser",
    "capitals": "text.tokens.casing.Capitals",
    "word_pieces": "text.tokens.subwords.WordPieces",
    "tokeniser": "text.tokens.tokeniser.Tokeniser",
    "morphology": "text.tokens.morphology.Morphology",
    "analyser": "text.tokens.analyser.Analyser",
    "policy": "text.policy.Policy",
    "ngram": "ngram.model.NgramModel",
    "language_model": "ngram.language_model.LanguageModel",
    "unknown_words": "ngram.language_model.UnknownWords",
    "dictionary": "phrase_based.lexicon.dictionary.Dictionary",
    "phrase_table": "phrase_based.table.PhraseTable",
    "word_channel": "phrase_based.channel.WordChannel",
    "word_aligner": "phrase_based.word_aligner.WordAligner",
    "word_traits": "phrase_based.summary.salience.WordTraits",
    "salience": "phrase_based.summary.salience.Salience",
    "style": "phrase_based.style.model.Style",
    "confidence": "translation.confidence.Confidence",
    "phrase_proposer": "phrase_based.decoder.proposer.PhraseProposer",
    "guesser": "phrase_based.guessing.guesser.Guesser",
    "mixture": "phrase_based.mixing.mixture.Mixture",
    "preorderer": "phrase_based.preordering.Preorderer",
    "names": "phrase_based.names.model.Names",
    "transliterator": "phrase_based.names.transliteration.Transliterator",
    "corrections": "phrase_based.adaptation.corrections.Corrections",
    "segmenter": "phrase_based.glossing.morphemes.Segmenter",
    "glosser": "phrase_based.glossing.glosser.Glosser",
    "extractor": "phrase_based.summary.extractor.Extractor",
    "system": "scoring.system.System",
    "direction": "translation.direction.Direction",
    "translator": "translation.translator.Translator",
    # Classifiers
    "classifier": "classification.model.ClassifierModel",
    "decision_rule": "classification.decision.DecisionRule",
    "held_out_predictions": "classification.held_out.HeldOutPredictions",
    "expert": "classification.expert.Expert",
    "calibration": "classification.calibration.Calibration",
    "text_features": "classification.features.columns.Features",
    "linear_scorer": "classification.scorers.linear.LinearScorer",
    "ngram_bayes": "classification.scorers.ngram_bayes.NgramBayes",
    "lstm_scorer": "classification.scorers.lstm.LstmScorer",
    "independent_lstms": "classification.scorers.lstm.IndependentLstms",
    "text_model": "classification.scorers.familiarity.TextModel",
    "familiarity": "classification.scorers.familiarity.Familiarity",
    "rehearsal": "classification.scorers.ngram_bayes.Rehearsal",
    "sentence_encoder": "classification.scorers.encoder.SentenceEncoder",
    "gaussian_scorer": "classification.scorers.gaussian.GaussianScorer",
    "centres": "classification.scorers.gaussian.Centres",
    # Networks
    "subwords": "text.tokens.subwords.Subwords",
    "network": "neural.models.model.NeuralModel",
    "transformer_config": "neural.models.configs.TransformerConfig",
    "copying_config": "neural.models.configs.CopyingConfig",
    "lstm_config": "neural.models.configs.LstmConfig",
    "gru_config": "neural.models.configs.GruConfig",
    "ssnt_config": "neural.models.configs.SsntConfig",
    "neural_language_model_config": "neural.models.configs.LanguageModelConfig",
    "output_lengths": "neural.decoding.beam.Lengths",
    "beam_proposer": "neural.decoding.proposers.BeamProposer",
    "subsystem": "scoring.system.Subsystem",
    "grid_proposer": "neural.decoding.proposers.GridProposer",
    "neural_rescorer": "neural.decoding.proposers.NeuralRescorer",
    "word_for_word": "neural.decoding.word_for_word.WordForWord",
    # Pretrained parts
    "pretrained": "neural.pretrained.model.Pretrained",
    "pretrained_language_model": "neural.pretrained.language.PretrainedLanguageModel",
    "pretrained_rescorer": "neural.pretrained.proposers.PretrainedRescorer",
    "translation_tokeniser": "neural.pretrained.tokeniser.TranslationTokeniser",
    "framing": "neural.pretrained.families.Framing",
    "converted_model": "neural.pretrained.converted.ConvertedModel",
    "translation_proposer": "neural.pretrained.proposers.TranslationProposer",
    "chat_proposer": "translation.chat.proposer.ChatProposer",
    "chat_prompter": "translation.chat.prompt.Prompter",
    "reply_check": "translation.chat.replies.ReplyCheck",
    "checker": "translation.checking.checker.Checker",
    "pair_model": "translation.checking.features.PairModel",
    "checked_language": "translation.checking.languages.Language",
    "aligned": "translation.checking.judging.Aligned",
    "changed_spans": "translation.checking.judging.ChangedSpans",
    "word_count": "translation.checking.judging.WordCount",
    "shortlist": "scoring.system.NBestProposer",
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
