"""The report's plain names for the parts of a translator, and what each score means."""

PARTS = {
    "language_model": "Language model",
    "direct": "Direct model, p(output | source)",
    "channel": "Channel model, p(source | output)",
    "word_direct": "Word translations, source to output",
    "word_channel": "Word translations, output to source",
    "stem_direct": "Stem translations, source to output",
    "consensus": "Agreement with the phrase's other translations",
    "lost": "Source words left unexplained",
    "invented": "Output words without a source",
    "word_bias": "Words used as often as in the dev pairs",
    "corrections": "Corrections",
    "listed": "Entries of the word list",
    "letters": "Length of the output in letters",
    "length": "Length of the output",
    "phrases": "Number of phrases",
    "rare": "Rarely seen phrases",
    "induced": "Words learned from unpaired text",
    "dictionary": "Trust in words learned from unpaired text",
    "dropped": "Dropped source words",
    "copied": "Copied source words",
    "unknown": "Words unknown to the language model",
    "unlinked_source": "Unaligned source words",
    "unlinked_target": "Unaligned output words",
    "distortion": "Distance of reordering",
    "entering": "Word order before each phrase",
    "leaving": "Word order after each phrase",
    "rarity": "Rarity of the output's words",
    "style": "Target style",
    "style_gain": "Gain in target style",
    "likeness": "Likeness of replaced words",
    "edits": "Number of edits",
    "content_added": "Added content words",
    "content_lost": "Lost content words",
    "overlap": "Expected overlap with a summary",
    "salience": "Salience of the kept words",
    "runs": "Number of kept stretches",
    "counts": "Phrase-based system",
    "by_counts": "Proposed by the phrase-based system",
    "by_llm": "Proposed by the chat model",
    "counts_margin": "Margin in the phrase-based system",
    "by_pretrained": "Proposed by the pretrained model",
}
KINDS_OF_NETWORK = {"neural": "Network", "pretrained": "Pretrained model"}

# Each score's unit, and its meaning.
SCORES = {
    "bleu": ("of 100", "Overlap with the reference in runs of words. Higher is better."),
    "chrf": ("of 100", "Overlap with the reference in runs of characters. Higher is better."),
    "rouge1": ("of 100", "Overlap in single words. Higher is better."),
    "rouge2": ("of 100", "Overlap in pairs of words. Higher is better."),
    "rougeL": ("of 100", "The longest sequence of words in common. Higher is better."),
    "accuracy": ("% of lines", "Exactly right."),
    "unseen_accuracy": ("% of lines", "Exactly right, among sources that were not trained on."),
    "cer": ("% of characters", "Edits that would give the reference. Lower is better."),
    "word_accuracy": ("% of words", "The reference's words that the output has in the same place."),
    "excess_words": (
        "% of words",
        "Frequent words used over twice as often as is due. Lower is better.",
    ),
    "new_names_right": ("% of new names", "Names that the pairs lack, written close to the reference's."),
    "new_names_copied": ("% of new names", "Names left as in the source, where the reference changes them."),
    "new_names_wrong": ("% of new names", "Names that became another word or were lost. Lower is better."),
}
CLASSIFIER_SCORES = {
    "accuracy": ("% of texts", "They get exactly their labels."),
    "macro_f1": (
        "of 100",
        "The mean of the classes' F1, so that a rare class counts as much as a common one.",
    ),
    "micro_f1": ("of 100", "F1 over all the labels at once, so that common classes count more."),
    "calibration_error": ("points", "The mean gap between confidence and accuracy. Lower is better."),
    "log_loss": ("nats", "How surprised the model is by the right labels. Lower is better."),
    "unfamiliar": ("% of texts", "They are unlike the training texts. About 5 is usual."),
}


def part_title(name: str) -> str:
    kind, _, part = name.partition("_")
    if kind in KINDS_OF_NETWORK and part:
        title = part_title("language_model" if part == "language" else part)
        return f"{KINDS_OF_NETWORK[kind]}: {title[0].lower()}{title[1:]}"
    return PARTS.get(name) or name.replace("_", " ").capitalize()
