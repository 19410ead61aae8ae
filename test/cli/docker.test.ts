import { readFileSync } from 'node:fs';
import path from 'node:path';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { freePorts } from '../../compat/harness/broker.ts';
import { logReadyLine } from '../../src/cli/ready-line.ts';
import { inImage, layOut } from '../config/image/container.ts';
import { rawClient } from '../support/broker.ts';
import { run as runCommand } from './client/support.ts';
import { ottla, ROOT } from './support.ts';

const read = (name: string) => readFileSync(path.join(ROOT, name), 'utf8');

test("the build's context has the whole of each path that the Dockerfile copies", () => {
  const copied = [...read('Dockerfile').matchAll(/^COPY (?!--from)(.*) \S+$/gm)].flatMap(([, paths]) =>
    paths.split(' '),
  );
  expect(
    read('.dockerignore')
      .match(/(?<=^!).*/gm)
      .sort(),
  ).toEqual(copied.sort());
});

test("the image's commands serve the compose example, outside a container", async () => {
  const [hostPort, innerPort, metricsPort, registryPort] = await freePorts(4);
  const outside = {
    '0.0.0.0': '127.0.0.1',
    'schema-registry': '127.0.0.1',
    'kafka:29092': `127.0.0.1:${innerPort}`,
    '29092': innerPort,
    '9092': hostPort,
    '9404': metricsPort,
    '8081': registryPort,
    '/seed.yaml': path.join(ROOT, 'examples/compose/seed.yaml'),
  };
  const moved = (text) =>
    String(text).replace(RegExp(Object.keys(outside).join('|'), 'g'), (each) => outside[each]);
  const flags = /^broker=\(ottla (.*)\)$/m.exec(read('docker/start'))[1].split(' ');
  const { kafka, app } = parse(read('examples/compose/compose.yaml')).services;
  const env = Object.fromEntries(
    Object.entries(kafka.environment).map(([name, value]) => [name, moved(value)]),
  );

  const run = ottla([...flags, ...kafka.command].map(moved), {
    env: layOut({ environment: { ...env, SCHEMA_REGISTRY_SCHEMA_COMPATIBILITY_LEVEL: 'full' } }).environment,
  });
  await run.line('is ready');
  expect((await fetch(`http://127.0.0.1:${metricsPort}/health`)).status).toBe(200);
  for (const port of [hostPort, innerPort])
    expect(await (await rawClient({ host: '127.0.0.1', port })).values('users')).toEqual(['Zoë']);
  expect((await runCommand(moved(app.command).split(' ')).ended).stdout).toBe(
    '{"order":"o-1","amount":"24.50"}\n',
  );
  expect(await (await fetch(`http://127.0.0.1:${registryPort}/config`)).json()).toEqual({
    compatibilityLevel: 'FULL',
  });
});

test('the ready line shows where a listener that is open to other machines can be reached', () => {
  const environment = {
    KAFKA_LISTENERS: 'LOCAL://localhost:9091,INTERNAL://:9092,OPEN://0.0.0.0:9093',
    KAFKA_ADVERTISED_LISTENERS: 'INTERNAL://kafka:29092',
    KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: 'LOCAL:PLAINTEXT,INTERNAL:PLAINTEXT,OPEN:PLAINTEXT',
  };
  const { config } = inImage({ environment });
  const addresses = [config.listeners.map(({ name, port }) => ({ name, host: '127.0.0.1', port }))];
  const lines = [];
  logReadyLine(pino({}, { write: (line) => lines.push(line) }), 'json', {
    config,
    addresses,
    isInMemory: true,
  });
  expect(lines[0]).toContain(
    'on 127.0.0.1:9091 (LOCAL), 0.0.0.0:9093 (OPEN), kafka:29092 (INTERNAL, bound to port 9092) after',
  );
});
