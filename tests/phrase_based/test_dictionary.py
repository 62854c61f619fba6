import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from toy import LEXICON

from fewpair.phrase_based.lexicon.similarity import cosines, neighbours
from fewpair.phrase_based.table import BY_STEM, phrase_keys


def test_sparse_neighbours_equal_the_dense_product():
    generator = np.random.default_rng(0)
    left, right = (
        normalize(sparse.csr_array(generator.random((rows, 30), "f4") * (generator.random((rows, 30)) < 0.4)))
        for rows in (2100, 50)
    )
    dense, found = (left @ right.T).toarray(), neighbours(left, right, 3)
    np.testing.assert_allclose(np.take_along_axis(dense, found.best, 1), np.sort(dense)[:, -3:], atol=1e-6)
    np.testing.assert_allclose(found.right_scores, np.sort(dense.T)[:, -3:], atol=1e-6)
    rows, columns = np.array([0, 0, 7]), np.array([3, 4, 3])
    np.testing.assert_allclose(cosines(left, right, rows, columns), dense[rows, columns], atol=1e-6)


def test_words_that_the_pairs_lack_are_found(toy, toy_model):
    dictionary = toy_model.forward.system.proposers["phrases"].dictionary
    best = {
        dictionary.sources[entry]: dictionary.targets[entry] for entry in np.argsort(dictionary.probabilities)
    }
    paired = " ".join(source for source, _ in toy.pairs)
    unseen = [(source, target) for source, target in LEXICON if source not in paired]
    assert len(unseen) > 100
    assert np.mean([best.get(source) == target for source, target in unseen]) > 0.6


def test_a_stem_s_translations_share_at_most_one(toy_model):
    table = toy_model.forward.system.proposers["phrases"].table
    first, count = table.find(phrase_keys(np.arange(len(table.stems)), 1, BY_STEM)[1, :-1])
    direct = np.exp(table.features[:, table.feature_names.index("direct")])
    totals = [direct[start : start + size].sum() for start, size in zip(first, count, strict=True)]
    assert 0.95 < max(totals) <= 1
