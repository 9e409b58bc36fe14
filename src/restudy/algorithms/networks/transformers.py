"""Small transformers on rows of token codes, padded at the end with PAD."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

PAD, START, END = range(3)


def attention(queries: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Scaled dot-product attention: the mixed values, and the weights that mix them."""
    scores = queries @ keys.mT / math.sqrt(keys.shape[-1])
    weights = scores.softmax(dim=-1)
    return weights @ values, weights


def positional_encoding(length: int, width: int) -> Tensor:
    """Sines in the even columns and cosines in the odd ones, with wavelengths from 2π towards 10,000 × 2π."""
    angles = torch.arange(length)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


def causal_mask(length: int) -> Tensor:
    """True where a position would look at a later one."""
    return torch.ones(length, length, dtype=torch.bool).triu(1)


def next_token_loss(scores: Tensor, following: Tensor) -> Tensor:
    return functional.cross_entropy(scores.flatten(0, 1), following.flatten(), ignore_index=PAD)


class Tokens(nn.Module):
    """A learned vector for each token, to which the fixed positional encoding is added if `positions`."""

    def __init__(self, vocabulary: int, width: int, positions: bool = True) -> None:
        super().__init__()
        self.embedding, self.positions = nn.Embedding(vocabulary, width), positions
        nn.init.normal_(self.embedding.weight, std=0.3)  # small enough not to drown the positions

    def forward(self, tokens: Tensor) -> Tensor:
        vectors = self.embedding(tokens)
        return vectors + positional_encoding(*vectors.shape[1:]) if self.positions else vectors


class Translator(nn.Module):
    """One encoder and one decoder layer. A case is a source stacked on its translation so far, of the same length."""

    def __init__(self, vocabulary: int, width: int = 32, heads: int = 2, positions: bool = True) -> None:
        super().__init__()
        self.tokens = Tokens(vocabulary, width, positions)
        self.encoder = nn.TransformerEncoderLayer(width, heads, 2 * width, dropout=0, batch_first=True)
        self.decoder = nn.TransformerDecoderLayer(width, heads, 2 * width, dropout=0, batch_first=True)
        self.head = nn.Linear(width, vocabulary)

    def encode(self, source: Tensor) -> Callable[[Tensor], Tensor]:
        """Read the source once. The function returned scores the token after each of those written so far."""
        padding = source == PAD
        memory = self.encoder(self.tokens(source), src_key_padding_mask=padding)

        def decode(written: Tensor) -> Tensor:
            mask = causal_mask(written.shape[1])
            return self.head(self.decoder(self.tokens(written), memory, mask, memory_key_padding_mask=padding))

        return decode

    def forward(self, cases: Tensor) -> Tensor:
        return self.encode(cases[:, 0])(cases[:, 1])

    @torch.no_grad()
    def translate(self, source: Tensor, most: int) -> Tensor:
        return generate(self.encode(source), torch.full((len(source), 1), START), most)


class LanguageModel(nn.Module):
    """A decoder alone: one layer of self-attention that looks only backwards."""

    def __init__(self, vocabulary: int, width: int = 32, heads: int = 2) -> None:
        super().__init__()
        self.tokens = Tokens(vocabulary, width)
        self.layer = nn.TransformerEncoderLayer(width, heads, 2 * width, dropout=0, batch_first=True)
        self.head = nn.Linear(width, vocabulary)

    def forward(self, written: Tensor) -> Tensor:
        return self.head(self.layer(self.tokens(written), causal_mask(written.shape[1])))


@torch.no_grad()
def generate(decode: Callable[[Tensor], Tensor], prompt: Tensor, most: int, sample: bool = False) -> Tensor:
    """The tokens that follow each prompt, written one at a time up to END: the likeliest, or else a random draw."""
    written, finished = prompt, torch.zeros(len(prompt), dtype=torch.bool)
    while not finished.all() and written.shape[1] < prompt.shape[1] + most:
        scores = decode(written)[:, -1]
        token = torch.multinomial(scores.softmax(dim=1), 1)[:, 0] if sample else scores.argmax(dim=1)
        written = torch.column_stack([written, token.masked_fill(finished, PAD)])
        finished |= token == END
    return functional.pad(written, (0, prompt.shape[1] + most - written.shape[1]), value=PAD)[:, prompt.shape[1] :]
