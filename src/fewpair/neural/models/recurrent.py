"""Recurrent networks: a language model, an encoder-decoder with or without attention (Luong et al. 2015),
and one that passes on only a code (Shen et al. 2017)."""

import torch
from torch import Tensor, nn

from fewpair.neural.models.configs import GruConfig, LanguageModelConfig, LstmConfig
from fewpair.neural.models.layers import BidirectionalLstm, Lstm, Tensors, padding_bias
from fewpair.neural.models.network import Decoded, EncoderDecoder
from fewpair.text.tokens.subwords import PAD


class RecurrentLanguageModel(EncoderDecoder):
    """p(target): a decoder that ignores its source."""

    def __init__(self, config: LanguageModelConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        self.decoder = Lstm(config)
        self.norm = nn.LayerNorm(config.width)

    def encode(self, source: Tensor) -> Tensors:
        return (source,)

    def decode(self, inputs: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        states, past = self.decoder(self.dropout(self.embedding(inputs)), past)
        return Decoded(self.dropout(self.norm(states)), past)


class LstmEncoderDecoder(EncoderDecoder):
    """Attention is not fed back into the decoder, so training has no loop over tokens."""

    def __init__(self, config: LstmConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size, config.copy)
        self.encoder, self.decoder = BidirectionalLstm(config), Lstm(config)
        self.query = nn.Linear(config.width, config.width) if config.attention else None
        self.encoder_norm = nn.LayerNorm(config.width)
        self.output = nn.Sequential(nn.Linear(2 * config.width, config.width), nn.LayerNorm(config.width))

    def encode(self, source: Tensor) -> Tensors:
        states = self.encoder(self.dropout(self.embedding(source)), source)
        rightward, leftward = states.chunk(2, dim=-1)
        ends = (source != PAD).sum(1) - 1
        summary = torch.cat([rightward[torch.arange(len(source)), ends], leftward[:, 0]], dim=-1)
        return source, self.dropout(self.encoder_norm(states)), summary[:, None]

    def decode(self, inputs: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        source, encoded, summary = memory
        past = past or (summary.expand(-1, self.config.layers, -1),) * 2
        states, past = self.decoder(self.dropout(self.embedding(inputs)), past)
        by_source = states.reshape(len(source), -1, states.shape[-1])
        if self.query:
            scores = self.query(by_source) @ encoded.mT
            attention = (scores + padding_bias(source, scores)).softmax(-1)
            context, attention = attention @ encoded, attention[:, None]
        else:
            context, attention = summary.expand_as(by_source), None
        hidden = self.output(torch.cat([by_source, context], dim=-1))
        return Decoded(self.dropout(hidden).view(states.shape), past, attention)


class GruEncoderDecoder(EncoderDecoder):
    """A state's first quarter starts as a vector for the style, and the rest is the code of the content."""

    def __init__(self, config: GruConfig, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        width, self.state_width = config.width, 2 * config.width
        self.source_style, self.target_style = (nn.Parameter(torch.rand(width // 2) - 0.5) for _ in "st")
        self.encoder, self.decoder = (nn.GRU(width, self.state_width, batch_first=True) for _ in "ed")
        self.output = nn.Sequential(nn.Linear(self.state_width, width), nn.LayerNorm(width))

    def encode(self, source: Tensor) -> Tensors:
        return self.remember(source, self.read(source, self.embedding(source)))

    def read(self, source: Tensor, vectors: Tensor) -> Tensor:
        """The code, [B, 1, D]."""
        style = nn.functional.pad(self.source_style, (0, self.state_width - len(self.source_style)))
        states: Tensor = self.encoder(self.dropout(vectors), style.repeat(1, len(source), 1))[0]
        return states[torch.arange(len(source)), (source != PAD).sum(1) - 1, None, len(self.source_style) :]

    def remember(self, source: Tensor, code: Tensor) -> Tensors:
        return source, torch.cat([self.target_style.expand(len(code), 1, -1), code], dim=-1)

    def decode(self, inputs: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        return self.write(self.embedding(inputs), memory, past)

    def write(self, vectors: Tensor, memory: Tensors, past: Tensors = ()) -> Decoded:
        (state,) = past or memory[1:]
        states, state = self.decoder(
            self.dropout(vectors), state.transpose(0, 1).to(vectors.dtype).contiguous()
        )
        return Decoded(self.dropout(self.output(states)), (state.transpose(0, 1),))
