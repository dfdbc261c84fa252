"""A store on a real S3 server: many writers, kills, long listings and failures."""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
import s3_server
import yaml
from faulty_proxy import CUT_SHORT, LOSE_THE_ANSWER, Proxy
from project import REPOSITORY, Project

pytestmark = [
    pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not installed"),
    pytest.mark.xdist_group("store"),
]

Checkout = Callable[[], Project]

PROOF = """
    import os, time
    if run.seed == 11 and "HANGING" in os.environ:
        os.mkdir(os.environ["HANGING"])
        time.sleep(600)
    run.example("a", correct=True)
    (run.artifacts / "é + 100% #1?.txt").write_text("kept")
    run.measure(score=0 if run.seed == 12 else run.seed)
"""
SETTINGS = "env = ['!HANGING']\n[matrix.core]\ncount = 12\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    with s3_server.seaweedfs(tmp_path_factory.mktemp("s3")) as endpoint:
        yield endpoint


@pytest.fixture
def proxy(server: str) -> Iterator[Proxy]:
    with Proxy(server) as proxy:
        yield proxy
        proxy.shutdown()


@pytest.fixture
def store() -> str:
    return f"s3://{s3_server.BUCKET}/team/{uuid.uuid4().hex}"


@pytest.fixture
def checkout(tmp_path: Path, proxy: Proxy, store: str) -> Checkout:
    """Makes another machine's copy of one project, whose seed 12 misses."""
    numbers = itertools.count()

    def make() -> Project:
        project = Project(tmp_path / f"machine {next(numbers)}")
        project.proof(PROOF)
        project.append("registry.toml", SETTINGS)
        own = {name: value for name, value in project.environment.items() if not name.startswith("AWS_")}
        project.environment = own | s3_server.variables(proxy.endpoint) | {"STORE": store}
        return project

    return make


