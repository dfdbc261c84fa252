"""A project with every status, whose titles, stories and output are full of markup."""

import functools
import json

from project import Project

HOSTILE = "</title></svg></pre>\"'><img src=x onerror=alert(1)><script>alert(2)</script> &amp; {{7*7}} #&="
LONG = "W" * 200
QUOTED = json.dumps(HOSTILE)

# The ID, title, family and script of each proof, and any other keys.
PROOFS = [
    ("A1", "Sums", "plain", "score 0.9", ""),
    ("A2", "Means", "plain", "score 0.1", 'control = "A1"'),
    ("A3", "Edited since", "plain", "score 0.9", ""),
    ("A4", f"Never run {LONG}", "plain", "score 0.9", ""),
    ("A5", "Lucky", "plain", "score 0.$((8 - 2 * PROOF_SEED))", ""),
    ("H1", HOSTILE, HOSTILE, "score 0.${#PROOF_PARAMS}; cp meta.json $PROOF_META", f"known_miss = {QUOTED}"),
    ("H2", "Crashes", HOSTILE, "cat hostile.txt >&2; exit 1", ""),
]
ENTRY = """
[proof.{id}]
title = {title}
family = {family}
command = ["sh", "{id}.sh"]
sources = ["{id}.sh"]
story = "story.md"
seed = 1
primary = {measurement}
checks = [{{ measurement = {measurement}, at_least = 0.5, name = {measurement} }}]
{more}
"""


@functools.cache
def project() -> Project:
    project = Project()
    root = project.root
    registry = f"schema = 1\n[matrix.core]\ncount = 3\n[variant.other]\nnote = {QUOTED}\n"
    for id_, title, family, script, more in PROOFS:
        registry += ENTRY.format(
            id=id_, title=json.dumps(title), family=json.dumps(family), measurement=QUOTED, more=more
        )
        score = 'score() { echo "{$(cat name.json): $1}" > "$PROOF_OUTPUT"; }'
        (root / f"{id_}.sh").write_text(f"# {HOSTILE}\n{score}\n{script}\n")
    meta = {"accelerator": "cpu", "device": HOSTILE, "versions": {HOSTILE: LONG}, "curves": {HOSTILE: [3, 2, 1]}}
    story = f"See A2. {HOSTILE}\n\n# {HOSTILE}\n\n[link](javascript:alert(3)) ![image](x.png)\n\n|a|\n|-|\n|{LONG}|\n"
    files = {"registry.toml": registry, "name.json": QUOTED, "meta.json": json.dumps(meta), "story.md": story}
    for name, text in {**files, "hostile.txt": f"{LONG}\n{HOSTILE}\n"}.items():
        (root / name).write_text(text)

    project.run(3, "sweep", "A1", "A2", "A3", "A5", "H1", "H2", "--matrix", "core")
    project.run(0, "sweep", "H1", "--matrix", "core", "--budgets", "1,2")
    project.run(1, "sweep", "A1", "A2", "H1", "--matrix", "core", "--variants", "other")
    project.run(0, "retract", str(next((root / "results/H2").glob("*seed3*.json"))), "--reason", HOSTILE)
    project.append("A3.sh", "true\n")
    project.run(0, "report", "--out", project.site.name, "--title", HOSTILE)
    return project
