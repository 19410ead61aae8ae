import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.*;
import org.apache.avro.*;
import org.apache.avro.data.TimeConversions.*;
import org.apache.avro.generic.*;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.util.TimePeriod;

/**
 * Reads a JSON file of schema pairs. For each pair it writes Apache Avro's two verdicts, and a random record of the newer
 * schema, both as the bytes that Avro encodes and as JSON in the form that Ottla takes.
 */
public class ApacheAvro {
  static final ObjectMapper JSON = new ObjectMapper();
  static final Random RANDOM = new Random(1);
  static final String[] TEXTS = {"", "a", "NEW", "NaN", "12", "AAAA", "2024-05-17", "\u00e9\u20ac\ud83d\ude00\n"};
  static final String[] KEYS = {"k", "string", "map", "id", "__proto__", ""};
  static final double[] DOUBLES = {0, -0.0, 1, 0.1, 1e18, 1e-40, Double.NaN, Double.NEGATIVE_INFINITY};
  static final GenericData CONVERSIONS = new GenericData();

  /** A value as Avro's writer takes it, and as Ottla's encoder does. */
  record Sample(Object datum, Object json) {}

  /** Some generated types have no value: an empty enum or union, or a record that contains itself. */
  static class NoValue extends RuntimeException {}

  public static void main(String[] args) throws IOException {
    List.of(
            new DateConversion(), new TimeMillisConversion(), new TimeMicrosConversion(),
            new TimestampMillisConversion(), new TimestampMicrosConversion(), new TimestampNanosConversion(),
            new LocalTimestampMillisConversion(), new LocalTimestampMicrosConversion(), new LocalTimestampNanosConversion(),
            new Conversions.DecimalConversion(), new Conversions.BigDecimalConversion(),
            new Conversions.UUIDConversion(), new Conversions.DurationConversion())
        .forEach(CONVERSIONS::addLogicalTypeConversion);
    List<Object> answers = new ArrayList<>();
    for (var pair : JSON.readTree(new File(args[0]))) {
      Schema older = new Schema.Parser().parse(pair.get("older").asText());
      Schema newer = new Schema.Parser().parse(pair.get("newer").asText());
      answers.add(Map.of("verdicts", List.of(reads(newer, older), reads(older, newer)), "records", records(newer)));
    }
    JSON.writeValue(new File(args[1]), answers);
  }

  static boolean reads(Schema reader, Schema writer) {
    try {
      return SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getType()
          == SchemaCompatibility.SchemaCompatibilityType.COMPATIBLE;
    } catch (RuntimeException error) {
      if (error.getMessage().contains("matches multiple fields")) return false;
      throw error;
    }
  }

  static List<Object> records(Schema schema) throws IOException {
    List<Object> records = new ArrayList<>();
    // Confluent's serializers do not use Avro's encoding for a schema that is only bytes.
    if (schema.getType() == Schema.Type.BYTES) return records;
    for (int attempt = 0; attempt < 3; attempt++) {
      try {
        Sample sample = sample(schema, 0);
        var bytes = new ByteArrayOutputStream();
        Encoder encoder = EncoderFactory.get().directBinaryEncoder(bytes, null);
        new GenericDatumWriter<Object>(schema).write(sample.datum, encoder);
        String hex = HexFormat.of().formatHex(bytes.toByteArray());
        records.add(Map.of("hex", hex, "json", JSON.writeValueAsString(sample.json)));
      } catch (NoValue ignored) {
        // The test checks that enough records remain.
      }
    }
    return records;
  }

