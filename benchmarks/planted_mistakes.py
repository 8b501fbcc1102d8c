"""Plants every everyday mistake in the sound fixtures, and counts those that are reported. `-v` lists the others."""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.planting import Trial, mistakes_in, sound_projects

FATES = ("harmless", "reported", "not verified", "missed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", help="only these")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-v", "--verbose", action="store_true")
    arguments = parser.parse_args()
    projects = [one for one in sound_projects() if not arguments.projects or one.name in arguments.projects]
    trial = Trial()
    for project in projects:
        for mistake in mistakes_in(project, arguments.seed):
            trial.plant(mistake)
    for fate, mistake in trial.missed if arguments.verbose else ():
        print(fate, mistake)
    print(f"{trial.counts.total()} mistakes in {len(projects)} projects")
    print(f"{'':22}" + "".join(f"{fate:>14}" for fate in (*FATES, "share")))
    for kind in sorted({kind for kind, _ in trial.counts}):
        print(f"{kind:22}" + "".join(f"{trial.counts[kind, fate]:14}" for fate in FATES) + f"{trial.share(kind):14.1%}")
    print(f"reported: {trial.share():.1%} of those that change what ships")


if __name__ == "__main__":
    main()
