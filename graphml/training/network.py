"""The trainer for graph networks. It needs only torch, PyTorch Geometric, NumPy and Numba."""

import copy
import math

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from graphml.history.events import Ints
from graphml.history.index import History
from graphml.models.graphs import Batch
from graphml.models.networks import make_batch, network_logits, prepared
from graphml.models.sage import Sage
from graphml.progress import Progress
from graphml.training.examples import Examples

BATCH = 512
EPOCHS = 10
PATIENCE = 3
LEGITIMATE_PER_FRAUD = 8
SMALLEST_EPOCH = 16 * BATCH
LARGEST_EPOCH = 128 * BATCH
DROPPED_EDGES = 0.15
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05
ROWS_FOR_SCALES = 8192


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _epoch(examples: Examples, rng: np.random.Generator) -> Ints:
    """Every fraud, and a fresh draw of legitimate rows. Small data is repeated, to give the optimiser enough steps."""
    frauds, legitimate = np.flatnonzero(examples.fraud), np.flatnonzero(~examples.fraud)
    drawn = rng.permutation(legitimate)[: LEGITIMATE_PER_FRAUD * len(frauds)]
    shuffled = rng.permutation(np.concatenate((frauds, drawn)))
    return np.resize(shuffled, min(max(len(shuffled), SMALLEST_EPOCH), LARGEST_EPOCH) // BATCH * BATCH)


class Trainer:
    def __init__(self, network: Sage, history: History, device: torch.device, steps: int) -> None:
        self.network, self.history, self.device = network.to(device), history, device
        self.optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(self.optimiser, LEARNING_RATE, steps, pct_start=0.1)

    def run(self, examples: Examples, order: Ints, rng: np.random.Generator) -> None:
        batches = order.reshape(-1, BATCH)

        def prepare(work: tuple[Ints, np.random.Generator]) -> Batch:
            chosen, own_rng = work
            return make_batch(self.history, examples.rows[chosen], examples.inputs[chosen], DROPPED_EDGES, own_rng)

        targets = torch.from_numpy(examples.fraud[batches]).to(self.device, torch.float32)
        work = zip(batches, rng.spawn(len(batches)), strict=True)
        self.network.train()
        for batch, target in zip(prepared(work, prepare, self.device), targets, strict=True):
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.device.type == "cuda"):
                logits = self.network.logits(batch)
            self.optimiser.zero_grad()
            torch.autograd.backward(binary_cross_entropy_with_logits(logits.float(), target))
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            self.optimiser.step()
            self.schedule.step()
        self.network.eval()


def fit_network(
    history: History, fit: Examples, check: Examples, category_counts: dict[int, int], seed: int, progress: Progress
) -> Sage:
    """Keeps the weights of the epoch that did best on `check`, and returns them on the CPU."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = Sage(history.schema, fit.inputs.shape[1], category_counts)
    some = rng.permutation(len(fit.rows))[:ROWS_FOR_SCALES]
    network.fit_scales(make_batch(history, fit.rows[some], fit.inputs[some]))
    epochs = [_epoch(fit, rng) for _ in range(EPOCHS)]
    trainer = Trainer(network, history, best_device(), EPOCHS * len(epochs[0]) // BATCH)
    check = check.take(np.unique(_epoch(check, rng)))

    best_loss, best_epoch, best_weights = math.inf, 0, network.state_dict()
    for epoch, order in enumerate(epochs):
        progress("Training the graph network", epoch / EPOCHS)
        trainer.run(fit, order, rng)
        logits = network_logits(network, history, check.rows, check.inputs)
        loss = float(np.logaddexp(0, np.where(check.fraud, -logits, logits)).mean())
        if loss < best_loss:
            best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(best_weights)
    return network.cpu()
