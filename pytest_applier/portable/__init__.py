"""What also runs on Python 2.7, with the standard library alone: the resolver contract and what it stands on."""

from pytest_applier.portable.contract import assert_resolver_contract

__all__ = ["assert_resolver_contract"]
