import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.Arrays;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Writes test/fixtures/dump/magic{0,1}-0 into the given directory. Kafka's broker no longer stores these formats, but
 * its builder still makes them. Each codec gets three records, the second with no key and the third with no value.
 */
public class LegacySegments {
  public static void main(String[] args) throws Exception {
    for (byte magic = 0; magic <= 1; magic++) {
      ByteBuffer segment = ByteBuffer.allocate(8192);
      long offset = 100;
      for (String codec : new String[] {"none", "gzip", "snappy", "lz4"}) {
        append(segment, magic, codec, TimestampType.CREATE_TIME, offset);
        offset += 3;
      }
      if (magic == 1) append(segment, magic, "gzip", TimestampType.LOG_APPEND_TIME, offset);
      Path directory = Files.createDirectories(Path.of(args[0], "magic" + magic + "-0"));
      Files.write(directory.resolve("00000000000000000100.log"), Arrays.copyOf(segment.array(), segment.position()));
    }
  }

  static void append(ByteBuffer segment, byte magic, String codec, TimestampType type, long offset) {
    var builder = MemoryRecords.builder(ByteBuffer.allocate(1024), magic, Compression.of(codec).build(), type, offset, 9000L);
    for (int index = 0; index < 3; index++) {
      byte[] key = index == 1 ? null : ("k" + index).getBytes(StandardCharsets.UTF_8);
      byte[] value = index == 2 ? null : (codec + index).getBytes(StandardCharsets.UTF_8);
      builder.append(1000 + offset + index, key, value);
    }
    segment.put(builder.build().buffer());
  }
}
