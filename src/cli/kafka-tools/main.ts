/**
 * The source of `dist/kafka-tools.cjs`, which stands in for Kafka's scripts in the container image. It runs the tool
 * whose name it was called by. Called by its own name with `--link ROOT`, it makes the links that give it those names.
 */
import { constants } from 'node:os';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { exitAfterOutput, surviveClosedOutput } from '../process.ts';
import { linkTools, TOOLS } from './names.ts';
import { runTool, type ShutdownHook } from './tool.ts';

const SHUTDOWN_TIMEOUT_MS = 2000;

const [, calledAs = '', ...args] = process.argv;
const name = basename(calledAs, '.sh');
const tool = TOOLS.get(name);

if (tool) {
  surviveClosedOutput();
  const shutdownHooks: ShutdownHook[] = [];
  // A shutdown hook may make the tool return, but the exit code of the signal holds.
  const exit = (code: number): void => exitAfterOutput(Number(process.exitCode ?? code));
  // An init step may be its container's first process, for which the kernel has no default signal handlers.
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.on(signal, () => {
      process.exitCode = 128 + constants.signals[signal];
      const finished = Promise.allSettled(shutdownHooks.map((hook) => hook()));
      void Promise.race([finished, sleep(SHUTDOWN_TIMEOUT_MS)]).then(() => exit(0));
    });
  void runTool(name, tool, args, process, shutdownHooks).then(exit);
} else if (args[0] === '--link' && args[1]) {
  linkTools(__filename, args[1]);
} else {
  process.stderr.write('Call this file through a link such as kafka-topics; --link ROOT makes the links.\n');
  process.exitCode = 1;
}
