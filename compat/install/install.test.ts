import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { fullSuite } from '../harness/full.ts';
import { gitUrl, packTarball, Project } from './project.ts';
import { EVERY_CODEC, roundTrip } from './round-trip.ts';

const BIN = 'node_modules/.bin/ottla';

const scratch = mkdtempSync(path.join(tmpdir(), 'ottla-install-'));
let tarball: string;
beforeAll(async () => void (tarball = await packTarball(scratch)));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

describe('installed from the tarball', () => checkInstall('the tarball', () => [tarball], true));
describe('installed from the tarball with --omit=optional', () =>
  checkInstall('the tarball with --omit=optional', () => [tarball, '--omit=optional'], false));
fullSuite('installed from a git URL', () =>
  checkInstall('a git URL', async () => [await gitUrl(scratch)], true),
);

function checkInstall(source: string, args: () => string[] | Promise<string[]>, hasOptional: boolean): void {
  const project = new Project(scratch);
  beforeAll(async () => project.install(...(await args())));

  async function serve(command: string, flags: string[]) {
    const served = await project.serve(command, flags);
    onTestFinished(() => served.stop());
    return served;
  }

  test('it takes at most 25 MB, and nothing was built', () => {
    const bytes = project.installedBytes();
    console.log(`From ${source} on Node ${process.versions.node}: ${(bytes / 1e6).toFixed(1)} MB`);
    expect(bytes).toBeLessThanOrEqual(25e6);
    const { packages } = JSON.parse(readFileSync(project.path('package-lock.json'), 'utf8'));
    // koffi's install script only tries its prebuilt binary. npm drops an optional package whose script fails.
    expect(Object.keys(packages).filter((name) => packages[name].hasInstallScript)).toEqual([
      'node_modules/koffi',
    ]);
    expect(existsSync(project.path('node_modules/koffi'))).toBe(hasOptional);
  });

  test('the bin serves kafkajs, reads a seed and locks its directory', async () => {
    const { address } = await serve(project.path(BIN), ['--port', '0', '--seed', 'seed.yaml']);
    expect(await roundTrip(address)).toEqual(EVERY_CODEC);
    expect(existsSync(project.path('ottla-data/seeded-0'))).toBe(true);
    await expect(project.run(project.path(BIN), ['--port', '0'])).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Another broker is using/),
    });
  });

  test.each([
    ['import', 'app.mjs'],
    ['require', 'app.cjs'],
  ])('%s serves kafkajs', async (_, file) => {
    const { address } = await serve('node', [file]);
    expect(await roundTrip(address)).toEqual(EVERY_CODEC);
  });
}
