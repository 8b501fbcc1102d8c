from support.gate import gate  # noqa: F401
