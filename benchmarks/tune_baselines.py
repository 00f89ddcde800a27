"""Tune the baselines on the moth and the arm, and rewrite their tables in agents/presets.toml.

    python benchmarks/tune_baselines.py [AGENT | AGENT.BODY]...

A trial's score is its mean frozen tracking over a life in which the left and right sensors are
swapped halfway, so it rewards early learning, holding on, and recovery. The reward is tuned with
the rest. A trial goes on to more seeds only while it is among the best third. The best few then
live on new seeds as well, since the best of many noisy scores is partly luck.
"""

import json
import sys
import time
import tomllib
import warnings
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import optuna

import hebbsim
from hebbsim import catalog
from hebbsim.errors import DivergenceError

PRESETS = Path(__file__).parents[1] / "agents" / "presets.toml"
FIRST_SEED = 1_000_000
FINALISTS = 4
CHECKPOINTS = (2, 5, 10, 15, 20, 30, 40, 60)
"""Seconds after birth, and again after the swap."""
ONE_SENSOR, ONE_SENSOR_CHECKPOINTS = "one-sensor-moth", (300, 450, 600)
"""This body has no sensors to swap."""


class Log(NamedTuple):
    low: float
    high: float


class Search(NamedTuple):
    trials: dict[str, int]
    """For each body."""
    seeds: tuple[int, int, int]
    """Of every trial, of a good one, and of a finalist."""
    half_life: int
    space: dict
    """A list is a choice, a pair a range, and anything else is fixed."""
    guess: dict
    """The first trial."""
    like: str = ""
    """The agent whose preset it starts from. Of `backprop`'s, it takes the keys of `TASK`."""


INPUTS = {"standardise": [True, False], "level_gain": Log(0.03, 5), "contrast_gain": Log(0.1, 10)}
TASK = INPUTS | {"env.reward": ["sign", "change", "heat"], "gamma": (0.3, 0.99)}
GUESS = {
    "standardise": True,
    "level_gain": 1.0,
    "contrast_gain": 2.0,
    "env.reward": "change",
    "gamma": 0.9,
}
# Backprop's inputs on the arm are too large for networks with no layer norm.
ARM_TASK = {"standardise": True, "env.reward": "change", "gamma": (0.6, 0.92)} | {
    "level_gain": Log(0.1, 1.5),
    "contrast_gain": Log(0.5, 4),
}
ARM_GUESS = {"gamma": 0.8, "level_gain": 0.4, "contrast_gain": 1.5}
SIZE = {"neurons": [16, 64], "layers": 1}
SEARCHES = {
    "backprop": Search(
        trials={"moth": 600, "arm": 250, ONE_SENSOR: 120},
        seeds=(2, 12, 60),
        half_life=60,
        space=TASK
        | SIZE
        | {
            "trace_decay": (0.0, 1.0),
            "actor_rate": Log(0.005, 2),
            "critic_rate": Log(0.005, 1.5),
            "entropy": Log(1e-3, 1),
            "restraint": Log(0.01, 10),
            "noise": Log(0.2, 5),
        },
        guess=GUESS | {"trace_decay": 0.8, "actor_rate": 0.1, "critic_rate": 0.5, "restraint": 0.3},
    ),
    "supervised": Search(
        trials={"moth": 40, "arm": 40},
        seeds=(2, 6, 20),
        half_life=60,
        space=INPUTS | {"neurons": 16, "layers": 1, "rate": Log(1e-4, 0.1), "noise": (0.0, 1.5)},
        guess={"rate": 0.003},
    ),
    # These cost a thousand times as much, and a few trials find little in a wide space.
    "ppo": Search(
        trials={"moth": 14, "arm": 20},
        seeds=(1, 3, 4),
        half_life=30,
        space={"batch_size": 128, "n_epochs": 5, "clip_range": 0.3, "ent_coef": 0.01}
        | {"learning_rate": Log(1.5e-3, 1e-2), "n_steps": [32, 64, 128]}
        | {"gae_lambda": (0.4, 0.95), "log_std_init": (-0.8, 0.3)},
        guess={"learning_rate": 3e-3, "n_steps": 64, "gae_lambda": 0.7, "log_std_init": -0.3},
        like="backprop",
    ),
    "recurrent-ppo": Search(
        trials={"moth": 3, "arm": 3},
        seeds=(1, 1, 1),
        half_life=30,
        space={"neurons": 32, "layers": 1, "learning_rate": Log(3e-3, 3e-2)},
        guess={"learning_rate": 8e-3},
        like="ppo",
    ),
    "sac": Search(
        trials={"moth": 6, "arm": 8},
        seeds=(1, 2, 2),
        half_life=20,
        space={"neurons": 64, "batch_size": 64, "train_freq": 2, "learning_starts": 50}
        | {"tau": 0.1, "learning_rate": Log(2e-3, 1e-2), "ent_coef_init": Log(0.003, 0.1)}
        | {"gamma": (0.6, 0.95), "buffer_size": [500, 1000]},
        guess={"learning_rate": 4e-3, "ent_coef_init": 0.02, "gamma": 0.85, "buffer_size": 500},
        like="backprop",
    ),
}


