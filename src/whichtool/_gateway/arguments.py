"""Checking a call's arguments against the tool's schema, before anything is sent."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from whichtool._gateway.wire import Json, compact, tool_error

_FAULTS_SHOWN = 5
_LONGEST_FAULT = 300


class ArgumentChecker:
    """Refuses only what the schema clearly refuses. The server has the last word."""

    def __init__(self, schema: Json) -> None:
        self._schema = schema
        dialect = validators.validator_for(schema, default=Draft202012Validator)
        # An empty registry, so that a `$ref` is never fetched.
        self._validator = _lenient(dialect)(schema, registry=Registry())

    def faults(self, arguments: Json) -> list[str]:
        try:
            errors = list(islice(self._validator.iter_errors(arguments), _FAULTS_SHOWN))
        except Exception:  # a schema can be broken in any way; its tool may work all the same
            return []
        return [_describe(error) for error in errors]

    def refusal(self, name: str, faults: list[str]) -> Json:
        return tool_error(
            f"Bad arguments for {name}: {'; '.join(faults)}.\n"
            f"Its input schema: {compact(self._schema)}"
        )


@cache
def _lenient(dialect: Any) -> Any:
    # Patterns are JavaScript's, which Python reads differently, and a bad one can run for hours.
    return validators.extend(dialect, {"pattern": None, "required": _required})  # type: ignore[no-untyped-call]


def _required(validator: Any, names: Any, instance: Any, schema: Json) -> Iterator[ValidationError]:
    """Servers built on Zod list an argument as required although they fill in its default."""
    if isinstance(instance, dict) and isinstance(names, list):
        for name in names:
            own = schema.get("properties", {}).get(name)
            if name not in instance and not (isinstance(own, dict) and "default" in own):
                yield ValidationError(f"{name!r} is required")


def _describe(error: ValidationError) -> str:
    message, half = error.message, _LONGEST_FAULT // 2
    if len(message) > _LONGEST_FAULT:  # it quotes the value, which may be megabytes
        message = f"{message[:half]}...{message[-half:]}"
    return f"{error.json_path.removeprefix('$.')}: {message}" if error.path else message
