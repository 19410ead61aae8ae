/**
 * The source of `dist/kafka-tools.cjs`, which stands in for Kafka's scripts in the container image. It runs the tool
 * whose name it was called by. Called by its own name with `--link ROOT`, it makes the links that give it those names.
 */
import { constants } from 'node:os';
import { basename } from 'node:path';
import { exitAfterOutput, surviveClosedOutput } from '../process.ts';
import { linkTools, TOOLS } from './names.ts';
import { runTool } from './tool.ts';

const [, calledAs = '', ...args] = process.argv;
const name = basename(calledAs, '.sh');
const tool = TOOLS.get(name);

if (tool) {
  surviveClosedOutput();
  // An init step may be its container's first process, for which the kernel has no default signal handlers.
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.on(signal, () => exitAfterOutput(128 + constants.signals[signal]));
  void runTool(name, tool, args, process).then(exitAfterOutput);
} else if (args[0] === '--link' && args[1]) {
  linkTools(__filename, args[1]);
} else {
  process.stderr.write('Call this file through a link such as kafka-topics; --link ROOT makes the links.\n');
  process.exitCode = 1;
}
