import { EventEmitter, once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import { CommanderError } from 'commander';
import { Kafka, logLevel } from 'kafkajs';
import { expect, onTestFinished } from 'vitest';
import { describeFailure } from '../../../src/cli/process.ts';
import { buildProgram } from '../../../src/cli/program.ts';
import { startBroker } from '../../../src/index.ts';
import { rawClient } from '../../support/broker.ts';

function overrideExits(command) {
  command.exitOverride().commands.forEach(overrideExits);
}

/**
 * Runs a command line in this process. `input` is text, bytes or a stream. `write` replaces the reader of standard
 * output.
 */
export function run(args, { input = '', isTTY = false, write } = {}) {
  const written = { stdout: [], stderr: [] };
  const events = new EventEmitter();
  const sink = (name, take = (_chunk, done) => done()) =>
    new Writable({
      write(chunk, _encoding, done) {
        written[name].push(chunk);
        events.emit('written');
        take(chunk, done);
      },
    }).on('error', () => {});
  const streams = {
    stdin: input instanceof Readable ? input : Readable.from([Buffer.from(input)]),
    stdout: Object.assign(sink('stdout', write), { isTTY }),
    stderr: sink('stderr'),
  };
  const text = (name) => Buffer.concat(written[name]).toString().replaceAll('\r\n', '\n');
  const program = buildProgram(streams);
  overrideExits(program);
  const ended = program
    .parseAsync(args, { from: 'user' })
    .then(
      () => 0,
      (error) => {
        if (error instanceof CommanderError) return error.exitCode;
        streams.stderr.write(`ottla: ${describeFailure(error)}\n`);
        return 1;
      },
    )
    .then((code) => ({ code, stdout: text('stdout'), stderr: text('stderr') }));
  async function printed(wanted, name = 'stdout') {
    while (!text(name).includes(wanted)) await once(events, 'written');
  }
  return { ended, printed, bytes: () => Buffer.concat(written.stdout) };
}

/** Returns the one line of error output of a command that must fail. */
export async function failureOf({ ended }) {
  const { code, stderr } = await ended;
  expect(stderr).toMatch(/^ottla: \P{Cc}+\n$/u);
  expect(code).toBe(1);
  return stderr;
}

/**
 * Starts a broker, and returns functions that run commands against it. A command is a list of words, or one string of
 * them.
 */
export async function serve(options = {}) {
  const config = { 'offsets.topic.num.partitions': 1, 'transaction.state.log.num.partitions': 1 };
  const broker = await startBroker({ ...options, config: { ...config, ...options.config } });
  const clients = [];
  onTestFinished(async () => {
    await Promise.all(clients.map((client) => client.disconnect()));
    await broker.close();
  });
  const [address] = broker.brokers;
  const start = (words, settings) =>
    run([...(Array.isArray(words) ? words : words.split(' ')), '-b', address], settings);
  async function out(words, input) {
    const { stdout, ...rest } = await start(words, { input }).ended;
    expect(rest).toEqual({ code: 0, stderr: '' });
    return stdout;
  }
  const lines = async (words) => (await out(words)).split('\n').slice(0, -1);
  async function connected(kind, settings, clientSettings) {
    const kafka = new Kafka({ brokers: broker.brokers, logLevel: logLevel.NOTHING, ...clientSettings });
    const client = kafka[kind](settings);
    clients.push(client);
    await client.connect();
    return client;
  }
  const [host, port] = address.split(':');
  return {
    broker,
    address,
    start,
    out,
    lines,
    json: async (words) => (await lines(`${words} --json`)).map((line) => JSON.parse(line)),
    fails: (words, input) => failureOf(start(words, { input })),
    connected,
    raw: () => rawClient({ host, port: Number(port) }),
  };
}

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
