import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import type { ConfigInput } from '../../src/config/input.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { fileOf, refusalOf } from './refusal.ts';

const listenersOf = (input: ConfigInput) => resolveConfig(input).listeners;
const MAP = { 'listener.security.protocol.map': 'A:PLAINTEXT, b:plaintext, UNUSED:SASL_SSL' };

test('a listeners setting outranks the port and the host, with a warning for each', () => {
  const config = resolveConfig({ port: 1, host: '::1', overrides: { listeners: 'plaintext://kafka:2' } });
  expect(config.listeners).toMatchObject([
    { name: 'PLAINTEXT', host: 'kafka', port: 2, fallbackHost: '::1' },
  ]);
  expect(config.warnings).toEqual([expect.stringContaining('port 1'), expect.stringContaining('host ::1')]);
});

test('a blank host binds the given one, or loopback', () => {
  const overrides = { listeners: 'PLAINTEXT://:2' };
  expect(listenersOf({ overrides })).toMatchObject([{ host: 'localhost' }]);
  expect(resolveConfig({ overrides, host: '0.0.0.0' })).toMatchObject({
    listeners: [{ host: '0.0.0.0' }],
    warnings: [],
  });
});

test('derived listeners take the advertised ports, and the local one takes a given port', () => {
  const overrides = { ...MAP, 'advertised.listeners': 'A://kafka:1,B://localhost:2' };
  expect(listenersOf({ overrides, port: 3 })).toMatchObject([
    { name: 'B', host: 'localhost', port: 3, advertisedHost: 'localhost', advertisedPort: 2 },
    { name: 'A', host: 'localhost', port: 1, advertisedHost: 'kafka', advertisedPort: 1 },
  ]);
  expect(listenersOf({ overrides, defaultPort: 0 }).map(({ port }) => port)).toEqual([2, 1]);
});

test('IPv6 loses its brackets, and may share a port with IPv4', () => {
  const overrides = {
    ...MAP,
    listeners: 'A://[::1]:1,B://127.0.0.1:1',
    'advertised.listeners': 'A://[::1]:1',
  };
  expect(listenersOf({ overrides })).toMatchObject([
    { host: '::1', advertisedHost: '::1' },
    { host: '127.0.0.1' },
  ]);
  expect(listenersOf({ host: '[::1]' })).toMatchObject([{ host: '::1' }]);
});

test("strict advertises the listener's host, or the machine's name for a wildcard", () => {
  expect(listenersOf({ strict: true })).toMatchObject([{ advertisedHost: '127.0.0.1' }]);
  expect(listenersOf({ strict: true, host: '0.0.0.0' })).toMatchObject([{ advertisedHost: hostname() }]);
  expect(listenersOf({ strict: true, host: '::' })).toMatchObject([{ advertisedHost: hostname() }]);
});

test('a file from before listeners gives its addresses, and flags outrank it', () => {
  const file = fileOf({ port: '1', 'host.name': 'a', 'advertised.host.name': 'b', 'advertised.port': '2' });
  expect(listenersOf({ file })).toMatchObject([
    { host: 'a', port: 1, advertisedHost: 'b', advertisedPort: 2 },
  ]);
  expect(listenersOf({ file, port: 3, host: 'c' })).toMatchObject([{ host: 'c', port: 3 }]);
});

test("the controller's listener is dropped, whatever its protocol", () => {
  const overrides = {
    listeners: 'QUORUM://:2,PLAINTEXT://:1',
    'controller.listener.names': 'quorum',
    'listener.security.protocol.map': 'QUORUM:SASL_SSL',
  };
  expect(listenersOf({ overrides })).toMatchObject([{ name: 'PLAINTEXT' }]);
});

test.each<[ConfigInput['overrides'], RegExp]>([
  [{ listeners: 'localhost:9092' }, /write NAME:\/\/host:port/],
  [{ listeners: 'PLAINTEXT://localhost' }, /write NAME:\/\/host:port/],
  [{ listeners: 'PLAINTEXT://:1，CONTROLLER://:2' }, /write NAME:\/\/host:port/],
  [{ listeners: '' }, /no empty item/],
  [{ listeners: 'PLAINTEXT://:65536' }, /0 to 65535/],
  [{ listeners: 'PLAINTEXT://:1,plaintext://:2' }, /twice/],
  [{ listeners: 'CONTROLLER://:1' }, /add one for clients/],
  [{ listeners: 'A://:1' }, /add A:PLAINTEXT/],
  [{ listeners: 'SSL://:1' }, /uses SSL/],
  [{ ...MAP, listeners: 'A://:1,UNUSED://:2' }, /UNUSED uses SASL_SSL/],
  [{ ...MAP, listeners: 'A://:1,B://:1' }, /both have port 1/],
  [{ ...MAP, listeners: 'A://:1', 'advertised.listeners': 'B://x:1' }, /names B/],
  [{ 'advertised.listeners': 'SASL_PLAINTEXT://x:1' }, /uses SASL_PLAINTEXT/],
  [{ 'advertised.listeners': 'PLAINTEXT://0.0.0.0:1' }, /use localhost/],
  [{ 'listener.security.protocol.map': 'PLAINTEXT:SSL' }, /uses SSL/],
  [{ 'listener.security.protocol.map': 'A=PLAINTEXT' }, /NAME:PROTOCOL/],
  [{ 'advertised.host.name': 'kafka:9092' }, /without a port/],
])('%j is refused', (overrides, message) => {
  expect(refusalOf({ overrides })).toMatch(message);
});
