import { spawnSync } from 'node:child_process';
import { readFileSync, statfsSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, release, tmpdir, totalmem, type } from 'node:os';
import { KAFKA_VERSION } from '../compat/kafka/jars.ts';

export const GIB = 2 ** 30;
const TMPFS_MAGIC = 0x01021994;

function versionIn(manifest: string): string {
  return (JSON.parse(readFileSync(new URL(manifest, import.meta.url), 'utf8')) as { version: string })
    .version;
}

function javaVersion(): string {
  const { status, stdout } = spawnSync('java', ['--version'], { encoding: 'utf8' });
  if (status !== 0) throw new Error('Kafka needs Java 17 or later, and `java --version` failed.');
  return stdout.split('\n', 1)[0]!;
}

export function describeMachine(withKafka: boolean): string {
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown processor'}`;
  const system = `${(totalmem() / GIB).toFixed(0)} GiB, ${type()} ${release()} ${process.arch}`;
  const versions = [
    `Ottla ${versionIn('../package.json')} on Node ${process.versions.node}`,
    ...(withKafka ? [`Kafka ${KAFKA_VERSION} on ${javaVersion()}`] : []),
    `kafkajs ${versionIn('../node_modules/kafkajs/package.json')}`,
  ];
  const lines = [
    `${hardware}, ${system}, load ${loadavg()[0]?.toFixed(1)} at the start`,
    versions.join(', '),
  ];
  if (process.platform === 'linux' && statfsSync(tmpdir()).type === TMPFS_MAGIC) {
    lines.push(`${tmpdir()} is in memory. For figures on disk, set TMPDIR to a directory on one.`);
  }
  return lines.join('\n');
}

export function requireFreeDisk(recordBytes: number): void {
  // The margin covers record headers and indexes, and keeps the disk from filling up.
  const neededBytes = recordBytes * 1.15 + GIB / 2;
  const { bavail, bsize } = statfsSync(tmpdir());
  if (bavail * bsize >= neededBytes) return;
  throw new Error(
    `This run needs ${(neededBytes / GIB).toFixed(1)} GiB in ${tmpdir()}, which has ` +
      `${((bavail * bsize) / GIB).toFixed(1)} GiB free. Set TMPDIR to a larger disk, or use --quick or --only.`,
  );
}
