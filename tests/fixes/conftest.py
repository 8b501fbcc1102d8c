from support.fixing import fix  # noqa: F401
from support.gate import gate  # noqa: F401
