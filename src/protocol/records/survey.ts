/** The extremes of a batch's records. This is the broker's hottest loop, and allocates nothing per record. */
import { RecordCursor } from './cursor.ts';

export interface Survey {
  /** Both are NaN if any timestamp delta is wide. */
  minDelta: number;
  maxDelta: number;
  maxBodyBytes: number;
  lacksKey: boolean;
  /** Whether the offset deltas run 0, 1, 2... */
  isConsecutive: boolean;
}

/** Throws MalformedError. */
export function survey(inflated: Buffer, count: number): Survey {
  return surveyUsual(inflated, count) ?? surveyAny(inflated, count);
}

export function surveyAny(inflated: Buffer, count: number): Survey {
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

/** Its fields are public and its methods short, so that V8 inlines it all and keeps `at` in a register. */
class Walk {
  readonly bytes: Buffer;
  at = 0;
  /** Of the widest varint so far, 7 for each byte. */
  widestBits = 0;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
  }

  /** Past the end it reads zeros, and `at` tells. */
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

  /** Steps over a key or a value, and gives its length. */
  field(): number {
    const length = this.varint();
    if (length > 0) this.at += length;
    return length;
  }
}

/** Four bytes, whose value is exact in a small integer. */
const USUAL_BITS = 28;

/**
 * `surveyAny` in under half the time. It gives undefined for all that is malformed or unusual, and so never decides on
 * an error.
 */
export function surveyUsual(bytes: Buffer, count: number): Survey | undefined {
  const walk = new Walk(bytes);
  let minDelta = 2 ** USUAL_BITS;
  let maxDelta = -minDelta;
  let maxBodyBytes = 0;
  let lacksKey = false;
  for (let index = 0; index < count; index++) {
    const bodyBytes = walk.varint();
    const end = walk.at++ + bodyBytes;
    const delta = walk.varint();
    if (walk.varint() !== index) return undefined;
    if (walk.field() < 0) lacksKey = true;
    walk.field();
    let headerCount = walk.varint();
    for (; headerCount > 0 && walk.at < bytes.length && walk.field() >= 0; headerCount--) walk.field();
    if (headerCount !== 0 || walk.at !== end || end > bytes.length) return undefined;
    if (delta < minDelta) minDelta = delta;
    if (delta > maxDelta) maxDelta = delta;
    if (bodyBytes > maxBodyBytes) maxBodyBytes = bodyBytes;
  }
  if (count <= 0 || walk.at !== bytes.length || walk.widestBits > USUAL_BITS) return undefined;
  return { minDelta, maxDelta, maxBodyBytes, lacksKey, isConsecutive: true };
}
