"""A share consumer of the topic "jobs". A value says what to do at its first delivery."""

import sys

from confluent_kafka import AcknowledgeType, KafkaException, ShareConsumer

ORDERS = {b"release": AcknowledgeType.RELEASE, b"reject": AcknowledgeType.REJECT}

consumer = ShareConsumer(
    {
        "bootstrap.servers": sys.argv[1],
        "group.id": "workers",
        "share.acknowledgement.mode": "explicit",
    }
)
consumer.subscribe(["jobs"])
while True:
    for message in consumer.poll(1):
        if message.error():
            raise KafkaException(message.error())
        count = message.delivery_count()
        print("delivered", message.offset(), count, flush=True)
        order = message.value() if count == 1 else None
        consumer.acknowledge(message, ORDERS.get(order, AcknowledgeType.ACCEPT))
    for error in consumer.commit_sync().values():
        if error:
            raise error
