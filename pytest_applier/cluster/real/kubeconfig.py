"""Reads one context of a kubeconfig, with the official client's support for tokens and credential plugins."""

from __future__ import annotations

import importlib
import os
import shutil
import ssl
import urllib.request
from typing import Any
from urllib.parse import quote, urlsplit

import yaml

from pytest_applier.cluster.real.connection import Endpoint
from pytest_applier.cluster.workspace import Workspace, cannot_use
from pytest_applier.values.findings import nearest


def users_kubeconfig() -> str:
    return os.environ.get("KUBECONFIG") or os.path.expanduser(os.path.join("~", ".kube", "config"))


def read_context(paths: str, name: str, workspace: Workspace) -> tuple[Endpoint, str]:
    """Its server and its namespace. `paths` is a list as in `KUBECONFIG`; no file is written."""
    client, config = _library("client"), _library("config")
    configuration = client.Configuration(host="")  # or a cluster with no `server` would mean localhost
    configuration.proxy = None
    try:
        contexts = _entries(paths, "context")
        if name not in contexts:
            guess = nearest(name, contexts)
            help = f"use `context:{guess}`" if guess else "`kubectl config get-contexts` lists them"
            raise cannot_use(f"`{paths}` has no context named `{name}`", help)
        config.load_kube_config(paths, name, configuration, persist_config=False, temp_file_path=workspace.folder)
        user = _entries(paths, "user").get(contexts[name].get("user")) or {}
        endpoint = _endpoint(configuration)._replace(impersonation=_impersonation(user))
        if not endpoint.authorization() and not configuration.cert_file:
            _refuse_failed_plugin(user, name)
        return endpoint, contexts[name].get("namespace") or "default"
    except (config.ConfigException, OSError) as failure:
        raise cannot_use(f"cannot use the context `{name}` of `{paths}`: {failure}") from None
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        # The parser's own words would quote the file, credentials included.
        raise cannot_use(f"`{paths}` is not a valid kubeconfig", "`kubectl config view` says what is wrong") from None


def _library(module: str) -> Any:
    """Slow to import, and typed only in part, and only in some releases."""
    return importlib.import_module(f"kubernetes.{module}")


def _entries(paths: str, sort: str) -> dict[str, Any]:
    """Contexts or users, by name. The client's own list fails where no context is current."""
    merged = _library("config.kube_config").KubeConfigMerger(paths).config
    entries = (merged.value.get(f"{sort}s") or []) if merged is not None else []
    return {entry["name"]: getattr(entry, "value", entry).get(sort) for entry in entries}


def _impersonation(user: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """The client ignores these, and would act with the rights of the user who logs in."""
    headers = [("Impersonate-User", user.get("as")), ("Impersonate-Uid", user.get("as-uid"))]
    groups, extras = user.get("as-groups") or [], user.get("as-user-extra") or {}
    if not all(isinstance(values, list) for values in (groups, *extras.values())):
        raise TypeError("as-groups")
    headers += [("Impersonate-Group", group) for group in groups]
    headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for key in extras for value in extras[key]]
    if not all(str(value).isprintable() for _, value in headers):
        raise ValueError("as")
    # `http.client` sends text as Latin-1, and the server reads UTF-8.
    return tuple((name, str(value).encode().decode("latin-1")) for name, value in headers if value)


def _refuse_failed_plugin(user: dict[str, Any], context: str) -> None:
    """The client only logs this, and goes on without credentials."""
    if plugin := user.get("exec"):
        command = str(plugin.get("command"))
        is_missing = os.sep not in command and shutil.which(command) is None
        problem = "is not installed" if is_missing else "gave no credentials"
        help = plugin.get("installHint") if is_missing else f"`kubectl --context {context} version` shows why"
        message = f"the credential plugin `{command}` of the context `{context}` {problem}"
        raise cannot_use(message, " ".join(str(help or "install it, or put it on `PATH`").split()))
    if provider := user.get("auth-provider"):
        message = f"the `{provider.get('name')}` provider of the context `{context}` gave no credentials"
        raise cannot_use(message, "log in again")


def _endpoint(configuration: Any) -> Endpoint:
    address = urlsplit(configuration.host)
    if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
        raise ValueError(address.scheme)
    tls = None
    if address.scheme == "https":
        tls = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # as kubectl: many clusters' certificates lack key identifiers
        if not configuration.verify_ssl:
            tls.check_hostname = False
            tls.verify_mode = ssl.CERT_NONE
        if configuration.cert_file:
            tls.load_cert_chain(configuration.cert_file, configuration.key_file)

    def authorization() -> str | None:
        return next((str(setting["value"]) for setting in configuration.auth_settings().values()), None)

    direct = address.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(address.hostname)
    proxy = configuration.proxy or (None if direct else urllib.request.getproxies().get(address.scheme))
    return Endpoint(configuration.host, tls, authorization, getattr(configuration, "tls_server_name", None), proxy)
