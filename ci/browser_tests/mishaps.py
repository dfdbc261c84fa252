"""A project in which every default seed is met, while other seeds missed, crashed, went stale or were retracted."""

import functools
import json

from project import Project

RESULTS = "-Ada's $HOME; runs"
CAUSE = "MemoryError: no room for the batch"
REASON = "the disk was failing"
MEASUREMENT = "accuracy_on_lists_longer_than_any_in_training"

# The ID, title and family of each proof, and its score as a shell `case` over SEED:PARAMS.
PROOFS = [
    ("C1", "Third time", "luck", f"2:*) echo Traceback >&2; echo {CAUSE} >&2; exit 1;; *) score 0.9"),
    ("F1", "Close", "luck", "*narrow*) exit 1;; 1:*) score 0.55;; 2:*) score 0.7;; *) score 0.9"),
    ("L1", "Nine of ten", "luck", "10:*) score 0.4;; *) score 0.9"),
    ("M1", "Three of ten", "luck", "[123]:*) score 0.9;; *) score 0.1"),
    ("F2", "Closer", "upkeep", "1:*) score 0.51;; 2:*) score 0.7;; *) score 0.9"),
    ("R1", "Withdrawn", "upkeep", "3:*) score 0.1;; *) score 0.9"),
    ("R2", "Run again", "upkeep", "*) score 0.9"),
    ("S1", "Steady", "upkeep", "2:*narrow*) score 0.2;; *) score 0.9${PROOF_SEED}7"),
    ("T1", "Edited", "upkeep", "*) score 0.9"),
]
REGISTRY = """schema = 1
matrix.core = { count = 3 }
matrix.promotion = { count = 10, min_pass = 0.9 }
variant.narrow = { shape = "narrow" }
"""
HARMLESS = ["deep", "slow", "tall", "wide"]
ENTRY = """
[proof.{id}]
title = "{title}"
family = "{family}"
command = ["sh", "{id}.sh"]
sources = ["{id}.sh"]
story = "{id}.md"
seed = 1
primary = "{measurement}"
checks = [{{ measurement = "{measurement}", at_least = 0.5 }}]
"""
SCRIPT = r"""score() {{ echo "{{\"{measurement}\": $1, \"spare_{id}\": 0.123456789}}" > "$PROOF_OUTPUT"; }}
echo '{{"curves": {{"fit": [3, 2, 1]}}}}' > "$PROOF_META"
case $PROOF_SEED:$PROOF_PARAMS in {cases};; esac
"""
STORIES = {"S1": "It counts **zebra**s.\n", "F2": "A claim.\n\n# Method\n\nThe `okapi` is held out.\n"}


@functools.cache
def project() -> Project:
    project = Project(f"--results={RESULTS}")
    project.append("registry.toml", REGISTRY + "".join(f'variant.{name}.shape = "{name}"\n' for name in HARMLESS))
    for id_, title, family, cases in PROOFS:
        project.append("registry.toml", ENTRY.format(id=id_, title=title, family=family, measurement=MEASUREMENT))
        project.append(f"{id_}.sh", SCRIPT.format(id=id_, measurement=MEASUREMENT, cases=cases))
        project.append(f"{id_}.md", STORIES.get(id_, "A claim.\n"))

    project.run(3, "sweep", "--matrix", "core")
    project.run(1, "sweep", "L1", "M1", "--matrix", "promotion")
    project.run(3, "sweep", "F1", "F2", "M1", "S1", "--seeds", "1,2,4", "--variants", "narrow")
    project.run(0, "sweep", "S1", "--matrix", "core", "--variants", ",".join(HARMLESS))
    project.run(0, "sweep", "S1", "--matrix", "core", "--budgets", "1,2")
    project.run(0, "run", "S1", "--accelerator", "gpu")
    for id_ in ("R1", "R2"):
        record = next((project.root / RESULTS / id_).glob("*seed3*.json"))
        project.run(0, "retract", str(record), "--reason", REASON)
    project.run(0, "run", "R2", "--seed", "3")
    project.append("T1.sh", "true\n")
    project.run(0, "run", "T1")
    for id_ in ("L1", "T1"):
        describe_a_model(project, id_)
    project.run(0, "report", "--out", project.site.name)
    return project


def describe_a_model(project: Project, id_: str) -> None:
    """Adds what only a compiled proof records, to the runs of seed 2."""
    field = {"name": "customer", "kind": "Hash", "detail": ""}
    for path in sorted((project.root / RESULTS / id_).glob("*seed2*.json")):
        record = json.loads(path.read_text())
        # Both the key and the file's name hold a digest, by which the edit would be damage.
        del record["digest"]
        path.unlink()
        record["models"] = [
            {"name": "model", "tree": {"name": "row", "kind": "Root", "detail": "", "children": [field]}}
        ]
        path.with_stem(f"{path.stem}-edited").write_text(json.dumps(record))