def start(project: Project, command: str, **environment: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(["sh", "-c", f"exec {command}"], cwd=project.root, env=project.environment | environment)


def eventually(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def files(project: Project) -> dict[str, bytes]:
    results = project.root / "results"
    return {str(it.relative_to(results)): it.read_bytes() for it in results.rglob("[!.]*") if it.is_file()}


def multiply(project: Project, count: int) -> None:
    """Copies the one record under as many more names, which is much quicker than to run that many cells."""
    (record,) = project.root.glob("results/X001/*.json")
    for number in range(count):
        shutil.copy(record, record.with_name(f"2020-01-01T000000Z-seed7-cpu-{number:012x}.json"))


def recipe(starting: str) -> Any:
    blocks = re.findall(
        r"^```yaml\n(.*?)^```", (REPOSITORY / "docs/guides/team.md").read_text(), re.DOTALL | re.MULTILINE
    )
    return yaml.safe_load(next(block for block in blocks if block.startswith(starting)))


def verdict(gate: Any) -> list[Any]:
    keys = ("proof", "variant", "verdict", "standing", "met", "not_met", "errors", "missing", "checks")
    cells = [[(cell["seed"], cell["outcome"]) for cell in group["cells"]] for group in gate["groups"]]
    return [gate["verdict"], cells, [[group[key] for key in keys] for group in gate["groups"]]]


def test_four_runners_of_which_one_is_killed_agree_with_one_local_sweep(checkout: Checkout, tmp_path: Path) -> None:
    """The runners' command is that of the manual's Kubernetes Job."""
    job = recipe("apiVersion")["spec"]
    (container,) = job["template"]["spec"]["containers"]
    command = container["command"][2].strip().removeprefix("exec ").replace("\\\n", "") + " --jobs 1"

    def pod(index: int, **environment: str) -> subprocess.Popen[bytes]:
        return start(checkout(), command, JOB_COMPLETION_INDEX=str(index), JOB_UID="7f3a", **environment)

    # The first shard has the seeds 7, 11 and 15.
    doomed = pod(0, HANGING=str(tmp_path / "hanging"))
    others = [pod(index) for index in range(1, job["completions"])]
    eventually((tmp_path / "hanging").exists)
    doomed.kill()
    assert [it.wait() for it in (doomed, *others)] == [-signal.SIGKILL, 0, 0, 0]
    assert checkout().json("gate --matrix core --store $STORE", exits=3)["groups"][0]["missing"] == 2

    assert pod(0).wait() == 0
    fifth = checkout()
    shared = fifth.json("gate --matrix core --store $STORE", exits=1)
    assert verdict(shared) == verdict(checkout().json("sweep --matrix core", exits=1))
    assert (shared["groups"][0]["met"], shared["groups"][0]["not_met"]) == (11, 1)
    assert len(list(fifth.root.glob("results/X001/*.json"))) == 12, "no finished cell ran again"


def test_the_nodes_of_the_skypilot_recipe_run_every_cell(checkout: Checkout) -> None:
    task = recipe("name")
    nodes = {"SKYPILOT_NUM_NODES": str(task["num_nodes"]), "SKYPILOT_MANAGED_JOB_ID": "12"}
    for rank in range(task["num_nodes"]):
        checkout().shell(task["run"], 0, SKYPILOT_NODE_RANK=str(rank), **nodes)
    assert checkout().json("gate --matrix core --store $STORE", exits=1)["groups"][0]["met"] == 11


def test_writers_at_once_send_each_file_once_and_overwrite_nothing(checkout: Checkout, proxy: Proxy) -> None:
    writers = [checkout() for _ in range(4)]
    writers[0].shell("proof-runner run X001")
    multiply(writers[0], 40)
    for seed, writer in enumerate(writers[1:], 1):
        shutil.copytree(writers[0].root / "results", writer.root / "results")
        writer.shell(f"proof-runner run X001 --seed {seed}")
    pushes = [start(writer, "proof-runner push $STORE") for writer in writers]
    assert [push.wait() for push in pushes] == [0] * 4
    reader = checkout()
    assert reader.json("pull $STORE")["records"] == 44
    assert files(reader) == {name: content for writer in writers for name, content in files(writer).items()}
    assert not proxy.paths("DELETE")

    # Between this runner's listing and its write, another has retracted the same record.
    record = next(reader.root.glob("results/X001/*-seed1-*.json")).relative_to(reader.root)
    reader.shell(f"proof-runner retract {record} --reason second")
    writers[1].shell(f"proof-runner retract {record} --reason first")

    def interpose(method: str, path: str) -> None:
        if method == "PUT":
            proxy.fault = lambda method, path: None
            writers[1].shell("proof-runner push $STORE")

    proxy.fault = interpose
    assert reader.json("push $STORE")["retractions"] == 0
    assert checkout().json("gate --seeds 1 --store $STORE", exits=3)["retracted"][0]["reason"] == "first"


def test_a_record_arrives_on_either_side_after_its_files_and_its_retraction(checkout: Checkout, proxy: Proxy) -> None:
    writer = checkout()
    writer.shell("proof-runner run X001 && proof-runner retract results/X001/*.json --reason why")
    writer.shell("proof-runner push $STORE")
    assert [path.endswith(".json") for path in proxy.paths("PUT")] == [False] * 4 + [True]
    for ending in ("inputs.jsonl", "examples.jsonl", ".retracted", ".txt"):
        proxy.fail(re.escape(ending) + "$", 403)
        reader = checkout()
        reader.shell("proof-runner pull $STORE", exits=3)
        assert not list(reader.root.glob("results/X001/*.json"))


@pytest.mark.parametrize("direction", ["push", "pull"])
def test_a_transfer_that_is_killed_goes_on_where_it_stopped(checkout: Checkout, proxy: Proxy, direction: str) -> None:
    writer, reader = checkout(), checkout()
    writer.shell("proof-runner run X001")
    multiply(writer, 199)
    if direction == "pull":
        writer.shell("proof-runner push $STORE")
    mover, requests = writer if direction == "push" else reader, itertools.count()
    proxy.fault = lambda method, path: process.kill() if path.endswith(".json") and next(requests) == 100 else None
    process = start(mover, f"proof-runner {direction} $STORE")
    assert process.wait() == -signal.SIGKILL
    if direction == "pull":
        assert reader.json("status")[0]["damaged"] == []
    assert 50 < mover.json(f"{direction} $STORE")["records"] < 150
    reader.shell("proof-runner pull $STORE")
    assert files(reader) == files(writer)


def test_a_miss_on_the_last_page_counts_and_a_page_that_fails_is_no_pass(
    checkout: Checkout, proxy: Proxy, server: str
) -> None:
    writer, reader = checkout(), checkout()
    writer.shell("proof-runner run X001")
    shutil.copytree(writer.root / "results", reader.root / "results")
    multiply(writer, 1100)
    writer.shell("proof-runner run X001 --seed 12", exits=1)
    # This only fills the store. If the server stalls on a write, the second push goes on from there.
    writer.shell("proof-runner push $STORE || proof-runner push $STORE", AWS_ENDPOINT_URL=server)

    for fault in (403, 404, 500, CUT_SHORT):
        proxy.fail("continuation-token", fault)
        done = reader.shell("proof-runner gate --standing --store $STORE", exits=3)
        assert "cannot read s3://" in done.stderr and not done.stdout
    reader.shell("proof-runner gate --standing --store $STORE", exits=1, AWS_ENDPOINT_URL=server)


@pytest.mark.parametrize("fault", [403, 404, 503, CUT_SHORT])
def test_a_miss_that_cannot_be_fetched_is_no_pass(checkout: Checkout, proxy: Proxy, fault: int | str) -> None:
    checkout().shell("proof-runner sweep --seeds 7,12 --store $STORE", exits=1)
    proxy.fail("seed12-.*json$", fault)
    reader = checkout()
    assert "cannot pull from" in reader.shell("proof-runner gate --standing --store $STORE", exits=3).stderr
    assert not list(reader.root.glob("results/X001/*seed12*"))
    proxy.fault = lambda method, path: None
    reader.shell("proof-runner gate --standing --store $STORE", exits=1)


def test_a_server_that_falters_is_outlasted_and_one_that_fails_loses_no_record(
    checkout: Checkout, proxy: Proxy
) -> None:
    runner, faults = checkout(), itertools.cycle([503, None, LOSE_THE_ANSWER, None, None])
    proxy.fault = lambda method, path: next(faults)
    runner.shell("proof-runner sweep --seeds 1,2 --jobs 1 --store $STORE")
    proxy.fault = lambda method, path: 403 if method == "PUT" else None
    assert "kept here" in runner.shell("proof-runner sweep --seeds 1..=4 --store $STORE", exits=3).stderr
    proxy.fault = lambda method, path: None
    assert runner.json("push $STORE")["records"] == 2
    checkout().shell("proof-runner gate --seeds 1..=4 --store $STORE")


def test_wrong_keys_an_absent_bucket_and_a_server_that_is_down_are_exit_3(checkout: Checkout) -> None:
    runner = checkout()
    runner.shell("proof-runner run X001 --store $STORE")
    refused = runner.shell("proof-runner gate --store $STORE", exits=3, AWS_SECRET_ACCESS_KEY="not-the-secret")
    assert "403" in refused.stderr and "not-the-secret" not in refused.stderr
    runner.shell("proof-runner gate --store s3://no-such-bucket/team", exits=3)
    assert "holds no records" in runner.shell("proof-runner gate --store ${STORE}x", exits=3).stderr
    with Proxy("unused") as stopped:
        stopped.shutdown()
    down = runner.shell("proof-runner gate --store $STORE", exits=3, AWS_ENDPOINT_URL=stopped.endpoint)
    assert "refused" in down.stderr


def test_a_large_table_of_examples_travels(checkout: Checkout) -> None:
    writer, reader = checkout(), checkout()
    for project in (writer, reader):
        project.append("proof.py", "run.examples({'id': f'n{it}', 'text': 'x' * 2000} for it in range(10_000))\n")
    writer.shell("proof-runner run X001 --store $STORE")
    reader.shell("proof-runner gate --store $STORE")
    assert files(reader) == files(writer) and max(map(len, files(reader).values())) > 16 << 20


def test_a_profile_gives_the_keys_and_the_endpoint(checkout: Checkout, proxy: Proxy, tmp_path: Path) -> None:
    runner = checkout()
    for name in ("AWS_ENDPOINT_URL", "AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        del runner.environment[name]
    # Even if the profile were overlooked, the client would have no other endpoint to go to than this.
    runner.environment |= {"AWS_ENDPOINT_URL_S3": proxy.endpoint}
    runner.environment |= {"AWS_CONFIG_FILE": "config", "AWS_SHARED_CREDENTIALS_FILE": "credentials"}
    runner.write("config", "[profile lab]\nregion = eu-west-1\ns3 =\n  x = 1\n[profile sso]\nsso_session = a\n")
    runner.write(
        "credentials", f"[lab]\naws_access_key_id={s3_server.KEY}\naws_secret_access_key = {s3_server.SECRET}\n"
    )
    runner.shell("proof-runner run X001 --store $STORE", AWS_PROFILE="lab")
    assert "not in ~/.aws" in runner.shell("proof-runner pull $STORE", exits=3, AWS_PROFILE="lb").stderr

    keys = {
        "AccessKeyId": s3_server.KEY,
        "SecretAccessKey": s3_server.SECRET,
        "Expiration": "2999-01-01T00:00:00+00:00",
    }
    runner.write("bin/aws", f"#!/bin/sh\necho \"$*\" >> asked\necho '{json.dumps(keys)}'\n")
    (runner.root / "bin/aws").chmod(0o755)
    runner.shell("rm -r results; proof-runner pull $STORE", AWS_PROFILE="sso", PATH=f"bin:{os.environ['PATH']}")
    assert (runner.root / "asked").read_text() == "configure export-credentials --format process\n"
