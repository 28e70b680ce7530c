"""Any scenario as a PettingZoo environment, in which agents act one at a time. It needs the extra `pettingzoo`."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, Literal

import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from numpy.typing import NDArray
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from ._native import Compound, Game, Utterance

__all__ = ["PASS", "ScenarioEnv", "env"]

PASS = 0
"""The action of saying nothing."""

Source = str | os.PathLike[str]


class ScenarioEnv(AECEnv[str, Any, Any], EzPickle):
    """The conversations of a scenario, as `verify` explores them.

    In each state, every agent that may speak is asked until one does. Those whose turn it is come last, so the others
    can speak out of turn. If all pass, the clock moves or else the episode ends.

    Args:
        scenario: A built-in name, or a path.
        rules: Rules to load too, or in place of those of a built-in scenario.
        reward: A goal or several, asked when the episode ends. Each answer gives `Reward` to `Agent`. Without
            `Reward` it gives 1, and without `Agent` it gives to all.
        bounds: In place of the scenario's own. None is no bound.
        max_utterances: An episode is truncated after this many utterances and moves of the clock.
        max_states: A scenario with more states is refused.
        render_mode: With "ansi", `render` gives the transcript. With "human", each line is printed as it is said.
    """

    metadata = {"name": "spondeo_v0", "render_modes": ["ansi", "human"], "is_parallelizable": False}  # noqa: RUF012

    utterances: dict[str, list[Utterance | None]]
    """What each action of an agent says. That of `PASS` is None."""

    facts: dict[str, list[Compound]]
    """The fact that each place in an agent's observation stands for."""

    def __init__(
        self,
        scenario: Source,
        *rules: Source,
        reward: str | Iterable[str],
        bounds: Mapping[str, int | None] | None = None,
        max_utterances: int = 1000,
        max_states: int | None = None,
        render_mode: Literal["ansi", "human"] | None = None,
    ) -> None:
        if render_mode not in (None, "ansi", "human"):
            raise ValueError(f"render_mode is 'ansi', 'human' or None, not {render_mode!r}")
        self._goals = [reward] if isinstance(reward, str) else list(reward)
        options = {"max_utterances": max_utterances, "max_states": max_states, "render_mode": render_mode}
        EzPickle.__init__(self, scenario, *rules, reward=self._goals, bounds=bounds, **options)
        self._game = Game(scenario, rules, dict(bounds or {}), max_states)
        self._max_utterances = max_utterances
        self.render_mode = render_mode
        agents = self._game.agents
        self.possible_agents = [name for name, _, _ in agents]
        self.utterances = {name: [None, *said] for name, said, _ in agents}
        self.facts = {name: seen for name, _, seen in agents}
        self.action_spaces = {agent: spaces.Discrete(len(said)) for agent, said in self.utterances.items()}
        self.observation_spaces = {
            agent: spaces.Dict(observation=_bits(len(self.facts[agent])), action_mask=_bits(len(said)))
            for agent, said in self.utterances.items()
        }
        # A mistake in a goal shows now, and not at the end of the first episode.
        self._payoffs(0)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Two arrays of bits: `observation` for `facts[agent]`, and `action_mask` for `utterances[agent]`."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """A position in `utterances[agent]`."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Goes back to just after the scenario's opening. Nothing is left to chance, so the seed has no effect."""
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[0]
        self._lines: list[str] = []
        for utterance in self._game.opening:
            self._note(str(utterance))
        self._last_line = len(self._lines) + self._max_utterances
        self._enter(0, self.agents[-1])
        self._select()

    def observe(self, agent: str) -> dict[str, NDArray[np.int8]]:
        """What the agent sees. Its mask is all zeros unless it is the one to act."""
        facts = np.zeros(len(self.facts[agent]), np.int8)
        facts[self._seen[agent]] = 1
        mask = np.zeros(len(self.utterances[agent]), np.int8)
        mask[self._legal(agent)] = 1
        return {"observation": facts, "action_mask": mask}

    def step(self, action: int | None) -> None:
        """The selected agent speaks or passes. An action that the mask rules out is an error, and changes nothing."""
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if action is None or (action := operator.index(action)) not in self._legal(agent):
            raise ValueError(f"{agent} cannot take the action {action} now: its mask allows {self._legal(agent)}")
        if action == PASS:
            del self._to_ask[0]
        else:
            self._note(str(self.utterances[agent][action]))
            self._enter(self._moves[agent][action], agent)
        self._select()

    def render(self) -> str | None:
        """With the mode "ansi", the episode so far as a transcript."""
        return "".join(f"{line}\n" for line in self._lines) if self.render_mode == "ansi" else None

    def close(self) -> None:
        """It holds nothing but memory."""

    def _note(self, line: str) -> None:
        self._lines.append(line)
        if self.render_mode == "human":
            print(line)

    def _enter(self, state: int, last_speaker: str) -> None:
        self._state = state
        self._wait, parts = self._game.state(state)
        has_turn, self._moves, self._seen = {}, {}, {}
        for agent, (turn, moves, seen) in zip(self.possible_agents, parts, strict=True):
            has_turn[agent], self._seen[agent] = turn, seen
            self._moves[agent] = {action + 1: following for action, following in moves.items()}
        first = self.possible_agents.index(last_speaker) + 1
        order = self.possible_agents[first:] + self.possible_agents[:first]
        self._to_ask = sorted((agent for agent in order if self._moves[agent]), key=has_turn.__getitem__)
        self._must_go_on = self._wait is None and any(has_turn[agent] for agent in self._to_ask)

    def _legal(self, agent: str) -> list[int]:
        if self._to_ask[:1] != [agent]:
            return []
        may_pass = len(self._to_ask) > 1 or not self._must_go_on
        return [PASS, *self._moves[agent]] if may_pass else list(self._moves[agent])

    def _select(self) -> None:
        """Finds the next agent to ask, moving the clock while there is none."""
        while not self._to_ask and self._wait is not None and len(self._lines) < self._last_line:
            time, following = self._wait
            self._note(f"time {time}")
            self._enter(following, self.agent_selection)
        if not self._to_ask and self._wait is None:
            self._finish(self.terminations)
        elif len(self._lines) >= self._last_line:
            self._finish(self.truncations)
        else:
            self.agent_selection = self._to_ask[0]

    def _finish(self, flags: dict[str, bool]) -> None:
        flags.update(dict.fromkeys(self.agents, True))
        self._to_ask = []
        self.rewards = self._payoffs(self._state)
        self._accumulate_rewards()

    def _payoffs(self, state: int) -> dict[str, float]:
        totals = dict.fromkeys(self.possible_agents, Decimal(0))
        for goal in self._goals:
            for answer in self._game.query(state, goal):
                amount = answer.get("Reward", 1)
                if isinstance(amount, bool) or not isinstance(amount, int | Decimal):
                    raise TypeError(f"in the goal {goal!r}, Reward is {amount!r}, which is not a number")
                for agent in totals:
                    if answer.get("Agent", agent) == agent:
                        totals[agent] += amount
        return {agent: float(total) for agent, total in totals.items()}


def _bits(count: int) -> spaces.Box:
    return spaces.Box(0, 1, (count,), np.int8)


def env(scenario: Source, *rules: Source, **options: Any) -> AECEnv[str, Any, Any]:
    """A `ScenarioEnv` in PettingZoo's usual wrapper, which says so if it is used before `reset`."""
    return OrderEnforcingWrapper(ScenarioEnv(scenario, *rules, **options))
