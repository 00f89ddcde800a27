"""How fast, how lastingly and how robustly the Hebbian rules learn: the tables of docs/learning.md.

    python benchmarks/learning.py [TABLE]... [--seeds N]

`day` takes about ten minutes on one core, and each other table one to five.
"""

import argparse
from functools import partial

import gymnasium as gym
import learning_bodies as altered
import numpy as np
from hebbsim.agents import HebbianAgent, RandomAgent, ReflexAgent

import hebbsim
from hebbsim.catalog import env_id
from hebbsim.errors import DivergenceError
from hebbsim.evaluation import COMPETENT

BODIES = ("moth", "arm")
ONE_SENSOR = "one-sensor-moth"
EPISODE, MINUTE, HOUR = 20, 60, 3600
STANDARD = altered.standard()
SWAP_SENSORS = "swap-sensors:left,right"


class Life:
    """One seed's agent in one body, which `make` builds."""

    def __init__(self, body, seed, make=STANDARD, kind=HebbianAgent, **settings):
        self.make = lambda: make(body, np.random.default_rng(seed))
        self.agent = kind(self.make(), seed, **settings)
        self.diverged = False
        if make is altered.shuffled_reward:  # a frozen agent reads no reward
            self.make = partial(STANDARD, body, None)

    def until(self, seconds):
        try:
            if not self.diverged:
                self.agent.learn(round(seconds / self.agent.dt) - self.agent.steps)
        except DivergenceError:
            self.diverged = True
        return self

    def frozen(self, *times):
        """Frozen tracking at each of `times`. It is 0 once the weights have diverged."""
        copy = None if self.agent.stack.recipe else self.make
        return [
            0.0 if self.until(time).diverged else hebbsim.evaluate(self.agent, copy).tracking
            for time in times
        ]

    def live(self, end):
        """Live tracking in the episode that ends at `end`."""
        before = self.until(end - EPISODE).agent.tally
        return self.until(end).agent.tally.since(before).tracking or 0.0

    def after(self, change, at, delays, learning=True):
        """Frozen tracking at each of `delays` after a change."""
        self.until(at).agent.change(change)
        self.agent.learning = learning
        return self.frozen(*(at + delay for delay in delays))


def lives(body, seeds, **options):
    return (Life(body, seed, **options) for seed in seeds)


def shares(rows):
    return [f"{share:.0%}" for share in np.mean(np.array(rows) >= COMPETENT, axis=0)]


def medians(rows):
    return [f"{median:.2f}" for median in np.median(rows, axis=0)]


def both(cells_of):
    """Cells that read `moth / arm`."""
    return [" / ".join(pair) for pair in zip(*map(cells_of, BODIES), strict=True)]


def default(seeds):
    times, ends = (0, 1, 2, 3, 5, 10, 15, 60), (2 * EPISODE, MINUTE, 10 * MINUTE, HOUR)
    yield "Body", *(f"{t} s" for t in times), "1 h", "Live: 20–40 s", "40–60 s", "10 min", "1 h"
    for body in BODIES:
        frozen = [life.frozen(*times, HOUR) for life in lives(body, seeds)]
        live = [[life.live(end) for end in ends] for life in lives(body, seeds)]
        yield body, *shares(frozen), *medians(live)


def day(seeds):
    yield "Body", "Competent at 0 s", "24 h", "Live at 24 h"
    for body in BODIES:
        rows = np.array(
            [[*x.frozen(0), x.live(24 * HOUR), *x.frozen(24 * HOUR)] for x in lives(body, seeds)]
        )
        yield body, *shares(rows[:, ::2]), *medians(rows[:, 1:2])


def recovery(seeds):
    yield "Change", "At", "0 s after it", "15 s", "60 s", "Frozen agent, 60 s"

    def cells(change, at, body):
        learning = [life.after(change, at, (0, 15, 60)) for life in lives(body, seeds)]
        frozen = [life.after(change, at, (60,), learning=False) for life in lives(body, seeds)]
        return *shares(learning), *shares(frozen)

    for change in (SWAP_SENSORS, "swap-motors"):
        for at, name in ((MINUTE, "1 min"), (HOUR, "1 h")):
            yield f"`{change}`", name, *both(partial(cells, change, at))


