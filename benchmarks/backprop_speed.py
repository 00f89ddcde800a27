"""`BackpropAgent.learn` beside the same algorithm in PyTorch, on one thread.

    python benchmarks/backprop_speed.py

The peer uses autograd for the two gradients, and one flat tensor for each network, so that its
update is a dozen whole-array operations. `check` shows that the two are the same algorithm.
"""

import math
import time

import numpy as np
import torch
from hebbsim.agents import BackpropAgent
from torch.nn import functional

from hebbsim import layers
from hebbsim.catalog import make_env

SIZES = ((16, 1), (64, 2), (128, 2))
ROUNDS, PEER_STEPS, OUR_STEPS = 5, 500, 10_000


class Network:
    def __init__(self, matrices):
        self.flat = torch.cat([torch.tensor(matrix).ravel() for matrix in matrices])
        parts = self.flat.split([matrix.size for matrix in matrices])
        shaped = [part.view(matrix.shape) for part, matrix in zip(parts, matrices, strict=True)]
        self.layers = [(m[:-1].requires_grad_(), m[-1].requires_grad_()) for m in shaped]
        self.leaves = [leaf for layer in self.layers for leaf in layer]
        self.trace, self.power = torch.zeros_like(self.flat), torch.zeros_like(self.flat)
        self.steps, self.usual_norm = 0, 0.0

    def __call__(self, x):
        for weights, bias in self.layers[:-1]:
            x = torch.addmm(bias, x, weights)
            x = functional.leaky_relu(functional.layer_norm(x, x.shape[1:]))
        return torch.addmm(self.layers[-1][1], x, self.layers[-1][0])

    def update(self, objective, decay, fresh, intent):
        gradient = torch.cat([g.ravel() for g in torch.autograd.grad(objective, self.leaves)])
        self.steps += 1
        square = gradient.square().add_(1e-16)
        self.power.lerp_(square, unbiased(0.999, self.steps))
        self.trace.mul_(0.0 if fresh else decay).add_(gradient)
        scale = self.power.rsqrt()
        direction = scale * self.trace
        self.usual_norm += unbiased(decay, self.steps) * (
            scale.dot(square).item() - self.usual_norm
        )
        norm = math.sqrt(self.usual_norm * direction.dot(self.trace).item())
        self.flat.add_(direction, alpha=intent / max(norm, 1e-8))


def unbiased(memory, count):
    return (1 - memory) / (1 - memory**count)


class Peer:
    """It starts from `agent`'s weights, and takes continuous actions."""

    def __init__(self, agent):
        brain, self.fixed = agent.stepper.brain, agent.options
        self.actor, self.critic = (
            Network([layer.weights for layer in layers.unlinked(network)])
            for network in (brain.policy.network, brain.learner.critic.network)
        )
        self.mean, self.variance = brain.policy.scale.mean.copy(), brain.policy.scale.deviation**2
        self.steps, self.fresh = 0, True
        self.discounted = self.return_power = self.error_power = self.usual_error = 0.0

    def scaled(self, observations):
        deviation = np.sqrt(self.variance)
        levels = (observations - self.mean) / np.where(deviation > 0, deviation, np.inf)
        return torch.from_numpy(levels.clip(-5, 5).astype(np.float32))

    def act(self, observation, drawn=None):
        mean, level = self.actor(self.scaled(observation[None]))[0].chunk(2)
        width = 1e-3 + self.fixed.noise / math.log(2) * functional.softplus(level)
        drawn = torch.normal(mean.detach(), width.detach()) if drawn is None else drawn
        self.surprise, self.entropy = ((drawn - mean) / width).square().sum(), width.log().sum()
        return drawn.numpy().clip(-1, 1)

    def observe(self, observation, reward, following, terminated, truncated):
        fixed, fresh = self.fixed, self.fresh
        self.steps += 1
        self.discounted = (0 if fresh else fixed.gamma) * self.discounted + reward
        self.return_power += (self.discounted**2 - self.return_power) / self.steps
        values = self.critic(self.scaled(np.stack([observation, following])))
        (now,), (after,) = values.tolist()
        reward /= math.sqrt(self.return_power) or 1.0
        error = reward + fixed.gamma * after * (not terminated) - now
        weight = unbiased(0.9998, self.steps)
        self.error_power += weight * (error**2 - self.error_power)
        error = math.copysign(min(abs(error), 20 * math.sqrt(self.error_power)), error)
        self.usual_error += weight * (abs(error) - self.usual_error)
        decay = fixed.gamma * fixed.trace_decay
        self.critic.update(values[0, 0], decay, fresh, fixed.critic_rate * error)
        objective = (math.copysign(fixed.entropy, error) - 1) * self.entropy - self.surprise / 2
        self.actor.update(objective, decay, fresh, fixed.actor_rate * error / self.usual_error)
        deviation, weight = observation - self.mean, 1 / self.steps
        self.mean += weight * deviation
        self.variance = (1 - weight) * (self.variance + weight * deviation**2)
        self.fresh = terminated or truncated

    def learn(self, env, steps):
        observation, _ = env.reset()
        for _ in range(steps):
            following, reward, terminated, truncated, _ = env.step(self.act(observation))
            self.observe(observation, reward, following, terminated, truncated)
            observation = env.reset()[0] if self.fresh else following


def check(agent, steps=30):
    """Live the same steps in both. Returns how far their weights part, over how far they move."""
    peer, env = Peer(agent), agent.env
    born = [network.flat.clone() for network in (peer.actor, peer.critic)]
    observation, _ = env.reset(seed=0)
    for _ in range(steps):
        action = agent.act(observation)
        peer.act(observation, torch.tensor(agent.life.step.activity.drawn))
        following, reward, terminated, truncated, _ = env.step(action)
        agent.observe(reward, following, terminated, truncated)
        peer.observe(observation, reward, following, terminated, truncated)
        observation = env.reset()[0] if peer.fresh else following
    ours = Peer(agent)
    pairs = zip((ours.actor, ours.critic), (peer.actor, peer.critic), born, strict=True)
    return max(((a.flat - b.flat).norm() / (b.flat - start).norm()).item() for a, b, start in pairs)


def rate(learn, steps):
    start = time.process_time()
    learn(steps)
    return steps / (time.process_time() - start)


def compare(neurons, depth):
    agent = BackpropAgent(make_env("moth"), neurons=neurons, layers=depth)
    parting, peer, env = check(agent), Peer(agent), make_env("moth")
    agent.learn(100)
    rates = [
        (rate(agent.learn, OUR_STEPS), rate(lambda steps: peer.learn(env, steps), PEER_STEPS))
        for _ in range(ROUNDS)
    ]
    ours, theirs = np.median(rates, axis=0)
    print(
        f"| {depth} × {neurons} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.0f}x "
        f"| {parting:.0e} |"
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Hidden layers | `learn`, steps/s | PyTorch, steps/s | Ratio | Weights part by |")
    print("|---|---|---|---|---|")
    for size in SIZES:
        compare(*size)
