/** The limit on record data in memory: its default, and how users write it. */
import { badSetting } from './errors.ts';
import { quote } from '../host/wording.ts';

const MIB = 1024 ** 2;
const GIB = 1024 ** 3;
/** Node, the broker's connections and garbage that is not collected yet need this much beside the records. */
const OVERHEAD_BYTES = 384 * MIB;

/** 1 GiB, or less where a container's memory limit has no room for that and would have the process killed. */
export function defaultMaxMemoryBytes(): number {
  const capBytes = process.constrainedMemory() || Infinity;
  return Math.min(GIB, Math.floor(Math.max(capBytes - OVERHEAD_BYTES, capBytes / 4)));
}

/** `512MiB`, `2GB` and a number of bytes. As in Docker and Java, a bare `m` or `g` counts in powers of 1024. */
export function parseMemorySize(text: string): number {
  const [, number, prefix = '', suffix = ''] =
    /^(\d+(?:\.\d+)?) ?([kmgt]?)(i?b?)$/.exec(text.trim().toLowerCase()) ?? [];
  const bytes = Math.floor(Number(number) * (suffix === 'b' ? 1000 : 1024) ** ' kmgt'.indexOf(prefix));
  if (bytes >= MIB / 1024 && Number.isSafeInteger(bytes) && (prefix || bytes >= MIB)) return bytes;
  throw badSetting(
    `--max-memory cannot be ${quote(text)}; use a size with its unit, such as 512MiB or 2GiB.`,
  );
}
