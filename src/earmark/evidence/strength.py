"""A likelihood ratio in words."""

# Steps of ten in the ratio, as forensic verbal scales commonly use. Below 2 it says nothing.
_SCALE = (
    (4.0, "very strong"),
    (3.0, "strong"),
    (2.0, "moderately strong"),
    (1.0, "moderate"),
    (0.3, "weak"),
)


def strength(log10_lr: float) -> str:
    """Return how strongly the ratio supports the proposition it favours, or "no"."""
    return next((words for least, words in _SCALE if abs(log10_lr) >= least), "no")


def in_words(log10_lr: float, if_true: str, if_false: str) -> str:
    """Return a sentence that weighs two propositions, each given as a clause."""
    if strength(log10_lr) == "no":
        return f"The findings are about as probable if {if_true} as if {if_false}."
    favoured, other = (if_true, if_false) if log10_lr > 0 else (if_false, if_true)
    times = float(f"{10 ** abs(log10_lr):.2g}")
    return (
        f"The findings are about {times:,.0f} times more probable if {favoured} than if {other}: "
        f"{strength(log10_lr)} support."
    )
