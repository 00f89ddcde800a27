"""The third-party tasks of docs/control.md, each with its goal and its tuned PPO.

PPO's settings are those of `hyperparams/ppo.yml` and `ppo_lstm.yml` in RL Baselines3 Zoo.
"""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym


@dataclass(frozen=True)
class Zoo:
    envs: int
    steps: int
    normalise: bool
    settings: dict[str, Any]
    falling: tuple[str, ...] = ()
    """The settings that fall in a line to 0 over `steps`."""


@dataclass(frozen=True)
class Task:
    title: str
    env_id: str
    steps: int
    goal: float | None
    zoo: Zoo | None
    hides_velocities: bool = False

    def make(self) -> gym.Env:
        env = gym.make(self.env_id)
        if not self.hides_velocities:
            return env
        whole = env.observation_space
        positions = gym.spaces.Box(whole.low[::2], whole.high[::2])
        return gym.wrappers.TransformObservation(env, lambda state: state[::2], positions)


_CARTPOLE = {
    "n_steps": 32,
    "batch_size": 256,
    "gae_lambda": 0.8,
    "gamma": 0.98,
    "n_epochs": 20,
    "learning_rate": 1e-3,
    "clip_range": 0.2,
}
_FALLING = ("learning_rate", "clip_range")
_ACROBOT = {"n_steps": 256, "gae_lambda": 0.94, "gamma": 0.99, "n_epochs": 4}
_PENDULUM = {
    "n_steps": 1024,
    "gamma": 0.9,
    "learning_rate": 1e-3,
    "use_sde": True,
    "sde_sample_freq": 4,
}
_INVERTED = {
    "n_steps": 32,
    "gamma": 0.999,
    "learning_rate": 0.000222425,
    "ent_coef": 1.37976e-07,
    "clip_range": 0.4,
    "n_epochs": 5,
    "gae_lambda": 0.9,
    "max_grad_norm": 0.3,
    "vf_coef": 0.19816,
}
_LANDER = {"n_steps": 1024, "gae_lambda": 0.98, "gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01}
_CARTPOLE_PPO = Zoo(8, 10**5, False, _CARTPOLE, _FALLING)
_RECURRENT_PPO = Zoo(8, 10**5, True, _CARTPOLE, _FALLING)

TASKS = {
    "cartpole": Task("CartPole-v1", "CartPole-v1", 25_000, 475, _CARTPOLE_PPO),
    "hidden": Task("CartPole-v1, no velocities", "CartPole-v1", 50_000, 475, _RECURRENT_PPO, True),
    "acrobot": Task("Acrobot-v1", "Acrobot-v1", 50_000, -90, Zoo(16, 10**6, True, _ACROBOT)),
    "pendulum": Task("Pendulum-v1", "Pendulum-v1", 50_000, -200, Zoo(4, 10**5, False, _PENDULUM)),
    "inverted": Task(
        "InvertedPendulum-v5", "InvertedPendulum-v5", 100_000, 950, Zoo(1, 10**6, True, _INVERTED)
    ),
    "lander": Task(
        "LunarLander-v3", "LunarLander-v3", 500_000, 200, Zoo(16, 10**6, False, _LANDER)
    ),
    "reacher": Task("Reacher-v5", "Reacher-v5", 100_000, None, None),
}
