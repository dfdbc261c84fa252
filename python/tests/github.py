"""Runs a generated workflow's steps as GitHub would, each job in a fresh clone and on a machine of its own.

Only the shell steps are the workflow's own. Git does what `actions/checkout` is asked to, and one
folder stands in for the artifacts.
"""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from project import Project

GIT = {
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_ALLOW_PROTOCOL": "file",
    **{f"GIT_{role}_{key}": "ci@example.invalid" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")},
}
TOOLS = ["uv", "uvx", "git", "git-lfs", "micromamba"]


class GitHub:
    def __init__(self, repository: Project, folder: Path) -> None:
        self.repository, self.folder, self.machines = repository, folder, itertools.count()
        self.artifacts = folder / "artifacts"
        self.summary = self.log = ""
        repository.environment |= GIT
        repository.shell("git init --quiet --initial-branch main")
        (folder / "bin").mkdir()
        for tool in filter(None, map(shutil.which, TOOLS)):
            (folder / "bin" / Path(tool).name).symlink_to(tool)
        # It must not see the packages of the tests' own environment.
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "python"], check=True)

    def push(self) -> str:
        """Commits everything, starts a new run of the workflow, and returns the commit."""
        shutil.rmtree(self.artifacts, ignore_errors=True)
        self.artifacts.mkdir()
        done = self.repository.shell("git add --all && git commit --quiet --message change && git rev-parse HEAD")
        return done.stdout.strip()

    def run(self, shards: int = 1, base: str = "") -> int:
        for shard in range(1, shards + 1):
            assert self.job("shard", shard=f"{shard}/{shards}") == 0, self.log
        return self.job("gate", base=base)

    def job(self, name: str, shard: str = "", base: str = "") -> int:
        """Returns the exit code of the first step that failed. With a `base`, the event is a pull request."""
        workflow = yaml.safe_load((self.repository.root / ".github/workflows/proofs.yml").read_text())
        machine = self.folder / f"machine-{next(self.machines)}"
        work, temp = machine / "work", machine / "temp"
        temp.mkdir(parents=True)
        path = [f"{self.folder}/bin", f"{self.folder}/python/bin", os.defpath]
        variables = self.repository.environment | workflow.get("env", {})
        variables |= {"RUNNER_TEMP": str(temp), "GITHUB_RUN_ID": "81", "SHARD": shard, "BASE": base}
        failure, self.summary, self.log = 0, "", ""
        for number, step in enumerate(workflow["jobs"][name]["steps"]):
            condition, action = step.get("if", ""), step.get("uses", "").partition("@")[0]
            is_due = (
                "pull_request" in condition
                and base
                or condition in ("always()", failure and "failure()")
                or not (condition or failure)
            )
            if not is_due:
                continue
            if action == "actions/checkout":
                self.check_out(work, step.get("with", {}), variables)
            elif action == "actions/upload-artifact" and (temp / "results").exists():
                shutil.copytree(temp / "results", self.artifacts, dirs_exist_ok=True)
            elif action == "actions/download-artifact":
                shutil.copytree(self.artifacts, temp / "results")
            elif "run" in step:
                files = {f"GITHUB_{it}": machine / f"{it}-{number}" for it in ("ENV", "PATH", "STEP_SUMMARY")}
                for file in files.values():
                    file.touch()
                done = subprocess.run(
                    ["bash", "-e", "-c", step["run"]],
                    cwd=work / step.get("working-directory", workflow["defaults"]["run"]["working-directory"]),
                    env=variables | files | {"PATH": ":".join(path)},
                    capture_output=True,
                    text=True,
                    check=False,
                )
                failure = failure or done.returncode
                self.log += f"$ {step['run']}{done.stdout}{done.stderr}"
                self.summary += files["GITHUB_STEP_SUMMARY"].read_text()
                variables |= dict(line.split("=", 1) for line in files["GITHUB_ENV"].read_text().splitlines())
                path = files["GITHUB_PATH"].read_text().splitlines()[::-1] + path
        return failure

    def check_out(self, work: Path, options: dict[str, object], variables: dict[str, str]) -> None:
        commands = [f"git clone --quiet --depth 1 '{self.repository.root.as_uri()}' {work}", f"cd {work}"]
        if options.get("lfs") and shutil.which("git-lfs"):
            commands.append("git lfs install --local && git lfs pull")
        if options.get("submodules") == "recursive":
            commands.append("git submodule update --init --recursive --depth 1")
        subprocess.run(" && ".join(commands), shell=True, env=variables, check=True, capture_output=True)
