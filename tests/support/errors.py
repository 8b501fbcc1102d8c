"""For a call that must raise an `ApplierError`."""

import pytest

from pytest_applier.values.findings import ApplierError


def error_of(function, *arguments, **keywords):
    with pytest.raises(ApplierError) as raised:
        function(*arguments, **keywords)
    return raised.value


def finding_of(function, *arguments, **keywords):
    return error_of(function, *arguments, **keywords).finding
