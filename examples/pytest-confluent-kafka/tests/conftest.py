"""Starts Ottla for each test, and drives its test kit through the routes of http-kit.md."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Thread
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
import shipping


class Broker:
    """Options have the names that they have in the routes' bodies, such as timeoutMs."""

    def __init__(self, ready_line):
        self.brokers = ",".join(ready_line["brokers"])
        self.url = ready_line["url"]

    def call(self, path, body=None):
        """Sends a POST if there is a body, and otherwise a GET."""
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.url}/api{path}", data, {"Content-Type": "application/json"})
        try:
            with build_opener(ProxyHandler({})).open(request) as response:
                return json.loads(response.read() or "null")
        except HTTPError as error:
            # For a wait that has timed out, the message says what the broker saw.
            raise AssertionError(json.load(error)["message"]) from None

    def produce(self, topic, *records):
        self.call(f"/topics/{topic}/records", {"records": records})

    def records(self, topic):
        return self.call(f"/topics/{topic}/records")["records"]

    def wait_for_records(self, topic, **options):
        return self.call("/waits/records", {"topic": topic, **options})["records"]

    def wait_for_group(self, group, **options):
        self.call("/waits/group", {"group": group, **options})

    def inject(self, **options):
        return self.call("/faults", options)

    def hits(self, fault):
        return self.call(f"/faults/{fault['id']}")["hits"]

    def findings(self):
        return self.call("/findings")["findings"]


@pytest.fixture
def broker(pytestconfig):
    ottla = pytestconfig.rootpath / "node_modules/ottla/dist/cli.cjs"
    flags = ["--memory", "--port", "0", "--topic", "orders:3", "--topic", "shipments:3"]
    with subprocess.Popen(["node", ottla, *flags], stdout=subprocess.PIPE, text=True) as process:
        # pytest shows the rest of the log if the test fails.
        log = Thread(target=lambda: print(process.stdout.read()))
        try:
            ready_line = next(line for line in process.stdout if "Ottla is ready" in line)
            log.start()
            broker = Broker(json.loads(ready_line))
            yield broker
            assert broker.findings() == []
        finally:
            process.terminate()
        log.join()


@pytest.fixture
def app(broker):
    stop = Event()
    with ThreadPoolExecutor() as executor:
        running = executor.submit(shipping.run, broker.brokers, stop)
        yield
        stop.set()
        running.result()
