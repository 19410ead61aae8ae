import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** Sends the lines of `file` to `topic`. Only the offset that Connect stores tells it where to go on. */
public class LineSource extends SourceConnector {
    private Map<String, String> settings;

    @Override public String version() { return "1"; }
    @Override public ConfigDef config() { return new ConfigDef(); }
    @Override public Class<? extends Task> taskClass() { return Reader.class; }
    @Override public List<Map<String, String>> taskConfigs(int maxTasks) { return List.of(settings); }
    @Override public void start(Map<String, String> settings) { this.settings = settings; }
    @Override public void stop() {}

    @Override
    public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> settings) {
        return ExactlyOnceSupport.SUPPORTED;
    }

    public static class Reader extends SourceTask {
        private static final Map<String, String> PARTITION = Map.of("source", "file");
        private static final int MAX_RECORDS = 100;
        private static final long IDLE_MS = 50;

        private Map<String, String> settings;
        private int sent;

        @Override public String version() { return "1"; }
        @Override public void stop() {}

        @Override
        public void start(Map<String, String> settings) {
            this.settings = settings;
            Map<String, Object> offset = context.offsetStorageReader().offset(PARTITION);
            sent = offset == null ? 0 : ((Number) offset.get("lines")).intValue();
        }

        @Override
        public List<SourceRecord> poll() throws InterruptedException {
            List<String> lines;
            try {
                lines = Files.readAllLines(Path.of(settings.get("file")));
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
            List<SourceRecord> records = new ArrayList<>();
            while (sent < lines.size() && records.size() < MAX_RECORDS) {
                String line = lines.get(sent++);
                records.add(new SourceRecord(PARTITION, Map.of("lines", sent), settings.get("topic"), Schema.STRING_SCHEMA, line));
            }
            if (records.isEmpty()) Thread.sleep(IDLE_MS);
            return records;
        }
    }
}
