import { Command } from 'commander';

export function verifyCommand(): Command {
  return new Command('verify')
    .summary('check a data directory, and change nothing')
    .description(
      'Check the CRCs, offsets, indexes, epochs and metadata of a data directory, and change nothing. The exit code is 0 only if it is sound.',
    )
    .argument('<data-dir...>', "a stopped broker's or local cluster's directory, or all of its log.dirs")
    .action(async (paths: string[]) => {
      const { runVerify } = await import('../../inspect/verify/run.ts');
      await runVerify(paths);
    });
}
