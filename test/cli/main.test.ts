import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { ottla } from './support.ts';

test('--version prints the version alone', async () => {
  expect(await ottla(['--version']).ended).toEqual({ code: 0, stdout: `${manifest.version}\n`, stderr: '' });
});

test.each([[['--help']], [['start', '-h']]])('%j lists the flags and examples', async (args) => {
  const { code, stdout } = await ottla(args).ended;
  expect(code).toBe(0);
  expect(stdout).toMatch(/--data-dir[^]*--log-format[^]*Examples:/);
});

test('the help command prints the help of another command', async () => {
  const { code, stdout } = await ottla(['help', 'consume']).ended;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^Usage: ottla consume/)]);
});

test.each([
  ['produce orders paid', 'standard input'],
  ['consume orders --from-beginning', 'by default'],
])('the usage error of %j says what to do instead', async (line, hint) => {
  expect(await ottla(line.split(' ')).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(hint),
  });
});

test.each<[string[], RegExp]>([
  [['--prot', '0'], /--prot.*--port/],
  [['--\x1b[2J\n'], /unknown option/],
  [['--port'], /--port/],
  [['--port', '70000'], /0 to 65535/],
  [['--brokers', 'localhost:9092'], /number of brokers to run/],
  [['--host', 'localhost:9092'], /without a port/],
  [['--memory', '--data-dir', 'x'], /--memory.*--data-dir/],
  [['--data-dir', ''], /name a directory/],
  [['--topic', 'a:1,b:2'], /once for each topic/],
  [['--topic', 'a/b'], /illegal/],
  [['--override', 'num.partitions'], /key=value/],
  [['--override', 'num.partition=3'], /did you mean num\.partitions/],
  [['--log-level', 'loud'], /debug, info/],
  [['strat'], /No properties file is named "strat".*if you meant a command/],
  [['.'], /--data-dir/],
  [['a.properties', 'b.properties'], /too many arguments/],
])('%j gets one line and exit code 1, and writes nothing', async (args, message) => {
  const run = ottla(['--port', '0', ...args]);
  const { code, stdout, stderr } = await run.ended;
  expect(stderr).toMatch(/^ottla: \P{Cc}+\n$/u);
  expect(stderr).toMatch(message);
  expect({ code, stdout, files: readdirSync(run.cwd) }).toEqual({ code: 1, stdout: '', files: [] });
});
