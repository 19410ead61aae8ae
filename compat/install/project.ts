/** A user's project outside the checkout, with Ottla installed in it by npm. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const run = promisify(execFile);

/** The programs on the project's PATH. git's own scripts need the last three. */
const PROGRAMS = ['npm', 'sh', 'git', 'sed', 'basename', 'uname'];

const SERVE = 'startBroker().then(({ brokers }) => console.log(JSON.stringify({ address: brokers[0] })));';
const FILES = {
  'package.json': '{ "private": true }',
  // npm 12 installs from a git URL only with this setting, as docs/reference/platforms.md tells users.
  '.npmrc': 'allow-git=root',
  'app.mjs': `import { startBroker } from 'ottla'; ${SERVE}`,
  'app.cjs': `const { startBroker } = require('ottla'); ${SERVE}`,
  'seed.yaml': 'topics: { seeded: 1 }',
};

export async function packTarball(directory: string): Promise<string> {
  await run('npm', ['pack', '--pack-destination', directory], { cwd: ROOT });
  return path.join(
    directory,
    fs.readdirSync(directory).find((name) => name.endsWith('.tgz'))!,
  );
}

/** Returns a git URL of a copy of the working tree, so that uncommitted changes are tested too. */
export async function gitUrl(directory: string): Promise<string> {
  const repository = path.join(directory, 'ottla.git');
  await run('git', ['init', '--bare', repository]);
  const identity = [
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
  ];
  const flags = [...identity, '--git-dir', repository, '--work-tree', ROOT];
  await run('git', [...flags, 'add', '--all'], { cwd: ROOT });
  await run('git', [...flags, 'commit', '--quiet', '--message', 'The working tree'], { cwd: ROOT });
  return `git+${pathToFileURL(repository).href}`;
}

/** Creates a directory for PATH that holds only these programs, and so no compiler. */
function onlyPrograms(directory: string, names: readonly string[]): string {
  fs.mkdirSync(directory);
  fs.symlinkSync(process.execPath, path.join(directory, 'node'));
  for (const name of names) {
    const places = (process.env.PATH ?? '').split(path.delimiter).map((each) => path.join(each, name));
    fs.symlinkSync(
      places.find((place) => fs.existsSync(place))!,
      path.join(directory, name),
    );
  }
  return directory;
}

export interface Served {
  readonly address: string;
  stop(): Promise<void>;
}

export class Project {
  readonly directory: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(parent: string) {
    this.directory = fs.mkdtempSync(path.join(parent, 'project-'));
    for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(this.path(name), text);
    this.#env = { ...process.env, PATH: onlyPrograms(this.path('programs'), PROGRAMS) };
  }

  path(name: string): string {
    return path.join(this.directory, name);
  }

  async install(...args: string[]): Promise<void> {
    await this.run('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...args]);
  }

  run(command: string, args: readonly string[]): Promise<{ stdout: string }> {
    return run(command, args, { cwd: this.directory, env: this.#env });
  }

  /** Returns the total size of the files in node_modules. */
  installedBytes(): number {
    const names = fs.readdirSync(this.path('node_modules'), { recursive: true, encoding: 'utf8' });
    return names.reduce((sum, name) => sum + fs.lstatSync(this.path(`node_modules/${name}`)).size, 0);
  }

  /** Runs a program until it prints a line of JSON with an address. */
  async serve(command: string, args: readonly string[]): Promise<Served> {
    const child = spawn(command, args, {
      cwd: this.directory,
      env: this.#env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const exited = once(child, 'exit');
    const stop = async (): Promise<void> => {
      child.kill();
      await exited;
    };
    for await (const line of createInterface(child.stdout)) {
      const { address } = JSON.parse(line) as { address?: string };
      if (address !== undefined) return { address, stop };
    }
    throw new Error(`${command} ended before it named an address.`);
  }
}
