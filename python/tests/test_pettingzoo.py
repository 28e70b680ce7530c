"""Scenarios as PettingZoo environments."""

import pickle
import random

import pytest
from pettingzoo.test import api_test, seed_test

import spondeo
from spondeo import Compound, Engine
from spondeo.pettingzoo import PASS, env

PRICE = ["commitment(_, _, _, Agent, pay(Reward))", "commitment(_, _, Agent, _, pay(Price)), Reward = 15 - Price"]
TWO_BUYERS = """
import pfp.
plays(ann, seller). plays(bob, buyer). plays(cy, buyer).
topic(ann, Buyer, add(Buyer, ann, pay(10))) :- plays(Buyer, buyer).
bound(counters, 0). bound(deadlines, 1).
kind lasting = pay(_).
"""


@pytest.fixture
def two_buyers(tmp_path):
    (tmp_path / "two.dl").write_text(TWO_BUYERS)
    return tmp_path / "two.dl"


def legal(game):
    return [int(action) for action in game.last()[0]["action_mask"].nonzero()[0]]


def is_over(game):
    return any(game.last()[2:4])


def say(game, line):
    while game.agent_selection != line.split()[0]:
        game.step(PASS)
    game.step(game.unwrapped.utterances[game.agent_selection].index(spondeo.Utterance.parse(line)))


# PettingZoo's tests warn of what every environment with masks and named agents does.
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("scenario", "bounds"),
    [
        ("pfp", {}),
        ("ask_time", {}),
        ("deals", {"counters": 0, "disputes": 0, "early_claims": 0}),
        ("contract_net", {"counters": 0, "refusals": 0, "cancellations": 0}),
        (None, {}),
    ],
)
def test_it_passes_pettingzoos_own_tests(scenario, bounds, two_buyers):
    def make():
        return env(scenario or two_buyers, reward=PRICE, bounds=bounds, render_mode="ansi")

    api_test(make(), num_cycles=300)
    seed_test(make, num_cycles=100)


def test_the_episodes_are_the_runs_that_verify_counts():
    game, transcripts, waiting = env("pfp", reward=PRICE, bounds={"counters": 2}, render_mode="ansi"), [], [[]]
    while waiting:
        actions = waiting.pop()
        game.reset()
        for action in actions:
            game.step(action)
        if is_over(game):
            transcripts.append(game.render())
        else:
            waiting += [[*actions, action] for action in legal(game)]
    assert len(set(transcripts)) == len(transcripts) == spondeo.verify("pfp", bounds={"counters": 2}).runs


def test_an_agent_observes_what_its_view_of_an_engine_holds(two_buyers):
    game, chance = env(two_buyers, reward=PRICE, render_mode="ansi"), random.Random(1)
    rules, clocks = spondeo.Rules("pfp"), set()
    for _ in range(15):
        game.reset()
        while not is_over(game):
            game.step(chance.choice(legal(game)))
            engine = Engine(rules)
            for line in game.render().splitlines():
                if line.startswith("time"):
                    engine.advance(int(line.split()[1]))
                else:
                    assert engine.apply(line).violations == []
            clocks.add(engine.clock)
            for agent, facts in game.unwrapped.facts.items():
                seen = [fact for fact, bit in zip(facts, game.observe(agent)["observation"], strict=True) if bit]
                held = engine.seen_by(agent).query("commitment(C, Among, Debtor, Creditor, Action)")
                assert [it.args for it in seen if it.name == "commitment"] == [tuple(it.values()) for it in held]
                assert Compound("now", engine.clock) in seen
    assert clocks == {0, 1}
    assert "cy" not in str(game.unwrapped.facts["bob"])


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        (PRICE, {"alice": 12, "bob": 3}),
        ("commitment(_, _, Agent, _, pay(_))", {"alice": 0, "bob": 1}),
        ("commitment(_, _, _, _, pay(Price)), Reward = Price / 8", {"alice": 1.5, "bob": 1.5}),
    ],
)
def test_rewards_come_from_the_goal_at_the_end(reward, expected):
    game = pickle.loads(pickle.dumps(env("pfp", reward=reward)))
    game.reset()
    say(game, "bob -> alice: counter add(bob, alice, pay(12)) rejecting add(bob, alice, pay(10))")
    assert game.rewards == {"alice": 0, "bob": 0}
    say(game, "alice -> bob: accept add(bob, alice, pay(12))")
    paid = {}
    for agent in game.agent_iter():
        _, paid[agent], terminated, truncated, _ = game.last()
        assert (terminated, truncated) == (True, False)
        game.step(None)
    assert paid == expected


def test_a_long_episode_is_truncated():
    game = env("pfp", reward=PRICE, max_utterances=1)
    game.reset()
    say(game, "bob -> alice: counter add(bob, alice, pay(12)) rejecting add(bob, alice, pay(10))")
    assert game.last()[2:4] == (False, True)


def test_mistakes_are_refused_and_change_nothing():
    game = env("pfp", reward=PRICE, bounds={"withdrawals": 0})
    game.reset()
    before = legal(game)
    for action in [PASS, -1, 1000, None]:
        with pytest.raises(ValueError, match="bob cannot take the action"):
            game.step(action)
    assert legal(game) == before
    with pytest.raises(spondeo.InputError, match="comitment"):
        env("pfp", reward="comitment(_, _, _, Agent, _)")
    with pytest.raises(spondeo.InputError, match="no part of a state"):
        env("pfp", reward="said(_, _, _, Agent, _, _)")
    with pytest.raises(TypeError, match="not a number"):
        env("pfp", reward="turn(Reward, Agent)")
    with pytest.raises(spondeo.LimitError, match="3 states"):
        env("pfp", reward=PRICE, max_states=3)
