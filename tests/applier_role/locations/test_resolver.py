import os
import random

import pytest

from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.unknown import unknown

from support.errors import error_of
from support.sources import ASKED_AT, TEMPLATE, sources_in, typed, with_credentials, write


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "Ann's work (2), [old]" / "repo"
    write(folder, "files/settings.yml", "inventory/hosts")
    return folder


@pytest.fixture
def sources(checkout):
    return sources_in(checkout)


def names(sources, source, **options):
    return [os.path.basename(document.name) for document in sources.read(source, **options)]


@pytest.mark.parametrize("key", ["template", "file", "jinja"])
@pytest.mark.parametrize("form", ["files/settings.yml", "{}/inventory/../files/settings.yml"])
def test_a_file_wherever_the_checkout_lies(sources, checkout, key, form):
    source = getattr(sources, key)(typed(form.format(checkout)))
    assert (source.kind, source.location) == ("file", str(checkout / "files/settings.yml"))
    assert sources.read(source) == [(source.location, TEMPLATE)]


@pytest.mark.parametrize(
    ("text", "namespace"),
    [("db", ""), ("template/db", ""), ("templates/db", ""), ("openshift//db", "openshift"), ("ci/template/db", "ci")],
)
def test_each_spelling_of_a_template_on_the_cluster(sources, text, namespace):
    source = sources.template(typed(text))
    assert (source.kind, source.location, source.namespace, source.name) == ("cluster", text, namespace, "db")


def test_a_path_that_exists_wins_over_a_name(sources):
    assert sources.template(typed("files")).kind == "directory"


@pytest.mark.parametrize(
    ("key", "text", "said", "help"),
    [
        (
            "template",
            "files/setings.yml",
            "no such file: `files/setings.yml`; `settings.yml` is beside it",
            "write `settings.yml`",
        ),
        ("file", "files/Settings.YML", "`settings.yml` is beside it, and differs only in case", "write `settings.yml`"),
        ("jinja", "files/settings.j2", "`settings.yml` is beside it", "write `settings.yml`"),
        ("template", "files/settings", "`settings.yml` is beside it", "write `settings.yml`"),
        ("parameter_files", "file/settings.yml", "there is no folder `file`; `files` is beside it", "write `files`"),
        ("file", "files/settings.yml/x", "`files/settings.yml` is not a folder", "correct"),
        ("template", "absent.yml", "no such file: `absent.yml`", "correct the path"),
        ("template", "openshift//db.json", "no such file", "correct the path"),
        ("template", "a/b/c", "no such file: `a/b/c`", "correct the path"),
        ("template", "openshift/db", "takes `openshift` for a resource type", "write `openshift//db`"),
        ("template", "openshift//", "no Template on a cluster can be named", "NAMESPACE//NAME"),
        ("template", "openshift//My_DB", "no Template on a cluster can be named", "lower-case"),
        ("template", "files/settings.yml\n", "a line break at one end", "remove it"),
        ("template", "~/t.yml", "the role does not expand `~/t.yml`", "inventory_dir"),
        ("template", "file://{}/files/settings.yml", "is a `file://` URL", "remove `file://`"),
        ("file", "file:///absent.yml", "is a `file://` URL", "remove `file://`"),
        ("template", "htps://git.example/t.yml", "only addresses that start `http://` or `https://`", "correct"),
        ("file", "openshift//db", "`file` takes only a path or a URL", "use `template`"),
        ("file", "files/*.json", "no such file", "correct the path"),
        ("jinja", "files", "`files` is a folder", "name one file"),
        ("parameter_files", "https://git.example/p", "`params` must be a local file or folder", "params_from_vars"),
    ],
)
def test_what_is_really_wrong(sources, checkout, key, text, said, help):
    failure = error_of(getattr(sources, key), typed(text.format(checkout)))
    finding = failure.finding
    assert (finding.code, finding.severity, finding.location) == ("bad-source", "error", ASKED_AT)
    assert said in finding.message
    assert help in finding.help
    assert failure.__cause__ is None


def test_a_neighbour_is_found_in_a_large_folder(sources, checkout):
    write(checkout, *(f"files/{letter}{number}" for letter in "az" for number in range(150)))
    assert "`settings.yml` is beside it" in error_of(sources.file, typed("files/Setings.yml")).finding.message


def test_a_dangling_link(sources, checkout):
    (checkout / "t.yml").symlink_to("absent")
    assert "is a link to nothing" in error_of(sources.file, typed("t.yml")).finding.message


