/** The limit on record data in memory: its default, and the parsing of `--max-memory`. */
import { badSetting } from './errors.ts';
import { quote } from '../host/wording.ts';

const MIB = 1024 ** 2;
const GIB = 1024 ** 3;
/** The memory that is needed besides the records, for Node itself, the connections and uncollected garbage. */
const OVERHEAD_BYTES = 384 * MIB;

/** Returns 1 GiB, or less if that would exceed the container's memory limit and get the process killed. */
export function defaultMaxMemoryBytes(): number {
  const capBytes = process.constrainedMemory() || Infinity;
  return Math.min(GIB, Math.floor(Math.max(capBytes - OVERHEAD_BYTES, capBytes / 4)));
}

/** Parses `512MiB`, `2GB` or a number of bytes. As in Docker and Java, a bare `m` or `g` is a power of 1024. */
export function parseMemorySize(text: string): number {
  const [, number, prefix = '', suffix = ''] =
    /^(\d+(?:\.\d+)?) ?([kmgt]?)(i?b?)$/.exec(text.trim().toLowerCase()) ?? [];
  const bytes = Math.floor(Number(number) * (suffix === 'b' ? 1000 : 1024) ** ' kmgt'.indexOf(prefix));
  if (bytes >= MIB / 1024 && Number.isSafeInteger(bytes) && (prefix || bytes >= MIB)) return bytes;
  throw badSetting(
    `--max-memory cannot be ${quote(text)}; use a size with its unit, such as 512MiB or 2GiB.`,
  );
}
