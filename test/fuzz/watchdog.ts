import { Worker } from 'node:worker_threads';

const NOTE_BYTES = 256;

/** A thread of its own, since a loop that never ends also stops this thread's timers and signal handlers. */
const WATCH = `
  const { shared, patienceMs } = require('node:worker_threads').workerData;
  const beats = new Int32Array(shared, 0, 1);
  while (Atomics.wait(beats, 0, Atomics.load(beats, 0), patienceMs) !== 'timed-out');
  const note = Buffer.from(shared, 4).toString().trimEnd();
  require('node:fs').writeSync(2, 'A hang: no progress for ' + patienceMs + ' ms. ' + note + '\\n');
  process.kill(process.pid, 'SIGKILL');
`;

/** Ends this process, with the last note, unless `beat` is called again in time. */
export function startWatchdog(patienceMs: number): { beat(note: string): void; stop(): Promise<unknown> } {
  const shared = new SharedArrayBuffer(4 + NOTE_BYTES);
  const beats = new Int32Array(shared, 0, 1);
  const worker = new Worker(WATCH, { eval: true, execArgv: [], workerData: { shared, patienceMs } });
  return {
    beat(note) {
      Buffer.from(shared, 4).fill(' ').write(note);
      Atomics.add(beats, 0, 1);
      Atomics.notify(beats, 0);
    },
    stop: () => worker.terminate(),
  };
}
