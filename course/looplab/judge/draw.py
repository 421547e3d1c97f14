"""Seeded values for scenarios, so that a remembered answer is no use."""

from random import Random

WORDS = """
    acorn apple badger basket bridge button candle carrot cloud comet daisy drum feather fern
    garden goose harbor hedge island kettle kite ladder lantern lemon maple meadow mitten moon
    otter pebble pencil pond rabbit river robin saddle snail spoon tiger tulip wagon walnut
""".split()  # noqa: SIM905


class Draw(Random):
    """A `random.Random` that also makes up words."""

    def word(self) -> str:
        return self.choice(WORDS)

    def words(self, count: int) -> list[str]:
        """Different words."""
        return self.sample(WORDS, count)

    def sentence(self, end: str = ".") -> str:
        """Six words, which no other sentence in a scenario is likely to repeat."""
        return " ".join(self.words(6)).capitalize() + end

    def usage(self) -> dict[str, int]:
        """All four token counts, for a reply's `usage`."""
        kinds = ("input", "output", "cache_read_input", "cache_creation_input")
        return {f"{kind}_tokens": self.randrange(10, 900) for kind in kinds}
