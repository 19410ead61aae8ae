/**
 * Reads the metrics that a client pushes, which are an OpenTelemetry `MetricsData` message in Protobuf. Kafka's clients
 * send only gauges and sums, so other kinds of metric are skipped. These are the fields that matter, by number:
 *
 *   MetricsData      1 ResourceMetrics
 *   ResourceMetrics  1 Resource (1 KeyValue), 2 ScopeMetrics (2 Metric)
 *   Metric           1 name, 5 Gauge (1 DataPoint), 7 Sum (1 DataPoint, 2 temporality, 3 is monotonic)
 *   DataPoint        4 double, 6 sfixed64, 7 KeyValue
 *   KeyValue         1 key, 2 AnyValue (1 string, 3 integer)
 */
import { BinaryReader, WireType } from '@bufbuild/protobuf/wire';
import { MalformedError } from '../../protocol/errors.ts';

export interface DataPoint {
  readonly name: string;
  readonly attributes: readonly Attribute[];
  readonly value: number;
  readonly isMonotonic: boolean;
  /** Whether the value is the change since the last push. */
  readonly isDelta: boolean;
}

type Attribute = readonly [key: string, value: string];

const DELTA_TEMPORALITY = 1;
/** A data point keeps at most this many attributes of its own, and as many of its resource. */
const MAX_ATTRIBUTES = 12;

/** The fields of one message by number. A varint is a number, and any other field is its bytes. */
class Message {
  readonly #fields = new Map<number, (number | Buffer)[]>();

  constructor(bytes: Buffer) {
    const reader = new BinaryReader(bytes);
    try {
      while (reader.pos < reader.len) {
        const [number, type] = reader.tag();
        const values = this.#fields.get(number) ?? [];
        this.#fields.set(number, values);
        if (type === WireType.Varint) {
          values.push(Number(reader.int64()));
        } else {
          const { length } = type === WireType.LengthDelimited ? reader.bytes() : reader.skip(type, number);
          values.push(bytes.subarray(reader.pos - length, reader.pos));
        }
      }
    } catch (cause) {
      throw new MalformedError('The metrics are not valid Protobuf', { cause });
    }
  }

  *messages(number: number): Iterable<Message> {
    for (const value of this.#fields.get(number) ?? [])
      if (typeof value !== 'number') yield new Message(value);
  }

  bytes(number: number): Buffer | undefined {
    return this.#fields.get(number)?.findLast((value) => typeof value !== 'number');
  }

  varint(number: number): number | undefined {
    return this.#fields.get(number)?.findLast((value) => typeof value === 'number');
  }
}

function attributesOf(message: Message | undefined, number: number): Attribute[] {
  const attributes: Attribute[] = [];
  for (const pair of message?.messages(number) ?? []) {
    const [value] = pair.messages(2);
    const text = value?.bytes(1) ?? value?.varint(3);
    if (text !== undefined) attributes.push([String(pair.bytes(1) ?? ''), String(text)]);
    if (attributes.length === MAX_ATTRIBUTES) break;
  }
  return attributes;
}

function valueOf(point: Message): number | undefined {
  const [double, integer] = [point.bytes(4), point.bytes(6)];
  if (double?.length === 8) return double.readDoubleLE();
  return integer?.length === 8 ? Number(integer.readBigInt64LE()) : undefined;
}

function* pointsOf(metric: Message, shared: readonly Attribute[]): Iterable<DataPoint> {
  const name = String(metric.bytes(1) ?? '');
  for (const data of [...metric.messages(5), ...metric.messages(7)]) {
    const [isDelta, isMonotonic] = [data.varint(2) === DELTA_TEMPORALITY, Boolean(data.varint(3))];
    for (const point of data.messages(1)) {
      const value = valueOf(point);
      if (value !== undefined)
        yield { name, attributes: [...shared, ...attributesOf(point, 7)], value, isDelta, isMonotonic };
    }
  }
}

/** Throws MalformedError if the bytes are not Protobuf. */
export function* readDataPoints(bytes: Buffer): Iterable<DataPoint> {
  for (const resourceMetrics of new Message(bytes).messages(1)) {
    const [resource] = resourceMetrics.messages(1);
    const shared = attributesOf(resource, 1);
    for (const scope of resourceMetrics.messages(2))
      for (const metric of scope.messages(2)) yield* pointsOf(metric, shared);
  }
}
