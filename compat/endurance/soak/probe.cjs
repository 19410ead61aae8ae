// Preloaded into the broker, with --expose-gc. On SIGUSR2 it prints what only the process itself knows.
const { readdirSync, writeSync } = require('node:fs');

let count = 0;

process.on('SIGUSR2', () => {
  // The first collection only queues the release of buffers.
  globalThis.gc();
  globalThis.gc();
  const { rss, heapUsed, external } = process.memoryUsage();
  const resources = process.getActiveResourcesInfo();
  const timers = resources.filter((kind) => kind === 'Timeout' || kind === 'Immediate').length;
  const sample = {
    residentMiB: rss / 2 ** 20,
    heapMiB: heapUsed / 2 ** 20,
    buffersMiB: external / 2 ** 20,
    descriptors: readdirSync('/dev/fd').length,
    timers,
    handles: resources.length - timers,
  };
  writeSync(2, `probe ${++count} ${JSON.stringify(sample)}\n`);
});
