"""The model in a plain Python loop over NumPy arrays, and the check that it is our model."""

import numpy as np
from hebbsim.agents import HebbianAgent

from hebbsim import Probe
from hebbsim.catalog import make_env
from hebbsim.compiled.random import bits_at, jitter

from .bodies import PYTHON
from .model import EPISODE, Draws, Model, weights_of


class NumpyLoop:
    def __init__(self, body, agent):
        self.model = Model(np, PYTHON, body, agent)
        self.brain = self.model.newborn(agent.weights)
        self.random = np.random.default_rng(agent.seed)

    def learn(self, episodes):
        model, body, random = self.model, self.model.body, self.random
        for _ in range(episodes):
            points = body.points(np, random.random((EPISODE + 2, body.axes))).tolist()
            noise = random.standard_normal((EPISODE + 1, body.sensors)).tolist()
            jitters = 2 * random.random((EPISODE, model.neurons), np.float32) - 1
            start = random.uniform(*body.start).tolist(), points.pop(), points.pop(), noise.pop()
            self.brain = self.live(start, Draws(jitters, noise, points))

    def live(self, start, draws):
        carried = self.model.begin(self.brain, *start)
        for row in map(Draws, *draws):
            carried, _ = self.model.step(carried, row)
        return carried[0]


def parting(body, live_for, steps=100):
    """Give a peer the start and the random numbers of one of our lives, and let it live alone.

    Returns how far the two sets of weights part, over how far they move.
    """
    agent = HebbianAgent(make_env(body.name, sensor_noise=0.0), rule="perturbation")
    born, live = agent.weights.copy(), live_for(body, agent)
    agent.env.reset(seed=agent.seed)
    state = agent.env.unwrapped.state
    pose = [*state.position, state.heading] if body.name == "moth" else state.angles
    silence = np.zeros((steps, body.sensors))
    start = [np.array(part).tolist() for part in (pose, state.source, state.waypoint, silence[0])]
    agent.learn(steps, probe := Probe("body.waypoint"))
    with np.errstate(over="ignore"):
        keys = bits_at(agent.life.key, np.arange(steps))
        jitters = jitter(keys[:, None], np.arange(born.shape[1]))
    theirs = weights_of(
        live(start, Draws(jitters, silence.tolist(), probe["body.waypoint"].tolist()))
    )
    return np.linalg.norm(theirs - agent.weights) / np.linalg.norm(agent.weights - born)
