/** Mutations of bytes and text. They know no format, and only aim at the places where programs tend to fail. */
import type { Dice } from '../../compat/harness/dice.ts';

export const EDGES = [0n, 7n, 8n, 15n, 16n, 31n, 32n, 53n, 63n].flatMap((bits) => {
  const power = 1n << bits;
  return [power - 1n, power, power + 1n, -power, -power - 1n];
});

const PATHS = ['', ' ', '.', '..', '../../outside', '/outside', '..\\..\\outside', 'a/b'];
const CHARACTERS = ['a\0b', 'a\nb', 'é\u{1f600}'];
const NAMES = ['__proto__', 'constructor', '__consumer_offsets', '__cluster_metadata', '__transaction_state'];
const VALUES = [
  '-1',
  '0',
  '1',
  '1.5',
  '1e3',
  'NaN',
  'true',
  'compact',
  'compact,delete',
  'zstd',
  'LogAppendTime',
];
const NUMBERS = [
  '2147483647',
  '2147483648',
  '9007199254740993',
  '9223372036854775807',
  '-9223372036854775808',
];
const SYNTAX = ['\\', '\\u12', '[::1]:0', 'A://:0,A://:0', '1@h:1'];
const LONG = ['9'.repeat(400), 'x'.repeat(249), 'x'.repeat(32_767)];
export const ODD_STRINGS = [PATHS, CHARACTERS, NAMES, VALUES, NUMBERS, SYNTAX, LONG].flat();

function changeOnce(dice: Dice, bytes: Buffer): Buffer {
  const at = dice.below(bytes.length);
  const [head, tail] = [bytes.subarray(0, at), bytes.subarray(at)];
  const width = dice.pick([1, 2, 4, 4, 8]);
  // Fields of fixed size mostly lie at multiples of 4.
  const fieldAt = dice.oneIn(2) ? at - (at % 4) : at;
  switch (bytes.length === 0 ? 0 : dice.below(12)) {
    case 0:
      return Buffer.concat([head, dice.bytes(1 + dice.below(24)), tail]);
    case 1:
      return head;
    case 2:
      return Buffer.concat([head, tail.subarray(1 + dice.below(24))]);
    case 3:
      return Buffer.concat([
        head,
        bytes.subarray(dice.below(bytes.length)).subarray(0, dice.below(64)),
        tail,
      ]);
    case 4:
      return bytes.fill(dice.pick([0, 0x80, 0xff]), at, Math.min(bytes.length, at + 1 + dice.below(12)));
    case 5:
    case 6:
      bytes[at] ^= 1 << dice.below(8);
      return bytes;
    case 7:
    case 8:
      bytes[Math.min(bytes.length - 1, fieldAt + width - 1)] += dice.pick([-2, -1, 1, 2]);
      return bytes;
    default: {
      const edge = Buffer.alloc(8);
      edge.writeBigInt64BE(BigInt.asIntN(64, dice.pick(EDGES)));
      edge.copy(bytes, fieldAt, 8 - width);
      return bytes;
    }
  }
}

/** A copy with one change, or a few. */
export function mutateBytes(dice: Dice, original: Buffer): Buffer {
  let bytes: Buffer = Buffer.from(original);
  for (let left = dice.pick([1, 1, 1, 2, 4]); left > 0; left--) bytes = changeOnce(dice, bytes);
  return bytes;
}

export function mutateText(dice: Dice, original: Buffer): Buffer {
  if (dice.oneIn(4)) return mutateBytes(dice, original);
  const lines = String(original).split('\n');
  const at = dice.below(lines.length);
  if (dice.oneIn(4)) {
    lines.splice(at, dice.below(2), ...(dice.oneIn(2) ? [dice.pick(lines)] : []));
  } else {
    const words = lines[at].split(/([ =:,{}"])/);
    words[2 * dice.below((words.length + 1) / 2)] = String(dice.pick(dice.oneIn(2) ? EDGES : ODD_STRINGS));
    lines[at] = words.join('');
  }
  return Buffer.from(lines.join(dice.oneIn(10) ? '\r\n' : '\n'), dice.oneIn(20) ? 'utf16le' : 'utf8');
}
