import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { freePorts } from '../../compat/harness/broker.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { rawClient } from '../support/broker.ts';
import { node, ottla, ROOT, temporaryDirectory } from './support.ts';

const read = (name: string) => readFileSync(path.join(ROOT, name), 'utf8');

test("the image's commands serve the compose example, outside a container", async () => {
  const [hostPort, innerPort, metricsPort] = await freePorts(3);
  const outside = {
    '0.0.0.0': '127.0.0.1',
    'kafka:29092': `127.0.0.1:${innerPort}`,
    '29092': innerPort,
    '9092': hostPort,
    '9404': metricsPort,
    '/seed.yaml': path.join(ROOT, 'examples/compose/seed.yaml'),
  };
  const moved = (text) =>
    String(text).replace(RegExp(Object.keys(outside).join('|'), 'g'), (each) => outside[each]);
  const argumentsOf = (instruction: string) =>
    JSON.parse(RegExp(`^${instruction} .*?(\\[.*)`, 'm').exec(read('Dockerfile'))[1])
      .slice(1)
      .map(moved);
  const { kafka } = parse(read('examples/compose/compose.yaml')).services;
  const env = Object.fromEntries(
    Object.entries(kafka.environment).map(([name, value]) => [name, moved(value)]),
  );
  const checkHealth = async () => (await node(argumentsOf('HEALTHCHECK')).ended).code;

  const run = ottla([...argumentsOf('ENTRYPOINT'), ...kafka.command.map(moved)], {
    env: { ...env, KAFKA_LOG_DIRS: temporaryDirectory() },
  });
  await run.line('is ready');
  expect(await checkHealth()).toBe(0);
  for (const port of [hostPort, innerPort])
    expect(await (await rawClient({ host: '127.0.0.1', port })).values('users')).toEqual(['Zoë']);

  run.child.kill();
  await run.ended;
  expect(await checkHealth()).toBe(1);
});

test('in the image, a name that clients use too counts by itself', () => {
  const own = [...read('Dockerfile').matchAll(/^ENV (\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]);
  const environment = { ...Object.fromEntries(own), KAFKA_COMPRESSION_TYPE: 'gzip' };
  expect(resolveConfig({ environment }).get('compression.type')).toBe('gzip');
});
