// A leak planted on purpose: each connection costs the broker a little of everything that the probe measures.
const { subscribe } = require('node:diagnostics_channel');
const { openSync, writeSync } = require('node:fs');
const path = require('node:path');
const { MessageChannel } = require('node:worker_threads');

const dataDir = process.argv[process.argv.indexOf('--data-dir') + 1];
const kept = [];

subscribe('net.server.socket', () => {
  const buffer = Buffer.alloc(2 ** 19, 1);
  writeSync(openSync(path.join(dataDir, `leak-${kept.length}`), 'w'), buffer, 0, 2 ** 16);
  const { port1, port2 } = new MessageChannel();
  port1.on('message', () => {});
  kept.push([buffer, Array.from({ length: 10_000 }, Math.random), setTimeout(() => {}, 3_600_000), port2]);
});
