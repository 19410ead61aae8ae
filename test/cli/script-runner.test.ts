/** The broker ends with the npm that waits for it, and only then. A script stands in for npm, which is slow to start. */
import { existsSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { node, partitionCounts, ROOT } from './support.ts';

const OTTLA = `"${process.execPath}" "${path.join(ROOT, 'dist/cli.cjs')}" --port 0 --topic orders:1`;

/** As npm does, this sets its title, runs the script in a shell, and forwards SIGTERM to that shell. */
const NPM = `
  process.title = 'npm run broker';
  const script = process.argv[1];
  const env = { ...process.env, npm_lifecycle_script: script };
  const shell = require('node:child_process').spawn('sh', ['-c', script], { env, stdio: 'inherit' });
  process.on('SIGTERM', () => shell.kill());
  shell.on('exit', () => process.exit());`;

async function npmRun(script) {
  const run = node(['-e', NPM, script], { env: { NPM, OTTLA, BACKGROUND: `${OTTLA} & wait` } });
  const { pid, address } = JSON.parse(await run.line('is ready'));
  let hasEnded = false;
  void run.ended.then(() => (hasEnded = true));
  onTestFinished(() => {
    if (!hasEnded) process.kill(pid, 'SIGKILL');
  });
  return { ...run, pid, address };
}

/** No event shows that a broker has decided to stay, so this waits for three of its checks of npm. */
const afterSeveralChecks = () => new Promise((resolve) => setTimeout(resolve, 350));

describe.skipIf(process.platform !== 'linux')('where /proc shows the processes above the broker', () => {
  test.each([
    ['SIGTERM', 'a script', `${OTTLA}; true`],
    ['SIGTERM', 'a script with a quoted &', `X='a&b' ${OTTLA}; true`],
    ['SIGKILL', 'a script of several commands', `true && X=1 ${OTTLA} 2>&1; true`],
    ['SIGKILL', 'a script that runs another script', `"${process.execPath}" -e "$NPM" "$OTTLA"; true`],
  ])('%s to npm stops the broker of %s cleanly', async (signal, _, script) => {
    const { child, ended, cwd } = await npmRun(script);
    child.kill(signal);
    // The broker shares npm's output, so this waits for both.
    expect((await ended).stdout).toContain('npm ended');
    expect(existsSync(path.join(cwd, 'ottla-data/.kafka_cleanshutdown'))).toBe(true);
  });

  test.each([
    ['&', `${OTTLA} & read line`, undefined],
    ['& in an inner shell', `sh -c '${OTTLA} & wait'; true`, undefined],
    ['setsid', `setsid ${OTTLA}`, undefined],
    ['another program', 'echo "$BACKGROUND" > run.sh; sh run.sh', undefined],
    // nohup does this to the input when that is a terminal.
    ['nohup, when its terminal closes,', `${OTTLA} 0>/dev/null`, 'SIGHUP'],
  ])('a broker that was detached by %s outlives npm', async (_, script, signal) => {
    const { child, pid, address } = await npmRun(script);
    if (signal) process.kill(pid, signal);
    child.kill('SIGKILL');
    await afterSeveralChecks();
    expect(await partitionCounts(address)).toEqual({ orders: 1 });
    child.stdin.end();
  });
});
