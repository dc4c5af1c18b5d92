"""The training loop of the graph networks, on a CUDA GPU if there is one. It needs only torch, PyG, NumPy and Numba."""

import copy
import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.parallel import DistributedDataParallel

from graphml.history.events import Floats, Ints
from graphml.models.loaders.base import Batch, made_ahead
from graphml.models.member import Shape, Source
from graphml.models.network import Network, Recipe
from graphml.progress import Progress, ReportLoss, silent
from graphml.training.examples import Examples

STEP = "Training the graph network"
PATIENCE = 3
LAST_SHARE = 0.2  # of the epochs, for the last pass over all examples
LAST_RATE = 0.5
LEGITIMATE_PER_FRAUD = 25
FEWEST_STEPS = 12  # in an epoch; small data is repeated to reach them
ROWS_FOR_SCALES = 4096
# Inputs are quicker to learn from than the graph. Some rows come without them, or the encoder stays untrained.
GRAPH_ONLY_SHARE = 0.25


def best_device(rank: int = 0) -> torch.device:
    return torch.device("cuda", rank % torch.cuda.device_count()) if torch.cuda.is_available() else torch.device("cpu")


def _in_bfloat16(device: torch.device, recipe: Recipe) -> bool:
    native = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_bf16", "amx_bf16"))
    return device.type == "cuda" or (recipe.bfloat16_on_cpu and native)


def _draw(examples: Examples, rng: np.random.Generator) -> Ints:
    """Every fraud and a fresh draw of legitimate rows, shuffled. This is what weights the classes in the loss."""
    frauds, legitimate = np.flatnonzero(examples.fraud), np.flatnonzero(~examples.fraud)
    drawn = rng.permutation(legitimate)[: LEGITIMATE_PER_FRAUD * len(frauds)]
    return rng.permutation(np.concatenate((frauds, drawn)))


def _epoch(examples: Examples, recipe: Recipe, rng: np.random.Generator) -> Ints:
    drawn = _draw(examples, rng)[: recipe.largest_epoch]
    order = np.resize(drawn, max(len(drawn) // recipe.batch, FEWEST_STEPS) * recipe.batch)
    return (np.sort(order) if recipe.in_time_order else order).reshape(-1, recipe.batch)


class _Logits(nn.Module):
    """DistributedDataParallel watches `forward` alone, and a network trains through `logits`."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> Tensor:
        return self.network.logits(batch)


class Trainer:
    """A network on its training device, with its Adam optimiser and a one-cycle schedule over `steps` batches.

    In a process group, each process takes its share of every batch, and all hold the same weights.
    """

    def __init__(self, network: Network, source: Source, steps: int) -> None:
        grouped = distributed.is_available() and distributed.is_initialized()
        self.rank, self.processes = (distributed.get_rank(), distributed.get_world_size()) if grouped else (0, 1)
        self.device = best_device(self.rank)
        self.network, self.source = network.to(self.device), source
        self.module: nn.Module = _Logits(network)
        if grouped:
            self.module = DistributedDataParallel(self.module, broadcast_buffers=False, find_unused_parameters=True)
        self.schedule_for(steps, network.recipe.learning_rate)

    def schedule_for(self, steps: int, peak_rate: float) -> None:
        recipe = self.network.recipe
        self.optimiser = torch.optim.Adam(
            self.network.parameters(),
            weight_decay=recipe.weight_decay,
            decoupled_weight_decay=recipe.decoupled_decay,
            fused=True,
        )
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(self.optimiser, peak_rate, steps, pct_start=0.1)

    def batches(self, examples: Examples, drawn: Ints, rng: np.random.Generator) -> Iterator[Batch]:
        loader = self.network.loader

        def make(work: Sequence[tuple[Ints, np.random.Generator]]) -> list[Batch]:
            inputs = [examples.inputs[chosen] for chosen, _ in work]
            for some, (_, own_rng) in zip(inputs, work, strict=True):
                some[own_rng.random(len(some)) < GRAPH_ONLY_SHARE] = np.nan
            rows = [examples.rows[chosen] for chosen, _ in work]
            return loader.batches(self.source, rows, inputs, [own_rng for _, own_rng in work])

        loader.read_ahead(self.source, examples.rows[drawn.ravel()])
        together = loader.centres_sampled_together // (drawn.shape[1] * len(loader.links))
        return made_ahead(list(zip(drawn, rng.spawn(len(drawn)), strict=True)), make, together)

    def run(self, examples: Examples, drawn: Ints, rng: np.random.Generator) -> float:
        """Take a step for each line of `drawn`, [steps, batch] places in `examples`. Returns the mean log loss."""
        drawn = drawn[:, self.rank :: self.processes]
        targets = torch.from_numpy(examples.fraud[drawn]).to(self.device, torch.float32)
        in_bfloat16 = _in_bfloat16(self.device, self.network.recipe)
        self.network.train()
        total = torch.zeros((), device=self.device)
        for batch, target in zip(self.batches(examples, drawn, rng), targets, strict=True):
            with torch.autocast(self.device.type, torch.bfloat16, enabled=in_bfloat16):
                logits = self.module(batch)
            self.optimiser.zero_grad()
            loss = binary_cross_entropy_with_logits(logits.float(), target)
            torch.autograd.backward(loss)
            total += loss.detach()
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            self.optimiser.step()
            self.schedule.step()
        self.network.eval()
        return float(total) / len(drawn)

    def loss(self, examples: Examples) -> float:
        share = examples.take(slice(self.rank, None, self.processes))
        logits = self.network.predict(self.source, share.rows, share.inputs)
        total = torch.tensor(np.logaddexp(0, np.where(share.fraud, -logits, logits)).sum(), device=self.device)
        if self.processes > 1:
            distributed.all_reduce(total)
        return float(total) / len(examples.rows)


def fit_network(
    kind: type[Network],
    shape: Shape,
    source: Source,
    examples: Examples,
    seed: int,
    progress: Progress,
    losses: ReportLoss = silent,
) -> tuple[Network, Floats]:
    """The network, on the CPU, and its logits for the later examples from before it had seen them.

    It learns from the earlier examples until the later ones say stop, and then a little from all of them.
    """
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network, recipe = kind(shape), kind.recipe
    fit, check = examples.split()
    some = np.sort(rng.permutation(len(fit.rows))[:ROWS_FOR_SCALES])
    network.fit_scales(network.graph(source, fit.rows[some], fit.inputs[some]))

    epochs = [_epoch(fit, recipe, rng) for _ in range(recipe.epochs)]
    trainer = Trainer(network, source, sum(map(len, epochs)))
    watched = check.take(np.sort(_draw(check, rng)[: recipe.largest_epoch // 2]))
    best_loss, best_epoch, best_weights = math.inf, 0, network.state_dict()
    for epoch, batches in enumerate(epochs):
        progress(STEP, (1 - LAST_SHARE) * epoch / len(epochs))
        losses(trainer.run(fit, batches, rng), loss := trainer.loss(watched))
        if loss < best_loss:
            best_loss, best_epoch, best_weights = loss, epoch, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(best_weights)
    logits = network.predict(source, check.rows, check.inputs)

    epochs = [_epoch(examples, recipe, rng) for _ in range(math.ceil(LAST_SHARE * recipe.epochs))]
    trainer.schedule_for(sum(map(len, epochs)), LAST_RATE * recipe.learning_rate)
    for epoch, batches in enumerate(epochs):
        progress(STEP, 1 - LAST_SHARE + LAST_SHARE * epoch / len(epochs))
        trainer.run(examples, batches, rng)
    return network.cpu(), logits
