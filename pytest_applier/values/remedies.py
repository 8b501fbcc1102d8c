"""Helps as data: the reason of a finding that one small edit mends, where no other reason says which."""

from __future__ import annotations

from enum import Enum


class Remedy(Enum):
    UNQUOTE = "the scalar or expression has to lose its quotes"
    QUOTE_RENDERED = "this value of a template file has to stand in quotes, expressions and all"
    QUOTE_LOWER_CASE = "the boolean has to be text in lower case"
    QUOTE_PAST_HASH = "the value of a host's line goes on after the `#`, and needs quotes"
    DOUBLE_BACKSLASHES = "each backslash that is not an escape of a parameter file has to be doubled"
    END_WITH = "the expression has to end with the filter `wanted`"
    CONVERT_FIRST = "the filter `wanted` has to come before the one that serialises the value"
    DROP_FILTER = "the filter `wanted` has to go"
    PARSE_VARIABLE = "the variable `wanted` has to go through `from_yaml`"
    KEEP_LOOKUP_TEXT = "the `template` lookup needs `convert_data=false`"
    JOIN_VARIABLE = "the placeholder of `wanted` has to leave its quoted text, and be joined to it with `~`"
    TEXT_PARAMETER = "the parameter `wanted` has to be written `${NAME}`"
    TYPED_PARAMETER = "the parameter `wanted` has to be written `${{NAME}}`"
    HIDE_PARAMETER = "Jinja has to leave `${{NAME}}` alone"
    HIDE_GO_ACTION = "Jinja has to leave a Go template's placeholder alone"
    HIDE_SHELL_LENGTH = "Jinja has to leave the shell's `${#` alone"
    HIDE_FROM_HELM = "Helm has to leave the placeholder `wanted` alone"
    API_VERSION = "the object has to say the API version `wanted`, in which it means the same"
    MODULE = "the task has to use the module `wanted`"
