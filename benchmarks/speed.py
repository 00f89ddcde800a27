"""Every door into hebbsim, timed beside its peer. It prints the tables of docs/speed.md.

    python benchmarks/speed.py [GROUP]...       the groups are listed by --help

It needs the extra `bench`. Each measurement runs in a fresh process, held to one core where the
system allows that, and a rate is the best of several rounds by CPU time. The rows on all cores,
and those that time a command, go by the clock, so they need a quiet machine.
"""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from functools import partial
from importlib.metadata import version
from pathlib import Path
from time import perf_counter, process_time

import gymnasium as gym
import loky
import numpy as np
import psutil
from hebbsim.agents import BackpropAgent, HebbianAgent
from llvmlite import binding
from peers import memory_limit, numpy_loop
from peers.bodies import Arm, Moth
from peers.model import EPISODE

from hebbsim.catalog import env_id, make_env
from hebbsim.studies import Study, pools
from hebbsim.studies.dispatch import dispatch
from hebbsim.studies.living import COLUMNS
from hebbsim.studies.plan import plan

BODIES, SIZES, SEEDS = (Moth, Arm), (16, 32, 64, 256, 1024), 64
OWN_RULE = f"{Path(__file__).parent.parent / 'examples/my_rule.py'}:MyRule"
ROUNDS, ROUND_SECONDS = 12, 0.02
MATCHING = 0.01
"""A peer's weights may part from ours by this share of how far they move."""
HEAD = ("Through", "Ours", "Peer", "Peer's", "Ours ÷ peer's", "Target", "Met")


def rates(*runs):
    """The rate of each `run(count)`, in counts a second. They take turns, to share any noise."""

    def seconds(run, count):
        start = process_time()
        run(count)
        return process_time() - start

    counts = []
    for run in runs:
        run(count := 1)  # compiles
        while seconds(run, count) < ROUND_SECONDS:
            count *= 2
        counts.append(count)
    rounds = [list(map(seconds, runs, counts)) for _ in range(ROUNDS)]
    return counts / np.min(rounds, axis=0)


def apart(function, *arguments, all_cores=False, xla_flags=""):
    """`function(*arguments)` in a fresh process."""
    env = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "XLA_FLAGS": xla_flags}
    first = None if all_cores else keep_to_one_core
    with loky.ProcessPoolExecutor(1, initializer=first, env=env) as process:
        return process.submit(function, *arguments).result()


def keep_to_one_core():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def perturbation(body, **settings):
    return HebbianAgent(make_env(body.name), rule="perturbation", **settings)


def require_match(peer, parting):
    if not parting < MATCHING:
        raise SystemExit(f"{peer} is not our model: its weights part from ours by {parting:.1e}")


def per_second(rate):
    size, unit = next(
        pair for pair in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")) if rate >= pair[0]
    )
    return f"{rate / size:#.3g}".rstrip(".") + unit


def times(ratio):
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.2f}x"


def row(through, ours, peer, theirs, target):
    """Two rates, of which ours should be `target` times theirs or more."""
    met = "yes" if ours / theirs >= target else "**no**"
    return (
        through,
        per_second(ours),
        peer,
        per_second(theirs),
        times(ours / theirs),
        f"{target}x",
        met,
    )


def jax_flags():
    from peers.jax_scan import TUNED_FLAGS

    return {"JAX": "", "tuned JAX": TUNED_FLAGS}


def learn_rates():
    def measure(agent):
        return *rates(agent.learn, memory_limit.sweeper(agent.weights.size)), agent.weights.size

    return [measure(perturbation(body, neurons=size)) for body in BODIES for size in SIZES]


