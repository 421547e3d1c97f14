"""Checks closures.py."""

# ruff: noqa: ANN001, ANN201
# mypy: ignore-errors

import pytest

NO_FUNCTION = "It must return a function. Write `return inner`, with no () after the name."


def test_make_labeller(yours):
    model, user = yours.make_labeller("model"), yours.make_labeller("user")
    assert callable(model), NO_FUNCTION
    assert user("Hi.") == "user: Hi.", "Put the label, a colon and a space before the text."
    assert model("Hello.") == "model: Hello.", "Each function must keep its own label."


def test_make_meter(yours):
    meter = yours.make_meter()
    assert callable(meter), NO_FUNCTION
    try:
        assert meter(5) == 5, "The first call must return the number that it was given."
    except UnboundLocalError:
        pytest.fail("To assign to a variable of the outer function, first declare it `nonlocal`.")
    assert meter(2) == 7, "The total must last from one call to the next."
    assert yours.make_meter()(1) == 1, "A new meter must start at 0."
    assert meter(0) == 7, "Each meter needs a total of its own. A global is shared by all."


def test_make_greeters(yours):
    greeters = yours.make_greeters(["Ada", "Bo", "Cy"])
    assert isinstance(greeters, list), "It must return a list of functions."
    assert all(map(callable, greeters)), "The list must hold functions, and not their results."
    said = [greet() for greet in greeters]
    assert said != ["Hello, Cy."] * 3, (
        "Every function greets the last name. They share the loop's one variable, and read it "
        "after the loop has ended. Give each function a variable of its own."
    )
    assert said == ["Hello, Ada.", "Hello, Bo.", "Hello, Cy."], "Greet each name, in order."
