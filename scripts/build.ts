/**
 * Builds dist/:
 *
 *   index.cjs, index.js, index.d.*   the library's entry points and types
 *   cli.cjs                          the `ottla` executable
 *   kafka-tools.cjs                  the container image's stand-ins for Kafka's tools, in one file
 *   console/                         the web console, for the browser
 *   packages/                        other packages that load synchronously at first use, a file each
 *   chunks/HASH/library, cli         the code that index.cjs and cli.cjs load, split at each dynamic `import()`
 */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { build, type BuildOptions, type Metafile } from 'esbuild';
import { BUNDLED } from '../src/host/addon.ts';
import { codeCachePath } from '../src/host/code-cache.ts';
import { rehearse } from './build/bytecode.ts';
import { DEFINED, type Program, splitProgram, TARGET, withoutComments } from './build/chunks.ts';
import { bundleConsole } from './build/console.ts';
import { declarations } from './build/declarations.ts';
import { root } from './build/root.ts';
import { licences } from './licences.ts';

const dist = path.join(root, 'dist');

/** What the command line imports dynamically at every start. test/loading.test.ts fails if a file is missing here. */
const START_MODULES = [
  'src/cli/logging.ts',
  'src/cluster/service.ts',
  'src/testing/kit.ts',
  'src/http/start.ts',
];

/** A broker that was started before a rebuild still loads its own build's chunks, so this many earlier builds stay. */
const EARLIER_BUILDS_KEPT = 8;

/** Writes a file by renaming it into place, so that a broker that starts meanwhile never reads half of it. */
function publish(name: string, contents: string | Buffer, mode = 0o644): void {
  const file = path.join(dist, name);
  const temporary = path.join(dist, `.${path.basename(name)}.${process.pid}`);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(temporary, contents, { mode });
  fs.renameSync(temporary, file);
}

/** Bundles a program into one CommonJS file. */
async function bundle(options: BuildOptions): Promise<{ code: string; metafile: Metafile }> {
  const { outputFiles, metafile } = await build({
    format: 'cjs',
    ...options,
    absWorkingDir: root,
    bundle: true,
    platform: 'node',
    target: TARGET,
    define: { ...DEFINED, ...options.define },
    metafile: true,
    write: false,
    logLevel: 'warning',
  });
  return { code: await withoutComments(outputFiles[0]!.text), metafile };
}

async function publishLibrary({ chunks, exports }: Program, directory: string): Promise<void> {
  for (const [name, code] of chunks) publish(`${directory}/${name}`, `module.exports = ${code}`);
  // Each chunk is named in a `require`, so that a user's bundler finds it.
  const readers = [...chunks.keys()].map((name) => {
    const cached =
      name === 'main.cjs'
        ? `loader.cachedChunk(require('node:path').join(__filename, '../${directory}/${name}')) ?? `
        : '';
    return `  './${name}': () => ${cached}require('./${directory}/${name}'),\n`;
  });
  const names = exports.join(', ');
  const loader = await bundle({
    entryPoints: ['src/host/library-chunk.ts'],
    format: 'iife',
    globalName: 'loader',
  });
  // Node finds a CommonJS file's named exports by reading its source, and recognizes them in the last line.
  const entry = `const readers = {\n${readers.join('')}};
const { ${names} } = loader.linkChunks((id) => readers[id](), require, __filename);
module.exports = { ${names} };\n`;
  publish('index.cjs', `${loader.code}${entry}`);
  // One copy of the code serves both module systems.
  publish('index.js', `export { ${names} } from './index.cjs';\n`);
}

/** A start works without the bytecode, so a machine that lets no program listen on loopback can still build. */
async function publishBytecode(entry: string): Promise<void> {
  try {
    for (const [file, bytecode] of await rehearse(path.join(dist, entry)))
      publish(codeCachePath(path.relative(dist, file)), bytecode);
  } catch (error) {
    console.warn(`${entry} will start more slowly, because its trial run failed: ${String(error)}`);
  }
}

async function publishCommandLine({ chunks }: Program, directory: string): Promise<void> {
  for (const [name, code] of chunks) publish(`${directory}/${name}`, code);
  const define = { CHUNK_DIRECTORY: JSON.stringify(directory) };
  const { code } = await bundle({ entryPoints: ['src/cli/launcher.ts'], define });
  publish('cli.cjs', `#!/usr/bin/env node\n${code}`, 0o755);
}

function publishConsole(files: Map<string, string>): void {
  for (const [name, contents] of files) publish(`console/${name}`, contents);
  for (const name of fs.readdirSync(path.join(dist, 'console')))
    if (!files.has(name)) fs.rmSync(path.join(dist, 'console', name), { force: true });
}

/** Deletes the oldest builds' chunks, and keeps the other earlier builds out of the package. */
function retireEarlierBuilds(hash: string): void {
  const directory = path.join(dist, 'chunks');
  publish('chunks/.npmignore', `/*\n!/${hash}\n`);
  fs.utimesSync(path.join(directory, hash), new Date(), new Date());
  const builtAt = (name: string): number =>
    fs.statSync(path.join(directory, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const earlier = fs.readdirSync(directory).filter((name) => name !== hash && name !== '.npmignore');
  for (const name of earlier.sort((a, b) => builtAt(b) - builtAt(a)).slice(EARLIER_BUILDS_KEPT))
    fs.rmSync(path.join(directory, name), { recursive: true, force: true });
}

const startedAt = new Date();
const [cli, library, kafkaTools, types, webConsole, packages] = await Promise.all([
  splitProgram('src/cli/main.ts', START_MODULES),
  splitProgram('src/index.ts'),
  bundle({ entryPoints: ['src/cli/kafka-tools/main.ts'] }),
  declarations(),
  bundleConsole(),
  Promise.all(BUNDLED.map(async (name) => ({ name, ...(await bundle({ entryPoints: [name] })) }))),
]);
const allCode = JSON.stringify([...cli.chunks, ...library.chunks]);
if (Buffer.byteLength(allCode) !== allCode.length)
  throw new Error('The chunks must be ASCII: escape what is not.');
const hash = createHash('sha256').update(allCode).digest('hex').slice(0, 12);
await publishLibrary(library, `chunks/${hash}/library`);
publish('index.d.cts', types);
publish('index.d.ts', "export * from './index.cjs';\n");
for (const { name, code } of packages) publish(`packages/${name}.cjs`, code);
const bundles = [kafkaTools, webConsole, ...packages].map(({ metafile }) => metafile);
publish('THIRD-PARTY-LICENSES.txt', licences([cli, library, ...bundles]));
publishConsole(webConsole.files);
// Only the container image runs this file, through links that have the names of Kafka's tools.
publish('kafka-tools.cjs', `#!/usr/bin/env node\n${kafkaTools.code}`, 0o755);
// cli.cjs is written last, and dated from the build's start, because ensure-built.js takes its time as that of the
// whole build.
await publishCommandLine(cli, `chunks/${hash}/cli`);
fs.utimesSync(path.join(dist, 'cli.cjs'), startedAt, startedAt);
retireEarlierBuilds(hash);
await Promise.all(['cli.cjs', 'index.cjs'].map(publishBytecode));
