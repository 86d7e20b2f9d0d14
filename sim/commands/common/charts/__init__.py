"""Charts that several commands draw."""
