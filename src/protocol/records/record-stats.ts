/**
 * Scans a batch's records for the few figures that validation needs. This is the broker's hottest loop, and it
 * allocates nothing per record.
 */
import { RecordCursor } from './cursor.ts';

export interface RecordStats {
  /**
   * `minDelta` and `maxDelta` are the extremes of the timestamp deltas. Both are NaN if any delta is too large for a
   * double.
   */
  minDelta: number;
  maxDelta: number;
  maxBodyBytes: number;
  lacksKey: boolean;
  /** Whether the offset deltas run 0, 1, 2... */
  isConsecutive: boolean;
}

/** Throws MalformedError if a record's structure is invalid. */
export function scanRecords(inflated: Buffer, count: number): RecordStats {
  return scanFast(inflated, count) ?? scanWithCursor(inflated, count);
}

export function scanWithCursor(inflated: Buffer, count: number): RecordStats {
  const cursor = new RecordCursor(inflated, count);
  let minDelta = Infinity;
  let maxDelta = -Infinity;
  let maxBodyBytes = 0;
  let lacksKey = false;
  let isConsecutive = true;
  while (cursor.next()) {
    minDelta = Math.min(minDelta, cursor.timestampDelta);
    maxDelta = Math.max(maxDelta, cursor.timestampDelta);
    maxBodyBytes = Math.max(maxBodyBytes, cursor.bodyBytes);
    if (!cursor.hasKey) lacksKey = true;
    if (cursor.offsetDelta !== cursor.index) isConsecutive = false;
  }
  return { minDelta, maxDelta, maxBodyBytes, lacksKey, isConsecutive };
}

/**
 * A minimal varint reader. Its fields are public and its methods are short, so that V8 inlines them and keeps `at` in a
 * register.
 */
class VarintReader {
  readonly bytes: Buffer;
  at = 0;
  /** The width of the longest varint so far, at 7 bits for each byte. */
  widestBits = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** Past the end of the bytes this reads zeros. The caller detects that by checking `at`. */
  varint(): number {
    let zigzag = 0;
    let shift = 0;
    let byte;
    do {
      byte = this.bytes[this.at++]!;
      zigzag |= (byte & 0x7f) << shift;
      shift += 7;
    } while (byte > 0x7f);
    if (shift > this.widestBits) this.widestBits = shift;
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  /** Skips a key or a value, and returns its length. */
  field(): number {
    const length = this.varint();
    if (length > 0) this.at += length;
    return length;
  }
}

/** The fast path handles varints of up to four bytes, whose values fit in V8's small integers. */
const FAST_VARINT_BITS = 28;

/**
 * The fast path, which takes under half the time of `scanWithCursor`. It returns undefined for any batch that is
 * malformed or unusual, so that only the cursor reports errors.
 */
export function scanFast(bytes: Buffer, count: number): RecordStats | undefined {
  const reader = new VarintReader(bytes);
  let minDelta = 2 ** FAST_VARINT_BITS;
  let maxDelta = -minDelta;
  let maxBodyBytes = 0;
  let lacksKey = false;
  for (let index = 0; index < count; index++) {
    const bodyBytes = reader.varint();
    const end = reader.at++ + bodyBytes;
    const delta = reader.varint();
    if (reader.varint() !== index) return undefined;
    if (reader.field() < 0) lacksKey = true;
    reader.field();
    let headerCount = reader.varint();
    for (; headerCount > 0 && reader.at < bytes.length && reader.field() >= 0; headerCount--) reader.field();
    if (headerCount !== 0 || reader.at !== end || end > bytes.length) return undefined;
    if (delta < minDelta) minDelta = delta;
    if (delta > maxDelta) maxDelta = delta;
    if (bodyBytes > maxBodyBytes) maxBodyBytes = bodyBytes;
  }
  if (count <= 0 || reader.at !== bytes.length || reader.widestBits > FAST_VARINT_BITS) return undefined;
  return { minDelta, maxDelta, maxBodyBytes, lacksKey, isConsecutive: true };
}
