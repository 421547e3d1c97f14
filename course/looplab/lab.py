"""What a lab's notebook imports. Students keep their notebooks, so these names do not change."""

from looplab.student.notebook.cells import Lab, conversation, predicted, request

__all__ = ["Lab", "conversation", "predicted", "request"]
