/** The limits of schemas and of decoded records. They bound how long one of them can keep the event loop from Kafka's clients. */
export const SCHEMA_LIMITS = {
  /** The size of one schema's text. Its record in `_schemas` must also fit the topic's `max.message.bytes`. */
  textBytes: 1024 * 1024,
  /** How deeply the text of a schema, or a value, may nest. */
  depth: 200,
  /** The length of a Protobuf name with its package and the messages around it. Normalized text repeats it for each field. */
  fullNameLength: 1000,
  /** The longest chain of references, and the most schemas that one schema may reach through them. */
  referenceDepth: 50,
  reachedSchemas: 1000,
  /** The most fields, items and entries in one decoded key or value, with their SURCHARGES. A few bytes can claim billions. */
  decodedValues: 1_000_000,
  /** The most digits of a decimal, and its largest scale. Converting a longer one takes more than linear time. */
  decimalDigits: 1000,
} as const;

/**
 * What a value counts towards `decodedValues`, on top of the one that each field, item and entry counts. The weights
 * follow the time that decoding takes, so that no kind of value takes much longer than another to reach the limit.
 */
export const SURCHARGES = {
  /** A record, a message, an array or a map. */
  container: 2,
  /** A member whose name comes from the data, and not from the schema. */
  entry: 4,
  bytes: 3,
  float: 2,
  /** A decimal, a time or another value that is converted to text. */
  conversion: 3,
} as const;
