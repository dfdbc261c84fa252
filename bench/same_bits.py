"""What `same_bits = true` costs: the time of a training step with it, beside stock PyTorch's.

python bench/same_bits.py BINARY    # in an environment that has the wheel and PyTorch
"""

from __future__ import annotations

import argparse
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

REGISTRY = """\
schema = 1
[proof.X]
title = "Trains"
command = {command}
seed = 1
same_bits = {same_bits}
checks = [{{ measurement = "threads", at_least = {threads} }}]
"""
MODELS = ("MLP", "Transformer", "CNN", "LSTM")
TURNS = 5
SECONDS_OF_A_TURN = 0.25
# OpenMP's threads go on spinning for up to 0.2 s, and would take a core from the other side.
SECONDS_BETWEEN_TURNS = 0.25
SECONDS_TO_START = 120


def models() -> dict[str, tuple[Any, tuple[int, ...]]]:
    """Each model, with the shape of a batch."""
    from torch import nn

    def convolution(inputs: int, outputs: int) -> list[Any]:
        return [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]

    mlp = nn.Sequential(nn.Linear(784, 1024), nn.ReLU(), nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 10))
    layer = nn.TransformerEncoderLayer(256, 4, 1024, dropout=0.1, activation="gelu", batch_first=True)
    cnn = nn.Sequential(
        *convolution(3, 32), *convolution(32, 64), *convolution(64, 128), nn.Flatten(), nn.Linear(2048, 10)
    )
    return {
        "MLP": (mlp, (256, 784)),
        "Transformer": (nn.TransformerEncoder(layer, 2), (8, 128, 256)),
        "CNN": (cnn, (64, 3, 32, 32)),
        "LSTM": (nn.LSTM(128, 256, batch_first=True), (32, 64, 128)),
    }


def step_time(model: Any, optimiser: Any, batch: Any) -> float:
    """The fastest of a turn's steps, of which there are at least two."""
    times: list[float] = []
    while sum(times) < SECONDS_OF_A_TURN or len(times) < 2:
        started = time.perf_counter()
        optimiser.zero_grad()
        output = model(batch)
        (output[0] if isinstance(output, tuple) else output).sub(1).square().mean().backward()
        optimiser.step()
        times.append(time.perf_counter() - started)
    return min(times)


def train(address: str) -> None:
    """The proof's command. It answers each model's name with the time of a step."""
    import torch

    import proof_runner

    run = proof_runner.start()
    torch.manual_seed(0)
    tasks = {
        name: (model, torch.optim.AdamW(model.parameters(), lr=1e-5), torch.randn(shape))
        for name, (model, shape) in models().items()
    }
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        for name in connection.makefile():
            connection.sendall(f"{step_time(*tasks[name.strip()])}\n".encode())
    run.measure(threads=torch.get_num_threads())


@contextmanager
def trainer(binary: str, threads: int, *, same_bits: bool) -> Iterator[Callable[[str], float]]:
    """Starts a run that stays, so that the two sides can take short turns and meet the same noise."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        command = [sys.executable, __file__, "--train", f"{folder}/socket"]
        registry = REGISTRY.format(command=json.dumps(command), threads=threads, same_bits=json.dumps(same_bits))
        Path(folder, "registry.toml").write_text(registry)
        server.bind(command[-1])
        server.listen()
        server.settimeout(SECONDS_TO_START)
        arguments = [binary, "--root", folder, "run", "X", "--accelerator", "cpu", "--threads", str(threads)]
        with (
            subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as runner,
            server.accept()[0] as connection,
            connection.makefile() as answers,
        ):

            def take_turn(model: str) -> float:
                time.sleep(SECONDS_BETWEEN_TURNS)
                connection.sendall(f"{model}\n".encode())
                return float(answers.readline())

            yield take_turn
        if runner.returncode != 0:
            sys.exit(f"the run exited with {runner.returncode}")


def compare(binary: str) -> None:
    print("| Model | Threads | Stock step | With `same_bits` | Ratio |\n|---|---|---|---|---|")
    for threads in (1, 2):
        with trainer(binary, threads, same_bits=False) as stock, trainer(binary, threads, same_bits=True) as same:
            for model in MODELS:
                turns = [(stock(model), same(model)) for _ in range(TURNS)]
                times = " | ".join(f"{statistics.median(side) * 1e3:.0f} ms" for side in zip(*turns, strict=True))
                ratio = statistics.median(ours / theirs for theirs, ours in turns)
                print(f"| {model} | {threads} | {times} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--train"]:
        train(sys.argv[2])
    else:
        parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
        parser.add_argument("binary", help="the `proof-runner` that the wheel installed")
        compare(parser.parse_args().binary)
