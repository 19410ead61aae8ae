"""The side of operations.ts that the Python programs share."""

import json
import re
import sys
import traceback


def snake_case(name):
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)


def serve(program):
    """Calls the method that each request names, with its fields as keyword arguments."""
    for line in sys.stdin.buffer:
        request = {snake_case(name): value for name, value in json.loads(line).items()}
        try:
            reply = {"result": getattr(program, snake_case(request.pop("op")))(**request)}
        except Exception:  # noqa: BLE001 - the cell decides whether an error is a failure
            reply = {"error": traceback.format_exc(limit=-2)}
        print(json.dumps(reply), flush=True)


def received(partition, offset, key, value, headers):
    return {
        "partition": partition,
        "offset": offset,
        "key": key.decode(),
        "value": value.decode(),
        "headers": {name: text.decode() for name, text in headers or []},
    }
