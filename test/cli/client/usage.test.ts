import { expect, test } from 'vitest';
import { failureOf, run } from './support.ts';

test.each(['topics', 'topics create', 'produce', 'consume', 'groups', 'groups reset'])(
  'ottla %s --help has the shared flags, and examples',
  async (command) => {
    const { code, stdout } = await run([...command.split(' '), '--help']).ended;
    expect(code).toBe(0);
    expect(stdout).toMatch(/-b, --bootstrap-server[^]*--json[^]*Examples:\n.*ottla /);
  },
);

test.each(['', 'start', 'consume', 'topics', 'topics purge', 'dump'])(
  'ottla help %s prints what --help does',
  async (command) => {
    const words = command.split(' ').filter(Boolean);
    const helped = await run(['help', ...words]).ended;
    expect(helped.stdout).toMatch(`Usage: ottla ${command}`);
    expect(helped).toEqual(await run([...words, '--help']).ended);
  },
);

test.each([
  ['help topics prge', /did you mean purge/],
  ['activity --url ftp://localhost', /--url must be the link/],
  ['help nothing', /use one of start, topics/],
  ['consume t --to 1 --follow', /cannot be used with/],
  ['consume t --key a --key b', /only once/],
  ['consume t -H =x', /name=value/],
  ['consume t --folow', /Did you mean --follow.*see ottla consume --help/],
  ['topics --jsno', /Did you mean --json/],
  ['topics create t --partition 3', /Did you mean --partitions.*see ottla topics create --help/],
  ['topics descibe t', /did you mean describe/],
  ['groups billing', /use one of list, describe, reset, delete/],
  ['groups reset g', /--to/],
  ['groups describe ', /cannot be empty/],
  [`groups describe ${'g'.repeat(40_000)}`, /too long/],
  ['produce', /missing required argument 'topic'/],
  ['produce a/\u009b', /illegal/],
  ['produce t -H plain', /name=value/],
  ['produce t --key k --key-separator :', /cannot be used with/],
  ['consume t -p -1', /--partition cannot be "-1"/],
  ['consume t --max 1.5', /whole number/],
  ['consume t --from yesterday', /use earliest, latest/],
  ['consume t --from 2026-02-30', /--from cannot be/],
  ['consume t --from 2026-02-03T25:00', /--from cannot be/],
  ['topics -b 9092', /host:port/],
  ['topics -b localhost:70000', /host:port/],
  ['topics -b ssl://localhost:9093', /host:port/],
])('ottla %.40s gets one line before anything is dialled', async (words, message) => {
  expect(await failureOf(run(words.split(' ')))).toMatch(message);
});
