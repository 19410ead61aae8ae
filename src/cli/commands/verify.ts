import { Command } from 'commander';

export function verifyCommand(): Command {
  return new Command('verify')
    .summary('check a data directory for damage, without changing it')
    .description(
      'Check the CRCs, offsets, indexes, leader epochs and metadata of a data directory, without changing it. The exit code is 0 only if no fault is found.',
    )
    .argument(
      '<data-dir...>',
      "the data directory of a stopped broker or local cluster, or all of a broker's log.dirs",
    )
    .action(async (paths: string[]) => {
      const { runVerify } = await import('../../inspect/verify/run.ts');
      await runVerify(paths);
    });
}
