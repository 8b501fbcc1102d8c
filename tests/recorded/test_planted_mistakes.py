"""A seeded sample of what benchmarks/planted_mistakes.py counts in full."""

import random

import pytest

from support.planting import Trial, mistakes_in, sound_projects


def trial_of(size, seed):
    mistakes = [mistake for project in sound_projects() for mistake in mistakes_in(project, seed)]
    trial = Trial()
    for mistake in random.Random(seed).sample(mistakes, size):
        trial.plant(mistake)
    return trial


@pytest.mark.parametrize(("size", "least"), [(60, 0.8), pytest.param(600, 0.9, marks=pytest.mark.slow)])
def test_mistakes_that_change_what_ships_are_reported(size, least):
    """The bound for the small sample leaves room for chance."""
    trial = trial_of(size, seed=0)
    assert trial.share() >= least, "\n".join(f"{fate} {mistake}" for fate, mistake in trial.missed)
