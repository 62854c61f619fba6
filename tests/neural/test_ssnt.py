from itertools import combinations_with_replacement, product

import pytest
import torch

from fewpair.neural.decoding.beam import Limits
from fewpair.neural.decoding.grid import Channel, Hypotheses, Mix, Networks, grid_search
from fewpair.neural.models.configs import LanguageModelConfig, SsntConfig
from fewpair.neural.models.layers import shifted
from fewpair.neural.models.model import build
from fewpair.neural.models.ssnt import Side
from fewpair.neural.training.loop import Trainer, seeded
from fewpair.neural.training.optimiser import Objective
from fewpair.neural.training.options import Schedule, Setup
from fewpair.text.tokens.vocabulary import END, START


def make(config, seed=0, vocabulary_size=10):
    with seeded(seed):
        return build(config, vocabulary_size).double().eval()


def row(*tokens):
    return torch.tensor([[*tokens, END]])


def path_probabilities(network, source, target):
    """Each alignment's probability, straight from the papers' formulas."""
    x, y, table, width = (
        source[0].tolist(),
        target[0].tolist(),
        network.embedding.weight,
        network.config.width,
    )
    embedded = network.embedding(source)
    encoded = (
        network.encoder(embedded, source) if network.config.bidirectional else network.encoder(embedded)[0]
    )
    h = network.source_head(network.source_norm(encoded) + embedded)[0]
    s = network.target_head(
        network.target_norm(network.decoder(network.embedding(torch.tensor([[START, *y]])))[0])
    )[0]

    def cell(i, j):
        hidden, is_last = h[i] + s[j], i == len(x) - 1
        features = hidden[width:]
        if network.config.copy:
            same = [[START, *y][j] == token for token in (x[i], [START, *x][i])]
            features = features + network.matches(4 * torch.tensor(same).double())
        stay, copy = network.decide(features.tanh()).sigmoid()
        copy = copy * network.config.copy
        odds = (table @ hidden[:width]).exp() * ((torch.arange(len(table)) != END) | is_last)
        return 1.0 if is_last else stay, (1 - copy) * odds[y[j]] / odds.sum() + copy * (x[i] == y[j])

    paths = {}
    for path in combinations_with_replacement(range(len(x)), len(y)):
        paths[path] = 1.0
        for j, (start, stop) in enumerate(zip((0, *path), path, strict=False)):
            for i in range(start, stop):
                paths[path] = paths[path] * (1 - cell(i, j)[0])
            stay, word = cell(stop, j)
            paths[path] = paths[path] * stay * word
    return paths


@pytest.mark.parametrize("config", [SsntConfig(8), SsntConfig(8, bidirectional=False, copy=True)])
def test_likelihood_gradients_and_alignment_equal_enumeration(config):
    network, source, target = make(config), row(5, 6, 7), row(6, 4, 7)
    paths = path_probabilities(network, source, target)
    ours, theirs = network(source, target)[0], sum(paths.values()).log()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, list(network.parameters())) for each in (ours, theirs))
    )
    assert tuple(network.align(source, target)[0].tolist()) == max(paths, key=paths.get)


def read(network, observed, output):
    channel, side = Channel(network, observed), network.read_source(output, shifted(output))[0]
    state = channel.start()
    for place in torch.arange(output.shape[1])[:, None]:
        state = channel.extend(state, Hypotheses(0 * place, place), output[0], Side(*(x[0] for x in side)))
    return state.explained[0]


@pytest.mark.parametrize("copy", [False, True])
def test_the_channels_score_of_a_prefix_does_not_depend_on_later_tokens(copy):
    network, observed = make(SsntConfig(8, bidirectional=False, copy=copy)), row(5, 6)
    of_prefix = read(network, observed, torch.tensor([[7, 5]]))
    for output in (row(7, 5, 8), row(7, 5, 6, 9)):
        # The alignments of the first two observed tokens that stay within the prefix.
        within = sum(
            p for path, p in path_probabilities(network, output, observed[:, :2]).items() if path[-1] < 2
        )
        torch.testing.assert_close(of_prefix[1], within.log())
        torch.testing.assert_close(read(network, observed, output)[-1], network(output, observed)[0])