def scan_rates():
    from peers.jax_scan import JaxScan

    found = []
    for body in BODIES:
        require_match("JAX", numpy_loop.parting(body, lambda *given: JaxScan(*given).live))
        for size in SIZES:
            steps = min(EPISODE, 30_000_000 // size**2)
            peer = JaxScan(body, perturbation(body, neurons=size), steps=steps)
            found.append(steps * rates(peer.learn)[0])
    return found


def learn():
    """`learn` beside JAX's `jit` + `scan`, and beside the limit of loads and stores."""
    ours, peers = apart(learn_rates), [apart(scan_rates, xla_flags=f) for f in jax_flags().values()]
    cases = [(body.name, size) for body in BODIES for size in SIZES]
    for (name, size), (rate, limit, synapses), *theirs in zip(cases, ours, *peers, strict=True):
        target = 4 if size == 32 else 3
        beside = [f"{per_second(each)} ({times(rate / each)})" for each in theirs]
        met = ", ".join("yes" if rate / each >= target else "**no**" for each in theirs)
        updates = (
            per_second(rate * synapses),
            f"{per_second(limit * synapses)} ({rate / limit:.0%})",
        )
        yield name, f"{size:,}", per_second(rate), *beside, f"{target}x", met, *updates


def numpy():
    """`learn` beside a plain NumPy loop."""
    for body in BODIES:
        parting = numpy_loop.parting(body, lambda *given: numpy_loop.NumpyLoop(*given).live)
        require_match("the NumPy loop", parting)
        agent = perturbation(body, neurons=32)
        ours, episodes = rates(agent.learn, numpy_loop.NumpyLoop(body, agent).learn)
        yield row(f"`learn`, {body.name}, 32 neurons", ours, "NumPy loop", episodes * EPISODE, 25)


def rules():
    """The default rules and a user's own, beside `perturbation` at the same size."""
    cases = [(Moth, {}), (Arm, {}), (Moth, {"rule": "actor-critic"}), (Arm, {"rule": OWN_RULE})]
    for body, settings in cases:
        agent = HebbianAgent(make_env(body.name), **settings)
        rule, size = agent.settings["rule"], agent.settings["neurons"]
        ours, theirs = rates(agent.learn, perturbation(body, neurons=size).learn)
        name = "examples/my_rule.py" if rule == OWN_RULE else rule
        yield row(f"`{name}`, {body.name}, {size} neurons", ours, "`perturbation`", theirs, 0.5)


def study_rate(workers, steps=200_000):
    """By the clock, with each life's birth and one evaluation, once the workers have started."""
    study = Study("moth", "hebbian:perturbation", steps=steps, checkpoints=[steps], episodes=1)
    (job,) = plan(study)
    with pools.opened(workers) as pool:
        list(dispatch(pool, [(job, range(4 * workers))]))
        start = perf_counter()
        runs = [run for _, batch in dispatch(pool, [(job, range(SEEDS))]) for run in batch]
        rate = SEEDS * steps / (perf_counter() - start)
    return rate, np.mean([run.values[-1, COLUMNS.index("live_tracking")] for run in runs])


def vmap_rate(episodes=5):
    from peers.jax_scan import JaxScan

    peer = JaxScan(Moth, *(perturbation(Moth, seed=seed) for seed in range(SEEDS)))
    peer.learn(2)
    spans = []
    for _ in range(3):
        start, tracking = perf_counter(), peer.learn(episodes)
        spans.append(perf_counter() - start)
    return SEEDS * episodes * EPISODE / min(spans), tracking


def cores():
    """64 seeds on all cores, beside JAX's `vmap` + `scan` and beside one core."""
    count = loky.cpu_count()
    through, (ours, our_tracking) = f"{SEEDS} seeds on {count} cores", study_rate(count)
    devices = max(each for each in range(1, count + 1) if SEEDS % each == 0)
    for name, flags in jax_flags().items():
        flags += f" --xla_force_host_platform_device_count={devices}"
        theirs, tracking = apart(vmap_rate, all_cores=True, xla_flags=flags)
        if tracking < 0.8 * our_tracking:
            raise SystemExit(f"JAX tracks at {tracking:.2f}, and our agents at {our_tracking:.2f}")
        yield row(through, ours, f"{name} `vmap` + `scan`", theirs, 4)
    yield row(through, ours, "ours on one core", study_rate(1)[0], 0.9 * count)


def stepping(env):
    """A function that steps `env` with a fixed action, and resets it when an episode ends."""
    env.reset(seed=0)
    env.action_space.seed(0)
    action = env.action_space.sample()

    def run(steps):
        for _ in range(steps):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return run


def balanced_cartpole():
    """As `stepping`, but the pole is put upright at each step, so that resets are rare."""
    env = gym.make("CartPole-v1")
    env.reset(seed=0)
    inner = env.unwrapped
    upright = inner.state

    def run(steps):
        for _ in range(steps):
            inner.state = upright
            if env.step(0)[3]:
                env.reset()

    return run


def vector_stepping(body, mode):
    envs = gym.make_vec(env_id(body.name), 1024, vectorization_mode=mode)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).uniform(-1, 1, envs.action_space.shape).astype(np.float32)
    return lambda steps: [envs.step(actions) and None for _ in range(steps)]


def gymnasium():
    """Our envs under Gymnasium, singly and as a vector."""
    for body in BODIES:
        ours, theirs = rates(stepping(make_env(body.name)), balanced_cartpole())
        yield row(f"`gym.make(...).step`, {body.name}", ours, "CartPole-v1's `step`", theirs, 1)
    for body in BODIES:
        ours, theirs = 1024 * rates(
            *map(partial(vector_stepping, body), ("vector_entry_point", "sync"))
        )
        yield row(f"`gym.make_vec`, 1,024 of the {body.name}", ours, "`SyncVectorEnv`", theirs, 30)


