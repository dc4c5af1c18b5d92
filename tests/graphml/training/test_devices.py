"""Training on each device that the machine has."""

import copy

import numpy as np
import pytest
import torch

from graphml.models.network_classes import NETWORKS
from graphml.models.onnx_export import export_encoder, export_head
from graphml.models.onnx_network import ENCODER, HEAD, WEIGHTS, OnnxNetwork
from graphml.progress import silent
from graphml.training.examples import Examples
from graphml.training.network import fit_network
from tests.graphml.logs import SHOP, index_of, random_log
from tests.graphml.models.test_networks import batch_of, read, untrained

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


@pytest.fixture(params=DEVICES)
def device(request, monkeypatch):
    monkeypatch.setattr("graphml.training.network.best_device", lambda rank: torch.device(request.param))
    return request.param


@pytest.fixture(scope="module")
def history():
    return index_of(SHOP, random_log(SHOP, seed=0, length=400, entities_per_type=10))


@pytest.mark.parametrize("name", NETWORKS)
def test_a_device_gives_the_logits_and_gradients_of_the_cpu(name, device, history):
    network, arguments = untrained(NETWORKS[name], history), read(history, np.arange(len(history)))
    moved = copy.deepcopy(network).to(device)
    assert moved.predict(*arguments) == pytest.approx(network.predict(*arguments), abs=1e-3)

    def gradient(each):
        for layer in each.modules():  # cuDNN's LSTM has gradients only in training, and dropout must stay off
            layer.training = isinstance(layer, torch.nn.LSTM)
        loss = each.logits(batch_of(each, *arguments)).mean()
        parts = torch.autograd.grad(loss, list(each.parameters()), materialize_grads=True)
        return torch.cat([part.flatten() for part in parts]).cpu()

    expected = gradient(network)
    assert (gradient(moved) - expected).norm() < 0.01 * expected.norm()


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.slow
def test_a_network_learns_on_a_device_and_is_exported_from_the_cpu(name, device, history, monkeypatch):
    kind = NETWORKS[name]
    monkeypatch.setattr(kind, "recipe", type(kind.recipe)(1e-2, 0.0, batch=32, epochs=2))
    source, rows, inputs = read(history, np.arange(len(history)))
    examples, shape = Examples(rows, inputs[:, -1] == 0, np.ones(len(rows)), inputs), untrained(kind, history).shape
    network, _ = fit_network(kind, shape, source, examples, 0, silent)
    assert {each.device.type for each in network.state_dict().values()} == {"cpu"}
    logits = network.predict(source, rows, inputs)
    assert logits[examples.fraud].mean() > logits[~examples.fraud].mean() + 0.5
    files = {WEIGHTS: network.dump(), ENCODER: export_encoder(network), HEAD: export_head(network)}
    exported = OnnxNetwork(name, {name + suffix: content for suffix, content in files.items()}, shape)
    assert exported.predict(source, rows, inputs) == pytest.approx(logits, abs=1e-4)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_step_leaves_no_tensor_behind_on_the_cpu(name, history):
    """Torch's meta device refuses to mix with the CPU, as a GPU does, and every machine has it."""
    network = untrained(NETWORKS[name], history).to("meta").train()
    logits = network.logits(batch_of(network, *read(history, np.arange(len(history)))))
    logits.sum().backward()
    assert logits.is_meta
