import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.*;
import org.apache.kafka.common.serialization.*;

/** Makes the broker at the given address write every kind of file and record that `ottla dump` decodes. */
public class Workload {
  static String address;

  public static void main(String[] args) throws Exception {
    address = args[0];
    try (Admin admin = Admin.create(settings())) {
      admin.createTopics(List.of(
          topic("plain", Map.of("segment.bytes", "1048576", "index.interval.bytes", "512")),
          topic("stamped", Map.of("message.timestamp.type", "LogAppendTime")),
          topic("paid", Map.of()),
          topic("empty", Map.of()),
          topic("doomed", Map.of()))).all().get();
      for (String codec : List.of("none", "gzip", "snappy", "lz4", "zstd")) produce(codec);
      consume("classic");
      consume("consumer");
      share(admin);
      administer(admin);
      transact();
    }
    // The last transaction stays open, so its producer must not be closed.
    System.exit(0);
  }

  static Map<String, Object> settings(Object... pairs) {
    Map<String, Object> settings = new HashMap<>(Map.of("bootstrap.servers", address));
    for (int at = 0; at < pairs.length; at += 2) settings.put((String) pairs[at], pairs[at + 1]);
    return settings;
  }

  static NewTopic topic(String name, Map<String, String> configs) {
    return new NewTopic(name, 1, (short) 1).configs(configs);
  }

  static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static KafkaProducer<byte[], byte[]> producer(Object... pairs) {
    return new KafkaProducer<>(settings(pairs), new ByteArraySerializer(), new ByteArraySerializer());
  }

  static void produce(String codec) {
    Random random = new Random(codec.hashCode());
    long now = System.currentTimeMillis();
    try (var producer = producer("compression.type", codec, "enable.idempotence", !codec.equals("gzip"))) {
      for (int index = 0; index < 120; index++) {
        // Random bytes hold every way of not being UTF-8, and fill the segments.
        byte[] noise = new byte[index % 3 == 0 ? 14_000 : 5];
        random.nextBytes(noise);
        byte[] key = index % 4 == 0 ? null : utf8(index % 7 == 0 ? "" : "cl\u00e9-" + index);
        byte[] value = index % 5 == 0 ? null : index % 2 == 0 ? noise : utf8("\ufeffa\n\u001b[2J\ud83e\udda6");
        String topic = index < 110 ? "plain" : "stamped";
        var record = new ProducerRecord<>(topic, 0, now + index * 10 - random.nextInt(200), key, value);
        if (index % 3 == 1) record.headers().add("trace", noise).add("trace", null).add("\u00fc,", utf8("x"));
        producer.send(record);
        if (index % 6 == 0) producer.flush();
      }
    }
  }

  static void consume(String protocol) {
    var settings = settings("group.id", protocol + "-\"\u00e9", "group.protocol", protocol,
        "auto.offset.reset", "earliest", "fetch.max.wait.ms", 20);
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.subscribe(List.of("stamped", "doomed"));
      while (consumer.poll(Duration.ofMillis(50)).isEmpty()) continue;
      consumer.commitSync(Map.of(
          new TopicPartition("stamped", 0), new OffsetAndMetadata(Long.MAX_VALUE, "tab\t\\u001b\u001f\u007f/\u2028"),
          new TopicPartition("doomed", 0), new OffsetAndMetadata(0)));
    }
  }

  static void share(Admin admin) throws Exception {
    var earliest = new AlterConfigOp(new ConfigEntry("share.auto.offset.reset", "earliest"), AlterConfigOp.OpType.SET);
    var group = new ConfigResource(ConfigResource.Type.GROUP, "sharers");
    admin.incrementalAlterConfigs(Map.of(group, List.of(earliest))).all().get();
    var settings = settings("group.id", "sharers", "fetch.max.wait.ms", 20);
    try (var consumer = new KafkaShareConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      consumer.subscribe(List.of("stamped"));
      while (consumer.poll(Duration.ofMillis(50)).isEmpty()) continue;
      consumer.commitSync();
    }
  }

  static void administer(Admin admin) throws Exception {
    admin.alterClientQuotas(List.of(new ClientQuotaAlteration(
        new ClientQuotaEntity(Map.of("client-id", "slow")),
        List.of(
            new ClientQuotaAlteration.Op("producer_byte_rate", 1024.0),
            new ClientQuotaAlteration.Op("consumer_byte_rate", 12_500_000.0),
            new ClientQuotaAlteration.Op("request_percentage", 0.00025))))).all().get();
    var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096);
    admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion("ann", scram, "made-up"))).all().get();
    admin.deleteTopics(List.of("doomed")).all().get();
  }

  static void transact() {
    var producer = producer("transactional.id", "checkout");
    producer.initTransactions();
    for (int round = 0; round < 5; round++) {
      producer.beginTransaction();
      producer.send(new ProducerRecord<>("paid", utf8("order"), utf8("round no. " + round)));
      producer.sendOffsetsToTransaction(
          Map.of(new TopicPartition("plain", 0), new OffsetAndMetadata(round)), new ConsumerGroupMetadata("billing"));
      producer.flush();
      if (round == 4) return;
      if (round % 2 == 0) producer.commitTransaction();
      else producer.abortTransaction();
    }
  }
}
