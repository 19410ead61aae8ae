"""The ledger books each payment exactly once, with its offset in the same transaction. It stops on SIGTERM."""

import signal
import sys
import threading

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, TopicPartition
from transactions import retrying, start_producer


def mistaken():
    """An abort does not move the consumer back, so the payment of the failed transaction is skipped."""
    return start_producer("ledger", brokers)


def mended():
    producer = start_producer("ledger", brokers)
    for partition in consumer.committed(consumer.assignment()):
        if partition.offset < 0:
            partition.offset = OFFSET_BEGINNING
        consumer.seek(partition)
    return producer


version, brokers = sys.argv[1:]
recover = {"mistaken": mistaken, "mended": mended}[version]
stopping = threading.Event()
signal.signal(signal.SIGTERM, lambda *_: stopping.set())
producer = start_producer("ledger", brokers)
consumer = Consumer(
    {
        "bootstrap.servers": brokers,
        "client.id": "ledger",
        "group.id": "ledger",
        "auto.offset.reset": "earliest",
        "enable.auto.commit": False,
    }
)
consumer.subscribe(["payments"])


def book(payment):
    offsets = [TopicPartition(payment.topic(), payment.partition(), payment.offset() + 1)]
    producer.begin_transaction()
    producer.produce("entries", key=payment.key(), value=payment.value())
    retrying(lambda: producer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata()))
    retrying(producer.commit_transaction)


while not stopping.is_set():
    message = consumer.poll(0.1)
    if message is None or message.error():
        continue
    try:
        book(message)
    except KafkaException as error:
        print(f"The transaction failed: {error}", file=sys.stderr)
        producer = recover()
consumer.close()
