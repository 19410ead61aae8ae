import { mkdtempSync, readdirSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BrokerProcess } from '../../harness/broker-process.ts';
import { freePorts, LOOPBACK, started } from '../../harness/broker.ts';
import { until } from '../../harness/wait.ts';
import type { Sample } from './levels.ts';

const CLI = fileURLToPath(new URL('../../../dist/cli.cjs', import.meta.url));
const PROBE = fileURLToPath(new URL('probe.cjs', import.meta.url));

/** Counts allocated blocks, because indexes may be sparse files. Files may appear and disappear during the count. */
function diskUse(directory: string): { diskMiB: number; files: number } {
  const use = { diskMiB: 0, files: 0 };
  const folders = [directory];
  for (const folder of folders) {
    try {
      for (const name of readdirSync(folder)) {
        const stats = statSync(join(folder, name), { throwIfNoEntry: false });
        if (stats?.isDirectory()) folders.push(join(folder, name));
        use.diskMiB += ((stats?.blocks ?? 0) * 512) / 2 ** 20;
        use.files++;
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
  }
  return use;
}

/** The built command line on a new directory, with the probe in its process. */
export class ProbedBroker extends BrokerProcess {
  #sampleCount = 0;

  static async launch(settings: Record<string, string>, preloads: string[] = []): Promise<ProbedBroker> {
    const [port] = (await freePorts(1)) as [number];
    const scratchDir = mkdtempSync(join(tmpdir(), 'ottla-soak-'));
    const dataDir = join(scratchDir, 'data');
    const args = [
      '--expose-gc',
      ...[PROBE, ...preloads].flatMap((path) => ['--require', path]),
      CLI,
      'start',
      '--port',
      `${port}`,
      '--data-dir',
      dataDir,
      ...Object.entries(settings).flatMap(([key, value]) => ['--override', `${key}=${value}`]),
    ];
    const address = { host: LOOPBACK, port };
    return started(
      new ProbedBroker({ command: process.execPath, args, address, dataDir, scratchDir, cleanExitCode: 0 }),
    );
  }

  async sample(): Promise<Sample> {
    if (this.pid === undefined) throw new Error(`The broker has ended:\n${this.log().slice(-4000)}`);
    const line = new RegExp(`probe ${++this.#sampleCount} (.*)\n`);
    process.kill(this.pid, 'SIGUSR2');
    const match = await until('the probe', async () => line.exec(this.log()), Boolean);
    return { ...(JSON.parse(match![1]!) as Sample), ...diskUse(this.dataDir) };
  }
}
