/** Runs the shell blocks of the security guide as they are written, except for the port. */
import { execFile, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { scratchDirectory } from '../directory/files.ts';
import { blocksOf, RECIPES_PAGE } from '../usage/blocks.ts';
import { kafkaJars } from '../kafka/jars.ts';
import { QUICK_JVM_FLAGS } from '../kafka/node-files.ts';
import { ROOT, USER_ENV } from '../usage/shell.ts';

const PRELUDE = `
npx() { shift; exec "$NODE" "$ROOT/dist/cli.cjs" "$@"; }
kafka-console-consumer.sh() {
  java ${QUICK_JVM_FLAGS.join(' ')} -cp "$JARS/*" org.apache.kafka.tools.consumer.ConsoleConsumer "$@"
}
`;

test.skipIf(process.platform === 'win32')('each recipe reads what the first has produced', async () => {
  const [serving, producing, ...reading] = blocksOf(RECIPES_PAGE)
    .filter(({ language }) => language === 'sh')
    .map(({ code }) => code.trim());
  const options = {
    cwd: scratchDirectory(),
    env: { ...USER_ENV, NODE: process.execPath, ROOT, JARS: kafkaJars() },
  };
  const broker = spawn('bash', ['-ec', `${PRELUDE}${serving} --port 0`], options);
  onTestFinished(() => void broker.kill());
  let port;
  for await (const line of createInterface(broker.stdout)) if (({ port } = JSON.parse(line)).port) break;
  expect(port).toBeDefined();

  const printedBy = async (code) => {
    const script = PRELUDE + code.replaceAll(':9092', `:${port}`);
    return (await promisify(execFile)('bash', ['-ec', script], { ...options, timeout: 60_000 })).stdout;
  };
  expect(await printedBy(producing)).toBe('Produced 1 record to orders.\n');
  expect(reading).toHaveLength(3);
  for (const code of reading) expect(await printedBy(code)).toMatch(/^paid$/m);
});
