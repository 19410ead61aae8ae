import fs from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'vitest';
import { Progress } from '../../src/inspect/verify/progress.ts';
import { type Finding, Report } from '../../src/inspect/verify/report.ts';
import { verify } from '../../src/inspect/verify/verify.ts';
import { realClock } from '../../src/host/clock.ts';
import type { Disk } from '../../src/host/disk.ts';
import { realDisk } from '../../src/host/real-disk.ts';
import { batchesIn, type RecordBatch } from '../../src/protocol/records/batch.ts';
import { type OffsetFileKind, offsetFileName } from '../../src/storage/names.ts';
import { brokerOn } from '../support/broker.ts';
import { batchOf, tempDir } from '../support/fixtures.ts';

const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];

export const fileOf = (offset: number, kind: OffsetFileKind, partition = 'orders-0'): string =>
  `${partition}/${offsetFileName(offset, kind)}`;

export const METADATA_LOG = fileOf(0, 'log', '__cluster_metadata-0');

/**
 * `orders-0` has segments 0, 10 and 20, each of five batches of two records, one in each codec. All but a segment's
 * first batch are indexed. `idle-0` is empty.
 */
export async function runningBroker(root = tempDir()) {
  const orders = { 'segment.ms': '5000', 'retention.ms': '-1', 'index.interval.bytes': '1' };
  const { broker, client } = await brokerOn({ disk: realDisk, dataDir: root, topics: { orders, idle: {} } });
  for (let index = 0; index < 15; index++) {
    const timestamp = 1000 + 10_000 * Math.floor(index / 5) + index;
    const producer = { producerId: 7n, producerEpoch: 0, baseSequence: 2 * index };
    const batch = batchOf(['a', 'b'], { timestamp, compression: CODECS[index % 5], ...producer });
    expect((await client.produce('orders', batch)).errorCode).toBe(0);
  }
  return { broker, root };
}

export async function stoppedDirectory(): Promise<Directory> {
  const { broker, root } = await runningBroker();
  await broker.close();
  return new Directory(root);
}

/** Creates a data directory as Kafka 2.8 leaves it, with only these segments in `orders-0`. */
export function zooKeeperDirectory(segments: Record<number, Buffer[]>): Directory {
  const directory = new Directory(tempDir());
  directory.write('meta.properties', '#\ncluster.id=abc\nversion=0\nbroker.id=0\n');
  directory.write('.kafka_cleanshutdown', '');
  for (const [offset, batches] of Object.entries(segments))
    directory.write(fileOf(Number(offset), 'log'), Buffer.concat(batches));
  return directory;
}

/** A data directory under test. File names are relative to its root, and use forward slashes. */
export class Directory {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  path(name: string): string {
    return join(this.root, name);
  }

  read(name: string): Buffer {
    return fs.readFileSync(this.path(name));
  }

  write(name: string, content: Buffer | string): void {
    fs.mkdirSync(join(this.path(name), '..'), { recursive: true });
    fs.writeFileSync(this.path(name), content);
  }

  edit(name: string, change: (bytes: Buffer) => unknown): void {
    const bytes = this.read(name);
    change(bytes);
    this.write(name, bytes);
  }

  flip(name: string, position: number, mask = 1): void {
    this.edit(name, (bytes) => (bytes[position] ^= mask));
  }

  resize(name: string, sizeBytes: number): void {
    fs.truncateSync(this.path(name), sizeBytes);
  }

  remove(name: string): void {
    fs.rmSync(this.path(name), { recursive: true });
  }

  /** Returns the byte position of each batch in the file, followed by the position after the last batch. */
  starts(name: string): number[] {
    let end = 0;
    return [0, ...[...batchesIn(this.read(name))].map((batch: RecordBatch) => (end += batch.sizeBytes))];
  }

  files(): string[] {
    const names = fs.readdirSync(this.root, { recursive: true, encoding: 'utf8' });
    return names
      .filter((name) => fs.statSync(this.path(name)).isFile())
      .map((name) => name.replaceAll('\\', '/'))
      .sort();
  }

  verify({ others = [] as Directory[], disk = realDisk as Disk } = {}) {
    const findings: Finding[] = [];
    const report = new Report((finding) => {
      findings.push({ ...finding, file: relative(this.root, finding.file).replaceAll('\\', '/') });
    });
    const progress = new Progress({ write() {} }, realClock);
    const totals = verify([this.root, ...others.map(({ root }) => root)], { disk, report, progress });
    const [faults, notes] = ['fault', 'note'].map((kind) =>
      findings.filter(({ severity }) => severity === kind),
    );
    return { faults, notes, totals };
  }
}

export function fault(file: string, position: number | undefined, text: RegExp) {
  return { severity: 'fault', file, position, text: expect.stringMatching(text) };
}
