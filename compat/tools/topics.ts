import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { append, createLog } from '../scenarios/support/requests.ts';
import { timed } from '../scenarios/support/batches.ts';
import { EXIT_CODE_ONLY, NOTHING, type Shell, WAITS } from './shell.ts';

export async function topics(sh: Shell): Promise<void> {
  await sh.run(
    'topics --create --topic pets --partitions 2 --config retention.ms=5000',
    /^Created topic pets/,
  );
  await sh.t.awaitTopic('pets');
  await sh.run('topics --create --topic pets', /Topic 'pets' already exists/);
  await sh.run('topics --list --exclude-internal', /^pets$/);
  await sh.run('topics --alter --topic pets --partitions 3', NOTHING);
  await sh.run(
    'topics --describe --topic pets',
    /PartitionCount: 3 .*retention.ms=5000[^]*Partition: 2 Leader: 1/,
    WAITS,
  );
  await sh.run('topics --alter --topic pets --partitions 3', /Topic already has 3 partition/, EXIT_CODE_ONLY);
  await sh.run('topics --describe --under-replicated-partitions', NOTHING);
  await sh.run('topics --delete --topic pets', NOTHING);
  await sh.run('topics --describe --topic pets', /does not exist/, WAITS);
}

export async function configs(sh: Shell): Promise<void> {
  await sh.t.createTopic('tuned');
  const entities = {
    '--topic tuned': ['cleanup.policy=[compact,delete],retention.ms=9000', 'cleanup.policy,retention.ms'],
    '--broker 1': ['log.cleaner.backoff.ms=9000', 'log.cleaner.backoff.ms'],
    '--broker-defaults': ['log.retention.ms=9000000', 'log.retention.ms'],
    '--group readers': ['consumer.session.timeout.ms=59000', 'consumer.session.timeout.ms'],
    '--client-metrics all': ['interval.ms=9000', 'interval.ms'],
  } as const;
  for (const [entity, [added, deleted]] of Object.entries(entities)) {
    await sh.run(`configs --alter ${entity} --add-config ${added}`, /^Completed updating/);
    await sh.run(`configs --describe ${entity}`, /9000\d* sensitive/, WAITS);
    await sh.run(`configs --alter ${entity} --delete-config ${deleted}`, /^Completed updating/);
    await sh.run(`configs --describe ${entity}`, /^(?![^]*9000)/, WAITS);
  }
  await sh.run('configs --describe --topic tuned --all', /segment.bytes=1073741824/);
  await sh.run(
    'configs --alter --topic tuned --add-config segment.bytes=5',
    /InvalidConfigurationException/,
    EXIT_CODE_ONLY,
  );
  await sh.run('configs --describe --broker-logger 1', /configs for broker-logger 1 are/, {
    view: (lines) => lines.slice(0, 1),
  });
}

export async function records(sh: Shell): Promise<void> {
  const log = await createLog(sh.t, 'log', { partitions: 2 });
  await append(sh.t, log, [timed([0, 10, 20]), timed([30])]);
  await sh.run('get-offsets --topic log', /^log:0:4\nlog:1:0$/);
  await sh.run('get-offsets --topic-partitions log:0 --time 1700000000015', /^log:0:2$/);
  await sh.run('get-offsets --topic-partitions log:0 --time max-timestamp', /^log:0:3$/);

  const folder = mkdtempSync(join(tmpdir(), 'ottla-tools-'));
  sh.t.defer(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'offsets.json');
  writeFileSync(
    file,
    JSON.stringify({ version: 1, partitions: [{ topic: 'log', partition: 0, offset: 3 }] }),
  );
  await sh.run('delete-records --offset-json-file', /log-0 low_watermark: 3/, { path: file });
  await sh.run('get-offsets --topic log --time earliest', /^log:0:3\nlog:1:0$/);
  await sh.run('log-dirs --describe --topic-list log', /"partition":"log-0","size":1\d\d/, {
    view: (lines) => lines.map((line) => line.replace(/"logDir":"[^"]+"/, '')),
  });
}

export async function cluster(sh: Shell): Promise<void> {
  await sh.run(
    'features describe',
    /transaction.version SupportedMinVersion: 0 SupportedMaxVersion: 2 FinalizedVersionLevel: 2/,
    {
      view: (lines) => lines.map((line) => line.replace(/Epoch: \d+/, '')),
    },
  );
  await sh.run('features downgrade --feature transaction.version=1', /was downgraded to 1/);
  await sh.run('features describe', /transaction.version .* FinalizedVersionLevel: 1/, {
    ...WAITS,
    ...EXIT_CODE_ONLY,
  });
  await sh.run(
    'features upgrade --feature transaction.version=2 --feature group.version=1',
    /was upgraded to 2/,
  );
  await sh.run('features describe', /transaction.version .* FinalizedVersionLevel: 2/, {
    ...WAITS,
    ...EXIT_CODE_ONLY,
  });
  await sh.run(
    'features upgrade --feature group.version=7',
    /Could not upgrade group.version/,
    EXIT_CODE_ONLY,
  );

  // Ottla's controller has no listener of its own.
  const view = (lines: string[]): string[] =>
    lines.map((line) =>
      line.replace(/(?<=HighWatermark: )\d+|(?<="endpoints": )\[.*?\]|(?<=^1 \S+ )\d+/, ''),
    );
  await sh.run('metadata-quorum describe --status', /LeaderId: 1\n[^]*CurrentVoters: \[\{"id": 1/, { view });
  await sh.run('metadata-quorum describe --replication', /^1 .* Leader$/m, { view });
}
