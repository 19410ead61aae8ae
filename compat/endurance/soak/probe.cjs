// Preloaded into the broker, with --expose-gc. On SIGUSR2 it prints what only the process itself knows.
const { readdirSync, writeSync } = require('node:fs');
const { getHeapCodeStatistics } = require('node:v8');

let count = 0;

process.on('SIGUSR2', () => {
  // The first collection only queues the release of buffers.
  globalThis.gc();
  globalThis.gc();
  const { rss, heapUsed, external } = process.memoryUsage();
  // Under a light load V8 goes on compiling for many minutes. That code counts only as resident memory.
  const code = getHeapCodeStatistics();
  const resources = process.getActiveResourcesInfo();
  const timers = resources.filter((kind) => kind === 'Timeout' || kind === 'Immediate').length;
  const sample = {
    residentMiB: rss / 2 ** 20,
    heapMiB: (heapUsed - code.code_and_metadata_size - code.bytecode_and_metadata_size) / 2 ** 20,
    buffersMiB: external / 2 ** 20,
    descriptors: readdirSync('/dev/fd').length,
    timers,
    handles: resources.length - timers,
  };
  writeSync(2, `probe ${++count} ${JSON.stringify(sample)}\n`);
});
