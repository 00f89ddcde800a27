"""An agent of your own: any class with these methods works in every command.

hebbsim train moth --agent examples/own_agent.py:HillClimber --set env.reward=heat --steps 10min
"""

import numpy as np


class HillClimber:
    """A linear policy that tries a nudge and its opposite, and moves toward the better one."""

    def __init__(self, env, seed=0, nudge=1.0, rate=0.5, trial_steps=100):
        self.env, self.nudge, self.rate, self.trial_steps = env, nudge, rate, trial_steps
        self.generator = np.random.default_rng(seed)
        self.weights = np.zeros((env.observation_space.shape[0] + 1, env.action_space.shape[0]))

    def learn(self, total_timesteps):
        """An ordinary loop. hebbsim pauses it inside `env.step` whenever it wants to evaluate."""
        observation, _ = self.env.reset()
        for _ in range(total_timesteps // (2 * self.trial_steps)):
            nudge = self.nudge * self.generator.standard_normal(self.weights.shape)
            advantage = 0.0
            for sign in np.repeat([1, -1], self.trial_steps):
                action = act(self.weights + sign * nudge, observation)
                observation, reward, terminated, truncated, _ = self.env.step(action)
                advantage += sign * reward
                if terminated or truncated:
                    observation, _ = self.env.reset()
            self.weights += self.rate * np.sign(advantage) * nudge

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return act(self.weights, observation), state

    # These two are optional. Without them, a checkpoint cannot be loaded.
    def state_dict(self):
        return {"weights": self.weights}

    def load_state_dict(self, arrays):
        self.weights[:] = arrays["weights"]


def act(weights, observation):
    contrast = (observation - observation.mean()) / (observation.mean() + 0.01)
    return np.tanh(contrast @ weights[:-1] + 0.2 * weights[-1]).astype(np.float32)
