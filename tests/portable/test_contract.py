import contextlib
import functools
import os
import sys
import urllib

import pytest

from pytest_applier import portable
from pytest_applier.portable import assert_resolver_contract
from pytest_applier.portable.classifier import classify

if sys.version_info[0] >= 3:
    import urllib.request as library
    from urllib.request import OpenerDirector as Opener
    from urllib.request import urlopen
else:
    import urllib as library
    from urllib import URLopener as Opener
    from urllib import urlopen

NAMES = ["openshift//name", "bare name", "missing path"]


def resolver_catching(caught, opener=urlopen):
    def resolver(location):
        if os.path.exists(location):
            return "file"
        try:
            with contextlib.closing(opener(location)) as response:
                return "url" if response.getcode() == 200 else "cluster"
        except caught:
            return "cluster"

    return resolver


sound = resolver_catching((IOError, ValueError))


def faults(resolver, **options):
    """The table's rows, as {(form, Python): what happened}."""
    with pytest.raises(AssertionError) as caught:
        assert_resolver_contract(resolver, **options)
    lines = str(caught.value).splitlines()
    assert lines[1].split() == ["form", "Python", "what", "happened"]
    return {(line[:22].strip(), line[22:30].strip()): line[30:] for line in lines[2:]}


def test_a_sound_resolver_passes_after_every_form_on_both_pythons():
    tried = []
    portable.assert_resolver_contract(lambda location: tried.append(location) or sound(location))
    assert (len(tried), len(set(tried))) == (18, 9)


def test_our_own_classifier_passes():
    assert_resolver_contract(functools.partial(classify, urlopen=urlopen))


def test_catching_only_value_error_fails_anywhere():
    found = faults(resolver_catching(ValueError))
    on_python2 = [(form, "2.7") for form in NAMES + ["refused connection"]]
    assert set(found) == set(on_python2 + [("404", "3"), ("refused connection", "3")])
    assert found["openshift//name", "2.7"].startswith("raised IOError")
    assert found["404", "3"].startswith("raised IOError (HTTPError)")


def test_catching_only_io_error_fails_anywhere():
    found = faults(resolver_catching(IOError))
    assert set(found) == {(form, "3") for form in NAMES}
    assert found["bare name", "3"].startswith("raised ValueError: unknown url type")


def test_python_picks_one():
    assert_resolver_contract(resolver_catching(IOError), python="2.7")
    assert {python for _, python in faults(resolver_catching(ValueError), python="3")} == {"3"}
    with pytest.raises(ValueError, match="`python` is"):
        assert_resolver_contract(sound, python="2")


def test_a_404_is_no_working_url():
    def trusts_any_answer(location):
        if os.path.exists(location):
            return "file"
        try:
            urlopen(location).close()
        except (IOError, ValueError):
            return "cluster"
        return "url"

    assert faults(trusts_any_answer) == {("404", "2.7"): 'answered "url", not "cluster"'}


def test_judging_by_the_scheme_alone_fails():
    found = faults(lambda location: "url" if "://" in location else sound(location), python="3")
    assert set(found) == {("404", "3"), ("refused connection", "3")}


def test_overlooking_folders_fails():
    found = faults(lambda location: "cluster" if os.path.isdir(location) else sound(location), python="3")
    assert found == {("directory", "3"): 'answered "cluster", not "file"'}


def test_a_function_that_only_python2_has():
    resolver = resolver_catching(Exception, lambda location: urllib.urlopen(location))
    assert_resolver_contract(resolver, python="2.7")
    if sys.version_info[0] >= 3:
        assert set(faults(resolver)) == {("working URL", "3"), ("redirect", "3")}


def imported_inside(location):
    try:
        from urllib import urlopen as opener
    except ImportError:
        from urllib.request import urlopen as opener
    return opener(location)


@pytest.mark.parametrize(
    "opener",
    [imported_inside, lambda location: library.urlopen(location), functools.partial(urlopen, data=None)],
    ids=["inside the function", "as an attribute", "held by a partial"],
)
def test_however_urlopen_was_imported(opener):
    assert ("openshift//name", "2.7") in faults(resolver_catching(ValueError, opener))
    assert ("openshift//name", "3") in faults(resolver_catching(IOError, opener))


def test_the_roles_mapping_is_an_answer():
    def as_the_role(location):
        kind = sound(location)
        return {"local_path": kind == "file", "oc_option_f": "" if kind == "cluster" else " -f", "oc_path": location}

    assert_resolver_contract(as_the_role)
    assert ("working URL", "3") in faults(lambda location: dict(as_the_role(location), oc_option_f=""))


def test_any_other_answer_is_named():
    assert faults(lambda location: None)["file", "3"].startswith("returned None, which is not")


def test_nothing_stays_patched_even_after_an_interrupt():
    def interrupted(location):
        raise KeyboardInterrupt

    def state():
        return vars(Opener)["open"], library.urlopen, hasattr(urllib, "urlopen"), dict(os.environ)

    before = state()
    with pytest.raises(KeyboardInterrupt):
        assert_resolver_contract(interrupted)
    assert state() == before
    faults(resolver_catching(ValueError))
    assert state() == before
