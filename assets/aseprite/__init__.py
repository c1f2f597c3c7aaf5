"""Reads the JSON that Aseprite exports beside a sprite sheet's picture."""

from .reader import is_sprite_json, read_sprites

__all__ = ["is_sprite_json", "read_sprites"]