def unseen(seeds):
    cases = {
        "Sensors shuffled": {"make": altered.shuffled_sensors},
        "Motors reversed": {"make": altered.reversed_motors},
        "Eyes at 30° to 60°; links of 0.4 to 0.65 m": {"make": altered.other_shape},
        "Motors 0.75 to 1.3 times as strong": {"make": altered.other_strength},
        "Readings × 100 − 40": {"make": altered.rescaled(100.0, -40.0)},
        "Readings × 0.01 + 3": {"make": altered.rescaled(0.01, 3.0)},
        "A scale and offset for each sensor": {"make": altered.rescaled(1.0, 0.0, 0.5, True)},
        "The same, with no declared bounds": {"make": altered.rescaled(1.0, 0.0, 0.5)},
        "8 neurons": {"neurons": 8},
        "128 neurons": {"neurons": 128},
        '`reward="change"`': {"make": altered.standard(reward="change")},
        '`reward="heat"`': {"make": altered.standard(reward="heat")},
        "The same, with `modulator=surprise`": {
            "make": altered.standard(reward="heat"),
            "modulator": "surprise",
        },
    }
    yield "Body or network", "Seeds", "0 s", "15 s", "60 s"

    def cells(options, body):
        kept = seeds
        if options.get("make") in (altered.other_shape, altered.other_strength):
            reflexes = lives(body, seeds, kind=ReflexAgent, **options)
            kept = [life.agent.seed for life in reflexes if life.frozen(0)[0] >= COMPETENT]
        return str(len(kept)), *shares([x.frozen(0, 15, 60) for x in lives(body, kept, **options)])

    for name, options in cases.items():
        yield name, *both(partial(cells, options))


def ablations(seeds):
    cases = {
        "Nothing": {},
        "Falling noise (both trusts 0)": {"length_trust": 0, "agreement_trust": 0},
        "Falling gain (fixed at 4)": {"motor_gain": 4000, "slack": 1000},
        "Length (`length_trust=0`)": {"length_trust": 0},
        "Agreement (`agreement_trust=0`)": {"agreement_trust": 0},
        "Leak (`leak=0`)": {"leak": 0},
        "Habit (`habit=0`)": {"habit": 0},
        "Fatigue (`fatigue=0`)": {"fatigue": 0},
        "Fast baseline (`baseline_time=5`)": {"baseline_time": 5},
        "Credit's trace (`credit_time=0`)": {"credit_time": 0},
        "Slow noise (`noise_time=0`)": {"noise_time": 0},
        "Contrast cells (`contrast_gain=0`, `level_gain=1`)": {"contrast_gain": 0, "level_gain": 1},
        "Change cells (`change_gain=0`)": {"change_gain": 0},
        "Hidden neurons (`readout=0`)": {"readout": 0},
        "Recurrence (`feedback=0`)": {"feedback": 0},
        "Recurrent learning (`plastic_recurrence=False`)": {"plastic_recurrence": False},
        "The reward's meaning (shuffled)": {"make": altered.shuffled_reward},
        "Learning (`rate=0`)": {"rate": 0},
    }
    yield "Removed", "0 s", "5 s", "15 s", "60 s", "Live", "15 s after a swap", "One sensor"

    def row(life):
        early, live = life.frozen(0, 5, 15), life.live(2 * EPISODE)
        return *early, *life.frozen(MINUTE), *life.after(SWAP_SENSORS, MINUTE, (15,)), live

    def cells(options, body):
        rows = np.array([row(life) for life in lives(body, seeds, **options)])
        return *shares(rows[:, :4]), *medians(rows[:, 5:]), *shares(rows[:, 4:5])

    for name, options in cases.items():
        one_sensor = [life.frozen(10 * MINUTE) for life in lives(ONE_SENSOR, seeds, **options)]
        yield name, *both(partial(cells, options)), *shares(one_sensor)


