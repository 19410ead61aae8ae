/** macOS and Windows bind an address whose port another program holds on all addresses. These tests simulate that. */
import { once } from 'node:events';
import { createServer, Server } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { freePorts } from '../../compat/harness/broker.ts';
import { MetricsServer } from '../../src/http/metrics/server.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { Net } from '../../src/host/net.ts';
import { startBroker, startCluster } from '../../src/index.ts';

const IN_USE = { code: 'OTTLA_PORT_IN_USE' };

/** Returns a port that another server holds. `listen` is mocked to succeed, by binding a free loopback port instead. */
async function heldPort() {
  const holder = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(holder, 'listening');
  const listen = Reflect.get(Server.prototype, 'listen');
  const spy = vi.spyOn(Server.prototype, 'listen').mockImplementation(function (_, ...rest) {
    return listen.call(this, { host: '127.0.0.1', port: 0 }, ...rest);
  });
  onTestFinished(() => {
    spy.mockRestore();
    holder.close();
  });
  return holder.address().port;
}

const netOf = (platform) => new Net({ readsInPlace: false, loadSendfile: () => undefined }, platform);

test.each([
  ['darwin', '127.0.0.1'],
  ['win32', '127.0.0.1'],
  ['darwin', '0.0.0.0'],
  ['win32', '::'],
])('on %s, a port that answers is in use at %s', async (platform, address) => {
  const listening = netOf(platform).listen(address, await heldPort(), () => {});
  await expect(listening).rejects.toMatchObject({ code: 'EADDRINUSE' });
});

test('a port that does not answer is bound', async () => {
  const [port] = await freePorts(1);
  const server = await netOf('darwin').listen('127.0.0.1', port, () => {});
  await server.close();
  expect(server.port).toBe(port);
});

test("a broker's port, a cluster's and the metrics port are all refused", async () => {
  const port = await heldPort();
  const spy = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  onTestFinished(() => spy.mockRestore());
  await expect(startBroker({ port })).rejects.toMatchObject(IN_USE);
  await expect(startCluster({ port })).rejects.toMatchObject(IN_USE);
  await expect(MetricsServer.listen(resolveConfig(), port, console)).rejects.toMatchObject(IN_USE);
});
