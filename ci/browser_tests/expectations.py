"""A project with ablations, known misses of a check and means, run at several commits."""

import functools
import json

from hostile import HOSTILE
from project import Project

# The ID and title of each proof, its check, any other keys, and its score as a shell `case` over SEED:PARAMS.
PROOFS = [
    ("B1", "Notices blindness", "at_least = 0.5", 'must_miss = ["blind"]', "*eyes*) score 0.1;; *) score $level"),
    ("K1", "Keeps case", f"at_least = 0.99, known_miss = {json.dumps(HOSTILE)}", "", "*) score $level"),
    ("M1", "Low on average", 'at_least = 0.7, over = "mean"', "", "*) score $level"),
    ("U1", "Untested bound", "within = [0, 1]", "", "*) score $level"),
    ("V1", "Passes blind", "at_least = -1", 'must_miss = ["blind"]', "*eyes*) score 0.1;; *) score $level"),
]
REGISTRY = """schema = 1
matrix.core = { count = 5, ablations = true }
variant.blind = { eyes = 0 }
defaults = { seed = 1, primary = "score", better = "higher", must_miss = [] }
"""
ENTRY = """
[proof.{id}]
title = "{title}"
command = ["sh", "{id}.sh"]
sources = ["{id}.sh", "level"]
checks = [{{ measurement = "score", {check} }}]
{more}
"""
SCRIPT = r"""score() {{ echo "{{\"score\": $1}}" > "$PROOF_OUTPUT"; }}
level=$(cat level)$((PROOF_SEED * 7 % 10))
case $PROOF_SEED:$PROOF_PARAMS in {cases};; esac
"""
LEVELS = ["0.4", "0.8", "0.9", "0.6"]


@functools.cache
def project() -> Project:
    project = Project()
    project.append("registry.toml", REGISTRY)
    for id_, title, check, more, cases in PROOFS:
        project.append("registry.toml", ENTRY.format(id=id_, title=title, check=check, more=more))
        project.append(f"{id_}.sh", SCRIPT.format(cases=cases))
    project.git("init")
    for level in LEVELS:
        (project.root / "level").write_text(level)
        project.git("add", ".")
        project.git("commit", "--message", level)
        project.run(1, "sweep", "--matrix", "core")
    project.run(0, "report", "--out", project.site.name)
    return project
