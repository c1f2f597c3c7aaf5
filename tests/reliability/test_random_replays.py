"""Set GAMBOL_REPLAYS to a number of games to run this at length."""

import json
import os
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from support.random_game import ACTIONS, Game, Save
from support.respawning import resumed

from gambol.testing import fresh_world

actions = st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 2**16)), min_size=4, max_size=12)
_NEED_A_TICK = {"spawn", "delete", "reuse"}  # scripts wait to start, and curves to let go, and no save holds that


class Mark(NamedTuple):
    save: Save
    history: list
    seen: dict
    newest: int


class RollbackMachine(RuleBasedStateMachine):
    """`history` has each action that no rewind has undone, with what was seen after it."""

    def __init__(self):
        super().__init__()
        self.world = fresh_world()
        self.world.__enter__()
        self.game, self.history, self.marks = Game(), [], []

    def do(self, action):
        self.history.append((action, self.game.do(*action)))

    @initialize(actions=actions)
    def begin(self, actions):
        self.act_and_snapshot(actions)

    @rule(actions=actions)
    def act(self, actions):
        for action in actions:
            self.do(action)

    @rule(actions=actions)
    def act_and_snapshot(self, actions):
        self.act(actions)
        self.marks.append(Mark(self.game.save(), list(self.history), self.game.look(), self.game.newest))

    @precondition(lambda self: self.marks)
    @rule(age=st.integers(1, 4), replay=st.booleans())
    def restore(self, age, replay):
        """Any snapshot may be restored, even one from a future that was abandoned."""
        mark, undone = self.marks[-min(age, len(self.marks))], self.history
        self.game.heard = []
        deleted = self.game.rewind(mark.save)
        self.history = list(mark.history)
        assert not self.game.heard and not self.game.runtime.events
        exact = not (deleted or mark.save.removing)
        if exact:
            assert self.game.look() == mark.seen
        if not exact or self.game.newest != mark.newest:
            self.do(("catch_up", (deleted, self.game.newest)))
        elif replay and undone[: len(mark.history)] == mark.history:
            for action, seen in undone[len(mark.history) :]:
                self.do(action)
                assert self.history[-1][1] == seen, action

    @rule(actions=actions)
    def save_and_go_on_in_a_fresh_world(self, actions):
        self.do(("settle", None))
        self.act([action for action in actions[:6] if action[0] not in _NEED_A_TICK])
        self.do(("drop_unsavable", None))
        seen = self.game.look()
        state = json.loads(json.dumps(self.game.runtime.save(), allow_nan=False))
        components = self.game.save().components
        self.world.__exit__(None, None, None)
        self.world = fresh_world()
        self.world.__enter__()
        self.game = resumed(self.game, components, state)
        assert self.game.look() == seen
        self.marks = [Mark(self.game.save(), list(self.history), seen, self.game.newest)]

    def teardown(self):
        """A world that was never rewound or loaded agrees at every step."""
        self.world.__exit__(None, None, None)
        with fresh_world():
            game = Game()
            for action, seen in self.history:
                assert game.do(*action) == seen, action


TestRewindsLeaveNoTraceAndReplaysAreBitIdentical = RollbackMachine.TestCase
TestRewindsLeaveNoTraceAndReplaysAreBitIdentical.settings = settings(
    max_examples=int(os.environ.get("GAMBOL_REPLAYS", 40)), stateful_step_count=20
)
