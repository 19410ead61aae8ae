import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Appends each record's value to `file`, so a record that is delivered twice is there twice. */
public class LineSink extends SinkConnector {
    private Map<String, String> settings;

    @Override public String version() { return "1"; }
    @Override public ConfigDef config() { return new ConfigDef(); }
    @Override public Class<? extends Task> taskClass() { return Writer.class; }
    @Override public List<Map<String, String>> taskConfigs(int maxTasks) { return List.of(settings); }
    @Override public void start(Map<String, String> settings) { this.settings = settings; }
    @Override public void stop() {}

    public static class Writer extends SinkTask {
        private Path file;

        @Override public String version() { return "1"; }
        @Override public void start(Map<String, String> settings) { file = Path.of(settings.get("file")); }
        @Override public void stop() {}

        @Override
        public void put(Collection<SinkRecord> records) {
            List<String> lines = records.stream().map(record -> record.value().toString()).toList();
            try {
                Files.write(file, lines, StandardOpenOption.APPEND);
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }
    }
}
