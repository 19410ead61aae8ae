import java.io.*;
import java.nio.charset.StandardCharsets;
import org.apache.kafka.tools.DumpLogSegments;

/** Runs Kafka's tool many times in one JVM. A line of input is a file for the output, then arguments, apart by tabs. */
public class DumpAll {
  public static void main(String[] args) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      String[] parts = line.split("\t", 2);
      try (var out = new PrintStream(new BufferedOutputStream(new FileOutputStream(parts[0])), false, "UTF-8")) {
        System.setOut(out);
        DumpLogSegments.main(parts[1].split("\t"));
      }
    }
  }
}
