import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hebbsim.envs.arm_scene import ArmScene
from hebbsim.envs.glow import FLAME
from hebbsim.envs.moth_scene import MothScene
from hypothesis import given, settings
from hypothesis import strategies as st

from hebbsim.catalog import make_env
from hebbsim.compiled.record import arrays_of
from hebbsim.viewer import paint
from hebbsim.viewer.scene import Moment

SCENES = {"moth": MothScene, "arm": ArmScene}
each_body = pytest.mark.parametrize("body", SCENES)


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


def started(body, **constants):
    env = make_env(body, render_mode="rgb_array", **constants).unwrapped
    env.reset(seed=3)
    return env


def moment_of(env, observation=None):
    past = {name: value[None] for name, value in arrays_of(env.state).items()}
    return Moment(past, env.world.observation if observation is None else np.array(observation))


def drawn(scene, moment, size=(320, 320)):
    surface = paint.canvas(size)
    scene.draw(surface, moment)
    return paint.pixels(surface)


@each_body
def test_gymnasium_finds_nothing_to_warn_of_in_any_render_mode(body):
    check_env(started(body))


@each_body
def test_a_picture_is_fresh_and_shows_no_earlier_episode(body):
    env = started(body)
    first = env.render()
    assert first.shape == (512, 512, 3) and first.dtype == np.uint8
    for _ in range(30):
        env.step(np.ones(env.action_space.shape))
        moved = env.render()
    assert (moved != first).any()
    assert (env.render() == moved).all()
    env.reset(seed=3)
    assert (env.render() == first).all()


def test_closing_other_envs_does_not_break_a_window_or_a_picture():
    shown, filmed = make_env("moth", render_mode="human"), started("moth")
    before = filmed.render()
    shown.reset(seed=0)
    for other in (gym.make("CartPole-v1", render_mode="rgb_array"), started("arm")):
        other.reset(seed=0)
        other.render()
        other.close()
        shown.step(np.zeros(2, np.float32))
    shown.close()
    assert (filmed.render() == before).all()


@each_body
def test_a_dragged_source_is_drawn_under_the_mouse(body):
    env = started(body)
    scene = SCENES[body](env.params)
    env.state.source = scene.source_under((320, 320), (230, 90), moment_of(env))
    assert tuple(drawn(scene, moment_of(env))[90, 230]) == FLAME
    assert scene.holds_source((320, 320), (232, 91), moment_of(env))


@pytest.mark.parametrize(("reading", "on_the_left"), [((1, 0), 1), ((0, 1), 0), ((1,), 0.5)])
def test_the_moth_lights_the_eye_that_senses(reading, on_the_left):
    env = started("moth")
    env.state.position, env.state.heading = (0, 0), np.pi / 2
    scene = MothScene(env.params)
    dark = drawn(scene, moment_of(env, np.zeros(len(reading)))).astype(int)
    light = (drawn(scene, moment_of(env, reading)) - dark).sum(axis=(0, 2))
    assert light[:160].sum() / light.sum() == pytest.approx(on_the_left, abs=0.05)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    size=st.tuples(st.integers(8, 400), st.integers(8, 400)),
    drag=st.tuples(st.floats(-3, 3), st.floats(-3, 3)),
    notches=st.integers(-20, 20),
)
def test_scenes_cover_any_surface_from_any_camera(size, drag, notches):
    for body, kind in SCENES.items():
        env = started(body)
        scene = kind(env.params)
        scene.orbit(*drag)
        scene.zoom(notches)
        assert drawn(scene, moment_of(env), size).sum(axis=2).min() > 0


@pytest.mark.parametrize(
    ("body", "constants"),
    [
        ("moth", {"arena": 1e6, "heat_radius": 1e-6}),
        ("moth", {"arena": 1e-3, "target_radius": 1e9}),
        ("arm", {"forearm": 1e-3, "upper_arm": 1e-3}),
        ("arm", {"upper_arm": 1e6, "heat_radius": 1e9}),
    ],
)
def test_extreme_constants_still_draw(body, constants):
    assert started(body, **constants).render().std() > 0
