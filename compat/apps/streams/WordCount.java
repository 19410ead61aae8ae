import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.Scanner;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * Counts the words of `lines` into `counts`. Arguments: a properties file, and a number n. Unless n is 0, it stands
 * still after every n counts, inside their transaction, until it reads a line.
 */
public class WordCount implements StateRestoreListener {
    private final Scanner input = new Scanner(System.in);
    private long written = 0;

    public static void main(String[] args) throws Exception {
        Properties settings = new Properties();
        settings.load(Files.newBufferedReader(Path.of(args[0])));
        new WordCount().run(settings, Long.parseLong(args[1]));
    }

    private void run(Properties settings, long holdEvery) {
        StreamsBuilder builder = new StreamsBuilder();
        KStream<String, String> counts = builder.<String, String>stream("lines")
            .flatMapValues(line -> List.of(line.split(" ")))
            .groupBy((key, word) -> word, Grouped.as("words"))
            // Without the cache every step of a count is written, so a lost or doubled word shows where it happened.
            .count(Materialized.<String, Long, KeyValueStore<Bytes, byte[]>>as("totals").withCachingDisabled())
            .toStream()
            .mapValues(count -> count.toString());
        counts.to("counts");
        if (holdEvery > 0) counts.foreach((word, count) -> hold(holdEvery));

        KafkaStreams streams = new KafkaStreams(builder.build(), settings);
        streams.setGlobalStateRestoreListener(this);
        streams.setStateListener((state, former) -> {
            if (state == KafkaStreams.State.ERROR) Runtime.getRuntime().halt(1);
        });
        Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
        streams.start();
    }

    private void hold(long every) {
        if (++written % every != 0) return;
        System.out.println("hold " + written / every);
        input.nextLine();
    }

    @Override
    public void onRestoreStart(TopicPartition partition, String store, long startOffset, long endOffset) {}

    @Override
    public void onBatchRestored(TopicPartition partition, String store, long endOffset, long records) {}

    @Override
    public void onRestoreEnd(TopicPartition partition, String store, long records) {
        if (records > 0) System.out.println("restored from " + partition.topic());
    }
}
