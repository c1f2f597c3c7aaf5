"""The pause menu, and the message at the foot of the screen. Being `unscaled`, they move in a pause."""

import gambol

ITEMS = ("Resume", "Save", "Load", "Restart", "Quit")


class Menu:
    """What the overlay draws."""

    def __init__(self) -> None:
        self.is_open = False
        self.selected = 0
        self.shown = 0.0  # 0 when it is off the screen, and 1 in its place
        self.cursor = 0.0  # the row of the highlight, which follows `selected`
        self.message = ""
        self.message_alpha = 0.0
        self._clock = gambol.Clock()  # of the panel's animations

    def toggle(self) -> None:
        """Slide in or out."""
        self.is_open = not self.is_open
        if self.is_open:
            self._clock.cancel_all()
            self.selected = 0
            self.cursor = 0.0
        easing = "BackOut" if self.is_open else "QuadIn"
        gambol.Tween.to(self, "shown", int(self.is_open), 0.3, easing, unscaled=True, clock=self._clock)

    def move(self, rows: int) -> None:
        """Select an item further down, or up."""
        self.selected = (self.selected + rows) % len(ITEMS)
        gambol.spring(self, "cursor", self.selected, damping=0.7, period=0.2, unscaled=True, clock=self._clock)

    def say(self, message: str) -> None:
        """Show a message for a moment."""
        print(message)
        self.message = message
        self.message_alpha = 1.0
        gambol.Tween.to(self, "message_alpha", 0, 0.5, delay=1.2, unscaled=True)
