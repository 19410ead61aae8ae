import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { failureOf, run } from './client/support.ts';
import { ottla, temporaryDirectory } from './support.ts';

const ANY_PORT = ['--port', '0'];

test('--tls and --user secure a broker, whose seed and metrics work and show no password', async () => {
  const cwd = temporaryDirectory();
  writeFileSync(path.join(cwd, 'seed.json'), '{"topics": {"orders": {"records": [{"value": "paid"}]}}}');
  const flags = '--tls --user alice:hunter2:x --user bob --seed seed.json --metrics-port 0 --log-level debug';
  const broker = ottla([...ANY_PORT, ...flags.split(' ')], { cwd, env: { OTTLA_PASSWORD: 'hunter2b' } });
  const { address, caFile, metricsPort, protocol, msg } = JSON.parse(await broker.line('is ready'));
  expect(protocol).toBe('SASL_SSL');
  expect(msg).toContain(`${address} (SASL_SSL)`);
  expect(msg).toContain(caFile);
  expect(caFile.startsWith(cwd)).toBe(false);

  const consume = (user) => run(['consume', 'orders', '-b', address, '--ca-file', caFile, '--user', user]);
  for (const user of ['alice:hunter2:x', 'bob:hunter2b'])
    expect(await consume(user).ended).toEqual({ code: 0, stdout: 'paid\n', stderr: '' });
  await failureOf(consume('alice:hunter2'));
  expect((await fetch(`http://127.0.0.1:${metricsPort}/health`)).status).toBe(200);
  const metrics = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  expect(metrics).toContain('api="Fetch"');

  broker.child.kill('SIGTERM');
  const { stdout, stderr } = await broker.ended;
  expect(metrics + stdout + stderr).not.toContain('hunter2');
  // Windows has no SIGTERM to catch.
  if (process.platform !== 'win32') expect(existsSync(caFile)).toBe(false);
});

test("--ca-out replaces an earlier start's certificate, and nothing else", async () => {
  const cwd = temporaryDirectory();
  const earlier = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
  const withKey = `${earlier}-----BEGIN PRIVATE KEY-----\n`;
  const start = (name, content) => {
    writeFileSync(path.join(cwd, name), content);
    return ottla([...ANY_PORT, '--memory', '--tls', '--ca-out', name], { cwd });
  };
  const [replacing, refusing] = [start('ca.pem', earlier), start('own.pem', withKey)];

  const { address } = JSON.parse(await replacing.line('is ready'));
  expect((await run(['topics', '-b', address, '--ca-file', path.join(cwd, 'ca.pem')]).ended).code).toBe(0);
  expect(await failureOf(refusing)).toMatch('something other than a certificate is there');
  expect(readFileSync(path.join(cwd, 'own.pem'), 'utf8')).toBe(withKey);
});

test.each([
  ['--user hunter2', '--user takes name:password'],
  ['--user :hunter2', '--user takes name:password'],
  ['--user a:hunter2 --user a:hunter2', '--user names "a" twice'],
  ['--usr=a:hunter2', "unknown option '--usr'"],
  ['topics --usr=a:hunter2', "unknown option '--usr'"],
])('%s is refused, and no password shown', async (line, message) => {
  const failure = await failureOf(run(line.split(' ')));
  expect(failure).toContain(message);
  expect(failure).not.toContain('hunter2');
});
