"""Set GAMBOL_REPLAYS to a number of games to run this at length."""

import os
from typing import NamedTuple

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from support.random_game import ACTIONS, Game, Save

from gambol.testing import fresh_world

actions = st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 2**16)), min_size=4, max_size=12)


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

    def teardown(self):
        """A world that was never rewound agrees at every step."""
        self.world.__exit__(None, None, None)
        with fresh_world():
            game = Game()
            for action, seen in self.history:
                assert game.do(*action) == seen, action


TestRewindsLeaveNoTraceAndReplaysAreBitIdentical = RollbackMachine.TestCase
TestRewindsLeaveNoTraceAndReplaysAreBitIdentical.settings = settings(
    max_examples=int(os.environ.get("GAMBOL_REPLAYS", 40)), stateful_step_count=20
)
