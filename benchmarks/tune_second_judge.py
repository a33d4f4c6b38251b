"""Tunes the second judge on the training questions, and writes seed/policies/second-tuning.npz.

uv run --with torch python -m benchmarks.tune_second_judge    then: python -m benchmarks.questions --fit

It computes in bfloat16, and needs an x86 processor that has it.
"""

import random
import tempfile

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn import functional

from benchmarks.tune_search import contest_loss, contests, descend, shops, thin_pair
from core.adapters.embedded.model_files import model_folder
from core.adapters.search.judge import TOKENIZER, WEIGHTS
from core.adapters.search.second_judge import EPSILON, HEADS, LAYERS, MODEL, distance_rows, pair_ids
from core.adapters.search.tuning import SECOND_TUNING_FILE, TUNING_FILE, changes_in
from core.adapters.search.weights import mapped
from core.settings import load_settings
from core.wiring import open_desk

RANK, EPOCHS, RATE = 8, 1, 1e-3
UNTOUCHED_LAYERS = 8
QUESTIONS_A_STEP, PAIRS_A_QUESTION = 8, 2
RIVALS_WITHIN = 0.12


class Frozen(torch.autograd.Function):
    """A product with weights that never change, and so are laid out for the processor once, for both directions."""

    @staticmethod
    def laid_out(weight):
        return [torch.ops.mkldnn._reorder_linear_weight(one.contiguous(), 1000) for one in (weight, weight.T)]

    @staticmethod
    def forward(context, states, weights, bias):
        context.transposed = weights[1]
        return torch.ops.mkldnn._linear_pointwise(states, weights[0], bias, "none", [], "")

    @staticmethod
    def backward(context, slope):
        return (
            torch.ops.mkldnn._linear_pointwise(slope.contiguous(), context.transposed, None, "none", [], ""),
            None,
            None,
        )


class SecondJudge:
    """The adapter's model again, with gradients. A batch's tokens lie end to end, padded only to attend."""

    def __init__(self, folder):
        self.tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        published = mapped(folder / WEIGHTS)
        self.weights = {name.removeprefix("deberta."): torch.tensor(one).bfloat16() for name, one in published.items()}
        untouched = tuple(f"encoder.layer.{number}." for number in range(UNTOUCHED_LAYERS))
        linear = {name: one for name, one in self.weights.items() if one.ndim == 2 and "embeddings" not in name}
        self.frozen, self.changes = {name: Frozen.laid_out(one) for name, one in linear.items()}, {}
        for name, weight in linear.items():
            if not name.startswith(untouched):
                self.changes |= thin_pair(name, *weight.shape, min(RANK, len(weight)))
        distances = self.normal(self.weights["encoder.rel_embeddings.weight"], "encoder.LayerNorm")
        names = [name.removesuffix(".bias") for name in self.weights if name.endswith("_proj.bias")]
        self.distances = {name: self.published(distances, name).unflatten(1, (HEADS, -1)) for name in names}

    def __call__(self, pairs):
        tokens = [pair_ids(self.tokenizer, *pair) for pair in pairs]
        lengths = torch.tensor([len(ids) for ids in tokens])
        filled = torch.arange(lengths.max()) < lengths[:, None]
        states = self.weights["embeddings.word_embeddings.weight"][[one for ids in tokens for one in ids]]
        states = self.normal(states, "embeddings.LayerNorm")
        for number in range(LAYERS):
            layer = f"encoder.layer.{number}"
            mixed = self.attention(states, filled, f"{layer}.attention.self")
            if number == LAYERS - 1:
                first = lengths.cumsum(0) - lengths
                states, mixed = states[first], mixed[first]
            states = states + self.linear(mixed, f"{layer}.attention.output.dense")
            states = self.normal(states, f"{layer}.attention.output.LayerNorm")
            inner = functional.gelu(self.linear(states, f"{layer}.intermediate.dense"))
            states = self.normal(states + self.linear(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
        logits = self.linear(functional.gelu(self.linear(states, "pooler.dense")), "classifier").float()
        return logits[:, :2].logsumexp(1) - logits[:, 2]

    def attention(self, states, filled, name):
        count, length = filled.shape
        places, rows = filled.flatten().nonzero()[:, 0], torch.tensor(distance_rows(length))

        def heads(part):
            flat = self.linear(states, f"{name}.{part}_proj")
            padded = flat.new_zeros(count * length, flat.shape[1]).index_copy(0, places, flat)
            return padded.view(count, length, HEADS, -1).permute(2, 0, 1, 3).contiguous()

        def by_distance(words, part, rows):
            # Read with a shorter stride, each word's row of distances lines up with the other words.
            scores = words.flatten(1, 2) @ self.distances[f"{name}.{part}_proj"][rows].permute(1, 2, 0)
            return scores.view(HEADS, count, -1)[..., length - 1 : -1].unflatten(2, (length, -1))[..., :length]

        query, key, value = map(heads, ("query", "key", "value"))
        scores = query @ key.mT + by_distance(query, "key", rows) + by_distance(key, "query", rows.flip(0)).mT
        attention = (scores * (3 * query.shape[-1]) ** -0.5 - 1e4 * (~filled[:, None]).bfloat16()).softmax(-1)
        return (attention @ value).permute(1, 2, 0, 3).reshape(count * length, -1).index_select(0, places)

    def published(self, states, name):
        return Frozen.apply(states, self.frozen[f"{name}.weight"], self.weights[f"{name}.bias"])

    def linear(self, states, name):
        if f"{name}.weight.up" not in self.changes:
            return self.published(states, name)
        down, up = (self.changes[f"{name}.weight.{side}"].bfloat16() for side in ("down", "up"))
        return self.published(states, name).addmm_(states @ down.T, up.T)

    def normal(self, states, name):
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(states, weight.shape, weight, bias, EPSILON)


def batches_of(training, steering):
    """One epoch. A batch's pairs are of much the same length, so that little is padded."""
    epoch = [(pairs[:PAIRS_A_QUESTION], known) for pairs, known in contests(training, steering, RIVALS_WITHIN)]
    epoch.sort(key=lambda contest: max(len("".join(pair)) for pair in contest[0]) * random.uniform(0.85, 1.15))
    batches = [epoch[at : at + QUESTIONS_A_STEP] for at in range(0, len(epoch), QUESTIONS_A_STEP)]
    return random.sample(batches, len(batches))


def main():
    random.seed(0)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as home:
        desk = open_desk(load_settings(home=home, database_url=None), create=True)
        training = list(shops(desk.adapters.embedder))
        model = SecondJudge(model_folder(desk.settings.home, MODEL))
    steering = {name: torch.tensor(one) for name, one in changes_in(TUNING_FILE).items()}
    batches = [batch for _ in range(EPOCHS) for batch in batches_of(training, steering)]
    descend(model.changes, batches, lambda batch: contest_loss(model, batch), RATE, decay=0.1)
    np.savez_compressed(
        SECOND_TUNING_FILE, **{name: one.detach().half().numpy() for name, one in model.changes.items()}
    )


if __name__ == "__main__":
    main()
