"""What the two transactional apps share."""

from confluent_kafka import KafkaException, Producer


def start_producer(name, brokers):
    """Starting a producer also settles the last transaction of the one before it."""
    producer = Producer({"bootstrap.servers": brokers, "client.id": name, "transactional.id": name})
    retrying(producer.init_transactions)
    return producer


def retrying(call):
    """Repeats a transactional call for as long as its outcome is unknown."""
    while True:
        try:
            return call()
        except KafkaException as error:
            if not error.args[0].retriable():
                raise
