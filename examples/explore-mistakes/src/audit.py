"""Audit writes events to Kafka, and prints each one that the broker has acknowledged."""

import sys

from confluent_kafka import Producer

VERSIONS = {
    # The leader acknowledges an event that no follower has yet, so the event dies with the leader.
    "mistaken": {"acks": 1},
    "mended": {"acks": "all"},
}

version, brokers, *events = sys.argv[1:]
producer = Producer({"bootstrap.servers": brokers, "client.id": "audit", **VERSIONS[version]})


def on_delivery(error, message):
    if error:
        sys.exit(f"An event was not stored: {error}")
    print(message.key().decode())


for event in events:
    producer.produce("audit", key=event, value="recorded", on_delivery=on_delivery)
    producer.flush()
