"""Ships the orders that are paid. confluent-kafka is built on librdkafka."""

from threading import Event

from confluent_kafka import Consumer, KafkaException, Producer


def run(brokers: str, stop: Event) -> None:
    common = {"bootstrap.servers": brokers, "client.id": "shipping"}
    consumer = Consumer(
        {**common, "group.id": "shipping", "auto.offset.reset": "earliest", "enable.auto.commit": False}
    )
    # With murmur2, a key goes to the same partition as it does from Java and kafkajs.
    producer = Producer({**common, "enable.idempotence": True, "partitioner": "murmur2_random"})
    consumer.subscribe(["orders"])
    try:
        while not stop.is_set():
            order = consumer.poll(0.1)
            if order is None:
                continue
            raise_if(order.error())
            if order.value() == b"paid":
                producer.produce("shipments", "packed", order.key(), on_delivery=raise_if)
                producer.flush()
            consumer.commit(order, asynchronous=False)
    finally:
        consumer.close()


def raise_if(error, _message=None) -> None:
    if error:
        raise KafkaException(error)
