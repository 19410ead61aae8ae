/** A script that fails if a timer, a socket, a file or a listener on the process outlives close(). */
const assert = require('node:assert');
const { createHook } = require('node:async_hooks');
const { readdirSync } = require('node:fs');
const { setImmediate: turn } = require('node:timers/promises');
const exercise = require('./exercise.js');

/** Also those that are unref'd, which would not keep the process alive. */
const live = new Map();
const hook = createHook({
  init: (id, type) => /^(Timeout|TCPWRAP|TCPSERVERWRAP)$/.test(type) && live.set(id, type),
  destroy: (id) => live.delete(id),
});

const globals = () => ({
  names: Reflect.ownKeys(globalThis),
  listeners: process.eventNames().map((name) => [name, process.listenerCount(name)]),
});
const descriptors = () => (process.platform === 'win32' ? [] : readdirSync('/dev/fd'));

async function main() {
  const globalsBefore = globals();
  const ottla = require('ottla');
  hook.enable();
  // Node opens a few descriptors of its own at first use, and keeps them.
  await exercise(ottla);
  const descriptorsBefore = descriptors();
  await exercise(ottla);
  const leaked = process.argv.includes('--leak') ? await ottla.startBroker() : undefined;
  try {
    // Node reports a closed handle to the hook in a later turn.
    for (let count = 0; count < 3; count++) await turn();
    assert.deepStrictEqual([...live.values()], []);
    assert.deepStrictEqual(descriptors(), descriptorsBefore);
    assert.deepStrictEqual(globals(), globalsBefore);
  } finally {
    await leaked?.close();
  }
}

void main();
