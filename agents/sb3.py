"""PPO, SAC and recurrent PPO from Stable-Baselines3. Settings keep that library's names."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

from hebbsim import checkpoint
from hebbsim.agent import Tally
from hebbsim.catalog import Env
from hebbsim.compiled.record import arrays_of
from hebbsim.errors import DivergenceError, HebbsimError, SpaceError, missing
from hebbsim.files import PathLike
from hebbsim.parameters import Listed, parameter
from hebbsim.spaces import Array

from . import sb3_state
from .hosted import ENDLESS, HostedAgent
from .hosting import Rationed
from .multilayer import Feedforward, listed_settings
from .sb3_frozen import FrozenPolicy
from .sb3_view import FlatView

_SHARE = {"least": 0, "most": 1}
_COUNT = {"least": 1, "most": 10**6}


class Common(Feedforward):
    neurons = 64
    learning_rate: float = parameter(3e-4, "Adam's step", least=0, most=100)
    gamma: float = parameter(0.99, "the discount", **_SHARE)
    batch_size: int = parameter(64, "steps in one gradient", least=2, most=10**5)


class PPO(Common):
    n_steps: int = parameter(2048, "steps in a rollout", least=2, most=10**6)
    n_epochs: int = parameter(10, "passes over a rollout", **_COUNT)
    gae_lambda: float = parameter(0.95, "λ of the advantages", **_SHARE)
    clip_range: float = parameter(0.2, "the most that a probability should change", above=0)
    ent_coef: float = parameter(0.0, "weight of the policy's entropy", least=0)
    log_std_init: float = parameter(0.0, "log of the noise at birth", least=-10, most=10)


class SAC(Common):
    neurons = 256
    batch_size = 256
    tau: float = parameter(0.005, "how fast the target critics follow", **_SHARE)
    ent_coef_init: float = parameter(1.0, "weight of the entropy at birth; it adapts", above=0)
    learning_starts: int = parameter(100, "random steps before the first update", least=0)
    train_freq: int = parameter(1, "steps from one gradient to the next", **_COUNT)
    buffer_size: int = parameter(10**6, "steps kept for replay", least=1, most=10**7)


class SB3Agent(HostedAgent):
    """`model` is the library's own object. It sees scaled, flat observations."""

    Options: ClassVar[type[Common]]
    algorithm: ClassVar[str]

    @abstractmethod
    def arguments(self, options: Any) -> dict[str, Any]:
        """Those of the algorithm's arguments that are not simply a setting."""

    @abstractmethod
    def actor(self) -> dict[str, Any]:
        """The settings of a `FrozenPolicy` that describe the network."""

    def build(self, world: Rationed, seed: int, settings: dict[str, Any]) -> Any:
        options = self.Options(**settings)
        self.settings = dict(vars(options))
        self.view = FlatView(world, options)
        try:
            algorithm = resolve_name(self.algorithm)
        except ImportError as error:
            raise HebbsimError(missing(self.algorithm.partition(":")[0], "sb3")) from error
        resolve_name("torch:set_num_threads")(1)  # more are slower at these sizes
        ours = {*Feedforward.declared, "log_std_init", "ent_coef_init"}
        theirs = {name: value for name, value in self.settings.items() if name not in ours}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You have specified a mini-batch size")
            return algorithm(
                env=self.view, seed=seed, device="cpu", **theirs | self.arguments(options)
            )

    def training(self) -> Callable[[], object]:
        return partial(sb3_state.train, self.model, ENDLESS)

    def predict(
        self,
        observation: Any,
        state: tuple[Array, ...] | None = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[Any, Any]:
        inputs = self.view.inputs_for(observation)
        action, state = self.model.predict(inputs, state, episode_start, deterministic)
        return self.view.action_for(action), state

    def run_frozen(self, env: Env, seed: int, episodes: int, step_limit: int) -> Tally:
        return self.frozen_policy().run_frozen(env, seed, episodes, step_limit)

    def frozen_policy(self) -> FrozenPolicy:
        view = self.view
        return FrozenPolicy(self.env, scale=view.scale, discrete=view.discrete, **self.actor())

    def compile(self) -> Self:
        self.view.compile()
        if body := self.stack.body:
            _ = body.reset_kernel.run, body.step_kernel.run
        if self.stack.changed:
            self.stack.changed.compile()
        return self

    def explained(self, error: Exception) -> HebbsimError:
        if all(weights.isfinite().all() for weights in self.model.policy.parameters()):
            return super().explained(error)
        return DivergenceError(f"learning diverged at step {self.steps}: a weight is not finite")

    def learned(self) -> dict[str, Array]:
        return arrays_of(self.view.scale, "scale.") | sb3_state.arrays_of(self.model)

    def take_up(self, arrays: dict[str, Array], path: PathLike) -> None:
        scale = arrays_of(self.view.scale, "scale.")
        checkpoint.check_fit(path, {n: arrays[n] for n in arrays if n.startswith("scale.")}, scale)
        for name, live in scale.items():
            live[...] = arrays[name]
        sb3_state.restore(self.model, arrays, path)

    @classmethod
    def listing(cls, variant: str | None) -> dict[str, list[Listed]]:
        return listed_settings(cls.family, cls.Options)


class PPOAgent(SB3Agent):
    """Proximal policy optimisation, from Stable-Baselines3 (extra `sb3`)."""

    family = "ppo"
    Options = PPO
    equations = ("Δw ∝ advantage × ∇ π / old π, clipped", "by backprop, over each rollout")
    algorithm = "stable_baselines3:PPO"

    def arguments(self, options: Any) -> dict[str, Any]:
        network = {"net_arch": _widths(options), "log_std_init": options.log_std_init}
        return {"policy": "MlpPolicy", "policy_kwargs": network}

    def actor(self) -> dict[str, Any]:
        policy = self.model.policy
        modules = [*policy.mlp_extractor.policy_net, policy.action_net]
        lstm = getattr(policy, "lstm_actor", None)
        return {"modules": modules, "activation": "tanh", "squashed": False, "lstm": lstm}


class RecurrentPPOAgent(PPOAgent):
    """PPO with an LSTM of `neurons` units before its layers, from sb3-contrib (extra `sb3`)."""

    family = "recurrent-ppo"
    algorithm = "sb3_contrib:RecurrentPPO"

    def arguments(self, options: Any) -> dict[str, Any]:
        network = super().arguments(options)["policy_kwargs"]
        memory = {"lstm_hidden_size": options.neurons}
        return {"policy": "MlpLstmPolicy", "policy_kwargs": network | memory}


class SACAgent(SB3Agent):
    """Soft actor-critic with replay, from Stable-Baselines3 (extra `sb3`). Continuous actions."""

    family = "sac"
    Options = SAC
    equations = ("Δw ∝ ∇ (Q + α × entropy)", "by backprop, over replayed steps")
    algorithm = "stable_baselines3:SAC"

    def arguments(self, options: Any) -> dict[str, Any]:
        if self.view.discrete:
            raise SpaceError(f"sac needs continuous actions, not {self.motors.summary}")
        return {
            "policy": "MlpPolicy",
            "policy_kwargs": {"net_arch": _widths(options)},
            "ent_coef": f"auto_{options.ent_coef_init}",
        }

    def actor(self) -> dict[str, Any]:
        modules = [*self.model.actor.latent_pi, self.model.actor.mu]
        return {"modules": modules, "activation": "rectified", "squashed": True, "lstm": None}


def _widths(options: Feedforward) -> list[int]:
    return [options.neurons] * options.layers
