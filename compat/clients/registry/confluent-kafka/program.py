"""confluent-kafka's serializers and registry client, behind ../operations.ts."""

import base64
import sys
import uuid

from confluent_kafka import Consumer, Producer
from confluent_kafka.schema_registry import (
    Schema,
    SchemaReference,
    SchemaRegistryClient,
    header_schema_id_serializer,
    prefix_schema_id_serializer,
)
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from serve import serve

CONNECTION = {"bootstrap.servers": sys.argv[1]}
FIELDS = {"key": MessageField.KEY, "value": MessageField.VALUE}
FRAMINGS = {"prefix": prefix_schema_id_serializer, "header": header_schema_id_serializer}


def message_class(part):
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(base64.b64decode(part["descriptors"])).file:
        pool.AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(part["message"]))


def encode(client, topic, field, headers):
    part, schema_type = topic[field], topic["type"]
    context = SerializationContext(topic["name"], FIELDS[field], headers)
    conf = {"schema.id.serializer": FRAMINGS[topic["framing"]]}

    # The Protobuf serializer registers a message's descriptor, and those of its imports.
    if schema_type == "PROTOBUF":
        message = json_format.ParseDict(part["data"], message_class(part)())
        return ProtobufSerializer(type(message), client, conf)(message, context)

    references = []
    for reference in part["references"]:
        name, schema = reference["name"], Schema(reference["schema"], schema_type)
        client.register_schema(name, schema)
        references.append(SchemaReference(name, name, client.lookup_schema(name, schema).version))
    serializer = AvroSerializer if schema_type == "AVRO" else JSONSerializer
    schema = Schema(part["schema"], schema_type, references)
    return serializer(schema_registry_client=client, schema_str=schema, conf=conf)(part["data"], context)


def decode(client, topic, field, record):
    context = SerializationContext(topic["name"], FIELDS[field], record.headers())
    payload = getattr(record, field)()
    if topic["type"] == "PROTOBUF":
        deserializer = ProtobufDeserializer(message_class(topic[field]), {}, client)
        return json_format.MessageToDict(deserializer(payload, context))
    deserializer = AvroDeserializer if topic["type"] == "AVRO" else JSONDeserializer
    return deserializer(schema_registry_client=client, schema_str=None)(payload, context)


def first_records(names):
    consumer = Consumer({**CONNECTION, "group.id": str(uuid.uuid4()), "auto.offset.reset": "earliest"})
    consumer.subscribe(names)
    records = {}
    while len(records) < len(names):
        record = consumer.poll()
        if record.error():
            raise RuntimeError(record.error())
        records[record.topic()] = record
    consumer.close()
    return records


class Program:
    def __init__(self):
        self.producer = Producer(CONNECTION)

    def write(self, registry, topic):
        client, headers = SchemaRegistryClient({"url": registry}), []
        encoded = {field: encode(client, topic, field, headers) for field in FIELDS}
        self.producer.produce(topic["name"], **encoded, headers=headers)
        self.producer.flush()

    def read(self, registry, topics):
        client = SchemaRegistryClient({"url": registry})
        records = first_records([topic["name"] for topic in topics])
        readings = {}
        for topic in topics:
            name = topic["name"]
            try:
                readings[name] = {field: decode(client, topic, field, records[name]) for field in FIELDS}
            except Exception as error:  # noqa: BLE001 - the test knows which records this client cannot read
                readings[name] = {"error": repr(error)}
        return readings


serve(Program())
