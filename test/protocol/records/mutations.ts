import fc from 'fast-check';

/** Copies of `original` with a few bytes changed, and sometimes the end cut off. */
export function mutationsOf(original: Buffer): fc.Arbitrary<Buffer> {
  const position = fc.nat(original.length - 1);
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff));
  const changes = fc.array(fc.tuple(position, byte), { minLength: 1, maxLength: 3 });
  const length = fc.oneof({ arbitrary: fc.constant(original.length), weight: 5 }, position);
  return fc.tuple(changes, length).map(([changed, kept]) => {
    const bytes = Buffer.from(original);
    for (const [at, value] of changed) bytes[at] = value;
    return bytes.subarray(0, kept);
  });
}

/** Returns what `action` throws, or undefined if it does not throw. */
export function thrownBy(action: () => unknown): unknown {
  try {
    action();
    return undefined;
  } catch (error) {
    return error;
  }
}
