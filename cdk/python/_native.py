"""What jsii's bindings leave undone for Python.

jsii turns a dict into a struct only where it is a keyword argument itself. In a list or a map it drops snake-case and
misspelt keys without a word, and anywhere it drops None.
"""

import collections.abc
import difflib
import functools
import inspect
import typing

import aws_cdk

_hints_of = functools.cache(typing.get_type_hints)


class _UnknownProp(Exception):
    pass


def adapt(module):
    for cls in [one for one in vars(module).values() if inspect.isclass(one) and not _fields_of(one)]:
        for name, member in list(vars(cls).items()) if cls.__module__ == module.__name__ else []:
            if isinstance(member, classmethod):
                setattr(cls, name, classmethod(_adapted(cls, member.__func__)))
            elif inspect.isfunction(member):
                setattr(cls, name, _adapted(cls, member))
    # Lets a secret be part of an f-string.
    module.SecretSource.__str__ = lambda secret: secret.to_string()


def _adapted(cls, function):
    positional = [
        name
        for name, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD
    ]

    @functools.wraps(function)
    def call(receiver, *args, **kwargs):
        given = {**dict(zip(positional[1:], args)), **kwargs}
        if len(given) < len(args) + len(kwargs):
            return function(receiver, *args, **kwargs)
        try:
            arguments = _arguments(function, given, "")
        except _UnknownProp as unknown:
            steps = [given["scope"].node.path, given["id"]] if "scope" in given and "id" in given else []
            subject = "/".join(step for step in steps if step)
            raise RuntimeError(f"{subject}{': ' if subject else ''}a {cls.__name__} has no prop {unknown}") from None
        return function(receiver, **arguments)

    return call


def _arguments(function, given, path, aliases={}):
    hints = {name: hint for name, hint in _hints_of(function).items() if name != "return"}
    arguments = {}
    for key, value in given.items():
        name, where = aliases.get(key, key), f"{path}.{key}".lstrip(".")
        if name not in hints:
            props = hints.keys() - {"scope", "id"}
            [nearest] = difflib.get_close_matches(str(key), props, n=1, cutoff=0) or [""]
            raise _UnknownProp(f"'{where}'. Did you mean '{nearest}'?")
        if name == "wait_for" and isinstance(value, dict):
            # Not a struct, because Java cannot have a field called "equals".
            value = {{"json_path": "jsonPath", "fails_on": "failsOn"}.get(k, k): v for k, v in value.items()}
        arguments[name] = None if value is None else _converted(value, hints[name], where)
    return arguments


def _converted(value, hint, path):
    choices = typing.get_args(hint) if typing.get_origin(hint) is typing.Union else (hint,)

    def inside(origin):
        return next((typing.get_args(one)[-1] for one in choices if typing.get_origin(one) is origin), typing.Any)

    struct = next((one for one in choices if _fields_of(one)), None)
    if struct and isinstance(value, struct):
        value = value._values
    if struct and isinstance(value, dict):
        # Kubernetes' own spelling too, as in a snippet copied from a manifest.
        aliases = {camel: snake for snake, camel in _fields_of(struct).items()}
        return struct(**_arguments(struct.__init__, value, path, aliases))
    if isinstance(value, dict):
        item = inside(collections.abc.Mapping)
        return {key: _converted(child, item, f"{path}.{key}") for key, child in value.items()}
    if isinstance(value, (list, tuple)):
        item = inside(collections.abc.Sequence)
        return [_converted(child, item, f"{path}[{index}]") for index, child in enumerate(value)]
    return aws_cdk.JsonNull.INSTANCE if value is None and hint is typing.Any else value


def _fields_of(struct):
    return getattr(struct, "__jsii_name_mapping__", None)
