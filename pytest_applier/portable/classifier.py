"""Tells a file from a URL from a Template on the cluster, by the role's rule."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

# `urlopen("openshift//name")` raises the first on Python 2, and the second on Python 3.
NOT_A_URL = (IOError, ValueError)


def classify(location, urlopen, exists=os.path.exists, handled=NOT_A_URL):
    # type: (str, Callable[[str], Any], Callable[[str], bool], tuple[type[Exception], ...]) -> str
    """Returns "file" (folders too), "url" or "cluster". Whatever `urlopen` raises beyond `handled` gets out."""
    if exists(location):
        return "file"
    try:
        response = urlopen(location)
    except handled:
        return "cluster"
    try:
        return "url" if response.getcode() == 200 else "cluster"
    finally:
        response.close()
