"""An env and agents that compile nothing, so that a study of them takes no time."""

import os
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

from hebbsim.agent import Agent, Tally
from hebbsim.errors import DivergenceError, ParameterError, unknown


class Still(gym.Env):
    observation_space = gym.spaces.Box(0, 1, (2,))
    action_space = gym.spaces.Box(-1, 1, (2,))

    def __init__(self, target=True, pay=1):
        self.info = {"on_target": False} if target else {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(2, np.float32), {}

    def step(self, action):
        return np.zeros(2, np.float32), 0.0, False, False, dict(self.info)


if "Still-v0" not in gym.registry:
    gym.register("Still-v0", Still)


class Scripted(Agent):
    """Its made-up score is `skill(age)`. The seeds in `failing` fail at step 250, as `how` says."""

    family = "scripted"

    def __init__(self, env, seed=0, **settings):
        super().__init__(env, seed)
        defaults = {"speed": 1.0, "jitter": 0.0, "failing": [], "how": "", "pause": 0, "log": ""}
        for name in settings.keys() - defaults.keys():
            raise ParameterError(unknown("setting", name, defaults))
        self.settings, self.age = defaults | settings, 0
        if not 0 < self.settings["speed"] <= 100:
            raise ParameterError("speed must be above 0 and at most 100")

    @property
    def tally(self):
        return Tally(self.age)

    def learn(self, steps, probes=(), stop=None):
        given = self.settings
        if given["log"] and not self.age:
            with Path(given["log"]).open("a") as log:
                print(self.seed, os.getpid(), file=log)
        time.sleep(given["pause"])
        self.age += steps
        if self.seed in given["failing"] and self.age >= 250:
            if given["how"] == "exit":
                os._exit(1)
            raise DivergenceError("it diverged") if given["how"] == "diverge" else KeyError("oops")
        return self

    def skill(self):
        """It rises from birth and from each change, quickest at a speed of 4."""
        changes = self.stack.changed.changes if self.stack.changed else []
        since = self.age - max([0, *(change.at for change in changes if change.at <= self.age)])
        speed = min(self.settings["speed"], 16 / self.settings["speed"])
        luck = self.settings["jitter"] * np.random.random()  # noqa: NPY002
        return min(1.0, since * speed / 1000) * (1 - luck)

    def run_frozen(self, env, seed, episodes, step_limit):
        skill, scored = self.skill(), 10**6 * bool(env.unwrapped.info)
        return Tally(1, episodes, episodes * (100 * skill - 200), scored, round(skill * scored))

    predict = stored = restore = None


def scripted(label="a", **settings):
    return {"name": Scripted, "label": label, "settings": settings}
