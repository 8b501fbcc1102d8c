"""Warnings about Secrets and service accounts."""

from __future__ import annotations

import binascii
import re
from collections.abc import Iterator

from pytest_applier.cluster.fake.warnings.shared import about_entries
from pytest_applier.cluster.rules.cursor import At

_PEM_BLOCK = rb"(?m)^-----BEGIN ([^\n]*)-----[ \t\r]*\n(?:[^-]|-(?!----))*^-----END \1-----[ \t\r]*$"
_MOUNTABLE = "kubernetes.io/enforce-mountable-secrets"


def _pem_types(encoded: At) -> list[bytes]:
    return re.findall(_PEM_BLOCK, binascii.a2b_base64(encoded.value or ""))


def secret(new: At, old: At) -> Iterator[str]:
    """The server goes on to parse both, and to compare the key with the certificate."""
    if new["type"].value != "kubernetes.io/tls":
        return
    certificates, keys = (_pem_types(new["data"][name]) for name in ("tls.crt", "tls.key"))
    if not certificates:
        yield "tls: failed to find any PEM data in certificate input"
    elif len(certificates) == 1 and certificates[0].endswith(b"PRIVATE KEY"):
        problem = "failed to find certificate PEM data in certificate input, but did find a private key"
        yield f"tls: {problem}; PEM inputs may have been switched"
    elif not keys:
        yield "tls: failed to find any PEM data in key input"
    elif keys == [b"CERTIFICATE"]:
        yield "tls: found a certificate rather than a key in the PEM for the private key"


def service_account(new: At, old: At) -> Iterator[str]:
    if not old["metadata"]["annotations"][_MOUNTABLE].given:
        advice = "deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets"
        yield from about_entries(new["metadata"]["annotations"], {_MOUNTABLE: advice})
