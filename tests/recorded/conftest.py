from support.gate import gate  # noqa: F401
from support.real_ansible import project  # noqa: F401
