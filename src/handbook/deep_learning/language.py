"""Attention, translation and text continuation, on toy languages."""

from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from handbook.deep_learning.parts import agreement, table, together
from restudy import Figure, Result
from restudy.algorithms.networks.training import Recipe, parameter_count, seeded, train
from restudy.algorithms.networks.transformers import (
    END,
    PAD,
    START,
    LanguageModel,
    Translator,
    attention,
    causal_mask,
    generate,
    next_token_loss,
)
from restudy.reporting import figures

_FRENCH = {
    "one": "un",
    "two": "deux",
    "three": "trois",
    "four": "quatre",
    "five": "cinq",
    "seven": "sept",
    "ten": "dix",
}
_LONGEST = 5  # four words and the end
_TOWNS = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Delhi"]
_DAYS = ["Monday", "Tuesday", "Friday", "Sunday"]
_SKIES, _WINDS = ["rain", "snow", "sun", "fog"], ["weak", "strong", "cold", "warm"]


class Vocabulary:
    """Turns sentences into padded rows of codes, and back."""

    def __init__(self, sentences: Sequence[Sequence[str]]) -> None:
        self.words = ["", "‹start›", "‹end›", *sorted({word for sentence in sentences for word in sentence})]

    def codes(self, sentences: Sequence[Sequence[str]], length: int) -> Tensor:
        rows = [[*map(self.words.index, sentence), END, *[PAD] * length] for sentence in sentences]
        return torch.tensor([row[:length] for row in rows])

    def text(self, codes: Tensor) -> str:
        return " ".join(self.words[code] for code in codes if code != PAD).replace(" .", ".")


def toy_languages(rng: np.random.Generator) -> Result:
    """Compute attention by hand, train a translator with and without positions, and train a tiny language model."""
    with seeded(rng):
        return together(_attention_by_hand(), _translation(rng), _continuation(rng))


def _after_start(codes: Tensor) -> Tensor:
    """What a decoder is shown in training: the right text, one step late."""
    return functional.pad(codes, (1, -1), value=START)


def _attention_by_hand() -> Result:
    queries, keys = torch.tensor([[2.0, 0], [0, 2], [0, 0]]), torch.tensor([[1.0, 0], [0, 1], [1, 1]])
    values = torch.tensor([[10.0], [20], [60]])
    mixed, weights = attention(queries, keys, values)
    library = functional.scaled_dot_product_attention(queries, keys, values)
    rows = [
        (query, *row.tolist(), row.sum().item(), value.item())
        for query, row, value in zip(["(2, 0)", "(0, 2)", "(0, 0)"], weights, mixed, strict=True)
    ]
    caption = "The weights on the keys (1, 0), (0, 1) and (1, 1), whose values are 10, 20 and 60."
    return Result(
        tables={"attention": table(rows, ["query", "key_1", "key_2", "key_3", "sum", "output"], caption)},
        checks=[agreement("attention", "The formula and PyTorch's attention", mixed, library, "attention")],
    )


def _translation(rng: np.random.Generator) -> Result:
    sentences = [sentence for length in (3, 4) for sentence in permutations(_FRENCH, length)]
    english = [sentences[index] for index in rng.permutation(len(sentences))]
    french = [[_FRENCH[word] for word in reversed(sentence)] for sentence in english]
    vocabulary = Vocabulary([*english, *french])
    source, target = vocabulary.codes(english, _LONGEST), vocabulary.codes(french, _LONGEST)
    cases, held = torch.stack([source, _after_start(target)], dim=1), 200
    models = {name: Translator(len(vocabulary.words), positions=name == "with") for name in ("with", "without")}
    for model in models.values():
        train(model, (cases[held:], target[held:]), Recipe(14, rate=0.005, batch_size=50), loss=next_token_loss)
    written = {name: model.translate(source[:held], _LONGEST) for name, model in models.items()}
    rows = [[vocabulary.text(each[index]) for each in (source, *written.values())] for index in range(4)]
    longest = cases[:held][source[:held, -1] == END][:1]
    return Result(
        values={"held_out": held}
        | {
            f"{name}.accuracy": (each == target[:held]).all(dim=1).double().mean().item()
            for name, each in written.items()
        },
        tables={"translations": table(rows, ["source", "with_positions", "without"], "The first four test sentences.")},
        figures={
            "heads": _attention_maps(models["with"], longest, target[:held][source[:held, -1] == END][0], vocabulary)
        },
    )


@torch.no_grad()
def _attention_maps(model: Translator, case: Tensor, target: Tensor, vocabulary: Vocabulary) -> Figure:
    source, shown = model.tokens(case[:, 0]), model.tokens(case[:, 1])
    memory, decoder = model.encoder(source), model.decoder
    queries = decoder.norm1(shown + decoder.self_attn(shown, shown, shown, attn_mask=causal_mask(_LONGEST))[0])
    own = model.encoder.self_attn(source, source, source, average_attn_weights=False)[1][0]
    across = decoder.multihead_attn(queries, memory, memory, average_attn_weights=False)[1][0]
    read, written = ([vocabulary.words[code] for code in codes] for codes in (case[0, 0], target))
    views = {"Encoder self-attention": (own, read), "Decoder to encoder": (across, written)}
    figure, grid = figures.panels(4, columns=2, height=2)
    for axes, (title, head) in zip(grid, product(views, range(2)), strict=True):
        weights, names = views[title]
        cells = figures.shade(axes, weights[head].numpy(), names, read, cmap="Blues", vmin=0, vmax=1)
        axes.set_title(f"{title}, head {head + 1}")
    figure.colorbar(cells, ax=grid, label="Weight", shrink=0.6)
    caption = "Trained attention for one test sentence. A row is the word being encoded or written, and sums to 1."
    return Figure(figure, caption, "Four grids of attention weights over the words of a sentence.")


def _report(day: str, town: str, sky: str, wind: str) -> list[str]:
    return f"On {day} {town} had {sky} and the wind was {wind} . TL;DR {sky} in {town}".split()


def _continuation(rng: np.random.Generator) -> Result:
    facts = list(product(_DAYS, _TOWNS, _SKIES, _WINDS))
    reports = [_report(*facts[index]) for index in rng.permutation(len(facts))]
    vocabulary, held = Vocabulary(reports), 80
    codes = vocabulary.codes(reports, len(reports[0]) + 1)
    model = LanguageModel(len(vocabulary.words))
    train(model, (_after_start(codes[held:]), codes[held:]), Recipe(20, rate=0.01), loss=next_token_loss)
    cue = reports[0].index("TL;DR") + 1
    summaries = generate(model, _after_start(codes[:held])[:, : cue + 1], most=4)
    two_towns = ["On", "Monday", "Lima", "had", "snow", "and", "Oslo", "had", "fog", ".", "TL;DR"]
    rows = []
    for prompt in (["On", "Monday"], ["On", "Monday"], reports[0][:cue], two_towns):
        shown = _after_start(vocabulary.codes([prompt], len(prompt) + 1))
        rows.append((vocabulary.text(shown[0, 1:]), vocabulary.text(generate(model, shown, 16, sample=True)[0])))
    return Result(
        values={
            "summary.accuracy": (summaries == codes[:held, cue:]).all(dim=1).double().mean().item(),
            "language.parameters": parameter_count(model),
            "language.words": len(vocabulary.words) - 3,
        },
        tables={"continuations": table(rows, ["prompt", "continuation"], "Continuations drawn one word at a time.")},
    )
