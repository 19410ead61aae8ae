import { once } from 'node:events';
import { connect, createServer, Server } from 'node:net';
import { networkInterfaces } from 'node:os';
import { connect as connectTls } from 'node:tls';
import { Kafka, logLevel } from 'kafkajs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { resolveConfig } from '../../src/config/resolve.ts';
import { systemError } from '../../src/host/errors.ts';
import { Net } from '../../src/host/net.ts';
import { listenHttp } from '../../src/http/listen.ts';
import { startBroker, startCluster } from '../../src/index.ts';
import { listenError } from '../../src/network/listen.ts';

const hasIpv6 = Object.values(networkInterfaces())
  .flat()
  .some(({ address }) => address === '::1');

const portOf = (address) => Number(address.split(':').at(-1));

function accepts(host, port) {
  const socket = connect({ host, port });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

const familiesOf = (port) => Promise.all([accepts('127.0.0.1', port), accepts('::1', port)]);

async function closing(starting) {
  const started = await starting;
  onTestFinished(() => started.close());
  return started;
}

/** Passes the options of each `listen` through `change`. If that returns a code, the `listen` fails with it. */
function onListen(change) {
  const listen = Reflect.get(Server.prototype, 'listen');
  const spy = vi.spyOn(Server.prototype, 'listen').mockImplementation(function (options) {
    const result = change(options);
    if (typeof result !== 'string') return listen.call(this, result);
    process.nextTick(() => this.emit('error', systemError(result, 'listen', options.host)));
    return this;
  });
  onTestFinished(() => spy.mockRestore());
}

describe.skipIf(!hasIpv6)('on a machine that has ::1', () => {
  test.each([
    [{}, [true, true]],
    [{ host: 'LocalHost' }, [true, true]],
    [{ config: { listeners: 'PLAINTEXT://:0' } }, [true, true]],
    [{ config: { listeners: 'PLAINTEXT://localhost:0' } }, [true, true]],
    [{ host: '127.0.0.1' }, [true, false]],
  ])('with %j, the IPv4 and IPv6 loopbacks accept: %j', async (options, families) => {
    const { brokers } = await closing(startBroker(options));
    expect(brokers).toEqual([expect.stringMatching(/^127\.0\.0\.1:\d+$/)]);
    expect(await familiesOf(portOf(brokers[0]))).toEqual(families);
  });

  test.each([false, true])('kafkajs produces to a cluster over ::1, with tls: %s', async (tls) => {
    const cluster = await closing(startCluster({ size: 2, tls, topics: { orders: 2 } }));
    await cluster.restart();
    const hosts = new Set();
    // This factory stands for a `localhost` that resolves to ::1.
    const socketFactory = ({ host, port, onConnect }) => {
      hosts.add(host);
      const options = { host: '::1', port, ca: cluster.ca };
      return (tls ? connectTls : connect)(options, onConnect);
    };
    const bootstrap = [`localhost:${portOf(cluster.brokers[0])}`];
    const producer = new Kafka({ brokers: bootstrap, socketFactory, logLevel: logLevel.NOTHING }).producer();
    await producer.connect();
    await producer.send({
      topic: 'orders',
      messages: [0, 1].map((partition) => ({ partition, value: 'x' })),
    });
    await producer.disconnect();
    expect(await cluster.records('orders')).toHaveLength(2);
    expect([...hosts]).toEqual(['localhost']);
  });

  test('0.0.0.0 binds a socket of both families, on which an IPv4 client keeps its plain address', async () => {
    // In place of `::`, the test binds the IPv4 loopback in its IPv6 form. Clients look the same on both.
    onListen((options) => (options.host === '::' ? { ...options, host: '::ffff:127.0.0.1' } : 'EINVAL'));
    const broker = await closing(startBroker({ host: '0.0.0.0', topics: { orders: 1 } }));
    const kafka = new Kafka({ brokers: broker.brokers, logLevel: logLevel.NOTHING });
    const [consumer, admin] = [kafka.consumer({ groupId: 'billing', maxWaitTimeInMs: 10 }), kafka.admin()];
    await consumer.subscribe({ topic: 'orders' });
    await consumer.run({ eachMessage: async () => {} });
    const [{ brokers }, { groups }] = [
      await admin.describeCluster(),
      await admin.describeGroups(['billing']),
    ];
    await Promise.all([consumer.disconnect(), admin.disconnect()]);
    expect(brokers).toMatchObject([{ host: '127.0.0.1' }]);
    expect(groups[0].members).toMatchObject([{ clientHost: '/127.0.0.1' }]);
  });

  test('an HTTP server binds both loopbacks too', async () => {
    const { port } = await closing(listenHttp({ host: 'localhost', port: 0 }, (_, reply) => reply.end('ok')));
    for (const host of ['127.0.0.1', '[::1]'])
      expect(await (await fetch(`http://${host}:${port}`, { headers: { connection: 'close' } })).text()).toBe(
        'ok',
      );
  });

  test('a port that another program holds only on ::1 is in use, and is not left half bound', async () => {
    const holder = createServer((socket) => socket.destroy());
    onTestFinished(() => void holder.close());
    const free = await new Net().listen('localhost', 0, () => {});
    const { port } = free;
    await free.close();
    await once(holder.listen(port, '::1'), 'listening');
    await expect(startBroker({ port })).rejects.toMatchObject({
      code: 'OTTLA_PORT_IN_USE',
      message: expect.stringContaining(`[::1]:${port}`),
    });
    expect((await closing(startBroker({ host: '127.0.0.1', port }))).brokers).toEqual([`127.0.0.1:${port}`]);
  });

  test('port 0 passes over a port that is free only in IPv4', async () => {
    const failures = ['EADDRINUSE', 'EACCES'];
    onListen((options) => (options.host === '::1' && failures.shift()) || options);
    const { brokers } = await closing(startBroker());
    expect(failures).toEqual([]);
    expect(await familiesOf(portOf(brokers[0]))).toEqual([true, true]);
  });
});

test.each(['EADDRNOTAVAIL', 'EAFNOSUPPORT'])(
  'a machine whose IPv6 fails with %s serves IPv4',
  async (code) => {
    onListen((options) => (options.host === '::1' ? code : options));
    const { brokers } = await closing(startBroker());
    expect(await accepts('127.0.0.1', portOf(brokers[0]))).toBe(true);
  },
);

test('without IPv6, 0.0.0.0 is bound in IPv4', async () => {
  onListen((options) => (options.host === '0.0.0.0' ? { ...options, host: '127.0.0.1' } : 'EAFNOSUPPORT'));
  const { brokers } = await closing(startBroker({ host: '0.0.0.0' }));
  expect(await accepts('127.0.0.1', portOf(brokers[0]))).toBe(true);
});

test('a wildcard leaves no address of its port to another listener', () => {
  const overrides = {
    listeners: 'PLAINTEXT://0.0.0.0:1,B://[::1]:1',
    'listener.security.protocol.map': 'B:PLAINTEXT',
  };
  expect(() => resolveConfig({ overrides })).toThrow('both have port 1');
});

test.each([
  ['linux', 80, /choose a port above 1023/],
  ['linux', 9092, /security policy/],
  ['win32', 9092, /reserved .* show excludedportrange/],
  ['win32', 80, /reserved/],
])('on %s, a refused port %i gets the advice %s', (platform, port, advice) => {
  const error = listenError(systemError('EACCES', 'listen', ''), { host: 'localhost', port }, platform);
  expect(error).toMatchObject({ code: 'OTTLA_CANNOT_LISTEN', message: expect.stringMatching(advice) });
});
