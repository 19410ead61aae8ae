/** npm run fuzz -- --bombs: sends each bomb to a fresh run of the real CLI, and fails if it costs too much time or memory. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { errorNameOf } from '../../src/protocol/errors.ts';
import { decodeResponse, encodeRequest } from '../../src/protocol/frames.ts';
import { Produce } from '../../src/protocol/messages/produce.ts';
import { rawBatch } from '../protocol/records/raw-batch.ts';
import { bomb, BOMB_NAMES, produceToEach } from './bombs.ts';

const MAX_MS = 5000;
const MAX_PEAK_MIB = 400;
const SHAPES = [
  { name: 'alone', requestCount: 1, batchCount: 1 },
  { name: '20 in a request', requestCount: 1, batchCount: 20 },
  { name: '20 in a row', requestCount: 20, batchCount: 1 },
];
const CLI = fileURLToPath(new URL('../../dist/cli.cjs', import.meta.url));

function producer(port: number) {
  const socket = connect({ host: '127.0.0.1', port, noDelay: true });
  const waiting: ((reply: Buffer) => void)[] = [];
  let unread = Buffer.alloc(0);
  socket.on('data', (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    for (let end; unread.length >= 4 && unread.length >= (end = 4 + unread.readInt32BE());) {
      waiting.shift()(unread.subarray(4, end));
      unread = unread.subarray(end);
    }
  });
  async function produce(request: object): Promise<string[]> {
    socket.write(encodeRequest(Produce, { version: 9, correlationId: 0, clientId: null }, request));
    const { response } = decodeResponse(Produce, 9, await new Promise((resolve) => waiting.push(resolve)));
    return response.responses[0].partitionResponses.map(({ errorCode }) => errorNameOf(errorCode));
  }
  return { socket, produce };
}

async function measure(port: number, records: Buffer, { requestCount, batchCount }: (typeof SHAPES)[0]) {
  const [sender, neighbour] = [producer(port), producer(port)];
  const result = { codes: new Set<string>(), refusalMs: 0, neighbourMs: 0, isNeighbourServed: true };
  let lastMs = performance.now();
  let leftCount = requestCount;
  for (let index = 0; index < requestCount; index++) {
    void sender.produce(produceToEach('bombs', records, batchCount)).then((codes) => {
      for (const code of codes) result.codes.add(code);
      result.refusalMs = Math.max(result.refusalMs, performance.now() - lastMs);
      lastMs = performance.now();
      leftCount--;
    });
  }
  // oxlint-disable-next-line no-unmodified-loop-condition
  while (leftCount > 0) {
    const startMs = performance.now();
    const [code] = await neighbour.produce(produceToEach('neighbour', rawBatch(), 1));
    result.neighbourMs = Math.max(result.neighbourMs, performance.now() - startMs);
    result.isNeighbourServed &&= code === 'NONE';
    await sleep(5);
  }
  for (const { socket } of [sender, neighbour]) socket.destroy();
  return result;
}

async function trial(name: string, shape: (typeof SHAPES)[0]): Promise<boolean> {
  const args = [CLI, '--memory', '--port', '0', '--topic', 'bombs:20', '--topic', 'neighbour'];
  const child = spawn(process.execPath, args, {
    env: {},
    stdio: ['ignore', 'pipe', 'inherit'],
    timeout: 120_000,
    killSignal: 'SIGKILL',
  });
  const lines = createInterface(child.stdout);
  const port = await new Promise<number>((resolve) =>
    lines.on('line', (line) => line.includes('startMs') && resolve(JSON.parse(line).port)),
  );
  const { codes, refusalMs, neighbourMs, isNeighbourServed } = await measure(port, bomb(name), shape);
  const peakMib =
    Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'latin1'))[1]) / 1024;
  child.kill();
  await once(child, 'close');
  const isMet =
    !codes.has('NONE') &&
    isNeighbourServed &&
    Math.max(refusalMs, neighbourMs) < MAX_MS &&
    peakMib < MAX_PEAK_MIB;
  console.log(
    `${isMet ? 'ok' : 'MISSED'}  ${name}, ${shape.name}: ${[...codes].join(', ')} within ${refusalMs.toFixed(0)} ms, ` +
      `peak ${peakMib.toFixed(0)} MiB, the neighbour waited at most ${neighbourMs.toFixed(0)} ms`,
  );
  return isMet;
}

if (process.platform !== 'linux')
  throw new Error("The broker's peak memory is read from /proc, which needs Linux.");
for (const name of BOMB_NAMES)
  for (const shape of SHAPES) if (!(await trial(name, shape))) process.exitCode = 1;
