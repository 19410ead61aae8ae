"""Sends each operation of the OpenAPI file valid and invalid requests, which Schemathesis generates.

Usage: fuzz.py URL CASES SEED PATHS. PATHS is a regular expression.
It prints one line of JSON for each operation.

Generated names would never be those of a topic or a group, and every request would end at a 404. So most
cases get the names that fuzz.test.ts has created, and what an operation has changed is undone after it.
"""

import contextlib
import json
import random
import sys
from collections import Counter

import hypothesis
import requests
import schemathesis
from schemathesis.checks import content_type_conformance, not_a_server_error, response_schema_conformance
from schemathesis.core.failures import FailureGroup

URL, CASES, SEED, PATHS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]

TOPICS = ["orders", "orders", "orders", "prices", "empty", "__consumer_offsets"]
GROUPS = ["billing", "a/../b %"]
SUBJECTS = ["orders-value", "proto", "anything"]
REAL_VALUES = {
    "topic": TOPICS,
    "group": GROUPS,
    "subject": SUBJECTS,
    "keySubject": SUBJECTS,
    "version": [1],
    "keyVersion": [1],
    "partition": [0, 1],
    "offset": [0, 2],
}

CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]

session = requests.Session()
session.trust_env = False


def with_real_values(value, chance):
    if isinstance(value, list):
        return [with_real_values(each, chance) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        key: chance.choice(REAL_VALUES[key])
        if key in REAL_VALUES and chance.random() < 0.8
        else with_real_values(each, chance)
        for key, each in value.items()
    }


def generate(operation):
    """Collects the cases first, so that the broker's changing state cannot confuse Hypothesis."""
    cases = []
    for mode, count in [("positive", CASES), ("negative", CASES // 2)]:

        @hypothesis.seed(SEED)
        @hypothesis.settings(
            max_examples=count,
            database=None,
            deadline=None,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(schemathesis.GenerationMode(mode)))
        def collect(case):
            cases.append(case)

        if mode == "positive":
            collect()
        elif operation.path_parameters or operation.query or operation.body:
            # An operation whose only input is a string in its path has no invalid cases.
            with contextlib.suppress(hypothesis.errors.Unsatisfiable):
                collect()
    return cases


def fuzz(operation):
    chance = random.Random(f"{SEED} {operation.label}")
    is_stream = "application/json" not in operation.definition.raw["responses"]["200"]["content"]
    is_wait = '"timeoutMs"' in json.dumps(operation.definition.raw.get("requestBody"))
    statuses, failures = Counter(), []
    for case in generate(operation):
        case.path_parameters = with_real_values(case.path_parameters, chance)
        case.query = with_real_values(case.query, chance)
        case.body = with_real_values(case.body, chance)
        # A wait is meant to last as long as it is told to.
        if is_wait and isinstance(case.body, dict):
            case.body["timeoutMs"] = 1
        try:
            response = call(case, is_stream)
            statuses[response.status_code] += 1
            if not (is_stream and response.status_code == 200):
                case.validate_response(response, checks=CHECKS)
        except (FailureGroup, requests.RequestException) as failure:
            failures.append(f"{failure}\n{getattr(failure, 'exceptions', '')}\n{case.as_curl_command()}"[:3000])
    return {"operation": operation.label, "statuses": statuses, "failures": failures[:3]}


def call(case, is_stream):
    if not is_stream:
        return case.call(session=session, timeout=30, allow_redirects=False)
    # A stream that has nothing to tell would last until the timeout, so only its status is awaited.
    with session.request(**case.as_transport_kwargs(), stream=True, timeout=30) as response:
        if response.status_code == 200:
            return response
        return schemathesis.Response.from_requests(response, verify=False)


def post(path, body=None):
    response = session.post(URL + path, json=body)
    assert response.ok, response.text
    return response.json()


schema = schemathesis.openapi.from_dict(session.get(f"{URL}/api/openapi.json").json())
schema.config.update(base_url=URL)
for result in schema.include(path_regex=PATHS).get_all_operations():
    operation = result.ok()
    snapshot = post("/api/snapshots")["id"]
    if operation.path.startswith("/api/snapshots"):
        REAL_VALUES["id"] = [post("/api/snapshots")["id"]]
    elif operation.path.startswith("/api/faults"):
        REAL_VALUES["id"] = [post("/api/faults", {"api": "DeleteGroups", "delayMs": 1})["id"]]
    else:
        REAL_VALUES["id"] = [1, 2]
    print(json.dumps(fuzz(operation)), flush=True)
    if operation.method.upper() != "GET":
        post(f"/api/snapshots/{snapshot}/restore")
    session.delete(f"{URL}/api/snapshots/{snapshot}").raise_for_status()
