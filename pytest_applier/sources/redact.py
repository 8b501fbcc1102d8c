"""Keeps the credentials in a URL out of messages, reports and stored files."""

from __future__ import annotations

import re

# Up to the last `@` before the path; or, where a password holds an unescaped `/`, `?` or `#`, up to the first.
# In a quoted source line, either part may be a Jinja expression with spaces in it.
_USER = (
    r'(?<=://)(?:(?:\{\{[^{}/\n]*\}\}|[^\s/?#{"`]|\{(?!\{)){0,8192}@'
    r'|[^\s/:@\["`]+:(?!\d+(?:[/?#\s]|$))[^\s@"`]{0,256}@)'
)
_SECRET_NAME = (
    r"[\w.-]{0,40}(?:token|secret|password|passwd|signature|credential|(?:api|access)[-_]?key(?:id)?)|sig|auth"
)
_QUERY_SECRET = rf"(?i)([?&](?:{_SECRET_NAME})=)(?!\{{\{{)[^\s&#\"'`]+"


def without_credentials(text: str) -> str:
    """Drops `user:password@` from each URL in the text, and masks query values such as `token=`."""
    if "://" not in text:
        return text
    if "@" in text:
        text = re.sub(_USER, "", text)
    return re.sub(_QUERY_SECRET, r"\1***", text) if "?" in text else text
