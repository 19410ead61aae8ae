// The process in which bytecode.ts runs the built broker. It has no loader for TypeScript, so that V8 runs as a user's does.
import { createRequire } from 'node:module';
import vm from 'node:vm';

const require = createRequire(import.meta.url);
const [entry, dataDir] = process.argv.splice(2);

const scripts = new Map();
vm.Script = class extends vm.Script {
  // The cache of an earlier build is left out, so that this one holds only what has run.
  constructor(source, { filename }) {
    super(source, { filename });
    scripts.set(filename, this);
  }
};
process.on('message', () =>
  process.send(new Map([...scripts].map(([file, each]) => [file, each.createCachedData()]))),
);
process.on('disconnect', () => process.exit());

if (entry.endsWith('cli.cjs')) {
  process.argv.push('--port', '0', '--data-dir', dataDir, '--log-format', 'json');
  process.stdout.write = (line) => {
    const { brokers } = JSON.parse(line);
    return !brokers || process.send(brokers);
  };
  require(entry);
} else {
  process.send((await require(entry).startBroker()).brokers);
}
