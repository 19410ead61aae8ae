import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import v8 from 'node:v8';
import { build, type Metafile, transform } from 'esbuild';
import { codeCachePath, compileBundle } from '../src/cli/code-cache.ts';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = path.join(root, 'dist');

/** The values that src/index.ts exports. */
const EXPORTS = 'startBroker, startCluster';

/**
 * The package declares `Symbol.asyncDispose` itself, so that its types work with any `lib` and version of @types/node.
 */
const ASYNC_DISPOSE = `
declare global {
    interface SymbolConstructor {
        readonly asyncDispose: unique symbol;
    }
}
`;

/** Writes a file by renaming it into place, so that a broker that starts meanwhile never reads half of it. */
function publish(name: string, contents: string | Buffer, mode = 0o644): void {
  const temporary = path.join(dist, `.${name}.${process.pid}`);
  fs.writeFileSync(temporary, contents, { mode });
  fs.renameSync(temporary, path.join(dist, name));
}

/** One file loads far sooner than a tree of them. Addons stay outside, since src/host/addon.ts loads them by name. */
async function bundle(
  entry: string,
  define: Record<string, string> = {},
): Promise<{ code: string; metafile: Metafile }> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    // createRequire takes a path as well as a URL.
    define: { 'import.meta.url': '__filename', ...define },
    minifyWhitespace: true,
    metafile: true,
    write: false,
    logLevel: 'warning',
  });
  // Minifying has removed the comments, which every start would have to scan. This restores readable lines for stack traces.
  const { code } = await transform(outputFiles[0]!.text, { target: 'node20.19' });
  return { code, metafile };
}

/** Writes the bundle and V8's bytecode for it, and returns the bundle's file name. */
function publishWithBytecode(body: string): string {
  if (Buffer.byteLength(body) !== body.length)
    throw new Error('The bundle must be ASCII: escape what is not.');
  const code = `(function (require, __filename) {${body}\n})`;
  const name = `main-${createHash('sha256').update(code).digest('hex').slice(0, 12)}.cjs`;
  publish(name, code);
  // V8 compiles a function at its first call, and caches only what it has compiled. A cache also records the flags.
  v8.setFlagsFromString('--no-lazy');
  const script = compileBundle(path.join(dist, name), Buffer.alloc(0));
  v8.setFlagsFromString('--lazy');
  publish(codeCachePath(name), script.createCachedData());
  return name;
}

/** Returns the type declarations of index.ts and of the test kit, joined into one file. */
function declarations(): string {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'ottla-types-'));
  try {
    const tsc = path.join(root, 'node_modules/typescript/bin/tsc');
    const flags = ['--ignoreConfig', '--declaration', '--emitDeclarationOnly', '--noCheck', '--noResolve'];
    // Without this library, tsc silently leaves out a member named by Symbol.asyncDispose.
    flags.push('--lib', 'es2023,esnext.disposable');
    execFileSync(
      process.execPath,
      [tsc, ...flags, '--outDir', scratch, 'src/index.ts', 'src/testing/types.ts'],
      {
        cwd: root,
        stdio: 'inherit',
      },
    );
    const read = (name: string): string => fs.readFileSync(path.join(scratch, name), 'utf8');
    const own = read('index.d.ts').replaceAll(/^.* from '\.\/testing\/types\.ts';\r?\n/gm, '');
    return read('testing/types.d.ts') + own + ASYNC_DISPOSE;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** The licences of bundled packages require that their text is distributed with their code. */
function licences(metafiles: Metafile[]): string {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const directories = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []),
  );
  const notices = [...directories].sort().map((directory) => {
    const name = directory.replace(/^.*node_modules\//, '');
    const file = fs.readdirSync(path.join(root, directory)).find((each) => /^licen[cs]e/i.test(each));
    if (file === undefined) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
    return `== ${name} ==\n\n${fs.readFileSync(path.join(root, directory, file), 'utf8').trim()}\n`;
  });
  return ['Ottla contains code from these packages.\n', ...notices].join('\n');
}

const startedAt = new Date();
const [cli, library, kafkaTools] = await Promise.all([
  bundle('src/cli/main.ts'),
  bundle('src/index.ts'),
  bundle('src/cli/kafka-tools/main.ts'),
]);
fs.mkdirSync(dist, { recursive: true });
// Node finds a CommonJS file's named exports by reading its source, and recognizes them in this line, which never runs.
publish('index.cjs', `${library.code}0 && (module.exports = { ${EXPORTS} });\n`);
publish('index.d.cts', declarations());
// One copy of the code serves both module systems.
publish('index.js', `export { ${EXPORTS} } from './index.cjs';\n`);
publish('index.d.ts', "export * from './index.cjs';\n");
publish('THIRD-PARTY-LICENSES.txt', licences([cli.metafile, library.metafile, kafkaTools.metafile]));
// Only the container image runs this file, through links that have the names of Kafka's tools.
publish('kafka-tools.cjs', `#!/usr/bin/env node\n${kafkaTools.code}`, 0o755);
const mainName = publishWithBytecode(cli.code);
const launcher = await bundle('src/cli/launcher.ts', { BUNDLE_NAME: JSON.stringify(mainName) });
// cli.cjs is written last, and dated from the build's start, because ensure-built.js takes its time as that of the
// whole build.
publish('cli.cjs', `#!/usr/bin/env node\n${launcher.code}`, 0o755);
fs.utimesSync(path.join(dist, 'cli.cjs'), startedAt, startedAt);
for (const name of fs.readdirSync(dist)) {
  if (name.startsWith('main-') && name !== mainName && name !== codeCachePath(mainName))
    fs.rmSync(path.join(dist, name));
}
