"""The model under JAX's `jit` and `scan`, all in float32, and under `vmap` for many seeds."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from .model import EPISODE, SETTLING, Draws, Model

TUNED_FLAGS = (
    "--xla_cpu_prefer_vector_width=512 "
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000"
)
"""For XLA_FLAGS. The second makes one kernel of a whole scan, in place of one for each fusion."""


def live(model, brain, start, draws):
    (brain, *_), on_target = jax.lax.scan(model.step, model.begin(brain, *start), draws)
    return brain, on_target[SETTLING:].mean()


def episode(model, steps, brain, key):
    """Random numbers are drawn for the whole episode at once, which is faster than in each step."""
    body, (key, *keys) = model.body, jax.random.split(key, 5)
    points = body.points(jnp, jax.random.uniform(keys[0], (steps + 2, body.axes)))
    noise = jax.random.normal(keys[1], (steps + 1, body.sensors))
    jitters = jax.random.uniform(keys[2], (steps, model.neurons), minval=-1)
    pose = jax.random.uniform(keys[3], (3,), float, *map(jnp.array, body.start))
    start = pose, points[0], points[1], noise[0]
    brain, tracking = live(model, brain, start, Draws(jitters, noise[1:], points[2:]))
    return brain, key, tracking


class JaxScan:
    """One agent, or several, which are shared out among the devices and vmapped on each."""

    def __init__(self, body, *agents, steps=EPISODE):
        self.model = Model(jnp, jnp, body, agents[0])
        self._episode = partial(episode, self.model, steps)
        brains = [self.model.newborn(agent.weights) for agent in agents]
        if len(agents) == 1:
            self._episode = jax.jit(self._episode, donate_argnums=0)
            self.brain, self._key = brains[0], jax.random.key(0)
        else:
            shape = jax.device_count(), len(agents) // jax.device_count()
            self._episode = jax.pmap(jax.vmap(self._episode), donate_argnums=0)
            self.brain = jax.tree.map(
                lambda *each: np.reshape(each, shape + each[0].shape), *brains
            )
            self._key = jax.random.split(jax.random.key(0), shape)

    def learn(self, episodes):
        """Returns the live tracking in the last episode."""
        for _ in range(episodes):
            self.brain, self._key, tracking = self._episode(self.brain, self._key)
        return np.asarray(tracking).mean()

    def live(self, start, draws):
        start, draws = tuple(map(jnp.array, start)), Draws(*map(jnp.array, draws))
        return jax.jit(partial(live, self.model))(self.brain, start, draws)[0]
