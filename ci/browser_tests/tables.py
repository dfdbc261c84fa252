"""Projects whose proofs report examples."""

import functools
import json
from collections.abc import Iterable, Mapping

from hostile import HOSTILE, LONG
from project import Project

MANY = 100_000
# It would end a string of JavaScript, or be lost on the way through one.
AWKWARD = "\\\"');alert(4)//\u2028 ${alert(5)} 猫 %41+"

ENTRY = """
[proof.{id}]
title = "Reports examples"
command = ["sh", "{id}.sh"]
sources = ["{id}.sh"]
seed = 1
checks = [{checks}]
"""
OVERALL = '{ measurement = "correct", at_least = 0.75 }'


def add(project: Project, id_: str, checks: str, *seeds: Iterable[Mapping[str, object]]) -> None:
    project.append("registry.toml", ENTRY.format(id=id_, checks=checks))
    project.append(f"{id_}.sh", f'cat {id_}-$PROOF_SEED.jsonl >> "$PROOF_EXAMPLES"')
    for seed, rows in enumerate(seeds, start=1):
        project.append(f"{id_}-{seed}.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))


def scored(**templates: tuple[int, int]) -> list[dict[str, object]]:
    """For each template, how many examples are right and how many there are. The first are the right ones."""
    return [
        {"id": f"{name}-{index}", "correct": index < right, "template": name, "long": index % 2 == 1}
        | {"text": f"The film was {'Dull' if index % 10 == 9 else 'fine'}."}
        for name, (right, size) in templates.items()
        for index in range(size)
    ]


@functools.cache
def project() -> Project:
    project = Project()
    project.append("registry.toml", "schema = 1\n")
    by_template = '{ measurement = "correct", at_least = 0.7, by = "template" }'
    long_ones = '{ measurement = "correct", at_least = 0.1, where = { long = 1 }, confidence = 0.95 }'
    seeds = [scored(plain=(100, 100), names=(38, 50), negation=(right, 50)) for right in (48, 20)]
    add(project, "E1", f"{OVERALL}, {by_template}, {long_ones}", *seeds)
    add(project, "E2", OVERALL, scored(plain=(180, 180), typos=(0, 20)))
    rows = [
        {"id": f"{HOSTILE}{index}", "correct": index > 5, HOSTILE: [HOSTILE, AWKWARD][index % 2]}
        | {"__proto__": [HOSTILE], "long": LONG, "turned": "a\u202eb"}
        for index in range(8)
    ]
    add(project, "H1", f'{{ measurement = "correct", at_least = 0.7, by = {json.dumps(HOSTILE)} }}', rows)
    project.run(1, "run", "--all")
    project.run(1, "run", "E1", "--seed", "2")
    project.run(0, "report", "--out", project.site.name)
    return project


def large_project() -> Project:
    """Every thousandth example fails."""
    project = Project()
    project.append("registry.toml", "schema = 1\n")
    rows = (
        {"id": row, "correct": row % 1000 != 999, "group": row % 500, "text": f"Sentence {row} was not so good."}
        for row in range(MANY)
    )
    add(project, "L1", '{ measurement = "correct", at_least = 0.9, by = "group" }', rows)
    project.run(1, "run", "L1")
    project.run(0, "report", "--out", project.site.name)
    return project
