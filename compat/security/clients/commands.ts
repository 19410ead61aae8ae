import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pipeLines } from '../../harness/command.ts';
import { writeProperties } from '../../kafka/node-files.ts';
import type { Site } from './site.ts';
import { type Outcome, propertiesOf, type Trip } from './ways.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.cjs', import.meta.url));

/** `ottla produce` and `consume`, with the file that Kafka's own client gets. */
export async function byCommands(site: Site, { way, topic, values }: Trip): Promise<Outcome> {
  const directory = mkdtempSync(join(tmpdir(), 'ottla-client-'));
  const flags = [
    topic,
    '--command-config',
    writeProperties(join(directory, 'client.properties'), propertiesOf(way, site)),
  ];
  try {
    await pipeLines(process.execPath, [CLI, 'produce', ...flags], values);
    return { read: await pipeLines(process.execPath, [CLI, 'consume', ...flags]) };
  } finally {
    rmSync(directory, { recursive: true });
  }
}
