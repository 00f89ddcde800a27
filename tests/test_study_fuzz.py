"""Whatever a study file holds, it gives a plan or an error of one line."""

import copy
import datetime
import json
import math
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from hebbsim import HebbsimError
from hebbsim.studies import Study, plan

SOUND = {
    "version": 1,
    "title": "A title",
    "seeds": 2,
    "first_seed": 0,
    "steps": "2s",
    "episodes": 1,
    "checkpoints": ["1s", 70],
    "changes": {"intact": [], "hurt": ["swap-sensors:left,right@1s"]},
    "envs": [
        {"name": "moth", "label": "m", "steps": 90, "competent": 0.5}
        | {"settings": {"dt": 0.02}, "grid": {"source_speed": [0.1]}}
    ],
    "agents": [
        {"name": "hebbian:classic", "settings": {"rate": 1.0, "preset": "none"}, "envs": ["m"]},
        {"name": "backprop", "settings": {"neurons": 4, "env": {"reward": "heat"}}},
        {"name": "random", "label": "r", "grid": {"env": {"reward": ["sign"]}}},
    ],
}
WORDS = st.sampled_from(
    [
        *("", " ", "a\nb", "\0", "é", ":", "~", "~no-such-user/x.py:X", "x.py:", ".py:X", "a:b:c"),
        *("moth", "hebbian", "hebbian:", "name", "settings", "grid", "envs", "env", "competent"),
        *("preset", "rule", "seed", "dt", "max_episode_steps", "render_mode", "neurons"),
        *("1s", "-1s", "1e999h", "swap-sensors@", "silence=0.5", "delay-reward=nan", "@"),
    ]
)
NUMBERS = st.sampled_from([0, 1, -1, 2**63, 10**400, 0.5, 1e-320, 1e308, math.nan, -math.inf])
JUNK = st.recursive(
    WORDS | NUMBERS | st.booleans() | st.just(datetime.date(2000, 1, 1)),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def toml(value):
    if isinstance(value, dict):
        return f"{{{', '.join(f'{toml(key)} = {toml(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return json.dumps(value) if isinstance(value, str | bool) else str(value)


def document(table):
    return "".join(f"{toml(key)} = {toml(value)}\n" for key, value in table.items()).encode()


def planned(folder, content):
    (path := folder.getbasetemp() / "fuzzed.toml").write_bytes(content)
    with mock.patch.object(plan._Built, "compile"):
        return plan.plan(Study.read(path))


@contextmanager
def refused_clearly_if_at_all():
    try:
        yield
    except HebbsimError as error:
        assert "fuzzed.toml" in str(error) and "\n" not in str(error)
        assert ".py, line" not in str(error)  # the mark of an accident that was caught


def test_the_sound_study_is_planned(tmp_path_factory):
    assert len(planned(tmp_path_factory, document(SOUND))) == 6


@settings(max_examples=150)
@given(st.sampled_from(list(places(SOUND))), JUNK, st.none() | WORDS)
def test_any_value_under_any_key(tmp_path_factory, place, value, new_key):
    table = copy.deepcopy(SOUND)
    holder = reduce(getitem, place[:-1], table)
    holder[new_key if new_key is not None and isinstance(holder, dict) else place[-1]] = value
    with refused_clearly_if_at_all():
        assert planned(tmp_path_factory, document(table))


@settings(max_examples=100)
@given(st.integers(0, len(document(SOUND))), st.integers(0, 20), st.binary(max_size=3))
def test_any_damage_to_its_bytes(tmp_path_factory, start, length, put):
    content = document(SOUND)
    with refused_clearly_if_at_all():
        assert planned(tmp_path_factory, content[:start] + put + content[start + length :])
