import numpy as np

from fewpair.common.types import Pair, Query
from fewpair.scoring.overlap import METRICS
from fewpair.scoring.protocols import Candidate
from fewpair.scoring.system import System
from fewpair.scoring.tune import tune


class Fixed:
    def __init__(self, offers):
        self.offers = offers

    def propose(self, queries, count, weights):
        return [
            [Candidate(text, dict(scores)) for text, scores in self.offers(query.text)] for query in queries
        ]


class Length:
    def rescore(self, pairs):
        return [len(target) for _, target in pairs]


def test_the_feature_that_tells_right_from_wrong_gains_weight():
    def offers(source):
        noise = np.random.default_rng(int(source)).normal(size=(2, 2))
        return [
            ("wrong", {"useful": noise[0, 0] / 4, "noise": noise[0, 1]}),
            ("right", {"useful": 1, "noise": noise[1, 1]}),
        ]

    dev = [Pair(str(number), "right") for number in range(100)]
    system = System({"fixed": Fixed(offers)}, weights={"useful": 0.0, "noise": 1.0})
    fresh = [str(number) for number in range(100, 200)]
    assert system.best(fresh).count("right") < 70
    assert tune(system, dev, METRICS["accuracy"]).best(fresh).count("right") > 95


def test_pooled_candidates_all_have_every_feature():
    first = Fixed(lambda _: [("a", {"one": -1.0}), ("bb", {"one": -3.0})])
    second = Fixed(lambda _: [("bb", {"two": -2.0}), ("ccc", {"two": -5.0})])
    system = System(
        {"first": first, "second": second}, {"length": Length()}, {"one": 1, "two": 1, "length": 0.5}
    )
    (pool,) = system.search([Query("x")])
    assert [each.text for each in pool] == ["bb", "a", "ccc"]
    assert pool[1].scores == {"one": -1, "two": -5, "by_first": 1, "by_second": 0, "length": 1}
