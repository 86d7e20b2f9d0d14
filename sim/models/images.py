"""What an image costs in tokens."""

from math import ceil

from sim.models.data import facts
from sim.models.profile import Profile


def image_tokens(size: tuple[int, int], model: Profile) -> int:
    """Count an image's tokens: one for each patch, after it is shrunk to the model's limits."""
    patch = facts("platform")["image_patch_px"]
    long_side, short_side = max(size), min(size)
    for side in range(min(long_side, model.image_limit.side), 0, -1):
        other = max(round(side * short_side / long_side), 1)
        if (tokens := ceil(side / patch) * ceil(other / patch)) <= model.image_limit.tokens:
            break
    return int(tokens)


def most_images(size: tuple[int, int], model: Profile) -> int:
    """How many images of this size one request may hold."""
    many = facts("platform")["many_images"]
    return min(model.max_images, many["above"]) if max(size) > many["max_px"] else model.max_images
