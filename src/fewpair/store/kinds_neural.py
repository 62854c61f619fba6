"""The kinds of neural part. See `kinds`."""

KINDS = {
    "subwords": "text.subwords.Subwords",
    "network": "models.neural.model.NeuralModel",
    "transformer-config": "models.neural.configs.TransformerConfig",
    "lstm-config": "models.neural.configs.LstmConfig",
    "ssnt-config": "models.neural.configs.SsntConfig",
    "neural-language-model-config": "models.neural.configs.LanguageModelConfig",
    "output-lengths": "search.scorer.Lengths",
    "beam-proposer": "search.neural.BeamProposer",
    "subsystem": "search.subsystem.Subsystem",
    "grid-proposer": "search.neural.GridProposer",
    "neural-rescorer": "search.neural.NeuralRescorer",
}