  static Sample sample(Schema schema, int depth) {
    if (depth > 12) throw new NoValue();
    if (schema.getLogicalType() != null) return logical(schema, schema.getLogicalType());
    return switch (schema.getType()) {
      case NULL -> same(null);
      case BOOLEAN -> same(RANDOM.nextBoolean());
      case INT -> same(RANDOM.nextInt() >> RANDOM.nextInt(32));
      case LONG -> same(anyLong());
      case FLOAT -> same((float) anyDouble());
      case DOUBLE -> same(anyDouble());
      case STRING -> same(TEXTS[RANDOM.nextInt(TEXTS.length)]);
      case BYTES -> {
        byte[] bytes = bytes(RANDOM.nextInt(5));
        yield new Sample(ByteBuffer.wrap(bytes), bytes);
      }
      case FIXED -> {
        byte[] bytes = bytes(schema.getFixedSize());
        yield new Sample(new GenericData.Fixed(schema, bytes), bytes);
      }
      case ENUM -> {
        if (schema.getEnumSymbols().isEmpty()) throw new NoValue();
        String symbol = schema.getEnumSymbols().get(RANDOM.nextInt(schema.getEnumSymbols().size()));
        yield new Sample(new GenericData.EnumSymbol(schema, symbol), symbol);
      }
      case ARRAY -> {
        List<Sample> items = new ArrayList<>();
        for (int left = RANDOM.nextInt(3); left > 0; left--) items.add(sample(schema.getElementType(), depth + 1));
        yield new Sample(items.stream().map(Sample::datum).toList(), items.stream().map(Sample::json).toList());
      }
      case MAP -> {
        Map<String, Object> datum = new LinkedHashMap<>(), json = new LinkedHashMap<>();
        for (int left = RANDOM.nextInt(3); left > 0; left--) {
          String key = KEYS[RANDOM.nextInt(KEYS.length)];
          Sample value = sample(schema.getValueType(), depth + 1);
          datum.put(key, value.datum);
          json.put(key, value.json);
        }
        yield new Sample(datum, json);
      }
      case RECORD -> {
        var datum = new GenericData.Record(schema);
        Map<String, Object> json = new LinkedHashMap<>();
        for (Schema.Field field : schema.getFields()) {
          Sample value = sample(field.schema(), depth + 1);
          datum.put(field.pos(), value.datum);
          json.put(field.name(), value.json);
        }
        yield new Sample(datum, json);
      }
      case UNION -> {
        if (schema.getTypes().isEmpty()) throw new NoValue();
        Schema branch = schema.getTypes().get(RANDOM.nextInt(schema.getTypes().size()));
        Sample value = sample(branch, depth + 1);
        yield new Sample(value.datum, Collections.singletonMap(branch.getFullName(), value.json));
      }
    };
  }

  /** Avro's own conversions relate the stored value to a Java object, whose text Ottla must read as the same value. */
  static Sample logical(Schema schema, LogicalType type) {
    Conversion<Object> conversion = CONVERSIONS.getConversionFor(type);
    if (type.getName().contains("timestamp")) {
      long count = anyLong();
      return new Sample(count, conversion.fromLong(count, schema, type).toString());
    }
    Object value =
        switch (type.getName()) {
          case "date" -> LocalDate.ofEpochDay(RANDOM.nextInt() >> RANDOM.nextInt(32));
          case "time-millis" -> LocalTime.ofNanoOfDay(RANDOM.nextLong(86_400_000L) * 1_000_000);
          case "time-micros" -> LocalTime.ofNanoOfDay(RANDOM.nextLong(86_400_000_000L) * 1000);
          case "uuid" -> new UUID(RANDOM.nextLong(), RANDOM.nextLong());
          case "duration" -> TimePeriod.of(RANDOM.nextLong(1L << 32), RANDOM.nextInt(40), RANDOM.nextLong(1L << 32));
          case "big-decimal" -> new BigDecimal(unscaled(100), RANDOM.nextInt(40));
          default -> {
            var decimal = (LogicalTypes.Decimal) type;
            yield new BigDecimal(unscaled(decimal.getPrecision() * 3), decimal.getScale());
          }
        };
    String text =
        value instanceof TimePeriod period
            ? "P%dM%dD%s".formatted(period.getMonths(), period.getDays(), java.time.Duration.ofMillis(period.getMillis()).toString().substring(1))
            : value.toString();
    return new Sample(Conversions.convertToRawType(value, schema, type, conversion), text);
  }

  static Sample same(Object value) {
    return new Sample(value, value);
  }

  static long anyLong() {
    return RANDOM.nextInt(10) == 0 ? Long.MAX_VALUE + RANDOM.nextInt(2) : RANDOM.nextLong() >> RANDOM.nextInt(64);
  }

  static double anyDouble() {
    return RANDOM.nextBoolean() ? DOUBLES[RANDOM.nextInt(DOUBLES.length)] : RANDOM.nextGaussian() * 1000;
  }

  static BigInteger unscaled(int maxBits) {
    BigInteger value = new BigInteger(RANDOM.nextInt(maxBits + 1), RANDOM);
    return RANDOM.nextBoolean() ? value : value.negate();
  }

  static byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    RANDOM.nextBytes(bytes);
    return bytes;
  }
}