@pytest.mark.parametrize(
    ("key", "name", "said"),
    [
        ("template", "my files/t.yml", "has a space in it"),
        ("file", "my files/t.yml", "has a space in it"),
        ("template", "t(1).yml", "has `(` in it, which the shell acts on"),
        ("file", "ann's.yml", "has an unclosed quote"),
        ("file", "a,b.yml", "takes it for a list of files"),
    ],
)
def test_a_name_that_breaks_the_command_line(sources, checkout, key, name, said):
    write(checkout, name)
    for text in (name, str(checkout / name)):
        assert said in error_of(getattr(sources, key), typed(text)).finding.message


def test_names_that_no_command_line_breaks(sources, checkout):
    write(checkout, "my files/t.j2", "t(1).yml", "café.yml")
    assert sources.jinja(typed("my files/t.j2")).kind == "file"
    assert len(sources.parameter_files(typed("my files/t.j2"))) == 1
    for text in ("t(1).yml", "'my files/t.j2'", "files/settings.yml\n", "café.yml"):
        assert sources.file(typed(text)).kind == "file"
    assert sources.template(typed("café.yml")).kind == "file"


@pytest.mark.parametrize("text", ["~/t.yml", "$HOME/t.yml", "files -R"])
def test_what_only_the_real_run_knows_is_not_verified(sources, text):
    assert error_of(sources.file, typed(text)).finding.code == "not-verified"


def test_folders_patterns_and_lists(sources, checkout):
    write(checkout, *(f"d/{name}" for name in ("a.yml", "B.yaml", ".c.json", "d.YML", "a.yml~", "b/z.yml", "b.yml")))
    assert names(sources, sources.file(typed("d"))) == [".c.json", "B.yaml", "a.yml", "b.yml"]
    assert names(sources, sources.file(typed("d/")), recursive=True) == [".c.json", "B.yaml", "a.yml", "z.yml", "b.yml"]
    assert names(sources, sources.file(typed(f"{checkout}/d/*.yml"))) == ["a.yml", "b.yml"]
    assert names(sources, sources.file(typed("d/a.yml~,files"))) == ["a.yml~", "settings.yml"]
    parameter_files = [os.path.basename(document.name) for document in sources.parameter_files(typed("d"))]
    assert parameter_files == ["B.yaml", "a.yml", "a.yml~", "b.yml", "d.YML"]


def test_a_folder_with_nothing_to_read(sources, checkout):
    write(checkout, "d/sub/t.yml")
    finding = error_of(sources.read, sources.file(typed("d"))).finding
    assert finding.message == "`d` has no `.json`, `.yaml` or `.yml` file for `oc` to read"
    assert "--recursive" in finding.help
    assert sources.parameter_files(typed("d")) == []


def test_dots_after_a_link_go_where_the_system_takes_them(sources, checkout):
    write(checkout, "shared/inventory/hosts", "shared/files/settings.yml", text="shared")
    (checkout / "link").symlink_to("shared/inventory")
    assert sources.read(sources.file(typed("link/../files/settings.yml")))[0].text == "shared"


def test_nothing_outside_the_project_is_read_or_listed(sources, checkout):
    write(checkout.parent, "private/key.yml")
    (checkout / "files/link.yml").symlink_to(checkout.parent / "private/key.yml")
    for text in ("../private/key.yml", "../private", "../private/*", "files"):
        finding = error_of(lambda text: sources.read(sources.file(typed(text))), text).finding
        assert "is outside the project" in finding.message
    assert "key.yml" not in error_of(sources.file, typed("../private/kay.yml")).finding.message


def test_urls(sources, applier_http):
    url = applier_http.redirect("t.j2", applier_http.serve("t.yml", TEMPLATE, headers={"Content-Type": "text/html"}))
    for resolve in (sources.template, sources.file, sources.jinja):
        source = resolve(typed(url))
        assert (source.kind, source.location, sources.read(source)) == ("url", url, [(url, TEMPLATE)])
    assert sources.patch(typed(url)).text == TEMPLATE
    assert len(applier_http.requests) == 2


def test_a_web_page(sources, applier_http):
    url = applier_http.page("team/repo/-/blob/main/t.yml")
    for resolve in (sources.template, sources.file):
        finding = error_of(resolve, typed(url)).finding
        assert finding.message == f"`{url}` is a web page; its raw address is `{url.replace('blob', 'raw')}`"
    assert "raw file" in error_of(sources.file, typed(applier_http.page("login"))).finding.help


def test_an_ampersand_breaks_only_a_template(sources, applier_http):
    url = applier_http.serve("t.yml", TEMPLATE)
    assert sources.template(typed(url + "?ref=1")).kind == "url"
    assert sources.file(typed(url + "?ref=1&raw=1")).kind == "url"
    assert "which the shell acts on" in error_of(sources.template, typed(url + "?ref=1&raw=1")).finding.message


def test_credentials_in_a_url_work_only_on_python_2(checkout, applier_http):
    url = applier_http.serve("t.yml", TEMPLATE)
    where = typed(with_credentials(url))
    assert sources_in(checkout, "role=v2.1.2,ansible=2.9,python=2.7").template(where).location == url
    assert sources_in(checkout).file(where).location == url
    finding = error_of(sources_in(checkout).template, where).finding
    assert finding.message.startswith(f"`{url}` has credentials in it")


