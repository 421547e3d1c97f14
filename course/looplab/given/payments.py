"""For chapter 7: a tool that must not run twice, and one that shows whether it has run."""

from pathlib import Path

from anthropic import beta_tool

from looplab.given.basics import Tool

__all__ = ["SYSTEM", "Bank"]

SYSTEM = (
    "You pay a small firm's invoices, each exactly once. If you are not sure that a payment went "
    "through, read the statement before you try it again."
)


class Bank:
    """A make-believe bank, whose books are a text file. It pays whatever it is asked to."""

    def __init__(self, books: Path) -> None:
        self.books = books

    def tools(self) -> list[Tool]:
        return [beta_tool(self.pay), beta_tool(self.statement)]

    def pay(self, supplier: str, amount: int) -> str:
        """Send money to a supplier. This cannot be undone."""
        if amount <= 0:
            raise ValueError("The amount must be more than 0.")
        receipt = f"Paid {amount} to {supplier}."
        with self.books.open("a", encoding="utf-8") as file:
            file.write(receipt + "\n")
        return receipt

    def statement(self) -> str:
        """List every payment that has gone through."""
        if not self.books.exists():
            return "No payments."
        return self.books.read_text(encoding="utf-8").strip()
