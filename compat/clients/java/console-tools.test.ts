/** The classes behind kafka-console-producer.sh and kafka-console-consumer.sh. */
import { expect, test } from 'vitest';
import { pipeLines } from '../../harness/command.ts';
import { classPathArgs } from '../../kafka/from-jars.ts';
import { QUICK_JVM_FLAGS } from '../../kafka/node-files.ts';
import { launchOttla } from '../../ottla/launch.ts';

test('the console consumer prints what the console producer was given', async ({ onTestFinished }) => {
  const ottla = await launchOttla();
  onTestFinished(() => ottla.dispose());
  const jvm = [...QUICK_JVM_FLAGS, ...classPathArgs()];
  const where = ['--bootstrap-server', `${ottla.address.host}:${ottla.address.port}`, '--topic', 'lines'];
  const tool = (name: string, args: string[], input?: string[]) =>
    pipeLines('java', [...jvm, `org.apache.kafka.tools.${name}`, ...where, ...args], input);
  const lines = Array.from({ length: 1000 }, (_, index) => `key ${index % 7}\trecord ${index}`);

  // It exits with 0 after a failed send, and only logs the failure.
  expect(await tool('ConsoleProducer', ['--reader-property', 'parse.key=true'], lines)).toEqual([]);
  const all = ['--group', 'console', '--from-beginning', '--max-messages', `${lines.length}`];
  expect(await tool('consumer.ConsoleConsumer', [...all, '--formatter-property', 'print.key=true'])).toEqual(
    lines,
  );
});
