"""Make a real reply fit to be sent back."""

from anthropic.types import ContentBlock, Message

__all__ = ["without_blanks"]


def without_blanks(reply: Message) -> list[ContentBlock]:
    """A reply's content, less any text block that is empty or only white space.

    The API sometimes sends such a block, and refuses every later request that holds one.
    """
    return [block for block in reply.content if block.type != "text" or block.text.strip()]
