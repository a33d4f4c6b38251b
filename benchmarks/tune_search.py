"""Tunes the search by meaning and the judge on the training questions, and writes seed/policies/tuning.npz.

uv run --with torch python -m benchmarks.tune_search    then: python -m benchmarks.questions --fit

The published weights stay as they are. Each gets a low-rank change (LoRA), which is small enough to ship.
"""

import random
import tempfile
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn import functional

from benchmarks.question_sets import question_set
from core.adapters.embedded.model_files import model_folder
from core.adapters.search import judge
from core.adapters.search.tuning import QUESTION, TUNING_FILE
from core.desk.policies.questions import Shelf, shelf_of
from core.rules.policy.asking import questions_in
from core.settings import load_settings
from core.wiring import open_desk

STEERING_RANK, STEERING_EPOCHS, STEERING_RATE = 128, 8, 3e-3
JUDGE_RANK, JUDGE_EPOCHS, JUDGE_RATE = 16, 3, 1.5e-3
QUESTIONS_A_STEP, RIVALS = 12, 2
UNTITLED = 0.1  # a pasted policy's clauses may have no telling title


@dataclass
class Shop:
    shelf: Shelf
    questions: list[str]
    right: torch.Tensor  # the position of each question's clause, or -1
    question_vectors: torch.Tensor
    clause_vectors: torch.Tensor


def shops(embedder):
    for policy, asked in question_set("training"):
        shelf = shelf_of([policy])
        positions = {passage.clause.id: at for at, passage in enumerate(shelf.words.passages)}
        questions = [" ".join(questions_in(message)) for message, _ in asked]
        right = torch.tensor([positions[clause] if clause else -1 for _, clause in asked])
        yield Shop(shelf, questions, right, *(torch.tensor(embedder.embed(one)) for one in (questions, shelf.texts)))


def thin_pair(name, rows, columns, rank):
    """Its product is zero, so training starts from the published model."""
    down = torch.randn(rank, columns) * 0.6 / columns**0.5
    return {f"{name}.up": torch.zeros(rows, rank, requires_grad=True), f"{name}.down": down.requires_grad_()}