def suggest(trial, name, values):
    if isinstance(values, list):
        return trial.suggest_categorical(name, values)
    if isinstance(values, tuple):
        return float(f"{trial.suggest_float(name, *values, log=isinstance(values, Log)):.3g}")
    return values


def score_of_life(agent_name, body, settings, seed, half_life):
    env = {key[4:]: value for key, value in settings.items() if key.startswith("env.")}
    own = {key: value for key, value in settings.items() if not key.startswith("env.")}
    agent = catalog.make_agent(agent_name, catalog.make_env(body, **env), seed, **own)
    scores, times = [], [seconds for seconds in CHECKPOINTS if seconds <= half_life]
    if body == ONE_SENSOR:
        times = ONE_SENSOR_CHECKPOINTS
    elif agent_name != "supervised":  # which cannot recover
        agent.change(f"swap-sensors:left,right@{round(half_life / agent.dt) + 1}")
        times += [half_life + seconds for seconds in times]
    for seconds in times:
        try:
            agent.learn(round(seconds / agent.dt) - agent.steps)
            scores.append(hebbsim.evaluate(agent, episodes=2).tracking)
        except DivergenceError:
            return 0.0
    return mean(scores)


def tune(agent_name, body):
    search = SEARCHES[agent_name]
    fewest, usual, most = search.seeds
    like = flat(read_presets()[search.like][body]) if search.like else {}
    space, guess = like | search.space, search.guess
    if search.like == "backprop":
        space = {name: like[name] for name in TASK} | search.space
        if body == "arm":
            space, guess = ARM_TASK | search.space, ARM_GUESS | guess

    def score(settings, index):
        return score_of_life(agent_name, body, settings, FIRST_SEED + index, search.half_life)

    def objective(trial):
        settings = {name: suggest(trial, name, values) for name, values in space.items()}
        trial.set_user_attr("settings", settings)
        scores = []
        for count in range(1, usual + 1):
            scores.append(score(settings, count - 1))
            trial.report(mean(scores), count)
            if count < usual and trial.should_prune():
                raise optuna.TrialPruned
        return mean(scores)

    def final_score(trial):
        more = sum(score(trial.user_attrs["settings"], index) for index in range(usual, most))
        return (usual * trial.value + more) / most

    starts = max(5, search.trials[body] // 10)
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=starts, multivariate=True),
        pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=fewest, reduction_factor=3),
    )
    study.enqueue_trial(guess)
    study.optimize(objective, n_trials=search.trials[body])
    complete = study.get_trials(states=[optuna.trial.TrialState.COMPLETE])
    finalists = sorted(complete, key=lambda trial: -trial.value)[:FINALISTS]
    scored = [(trial.user_attrs["settings"], final_score(trial)) for trial in finalists]
    return max(scored, key=lambda pair: pair[1])


def flat(table):
    env = {f"env.{key}": value for key, value in table.get("env", {}).items()}
    return {key: value for key, value in table.items() if key != "env"} | env


def read_presets():
    return tomllib.loads(PRESETS.read_text("utf-8"))


def store(agent_name, body, settings):
    """Replace one table, and leave the rest of the file as it is."""
    head = f"[{agent_name}.{body}]"
    tables = PRESETS.read_text("utf-8").strip().split("\n\n")
    lines = [f"{key} = {json.dumps(value)}" for key, value in sorted(settings.items())]
    kept = [table for table in tables[1:] if not table.startswith(head)]
    text = "\n\n".join([tables[0], *sorted([*kept, "\n".join([head, *lines])])])
    PRESETS.write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    print("| Agent | Body | Trials | Score | Core-seconds |\n|---|---|---|---|---|")
    for asked in sys.argv[1:] or SEARCHES:
        name, _, only = asked.partition(".")
        for body in [only] if only else SEARCHES[name].trials:
            began = time.process_time()
            best, score = tune(name, body)
            store(name, body, best)
            trials, spent = SEARCHES[name].trials[body], time.process_time() - began
            print(f"| {name} | {body} | {trials} | {score:.2f} | {spent:.0f} |", flush=True)