OLD = "ansible=2.7,role="


@pytest.mark.parametrize(
    ("toolchain", "form", "cause", "said"),
    [
        (OLD + "v2.0.7,python=2.7", "openshift//db", OSError, "role v2.0.7 on Python 2.7 crashes with `IOError`"),
        (OLD + "v2.0.7,python=2.7", "files/setings.yml", OSError, "`settings.yml` is beside it"),
        (OLD + "v2.0.7,python=3", "{url}/gone.yml", OSError, "answers 404"),
        (OLD + "v2.0.7,python=2.7", "{url}/gone.yml", type(None), "answers 404"),
        (OLD + "v2.0.6,python=3", "{url}/t.yml", type(None), "a function that only Python 2 has"),
        (OLD + "v2.0.1,python=2.7", "{url}/moved.yml", type(None), "redirects, so role v2.0.1"),
        (OLD + "v2.0.3,python=2.7", "./files", type(None), "takes the folder `./files` for a Template"),
        ("", "{url}/a b.yml", Exception, "has a space in it: role v3.0.4 on Python 3 crashes with `InvalidURL`"),
        ("", "{url}x/t.yml", Exception, "has a malformed host or port"),
        ("", "{url}/café.yml", type(None), "has characters outside ASCII"),
    ],
)
def test_where_a_release_misjudges(checkout, applier_http, toolchain, form, cause, said):
    applier_http.redirect("moved.yml", applier_http.serve("t.yml", TEMPLATE))
    failure = error_of(sources_in(checkout, toolchain).template, typed(form.format(url=applier_http.url)))
    assert failure.finding.code == "bad-source"
    assert said in failure.finding.message
    assert isinstance(failure.__cause__, cause)


@pytest.mark.parametrize(
    "toolchain", ["v2.0.0,python=2.7", "v2.0.6,python=2.7", "v2.0.7,python=3", "v2.0.8,python=2.7"]
)
def test_on_any_release_no_answer_is_not_verified_and_a_name_is_a_name(checkout, applier_http, toolchain):
    sources = sources_in(checkout, OLD + toolchain)
    assert error_of(sources.template, typed(applier_http.refuse("t.yml"))).finding.code == "not-verified"
    assert sources.template(typed("openshift//db")).kind == "cluster"


def test_parameter_files_before_they_were_quoted(checkout):
    write(checkout, "params/my app")
    finding = error_of(sources_in(checkout, OLD + "v2.0.3").parameter_files, typed("params")).finding
    assert finding.message.startswith("`params/my app` has a space in it")
    assert len(sources_in(checkout, OLD + "v2.0.3").parameter_files(typed("files"))) == 1
    assert len(sources_in(checkout, OLD + "v2.0.4").parameter_files(typed("params"))) == 1


def test_jinja_before_it_could_be_remote(checkout, applier_http):
    write(checkout, "templates/t.j2")
    sources = sources_in(checkout, "role=v2.1.0,ansible=2.9")
    assert "use role v2.1.1" in error_of(sources.jinja, typed(applier_http.serve("t.j2", ""))).finding.help
    assert sources.jinja(typed("t.j2")).location == str(checkout / "templates/t.j2")


def test_an_unknown_location_gives_its_reason_and_no_request(sources, applier_http):
    reason = unverified("`token` is a vault value", ASKED_AT)
    part = unknown(reason)
    assert error_of(sources.template, part.becomes(f"{applier_http.url}/{part.value}")).finding == reason
    assert applier_http.requests == []


@pytest.mark.parametrize("value", [None, 5, ["a.yml"], {"a": 1}, " "])
def test_a_location_that_is_not_text(sources, value):
    assert error_of(sources.file, typed(value)).finding.code == "bad-item"


@pytest.mark.parametrize("toolchain", ["", OLD + "v2.0.7,python=2.7", OLD + "v2.0.0,python=2.7"])
def test_any_text_gives_a_source_or_a_located_finding(checkout, toolchain):
    generator = random.Random(5)
    sources = sources_in(checkout, toolchain, offline=True)
    pieces = [*"/.,*[]:@ \n'\"\\$~#?=-\0é\ud800", "..", "//", "http://", "file://", "files", "settings.yml", "x" * 300]
    for _ in range(200):
        where = typed("".join(generator.choices(pieces, k=generator.randint(1, 5))))
        for resolve in (sources.template, sources.file, sources.jinja, sources.patch, sources.parameter_files):
            try:
                resolve(where)
            except ApplierError as failure:
                finding = failure.finding
            else:
                continue
            assert finding.location == ASKED_AT, where
