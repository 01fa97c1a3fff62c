"""The code that the `test` tool tests."""


def discounted(cents: int, percent: int) -> int:
    """The price after a discount, rounded in the customer's favour."""
    return cents * (100 - percent) // 100