def descend(changes, batches, loss_of, rate, decay):
    optimiser = torch.optim.AdamW(changes.values(), rate, weight_decay=decay)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 30, 1 - step / len(batches)))
    losses = []
    for batch in batches:
        optimiser.zero_grad()
        loss = loss_of(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(changes.values(), 1)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if len(losses) % 100 == 0:
            print(f"step {len(losses)} of {len(batches)}: loss {np.mean(losses[-100:]):.3f}", flush=True)


def similarities(steering, shop):
    change = shop.question_vectors @ steering[f"{QUESTION}.down"].T @ steering[f"{QUESTION}.up"].T
    return functional.normalize(shop.question_vectors + change) @ shop.clause_vectors.T


def tune_steering(training):
    size = training[0].clause_vectors.shape[1]
    steering = thin_pair(QUESTION, size, size, STEERING_RANK)

    def loss_of(shop):
        return functional.cross_entropy(20 * similarities(steering, shop), shop.right, ignore_index=-1)

    batches = [shop for _ in range(STEERING_EPOCHS) for shop in random.sample(training, len(training))]
    descend(steering, batches, loss_of, STEERING_RATE, decay=0.5)
    return steering


class Judge:
    """The adapter's cross-encoder again, with gradients. A batch's tokens lie end to end, padded only to attend."""

    def __init__(self, folder):
        self.tokenizer = Tokenizer.from_file(folder / judge.TOKENIZER).compile()
        self.weights = {name: torch.tensor(one) for name, one in judge.mapped(folder / judge.WEIGHTS).items()}
        self.changes = {}
        for name, weight in self.weights.items():
            if weight.ndim == 2 and "embeddings" not in name:
                self.changes |= thin_pair(name, *weight.shape, min(JUDGE_RANK, len(weight)))

    def __call__(self, pairs):
        tokens = [judge.pair_tokens(self.tokenizer, *pair) for pair in pairs]
        lengths = torch.tensor([len(ids) for ids, _ in tokens])
        filled = torch.arange(lengths.max()) < lengths[:, None]
        places = filled.flatten().nonzero()[:, 0]
        rows = {
            "word": [one for ids, _ in tokens for one in ids],
            "position": places % filled.shape[1],
            "token_type": [one for _, segments in tokens for one in segments],
        }
        states = sum(self.weights[f"bert.embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items())
        states = self.normal(states, "bert.embeddings.LayerNorm")

        def heads(flat):
            padded = flat.new_zeros(filled.numel(), flat.shape[1]).index_copy(0, places, flat)
            return padded.view(*filled.shape, judge.HEADS, -1).transpose(1, 2)

        for number in range(judge.LAYERS):
            layer = f"bert.encoder.layer.{number}"
            parts = [heads(self.linear(states, f"{layer}.attention.self.{part}")) for part in ("query", "key", "value")]
            mixed = functional.scaled_dot_product_attention(*parts, filled[:, None, None, :])
            mixed = mixed.transpose(1, 2).reshape(filled.numel(), -1).index_select(0, places)
            if number == judge.LAYERS - 1:
                first = lengths.cumsum(0) - lengths
                states, mixed = states[first], mixed[first]
            states = states + self.linear(mixed, f"{layer}.attention.output.dense")
            states = self.normal(states, f"{layer}.attention.output.LayerNorm")
            inner = functional.gelu(self.linear(states, f"{layer}.intermediate.dense"))
            states = self.normal(states + self.linear(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
        return self.linear(torch.tanh(self.linear(states, "bert.pooler.dense")), "classifier")[:, 0]

    def linear(self, states, name):
        published = functional.linear(states, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])
        down, up = self.changes[f"{name}.weight.down"], self.changes[f"{name}.weight.up"]
        return torch.addmm(published, states @ down.T, up.T)

    def normal(self, states, name):
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(states, weight.shape, weight, bias, 1e-12)


def contests(training, steering, within=2.0):
    """One epoch: each question with its clause first, if it has one, and then some that it is confused with.

    A rival is left out when its similarity is not `within` that much of the best.
    """
    for shop in training:
        for question, right, scores in zip(
            shop.questions, shop.right.tolist(), similarities(steering, shop), strict=True
        ):
            by_meaning = scores.argsort(descending=True)[:5].tolist()
            ranks = {at: 1.5 + rank for rank, (at, _) in enumerate(shop.shelf.words.search(question, 2))}
            ranks |= {at: min(rank, ranks.get(at, rank)) for rank, at in enumerate(by_meaning)}
            near = [at for at in ranks.keys() - {right} if scores[at] >= scores.max() - within]
            rivals = sorted(near, key=lambda at: ranks[at] + 3 * random.random())[:RIVALS]
            passages = [shop.shelf.words.passages[at] for at in [right] * (right >= 0) + rivals]
            untitled = random.random() < UNTITLED
            yield [(question, one.clause.text if untitled else one.text) for one in passages], right >= 0


def contest_loss(model, batch):
    each = model([pair for pairs, _ in batch for pair in pairs]).split([len(pairs) for pairs, _ in batch])
    # "None of them" competes too, last, with a logit of zero.
    chances = [functional.pad(one, (0, 1)).log_softmax(0) for one in each]
    return -sum(one[0 if known else -1] for one, (_, known) in zip(chances, batch, strict=True)) / len(batch)


def tune_judge(training, steering, folder):
    model = Judge(folder)

    def loss_of(batch):
        # The published model's logits are too wide and too low to start from as they are.
        return contest_loss(lambda pairs: 0.5 * model(pairs) + 1, batch)

    batches = []
    for _ in range(JUDGE_EPOCHS):
        epoch = list(contests(training, steering))
        random.shuffle(epoch)
        batches += [epoch[at : at + QUESTIONS_A_STEP] for at in range(0, len(epoch), QUESTIONS_A_STEP)]
    descend(model.changes, batches, loss_of, JUDGE_RATE, decay=0.1)
    return model.changes


def main():
    random.seed(0)
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as home:
        desk = open_desk(load_settings(home=home, database_url=None), create=True)
        training = list(shops(desk.adapters.embedder))
        steering = tune_steering(training)
        changes = steering | tune_judge(training, steering, model_folder(desk.settings.home, judge.MODEL))
    np.savez_compressed(TUNING_FILE, **{name: one.detach().half().numpy() for name, one in changes.items()})


if __name__ == "__main__":
    main()
