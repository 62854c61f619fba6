"""The parts of a classifier."""

KINDS = {
    "classifier": "classifier.ClassifierModel",
    "text_features": "models.classifiers.features.Features",
    "linear_scorer": "models.classifiers.linear.LinearScorer",
    "ngram_bayes": "models.classifiers.ngram_bayes.NgramBayes",
    "lstm_scorer": "models.classifiers.lstm.LstmScorer",
    "independent_lstms": "models.classifiers.lstm.IndependentLstms",
    "text_model": "models.classifiers.familiarity.TextModel",
    "familiarity": "models.classifiers.familiarity.Familiarity",
    "rehearsal": "models.classifiers.rehearsal.Rehearsal",
}