def with_state_cleared(agent):
    """Frozen tracking when `predict` is given no state, so that each step is an episode's first."""
    envs = gym.make_vec(env_id(ONE_SENSOR), num_envs=10)
    observations, on_target = envs.reset(seed=10 * agent.seed)[0], []
    for _ in range(1000):
        observations, *_, info = envs.step(agent.predict(observations)[0])
        on_target.append(info["on_target"])
    return np.mean(on_target[250:])


def memory(seeds):
    yield "Network", "0 s", "1 min", "3 min", "10 min", "Competent at 10 min", "State cleared"
    for name, settings in {
        "Default": {},
        "Recurrence zeroed": {"feedback": 0},
        "Recurrence frozen": {"plastic_recurrence": False},
        "No change cell": {"change_gain": 0},
    }.items():
        rows = np.array(
            [
                [*life.frozen(0, MINUTE, 3 * MINUTE, 10 * MINUTE), with_state_cleared(life.agent)]
                for life in lives(ONE_SENSOR, seeds, **settings)
            ]
        )
        yield name, *medians(rows[:, :4]), *shares(rows[:, 3:4]), *medians(rows[:, 4:])


def rules(seeds):
    classic, frozen = {"rule": "classic"}, {"rate": 0, "balancing": "none"}
    terms = ("scaling", "input-weighted", "norm", "none")
    added = ("decay,oja", "decay,bcm", "decay,intrinsic")
    cases = {
        **{f"`{name}`": {"rule": name} for name in ("perturbation", "exploratory", "actor-critic")},
        "`perturbation`, reward shuffled": {
            "rule": "perturbation",
            "make": altered.shuffled_reward,
        },
        "examples/my_rule.py": {"rule": "examples/my_rule.py:MyRule"},
        "`classic`": classic,
        "`classic`, reward shuffled": classic | {"make": altered.shuffled_reward},
        "`classic`, weights frozen": classic | frozen,
        "`classic`, frozen at large random weights": classic | frozen | {"motor_weight": 20},
        **{f"`classic`, `balancing={b}`": classic | {"balancing": b} for b in (*terms, *added)},
        "`exploratory`, `modulator=step`": {"rule": "exploratory", "modulator": "step"},
    }
    yield "Rule", "0 s", "15 s", "60 s", "10 min", "Longest weights at 60 s", "10 min"

    def row(life):
        def longest():
            return np.linalg.norm(life.agent.weights.astype(float), axis=0).max()

        return *life.frozen(0, 15, MINUTE), longest(), *life.frozen(10 * MINUTE), longest()

    def cells(options, body):
        rows = np.array([row(life) for life in lives(body, seeds, **options)])
        lengths = (f"{float(f'{x:.2g}'):g}" for x in np.median(rows[:, [3, 5]], axis=0))
        return *shares(rows[:, [0, 1, 2, 4]]), *lengths

    for name, options in cases.items():
        yield name, *both(partial(cells, options))


def controllers(seeds):
    yield "Controller", *BODIES, ONE_SENSOR
    for kind in (RandomAgent, ReflexAgent):
        rows = ([x.frozen(0) for x in lives(b, seeds, kind=kind)] for b in (*BODIES, ONE_SENSOR))
        yield f"`{kind.family}`", *(f"{np.mean(row):.2f}" for row in rows)


TABLES = (default, recovery, unseen, ablations, memory, rules, controllers, day)

if __name__ == "__main__":
    tables = {table.__name__: table for table in TABLES}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", nargs="*", default=list(tables), help=", ".join(tables))
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0, help="tuning used 1,000,000 and up")
    arguments = parser.parse_args()
    for name in arguments.tables:
        print(f"\n{name}\n")
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
        for number, row in enumerate(tables[name](seeds)):
            print(f"| {' | '.join(row)} |", flush=True)
            if number == 0:
                print("|---" * len(row) + "|")
