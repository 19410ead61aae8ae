import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { classPathArgs } from '../../kafka/from-jars.ts';
import { QUICK_JVM_FLAGS } from '../../kafka/node-files.ts';
import { allowedUrls, type Site } from './site.ts';
import { type Outcome, propertiesOf, type Trip } from './ways.ts';

/** Starts Kafka's own Java client. One JVM makes all the trips. */
export function startJava(site: Site): { trip(trip: Trip): Promise<Outcome>; close(): void } {
  const program = fileURLToPath(new URL('Trips.java', import.meta.url));
  const flags = [...classPathArgs(), ...QUICK_JVM_FLAGS, '-Dlog4j2.level=OFF', allowedUrls(site.issuer)];
  const child = spawn('java', [...flags, program], { stdio: ['pipe', 'pipe', 'inherit'] });
  const answers = new EventEmitter().setMaxListeners(0);
  const ended = new AbortController();
  child.on('close', () => ended.abort(new Error('The JVM has ended')));
  createInterface(child.stdout).on('line', (line) => answers.emit(...(line.split('\t') as [string])));
  return {
    async trip({ way, topic, values, pauseMs }) {
      const settings = Object.entries(propertiesOf(way, site)).map((pair) => pair.join('='));
      child.stdin.write(`${[topic, pauseMs, values.join(), ...settings].join('\t')}\n`);
      const [renewals, text] = (await once(answers, topic, { signal: ended.signal })) as [string, string];
      if (renewals === 'failed') throw new Error(text);
      return { read: text.split(','), renewals: Number(renewals) };
    },
    close: () => void child.kill('SIGKILL'),
  };
}
