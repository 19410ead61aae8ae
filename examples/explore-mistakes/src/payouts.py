"""Payouts writes a batch of payments in one transaction, and then prints those that the bank is to make."""

import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition
from transactions import retrying, start_producer

VERSIONS = {
    # This is the default of Java's consumer. It also delivers the payments of a transaction that was aborted.
    "mistaken": {"isolation.level": "read_uncommitted"},
    "mended": {"isolation.level": "read_committed"},
}

version, brokers, *payees = sys.argv[1:]
while True:
    producer = start_producer("payouts", brokers)
    try:
        producer.begin_transaction()
        for payee in payees:
            producer.produce("payouts", key=payee, value="100")
        retrying(producer.commit_transaction)
        break
    except KafkaException as error:
        print(f"The transaction is done again: {error}", file=sys.stderr)

consumer = Consumer(
    {
        "bootstrap.servers": brokers,
        "client.id": "bank",
        "group.id": "bank",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
        "fetch.wait.max.ms": 100,
        **VERSIONS[version],
    }
)
consumer.assign([TopicPartition("payouts", 0, OFFSET_BEGINNING)])
has_read = False
while True:
    message = consumer.poll()
    if not message.error():
        has_read = True
        print(message.key().decode())
    # The commit marker may be written after the commit has returned, so the first end can come before the batch.
    elif message.error().code() == KafkaError._PARTITION_EOF and has_read:
        break
consumer.close()
