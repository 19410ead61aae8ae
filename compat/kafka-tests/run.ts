/** Runs some of Kafka's own tests and prints each result: `npx tsx compat/kafka-tests/run.ts --only Share --on kafka`. */
import { Command, Option } from 'commander';
import { runSuite, type SuiteOptions } from './suite.ts';

const options = new Command()
  .option('--only <pattern>', 'the tests whose Class.method has this pattern', '.')
  .addOption(new Option('--on <broker>').choices(['ottla', 'kafka']).default('ottla'))
  .option('--threads <count>', 'the number of tests that run at the same time', Number, 4)
  .parse()
  .opts<SuiteOptions>();

const OUTSIDE_FRAME = /^\s+(at (?!kafka\.)|\.\.\. \d+ more).*\n/gm;

const results = await runSuite({
  ...options,
  onResult: ({ test, failure, differences }) =>
    console.log(
      failure
        ? `FAIL ${test}\n${failure.replace(OUTSIDE_FRAME, '')}`
        : `pass ${test}${differences.map((each) => `, but for ${each}`).join('')}`,
    ),
});
const passed = results.filter(({ failure }) => !failure).length;
console.log(`${passed} of ${results.length} tests passed on ${options.on}.`);
process.exitCode = passed > 0 && passed === results.length ? 0 : 1;
