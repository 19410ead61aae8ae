import sys
import time
from functools import cached_property

from kafka import ConsumerRebalanceListener, KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetAndMetadata
from kafka.admin import ConfigResource
from serve import received, serve

CONNECTION = {"bootstrap_servers": sys.argv[1]}


class Program(ConsumerRebalanceListener):
    is_joining = False

    def on_partitions_revoked(self, _):
        self.is_joining = True

    def on_partitions_assigned(self, _):
        self.is_joining = False

    @cached_property
    def admin(self):
        return KafkaAdminClient(**CONNECTION)

    def open(self, codec, idempotent, transactional_id, group, topic, read_committed, **_):
        self.producer = KafkaProducer(
            **CONNECTION,
            compression_type=None if codec == "none" else codec,
            enable_idempotence=idempotent,
            transactional_id=transactional_id or None,
        )
        if transactional_id:
            self.producer.init_transactions()
        self.consumer = None
        self.polled = {}
        if group:
            self.consumer = KafkaConsumer(
                **CONNECTION,
                group_id=group,
                auto_offset_reset="earliest",
                enable_auto_commit=False,
                isolation_level="read_committed" if read_committed else "read_uncommitted",
                fetch_max_wait_ms=100,
                heartbeat_interval_ms=300,
            )
            self.consumer.subscribe([topic], listener=self)
            # Without the topic's metadata it joins twice, and stalls for good if a poll ends during the second.
            self.consumer.partitions_for_topic(topic)

    def close(self):
        if self.consumer is not None:
            self.consumer.close()
        self.producer.close()

    def send(self, topic, messages):
        futures = []
        for message in messages:
            headers = [(name, text.encode()) for name, text in message["headers"].items()]
            futures.append(
                self.producer.send(topic, message["value"].encode(), message["key"].encode(), headers)
            )
        for future in futures:
            future.get()

    def poll(self):
        fetched = self.consumer.poll(timeout_ms=100)
        # It drops a join that ends between two polls, and starts another rebalance.
        deadline = time.monotonic() + 1
        while self.is_joining and not fetched and time.monotonic() < deadline:
            fetched = self.consumer.poll(timeout_ms=500)
        messages = []
        for partition, records in fetched.items():
            self.polled[partition] = OffsetAndMetadata(records[-1].offset + 1, "", records[-1].leader_epoch)
            messages += [received(r.partition, r.offset, r.key, r.value, r.headers) for r in records]
        return messages

    def take_offsets(self):
        offsets, self.polled = self.polled, {}
        return offsets

    def commit(self):
        self.consumer.commit(self.take_offsets())

    def begin(self):
        self.producer.begin_transaction()

    def end(self, commit):
        if self.polled:
            self.producer.send_offsets_to_transaction(self.take_offsets(), self.consumer.group_metadata())
        if commit:
            self.producer.commit_transaction()
        else:
            self.producer.abort_transaction()

    def create_topic(self, topic, partitions):
        self.admin.create_topics({topic: {"num_partitions": partitions}})

    def list_topics(self):
        return self.admin.list_topics()

    def count_partitions(self, topic):
        return len(self.admin.describe_topics([topic])[0]["partitions"])

    def grow_topic(self, topic, partitions):
        self.admin.create_partitions({topic: partitions})

    def delete_topic(self, topic):
        self.admin.delete_topics([topic])

    def set_config(self, topic, name, value):
        outcome = self.admin.alter_configs([ConfigResource("topic", topic, {name: value})])["topic"][topic]
        if outcome != "OK":
            raise RuntimeError(outcome)

    def get_config(self, topic, name):
        described = self.admin.describe_configs([ConfigResource("topic", topic)], config_filter="all")
        return described["topic"][topic][name]["value"]

    def list_groups(self):
        return [group["group_id"] for group in self.admin.list_groups()]

    def describe_group(self, group):
        described = self.admin.describe_groups([group])[group]
        return {"state": described["group_state"], "members": len(described["members"])}

    def delete_group(self, group):
        outcome = self.admin.delete_groups([group])[group]
        if outcome != "OK":
            raise RuntimeError(outcome)


serve(Program())
