"""Every caveat."""


def changes_meaning(code: str) -> bool:
    return code in ("disguised", "is-a-reference", "model-only", "truncated")
