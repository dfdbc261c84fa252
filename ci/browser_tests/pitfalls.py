"""A project whose evidence is easy to misread: it looks better than it is, or worse."""

import functools
from pathlib import Path

from project import Project

SECOND = "maximum_worst_withheld_normalised_mean_error_on_composed_commands_of_unseen_width"
MISSED_SEED = 20261226
LAST_COMMITS = 12

# The ID and title of each proof, any other keys, and its two measurements as a shell `case` over SEED:PARAMS.
PROOFS = [
    (
        "A1",
        "Misses afresh",
        f'primary = "{SECOND}"\nbetter = "lower"',
        f"{MISSED_SEED}:*) echo 7 > $PROOF_ARTIFACTS/wrong.txt; echo hm; measure 0.9 0.84",
    ),
    ("B1", "Broken elsewhere", 'must_miss = ["blind"]', "*eyes*) measure 0.9 0.77"),
    ("C1", "Never varies", "", "*) measure 0.5 0.5"),
    ("D1", "Varies", "", "*) measure 0.$((41 + PROOF_SEED % 4 * 10)) 0.1"),
    ("K1", "Known to miss", 'known_miss = "It is too small"', f"{MISSED_SEED}:*) measure 0.1 0.1"),
    ("R1", "Ablation withdrawn", 'must_miss = ["blind"]', "0:*) true"),
    ("S1", "Mostly stale", "", "0:*) true"),
    ("T1", "Slow", 'timeout = "1s"', "0:*) sleep 9"),
    ("V1", "Often edited", "", "*) measure $(cat level) 0.1"),
]
REGISTRY = f"""schema = 1
matrix.ablations = {{ count = 1, ablations = true }}
matrix.core = {{ count = 3 }}
matrix.fresh = {{ seeds = [{MISSED_SEED}] }}
variant.blind = {{ eyes = 0 }}
defaults = {{ seed = 1, primary = "score", better = "higher", must_miss = [] }}
"""
ENTRY = """
[proof.{id}]
title = "{title}"
command = ["sh", "{id}.sh"]
sources = ["{id}.sh"{level}]
story = "story.md"
checks = [{{ measurement = "score", at_least = 0.5 }}, {{ measurement = "{second}", at_most = 0.5 }}]
{more}
"""
SCRIPT = r"""measure() {{ echo "{{\"score\": $1, \"{second}\": $2}}" > "$PROOF_OUTPUT"; }}
case $PROOF_SEED:$PROOF_PARAMS in {case};; *) measure 0.9 -0.000123456;; esac
"""
STORY = f"A claim.\n\n# Method\n\n|{'Column|' * 9}\n|{'-|' * 9}\n|{'0.123456|' * 9}\n"


@functools.cache
def project() -> Project:
    project = Project()
    project.append("registry.toml", REGISTRY)
    project.append("story.md", STORY)
    for id_, title, more, case in PROOFS:
        level = ', "level"' if id_ == "V1" else ""
        project.append("registry.toml", ENTRY.format(id=id_, title=title, more=more, level=level, second=SECOND))
        project.append(f"{id_}.sh", SCRIPT.format(case=case, second=SECOND))
    project.git("init")
    # Each level is run before it is committed, and the last commit is then reverted.
    for step in range(LAST_COMMITS):
        (project.root / "level").write_text(f"0.{70 + step}")
        project.run(0, "run", "V1")
        project.git("add", ".")
        project.git("commit", "--message", f"Level {step}")
    project.git("revert", "--no-commit", "HEAD")
    project.git("commit", "--message", "Go back", "level")
    project.git("reset", "--hard")

    project.run(0, "sweep", "--matrix", "core")
    project.run(1, "sweep", "--matrix", "ablations")
    project.run(1, "sweep", "A1", "B1", "K1", "--matrix", "fresh")
    project.run(3, "run", "T1", "--seed", "0")
    project.run(0, "retract", str(record_with(project, "R1", "blind")), "--reason", "Wrong mask")
    project.append("S1.sh", "true\n")
    project.run(0, "run", "S1")
    project.run(0, "report", "--out", project.site.name)
    return project


def record_with(project: Project, id_: str, text: str) -> Path:
    return next(path for path in (project.root / "results" / id_).glob("*.json") if text in path.read_text())
