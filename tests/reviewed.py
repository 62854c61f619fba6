"""Sentences to review with the toy translator."""


def with_new_word(toy):
    """Two taught sentences whose subject is a new word, and others around them."""
    first, second = (
        (source.replace(source.split()[1], "zuzuki", 1), target.replace(target.split()[2], "quogel", 1))
        for source, target in [pair for pair in toy.pairs if " wa " in pair.source][:2]
    )
    return [first, toy.test[0], second, *toy.test[1:6]]
