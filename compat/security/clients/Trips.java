import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Makes a round trip for each line, in a thread of its own. Tabs part the fields.
 * In: topic, pause in ms, values, name=value... Out: topic, then renewals and values, or "failed" and why.
 */
public class Trips {
  public static void main(String[] args) {
    new BufferedReader(new InputStreamReader(System.in)).lines().forEach(line -> new Thread(() -> {
      String[] fields = line.split("\t");
      String outcome;
      try {
        outcome = trip(fields);
      } catch (Exception error) {
        outcome = "failed\t";
        for (Throwable cause = error; cause != null; cause = cause.getCause()) outcome += cause + "; ";
      }
      System.out.println(fields[0] + "\t" + outcome.replaceAll("[\r\n]", " "));
    }).start());
  }

  static String trip(String[] fields) throws Exception {
    String topic = fields[0];
    Properties settings = new Properties();
    settings.put("group.id", topic);
    settings.put("auto.offset.reset", "earliest");
    settings.put("fetch.max.wait.ms", "100");
    for (int index = 3; index < fields.length; index++) {
      String[] pair = fields[index].split("=", 2);
      settings.put(pair[0], pair[1]);
    }
    List<String> read = new ArrayList<>();
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic));
      for (String value : fields[2].split(",")) {
        producer.send(new ProducerRecord<>(topic, value)).get();
        while (!read.contains(value)) consumer.poll(Duration.ofSeconds(1)).forEach(each -> read.add(each.value()));
        Thread.sleep(Long.parseLong(fields[1]));
      }
      consumer.commitSync();
      return Math.min(renewals(producer.metrics()), renewals(consumer.metrics())) + "\t" + String.join(",", read);
    }
  }

  static double renewals(Map<MetricName, ? extends Metric> metrics) {
    return metrics.values().stream()
        .filter(metric -> metric.metricName().name().equals("successful-reauthentication-total"))
        .mapToDouble(metric -> (Double) metric.metricValue())
        .sum();
  }
}