def cartpole():
    """`learn` through Gymnasium's loop, at the default size and at a smaller one."""
    for size, settings in (("the default {}", {}), ("{}", {"neurons": 128})):
        agent = HebbianAgent(gym.make("CartPole-v1"), **settings)
        ours, theirs = rates(agent.learn, stepping(gym.make("CartPole-v1")))
        through = f"`learn` on CartPole-v1, {size.format(agent.settings['neurons'])} neurons"
        yield row(through, ours, "that env, with a fixed action", theirs, 0.5)


def backprop():
    """`BackpropAgent.learn` beside the same algorithm in PyTorch."""
    from backprop_speed import Peer, check

    agent = BackpropAgent(make_env("moth"))
    require_match("PyTorch", check(agent))
    peer, env = Peer(agent), make_env("moth")
    ours, theirs = rates(agent.learn, lambda steps: peer.learn(env, steps))
    shape = f"{agent.settings['layers']} × {agent.settings['neurons']}"
    yield row(f"`BackpropAgent.learn`, moth, {shape}", ours, "PyTorch", theirs, 20)


def seconds_of(*arguments, **env):
    env["PYTHONDONTWRITEBYTECODE"] = ""  # as when it is installed
    with tempfile.TemporaryDirectory() as folder:
        start, command = perf_counter(), [sys.executable, *arguments]
        subprocess.run(command, cwd=folder, env=os.environ | env, check=True, capture_output=True)
        return perf_counter() - start


def start():
    """How long the command takes to start, with the cache cold and warm."""
    train = "-m", "hebbsim", "train", "moth", "--steps", "1"
    imports = "-c", "import numba, gymnasium, matplotlib.pyplot"
    with tempfile.TemporaryDirectory() as cache:
        cold = seconds_of(*train, NUMBA_CACHE_DIR=cache)
        pairs = [
            (seconds_of(*train, NUMBA_CACHE_DIR=cache), seconds_of(*imports)) for _ in range(4)
        ]
    warm, theirs = np.min(pairs, axis=0)
    through, peer = "`hebbsim train moth --steps 1`", "importing numba, gymnasium and pyplot"
    figures = f"{warm:.2f} s", peer, f"{theirs:.2f} s", times(warm / theirs), "2x at most"
    yield f"{through}, cache warm", *figures, "yes" if warm <= 2 * theirs else "**no**"
    yield (
        f"{through}, first run",
        f"{cold:.1f} s",
        "",
        "",
        "",
        "under 20 s",
        "yes" if cold < 20 else "**no**",
    )
    asked = (
        "import sys, hebbsim.cli; hebbsim.cli.main(['--help']); sys.exit('numba' in sys.modules)"
    )
    help_seconds = min(seconds_of("-c", asked) for _ in range(3))  # fails if numba is loaded
    yield "`hebbsim --help`", f"{help_seconds:.2f} s", "", "", "", "loads no numba", "yes"


def memory():
    """Resident memory over one life of 100 million steps."""
    agent, here = HebbianAgent(make_env("moth")).learn(1_000_000), psutil.Process()
    sizes = [here.memory_info().rss / 1e6]
    for _ in range(99):
        agent.learn(1_000_000)
        sizes.append(here.memory_info().rss / 1e6)
    figures = f"{max(sizes):.1f} MB", "after the first million", f"{sizes[0]:.1f} MB"
    met = "yes" if max(sizes) - sizes[0] < 1 else "**no**"
    yield "Peak memory in 100 million steps", *figures, times(max(sizes) / sizes[0]), "flat", met


GROUPS = {
    group.__name__: group
    for group in (learn, numpy, rules, cores, gymnasium, cartpole, backprop, start, memory)
}
LEARN_HEAD = (
    *("Body", "Neurons", "`learn`", "JAX", "Tuned JAX", "Target", "Met"),
    *("Synapse updates a second", "Load and store limit"),
)


def rows_of(name):
    return list(GROUPS[name]())


def print_rows(*rows):
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)


def main():
    listed = "\n".join(f"  {name:<10} {group.__doc__}" for name, group in GROUPS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listed, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP")
    chosen = parser.parse_args().groups or GROUPS
    for name in set(chosen) - GROUPS.keys():
        parser.error(f"there is no group {name!r}; choose from {', '.join(GROUPS)}")
    features = binding.get_host_cpu_features()
    vectors = next((name for name in ("avx512f", "avx2", "neon") if features.get(name)), "")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "jax", "torch"))
    processor = f"{loky.cpu_count()} cores of {binding.get_host_cpu_name()} ({vectors})"
    print(f"{processor}, Python {platform.python_version()}, {libraries}.")
    head = None
    for name in (name for name in GROUPS if name in chosen):
        if head != (head := LEARN_HEAD if name == "learn" else HEAD):
            print()
            print_rows(head, ["---"] * len(head))
        starts_processes = name in ("learn", "cores", "start")
        print_rows(*(rows_of(name) if starts_processes else apart(rows_of, name)))


if __name__ == "__main__":
    main()
