import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Three share consumers of the topic "jobs". A record's value says what to do at its first delivery: "release" it, or
 * "stall" or "hold" its whole poll until the line "go" arrives. A stalled poll is then released, and all else is accepted.
 * The second and third consumer start at the line "more".
 */
public class ShareWorkers {
    private static final Semaphore GO = new Semaphore(0);
    private static volatile boolean hasHeld = false;

    public static void main(String[] args) throws Exception {
        start(args[0], "one");
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            if (line.equals("go")) GO.release();
            else for (var name : List.of("two", "three")) start(args[0], name);
        }
    }

    private static void start(String bootstrap, String name) {
        var thread = new Thread(() -> work(bootstrap, name));
        thread.setUncaughtExceptionHandler((failed, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        thread.start();
    }

    private static void work(String bootstrap, String name) {
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", bootstrap,
            "group.id", "workers",
            "client.id", name,
            "share.acknowledgement.mode", "explicit",
            "share.acquire.mode", "record_limit",
            "max.poll.records", 20,
            "reconnect.backoff.max.ms", 200);
        var consumer = new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        consumer.subscribe(List.of("jobs"));
        while (true) {
            var records = consumer.poll(Duration.ofSeconds(1));
            var accepted = new ArrayList<Long>();
            var hasStalled = false;
            for (var record : records) {
                var count = record.deliveryCount().orElseThrow();
                System.out.println("delivered " + record.offset() + " " + count + " " + name);
                var order = count == 1 ? record.value() : "accept";
                // A crash forgets a delivery that was never answered, so a held record comes back as a first delivery.
                if (order.equals("stall") || (order.equals("hold") && !hasHeld)) {
                    hasHeld |= order.equals("hold");
                    hasStalled |= order.equals("stall");
                    System.out.println("waiting at " + order);
                    GO.acquireUninterruptibly();
                }
                var releases = hasStalled || order.equals("release");
                consumer.acknowledge(record, releases ? AcknowledgeType.RELEASE : AcknowledgeType.ACCEPT);
                if (!releases) accepted.add(record.offset());
            }
            if (records.isEmpty()) continue;
            var results = consumer.commitSync(Duration.ofSeconds(60)).values();
            var isConfirmed = !results.isEmpty() && results.stream().allMatch(error -> error.isEmpty());
            for (var offset : accepted) System.out.println((isConfirmed ? "accepted " : "unconfirmed ") + offset);
        }
    }
}
