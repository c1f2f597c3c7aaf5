"""A `Renderer` for each engine, in the modules `panda3d`, `ursina`, `pyglet`, `raylib` and `pygfx`."""
