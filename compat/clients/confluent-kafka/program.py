import sys

from confluent_kafka import Consumer, KafkaException, Producer, TopicCollection, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
)
from serve import received, serve

CONNECTION = {"bootstrap.servers": sys.argv[1]}


class Program:
    def __init__(self):
        self.admin = AdminClient(CONNECTION)

    def open(self, codec, idempotent, transactional_id, group, topic, group_protocol, read_committed):
        settings = {"compression.type": codec, "enable.idempotence": idempotent}
        if transactional_id:
            settings["transactional.id"] = transactional_id
        self.producer = Producer(CONNECTION | settings)
        if transactional_id:
            self.producer.init_transactions()
        self.consumer = None
        self.polled = {}
        if group:
            settings = {
                "group.id": group,
                "group.protocol": group_protocol,
                "auto.offset.reset": "earliest",
                "enable.auto.commit": False,
                "isolation.level": "read_committed" if read_committed else "read_uncommitted",
                "fetch.wait.max.ms": 100,
                "check.crcs": True,
            }
            if group_protocol == "classic":
                settings["heartbeat.interval.ms"] = 300
            self.consumer = Consumer(CONNECTION | settings)
            self.consumer.subscribe([topic])

    def close(self):
        if self.consumer is not None:
            self.consumer.close()
        # Its close() raises once it has been fenced.
        del self.producer

    def send(self, topic, messages):
        errors = []
        for message in messages:
            self.producer.produce(topic, **message, on_delivery=lambda error, _: errors.append(error))
        self.producer.flush()
        for error in filter(None, errors):
            raise KafkaException(error)

    def poll(self):
        records = self.consumer.consume(10_000, timeout=0.1)
        for r in records:
            if r.error():
                raise KafkaException(r.error())
            self.polled[r.partition()] = TopicPartition(r.topic(), r.partition(), r.offset() + 1)
        return [received(r.partition(), r.offset(), r.key(), r.value(), r.headers()) for r in records]

    def take_offsets(self):
        offsets, self.polled = list(self.polled.values()), {}
        return offsets

    def commit(self):
        self.consumer.commit(offsets=self.take_offsets(), asynchronous=False)

    def begin(self):
        self.producer.begin_transaction()

    def end(self, commit):
        if self.polled:
            self.producer.send_offsets_to_transaction(
                self.take_offsets(), self.consumer.consumer_group_metadata()
            )
        if commit:
            self.producer.commit_transaction()
        else:
            self.producer.abort_transaction()

    def create_topic(self, topic, partitions):
        self.admin.create_topics([NewTopic(topic, partitions)])[topic].result()

    def list_topics(self):
        return list(self.admin.list_topics().topics)

    def count_partitions(self, topic):
        return len(self.admin.describe_topics(TopicCollection([topic]))[topic].result().partitions)

    def grow_topic(self, topic, partitions):
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()

    def delete_topic(self, topic):
        self.admin.delete_topics([topic])[topic].result()

    def set_config(self, topic, name, value):
        entry = ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[entry])
        self.admin.incremental_alter_configs([resource])[resource].result()

    def get_config(self, topic, name):
        resource = ConfigResource("topic", topic)
        return self.admin.describe_configs([resource])[resource].result()[name].value

    def list_groups(self):
        return [group.group_id for group in self.admin.list_consumer_groups().result().valid]

    def describe_group(self, group):
        described = self.admin.describe_consumer_groups([group])[group].result()
        return {"state": described.state.name, "members": len(described.members)}

    def delete_group(self, group):
        self.admin.delete_consumer_groups([group])[group].result()


serve(Program())
