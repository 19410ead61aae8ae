import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Serves protocol/operations.ts with Kafka's own producer, consumer and admin client. */
public class Program {
  record Received(int partition, long offset, String key, String value, Map<String, String> headers) {}

  private final String server;
  private final Map<TopicPartition, OffsetAndMetadata> polled = new HashMap<>();
  private KafkaProducer<String, String> producer;
  private KafkaConsumer<String, String> consumer;

  Program(String server) {
    this.server = server;
  }

  Map<String, Object> connection() {
    return new HashMap<>(Map.of("bootstrap.servers", server));
  }

  public static void main(String[] args) throws Exception {
    var program = new Program(args[0]);
    var json = new ObjectMapper();
    var requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var replies = new PrintStream(System.out, true, UTF_8);
    // The client logs to standard output.
    System.setOut(System.err);
    for (String line; (line = requests.readLine()) != null; ) {
      Map<String, Object> reply;
      try {
        reply = Collections.singletonMap("result", program.handle(json.readTree(line)));
      } catch (Exception error) {
        reply = Map.of("error", error + ", caused by " + error.getCause());
      }
      replies.println(json.writeValueAsString(reply));
    }
    System.exit(0);
  }

  Object handle(JsonNode request) throws Exception {
    switch (request.get("op").asText()) {
      case "open" -> open(request);
      case "close" -> {
        if (consumer != null) consumer.close();
        producer.close();
        consumer = null;
        polled.clear();
      }
      case "send" -> send(request.get("topic").asText(), request.get("messages"));
      case "poll" -> {
        return poll();
      }
      case "commit" -> consumer.commitSync(takeOffsets());
      case "begin" -> producer.beginTransaction();
      case "end" -> {
        if (!polled.isEmpty()) producer.sendOffsetsToTransaction(takeOffsets(), consumer.groupMetadata());
        if (request.get("commit").asBoolean()) producer.commitTransaction();
        else producer.abortTransaction();
      }
      default -> {
        try (var admin = Admin.create(connection())) {
          return administer(admin, request);
        }
      }
    }
    return null;
  }

  void open(JsonNode request) {
    var transactionalId = request.get("transactionalId").asText();
    var settings = connection();
    settings.put("compression.type", request.get("codec").asText());
    settings.put("enable.idempotence", request.get("idempotent").asBoolean());
    if (!transactionalId.isEmpty()) settings.put("transactional.id", transactionalId);
    producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    if (!transactionalId.isEmpty()) producer.initTransactions();
    if (request.get("group").asText().isEmpty()) return;

    var protocol = request.get("groupProtocol").asText();
    settings = connection();
    settings.put("group.id", request.get("group").asText());
    settings.put("group.protocol", protocol);
    settings.put("auto.offset.reset", "earliest");
    settings.put("enable.auto.commit", false);
    settings.put("fetch.max.wait.ms", 100);
    settings.put("max.poll.records", 100_000);
    if (protocol.equals("classic")) settings.put("heartbeat.interval.ms", 300);
    if (request.get("readCommitted").asBoolean()) settings.put("isolation.level", "read_committed");
    consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    consumer.subscribe(List.of(request.get("topic").asText()));
  }

  void send(String topic, JsonNode messages) throws Exception {
    var sends = new ArrayList<Future<?>>();
    for (var message : messages) {
      var record = new ProducerRecord<>(topic, message.get("key").asText(), message.get("value").asText());
      for (var header : message.get("headers").properties()) {
        record.headers().add(header.getKey(), header.getValue().asText().getBytes(UTF_8));
      }
      sends.add(producer.send(record));
    }
    for (var send : sends) send.get();
  }

  List<Received> poll() {
    var records = consumer.poll(Duration.ofMillis(100));
    polled.putAll(records.nextOffsets());
    var messages = new ArrayList<Received>();
    for (var record : records) {
      var headers = new HashMap<String, String>();
      for (var header : record.headers()) headers.put(header.key(), new String(header.value(), UTF_8));
      messages.add(new Received(record.partition(), record.offset(), record.key(), record.value(), headers));
    }
    return messages;
  }

  Map<TopicPartition, OffsetAndMetadata> takeOffsets() {
    var offsets = Map.copyOf(polled);
    polled.clear();
    return offsets;
  }

  static Object administer(Admin admin, JsonNode request) throws Exception {
    var topic = request.path("topic").asText();
    var group = request.path("group").asText();
    var name = request.path("name").asText();
    var partitions = request.path("partitions").asInt();
    var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return switch (request.get("op").asText()) {
      case "createTopic" -> admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1))).all().get();
      case "listTopics" -> admin.listTopics().names().get();
      case "countPartitions" ->
          admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions().size();
      case "growTopic" -> admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(partitions))).all().get();
      case "deleteTopic" -> admin.deleteTopics(List.of(topic)).all().get();
      case "setConfig" -> {
        var entry = new ConfigEntry(name, request.get("value").asText());
        var change = new AlterConfigOp(entry, AlterConfigOp.OpType.SET);
        yield admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all().get();
      }
      case "getConfig" -> admin.describeConfigs(List.of(resource)).all().get().get(resource).get(name).value();
      case "listGroups" -> admin.listGroups().all().get().stream().map(GroupListing::groupId).toList();
      case "describeGroup" -> {
        var described = admin.describeConsumerGroups(List.of(group)).all().get().get(group);
        yield Map.of("state", described.groupState().toString(), "members", described.members().size());
      }
      case "deleteGroup" -> admin.deleteConsumerGroups(List.of(group)).all().get();
      default -> throw new IllegalArgumentException("No operation " + request.get("op"));
    };
  }
}