def test_the_grid_finds_the_best_outputs_and_their_true_scores(monkeypatch):
    monkeypatch.setattr("fewpair.neural.decoding.grid.MARGIN", 60.0)
    configs = SsntConfig(8, copy=True), SsntConfig(8, bidirectional=False, copy=True), LanguageModelConfig(8)
    networks = Networks(*(make(config, seed) for seed, config in enumerate(configs)))
    source, weights = row(8, 9), Mix(0.5, 1.0, 0.7, 3.0)

    def scores(tokens):
        sides = [(source, row(*tokens)), (row(*tokens), source), (source, row(*tokens))]
        return [network(*pair).item() for network, pair in zip(networks, sides, strict=True)] + [
            len(tokens) + 1
        ]

    outputs = [list(tokens) for length in (1, 2, 3) for tokens in product([7, 8, 9], repeat=length)]
    outputs.sort(key=lambda tokens: -sum(map(float.__mul__, weights, scores(tokens))))
    limits = Limits(torch.tensor([2]), torch.tensor([4]), [0, 1, 3, 4, 5, 6])
    (found,) = grid_search(networks, source, weights, 200, 200, limits)
    assert [output.tokens for output in found] == outputs
    for output in [*found, *grid_search(networks, source, weights, 3, 2, limits)[0]]:
        assert output.scores == pytest.approx(scores(output.tokens))


def test_a_source_gets_the_same_outputs_alone_and_in_a_batch():
    configs = SsntConfig(8, copy=True), SsntConfig(8, bidirectional=False, copy=True), LanguageModelConfig(8)
    networks = Networks(*(make(config, seed) for seed, config in enumerate(configs)))
    rows = [row(8, 9, 4, 7, 5), row(8), row(8, 9, 6), row(5, 5)]

    def search(rows):
        source = torch.nn.utils.rnn.pad_sequence([each[0] for each in rows], batch_first=True)
        limits = Limits(torch.full((len(rows),), 2), (source > 0).sum(1) + 2, [0, 1, 3])
        return grid_search(networks, source, Mix(0.5, 1.0, 0.7, 3.0), 4, 3, limits)

    for source, together in zip(rows, search(rows), strict=True):
        (alone,) = search([source])
        assert [each.tokens for each in together] == [each.tokens for each in alone] != []
        assert together[0].scores == pytest.approx(alone[0].scores)


def test_label_bias_the_direct_model_ignores_an_input_and_the_channel_does_not():
    """In training "a b c" is "x y z" and "d" is "w". The prefix "x y" alone settles what follows it."""
    a, b, c, d, x, y, z, w = range(4, 12)
    sources, targets = (
        torch.tensor([[a, b, c, END], [d, END, 0, 0]]),
        torch.tensor([[x, y, z, END], [w, END, 0, 0]]),
    )

    def trained(config, given, written):
        network = make(config, vocabulary_size=12).float()
        objective = Objective("likelihood", lambda _: -network(given, written).mean())
        Trainer("toy", network, [objective], None, Schedule(0.02, warmup=10), Setup()).train(
            lambda _: None, 60
        )
        return network

    direct = trained(SsntConfig(16, dropout=0, word_dropout=0), sources, targets)
    channel = trained(SsntConfig(16, dropout=0, word_dropout=0, bidirectional=False), targets, sources)
    output, seen, with_d = row(x, y, z), row(a, b, c), row(a, b, d)
    assert direct(seen, output).exp() > 0.9
    assert direct(with_d, output).exp() > 0.5
    assert channel(output, seen).exp() > 0.9
    assert channel(output, with_d).exp() < 0.01
