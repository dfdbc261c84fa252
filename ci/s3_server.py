"""A real S3 server on loopback, for the tests and the benchmark of stores. `weed` must be on the path.

Its clients get an endpoint and keys, and no profile, so that none of them looks for a cloud's own.
Run as a script, it prints those variables as JSON, and serves until its standard input ends.
"""

from __future__ import annotations

import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

KEY, SECRET = "local-key", "local-secret-0123"
BUCKET = "evidence"
SERVICES = ("master", "volume", "filer", "s3")
STARTUP_SECONDS = 120


def variables(endpoint: str) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_METADATA_ENDPOINT": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        # On a busy machine, the server has kept one of many writes waiting past the default of 30 s.
        "AWS_TIMEOUT": "120s",
        "AWS_CONFIG_FILE": "/dev/null",
        "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        "NO_PROXY": "127.0.0.1",
        "RCLONE_CONFIG": "/dev/null",
        "RCLONE_CONFIG_S3_TYPE": "s3",
        "RCLONE_CONFIG_S3_PROVIDER": "SeaweedFS",
        "RCLONE_CONFIG_S3_ENDPOINT": endpoint,
        "RCLONE_CONFIG_S3_ACCESS_KEY_ID": KEY,
        "RCLONE_CONFIG_S3_SECRET_ACCESS_KEY": SECRET,
    }


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def seaweedfs(folder: Path) -> Iterator[str]:
    """Yields the endpoint of a server that has the empty bucket `BUCKET`."""
    identity = {"name": "team", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "keys.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{service}.port{kind}" for service in SERVICES for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    flags = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 32,
        "filer.localSocket": folder / "filer",
        "s3.localSocket": folder / "s3",
        "s3.config": folder / "keys.json",
        "s3.port.iceberg": 0,
    }
    command = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            endpoint = f"http://127.0.0.1:{ports['s3.port']}"
            _make_bucket(endpoint, server, folder / "log")
            yield endpoint
        finally:
            server.kill()


def _make_bucket(endpoint: str, server: subprocess.Popen[bytes], log: Path) -> None:
    """The server listens before it can store anything, so it is ready only once it has taken a file."""
    touch = ["env", *(f"{name}={value}" for name, value in variables(endpoint).items()), "rclone", "copyto"]
    touch += ["--low-level-retries=1", "--retries=1", str(log.with_name("keys.json")), f"s3:{BUCKET}/ready"]
    deadline = time.monotonic() + STARTUP_SECONDS
    while subprocess.run(touch, capture_output=True, check=False).returncode != 0:
        if server.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-4000:]}")
        time.sleep(0.3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, seaweedfs(Path(scratch)) as address:
        print(json.dumps(variables(address)), flush=True)
        sys.stdin.read()
