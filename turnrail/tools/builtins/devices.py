"""device_control."""

from collections.abc import Callable, Mapping
from typing import Any

import orjson

from turnrail.core.errors import ConfigError
from turnrail.tools.arguments import schema_problem
from turnrail.tools.context import ToolContext, ToolError
from turnrail.tools.declaration import Tool, declare, tool


def device_control(devices: Mapping[str, Mapping[str, Callable[..., Any]]], *, timeout: float = 30.0) -> Tool:
    """Drives devices, each given as its actions by name. An action is a function, declared as a tool is."""
    if not devices or not all(isinstance(actions, Mapping) and actions for actions in devices.values()):
        raise ConfigError('device_control needs devices with actions, as in {"lamp": {"on": function}}.')
    registered = {
        device: {name: tool(function, name="device_control") for name, function in actions.items()}
        for device, actions in devices.items()
    }

    def action_of(args: Mapping[str, Any]) -> Tool:
        actions = registered[args["device"]]
        if (action := actions.get(args["action"])) is None:
            raise ToolError(f"{args['device']} has no such action. It has: {', '.join(actions)}.")
        given = args.get("arguments", {})
        if problem := schema_problem(action.spec, given) or action.check(given):
            raise ToolError(f"arguments: {problem}")
        return action

    async def run(args: Mapping[str, Any], context: ToolContext) -> Any:
        return await action_of(args).run(args.get("arguments", {}), context)

    lines = [
        _described(device, name, action)
        for device in registered
        for name, action in registered[device].items()
    ]
    names = dict.fromkeys(name for actions in registered.values() for name in actions)
    properties = {
        "device": {"type": "string", "enum": list(registered)},
        "action": {"type": "string", "enum": list(names)},
        "arguments": {"type": "object"},
    }
    contract = {
        "name": "device_control",
        "description": "\n".join(["Make a device do one of its actions:", *lines]),
        "parameters": {"properties": properties, "required": ["device", "action"]},
        "private": any(action.spec.private for actions in registered.values() for action in actions.values()),
        "effect": "mutating",
        "risk": "high",
        "trust": "local",
        "parallel": False,
        "timeout": timeout,
    }
    return Tool(declare(contract), run, action_of)


def _described(device: str, name: str, action: Tool) -> str:
    schema = action.spec.parameters
    arguments = f" Arguments: {orjson.dumps(schema).decode()}" if schema["properties"] else ""
    return f"{device} / {name}: {action.spec.description}{arguments}"
