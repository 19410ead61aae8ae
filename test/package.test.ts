import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import lock from '../package-lock.json' with { type: 'json' };
import manifest from '../package.json' with { type: 'json' };
import { node, ROOT, temporaryDirectory } from './cli/support.ts';

function writeFiles(directory: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
    writeFileSync(path.join(directory, name), text);
  }
}

/** Creates a user's project with the built package but none of its dependencies, which a start in memory must not need. */
function projectWith(files: Record<string, string>): string {
  const project = temporaryDirectory();
  for (const name of ['package.json', 'dist']) {
    cpSync(path.join(ROOT, name), path.join(project, 'node_modules/ottla', name), { recursive: true });
  }
  writeFiles(project, files);
  return project;
}

const USE = `Promise.all([startBroker(), startCluster()]).then(async ([broker, cluster]) => {
  await cluster.node(1).kill();
  await cluster.node(2).isolate();
  await Promise.all([broker.close(), cluster.close()]);
  console.log(broker.brokers[0]);
});`;

test.each([
  ['app.cjs', `const { startBroker, startCluster } = require('ottla'); ${USE}`],
  ['app.mjs', `import { startBroker, startCluster } from 'ottla'; ${USE}`],
])('%s starts a silent broker and a cluster, and ends by itself after close()', async (name, source) => {
  const { ended } = node([name], { cwd: projectWith({ [name]: source }) });
  expect(await ended).toEqual({ code: 0, stdout: expect.stringMatching(/^127\.0\.0\.1:\d+\n$/), stderr: '' });
});

/** Returns the statuses of the console's page and of the files that it names. */
async function consoleStatuses(url: string): Promise<number[]> {
  const page = await fetch(url);
  const names = Array.from((await page.text()).matchAll(/"(\/assets\/[^"]+)"/g), ([, name]) => name);
  const files = await Promise.all(names.map((name) => fetch(url + name, { method: 'HEAD' })));
  return [page, ...files].map(({ status }) => status);
}

test("the console is served by the command, the library and a user's bundle, also from the image's directory", async () => {
  const cwd = projectWith({
    'app.cjs': `require('ottla').startBroker({ http: true }).then(({ url }) => console.log(url));`,
  });
  const urlOf = async (...args: string[]) =>
    /http:\/\/[\d.:]+/.exec(await node(args, { cwd }).line('http://'))![0];
  await build({
    absWorkingDir: cwd,
    entryPoints: ['app.cjs'],
    outfile: 'out/app.cjs',
    bundle: true,
    platform: 'node',
  });
  for (const program of ['app.cjs', 'out/app.cjs'])
    expect(await consoleStatuses(await urlOf(program)), program).toEqual([200, 200, 200, 200]);

  // The container image has the package in /opt/ottla, which is in no node_modules.
  const moved = path.join(cwd, 'opt');
  cpSync(path.join(cwd, 'node_modules/ottla'), moved, { recursive: true });
  rmSync(path.join(cwd, 'node_modules'), { recursive: true });
  expect(await consoleStatuses(await urlOf('opt/dist/cli.cjs', '--memory', '--port', '0'))).toEqual([
    200, 200, 200, 200,
  ]);
  expect(await (await fetch(await urlOf('out/app.cjs'))).text()).toContain('leave the package `ottla` out');
});

test("the types check under import and require, without Node's or pino's", async () => {
  const source = `
    import { type BrokerOptions, type RunningBroker, startBroker, startCluster } from 'ottla';
    void startCluster({ size: 2 }).then((cluster) => cluster.node(cluster.leaderOf('a', 0)).kill());
    const options: BrokerOptions = { topics: { a: 1, b: { config: { 'retention.ms': 1 } } } };
    export const started: Promise<RunningBroker> = startBroker(options);
    // @ts-expect-error
    void startBroker({ port: '1' });
    export async function withSchemas(broker: RunningBroker): Promise<bigint | undefined> {
      await broker.produce('a', [{ key: { id: 1 }, value: { total: 1n } }], { subject: 'v', keySubject: 'k' });
      // @ts-expect-error
      await broker.produce('a', [{ value: { total: 1 } }]);
      const found = await broker.waitForRecords('a', { encoding: 'decoded', where: ({ value }) => value.total > 0 });
      await broker.produce('b', found.map((record) => ({ ...record, value: { total: 2 } })));
      return (await broker.records<{ total: bigint }>('a', { encoding: 'decoded' }))[0]?.value?.total;
    }`;
  const compilerOptions = { strict: true, noEmit: true, module: 'node16', lib: ['es2020'], types: [] };
  const cwd = projectWith({
    'a.cts': source,
    'a.mts': source,
    'tsconfig.json': JSON.stringify({ compilerOptions }),
  });
  const { ended } = node([path.join(ROOT, 'node_modules/typescript/bin/tsc')], { cwd });
  expect(await ended).toMatchObject({ code: 0, stdout: '' });
});

