import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ManualClock } from '../../src/host/manual-clock.ts';
import { MemoryFile } from '../../src/host/memory-file.ts';

test('a file and its forks never see what the others write or cut', () => {
  const position = fc.nat(150_000);
  const step = fc.tuple(fc.constantFrom('write', 'truncate', 'fork'), fc.nat(), position, fc.nat(70_000));
  const property = fc.property(fc.array(step, { maxLength: 12, size: 'max' }), (steps) => {
    const clock = new ManualClock();
    const files = [{ file: new MemoryFile(clock), model: Buffer.alloc(0) }];
    for (const [count, [kind, which, at, length]] of steps.entries()) {
      const each = files[which % files.length];
      const resized = (size) => Buffer.concat([each.model], size);
      if (kind === 'fork') {
        files.push({ file: each.file.fork(clock), model: each.model });
      } else if (kind === 'truncate') {
        each.file.truncate(at);
        each.model = resized(at);
      } else {
        each.file.write(Buffer.alloc(length, count + 1), at);
        each.model = resized(Math.max(each.model.length, at + length)).fill(count + 1, at, at + length);
      }
    }
    for (const { file, model } of files) {
      const bytes = Buffer.alloc(file.size(), 0xff);
      file.read(bytes, 0);
      expect(bytes.equals(model)).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
