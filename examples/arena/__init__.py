"""The arena game that ../third_person.py starts. Read game.py first, and then hero.py and enemies.py."""