test("the command is executable, and only it carries the logger's code and licence", () => {
  const read = (name: string) => readFileSync(path.join(ROOT, name), 'utf8');
  expect(read(manifest.bin.ottla)).toMatch(/^#!\/usr\/bin\/env node\n/);
  if (process.platform !== 'win32')
    expect(statSync(path.join(ROOT, manifest.bin.ottla)).mode & 0o100).toBe(0o100);
  expect(read('dist/THIRD-PARTY-LICENSES.txt')).toMatch(/== commander ==[^]*== pino ==/);
  const codeOf = (entry: string) => {
    const directory = path.join('dist', /chunks\/\w+\/\w+/.exec(read(entry))![0]);
    const names = readdirSync(path.join(ROOT, directory)).filter((name) => name.endsWith('.cjs'));
    return names.map((name) => read(path.join(directory, name))).join('');
  };
  expect(codeOf(manifest.bin.ottla).includes('require_pino')).toBe(true);
  expect(codeOf(manifest.main).includes('require_pino')).toBe(false);
});

test('the command and the library run without their bytecode, and with bytecode that V8 refuses', async () => {
  const cwd = projectWith({});
  const dist = path.join(cwd, 'node_modules/ottla/dist');
  const caches = readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter((name) =>
    name.endsWith('.cache'),
  );
  expect(new Set(caches.map((name) => path.basename(path.dirname(name))))).toEqual(
    new Set(['cli', 'library']),
  );
  const program = `require('ottla').startBroker().then((broker) => broker.close())`;
  const expected = { code: 0, stdout: `${manifest.version}\n`, stderr: '' };
  for (const spoil of [(file) => writeFileSync(file, 'of another release'), (file) => rmSync(file)]) {
    for (const name of caches) spoil(path.join(dist, name));
    expect(await node([path.join(dist, 'cli.cjs'), '--version'], { cwd }).ended).toEqual(expected);
    expect(await node(['-e', program], { cwd }).ended).toEqual({ ...expected, stdout: '' });
  }
});

test('ensure-built installs and builds only when it has to', async () => {
  const cwd = temporaryDirectory();
  const scripts = { prepare: 'node step.cjs install', build: 'node step.cjs build' };
  writeFiles(cwd, {
    'package.json': JSON.stringify({ type: 'module', scripts }),
    'package-lock.json': JSON.stringify({ lockfileVersion: 3, packages: { '': {} } }),
    'src/deep/a.ts': '',
    'scripts/ensure-built.js': readFileSync(path.join(ROOT, 'scripts/ensure-built.js'), 'utf8'),
    'step.cjs': `
      const fs = require('node:fs');
      for (const each of ['dist', 'node_modules/esbuild']) fs.mkdirSync(each, { recursive: true });
      for (const each of ['node_modules/.package-lock.json', 'dist/index.cjs', 'dist/cli.cjs']) fs.writeFileSync(each, '{}');
      fs.appendFileSync('steps', process.argv[2]);`,
  });
  async function steps() {
    writeFileSync(path.join(cwd, 'steps'), '');
    expect(
      await node(['scripts/ensure-built.js'], { cwd, env: { npm_config_offline: 'true' } }).ended,
    ).toMatchObject({ code: 0, stdout: '' });
    return readFileSync(path.join(cwd, 'steps'), 'utf8');
  }
  const age = (name: string) => utimesSync(path.join(cwd, name), 1000, 1000);

  expect(await steps()).toBe('install');
  expect(await steps()).toBe('');
  age('dist/cli.cjs');
  expect(await steps()).toBe('build');
  rmSync(path.join(cwd, 'dist'), { recursive: true });
  expect(await steps()).toBe('build');
  age('node_modules/.package-lock.json');
  expect(await steps()).toBe('install');
});

test('an install from a clone or a git URL runs only install scripts that need no compiler', () => {
  const scripted = Object.entries(lock.packages).filter(([, entry]) => 'hasInstallScript' in entry);
  // esbuild and koffi try their prebuilt binaries, and protobufjs reads a version number.
  expect(scripted.map(([name]) => path.basename(name))).toEqual(['esbuild', 'koffi', 'protobufjs']);
});
