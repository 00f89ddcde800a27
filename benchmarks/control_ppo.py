"""The CPU time that PPO takes to each task's goal, with the settings of RL Baselines3 Zoo.

python benchmarks/control_ppo.py [--seeds 3] [TASK...]

It prints PPO's column of the timing table in docs/control.md, and needs the extra `sb3`.
"""

import argparse
import time
import warnings
from functools import partial
from typing import Any

import torch
from control import CHECKS, EPISODES, first_arrival, shown
from control_tasks import TASKS, Task
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

LSTM = {
    "ortho_init": False,
    "activation_fn": torch.nn.ReLU,
    "lstm_hidden_size": 64,
    "net_arch": {"pi": [64], "vf": [64]},
}


class UntilGoal(BaseCallback):
    """Scores the frozen policy right after an update, off the clock, and stops at the goal."""

    def __init__(self, task: Task, seed: int) -> None:
        super().__init__()
        self.task, self.seed = task, seed
        self.checks: list[tuple[int, float, float]] = []
        self.seconds, self.resumed, self.arrived = 0.0, time.process_time(), False

    def _on_rollout_start(self) -> None:
        steps = self.model.num_timesteps
        if steps >= (len(self.checks) + 1) * self.task.steps / CHECKS:
            self.seconds += time.process_time() - self.resumed
            self.checks.append((steps, self.seconds, self.frozen_return()))
            self.arrived = self.checks[-1][2] >= self.task.goal
            self.resumed = time.process_time()

    def _on_step(self) -> bool:
        return not self.arrived

    def frozen_return(self) -> float:
        envs = make_vec_env(self.task.make, EPISODES, 10_000 + 100 * self.seed)
        if scaled := self.model.get_vec_normalize_env():
            envs = VecNormalize(envs, training=False, norm_reward=False)
            envs.obs_rms = scaled.obs_rms
        return evaluate_policy(self.model, envs, EPISODES)[0]


def new_model(task: Task, seed: int) -> Any:
    zoo = task.zoo
    envs = make_vec_env(task.make, zoo.envs, seed)
    if zoo.normalise:
        envs = VecNormalize(envs, gamma=zoo.settings["gamma"])
    falling = {name: partial(float.__mul__, zoo.settings[name]) for name in zoo.falling}
    settings = zoo.settings | falling | {"seed": seed, "device": "cpu"}
    if task.hides_velocities:
        return RecurrentPPO("MlpLstmPolicy", envs, policy_kwargs=dict(LSTM), **settings)
    return PPO("MlpPolicy", envs, **settings)


def main() -> None:
    timed = [name for name, task in TASKS.items() if task.zoo]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=timed, metavar="TASK", help=", ".join(timed))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", "You have specified a mini-batch size")
    for task in map(TASKS.__getitem__, arguments.tasks):
        lives = []
        for seed in range(arguments.seeds):
            model = new_model(task, seed)
            model.learn(task.zoo.steps, judge := UntilGoal(task, seed))
            lives.append(shown(seed, judge.checks))
        print(f"| {task.title} | {first_arrival(lives, task.goal)} |", flush=True)


if __name__ == "__main__":
    main()
