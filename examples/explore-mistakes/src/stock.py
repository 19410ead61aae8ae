"""Stock prints each item's new level, and commits after each record. It stops on SIGTERM."""

import signal
import sys
import threading

from confluent_kafka import Consumer, KafkaException


def mistaken(message):
    """A commit is refused after a rebalance, and its exception ends the service."""
    consumer.commit(message, asynchronous=False)


def mended(message):
    """Setting a level twice does no harm, so the record may simply be delivered again."""
    try:
        consumer.commit(message, asynchronous=False)
    except KafkaException as error:
        print(f"The commit failed: {error}", file=sys.stderr)


version, brokers = sys.argv[1:]
commit = {"mistaken": mistaken, "mended": mended}[version]
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())
consumer = Consumer(
    {
        "bootstrap.servers": brokers,
        "client.id": "stock",
        "group.id": "stock",
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
    }
)
consumer.subscribe(["levels"])
while not stopping.is_set():
    message = consumer.poll(0.1)
    if message is None or message.error():
        continue
    print(f"{message.key().decode()}={message.value().decode()}")
    commit(message)
consumer.close()
