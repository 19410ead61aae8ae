import { describeFailure, exitAfterOutput, surviveClosedOutput } from './process.ts';
import { buildProgram } from './program.ts';

surviveClosedOutput();
buildProgram(process)
  .parseAsync()
  .then(
    () => exitAfterOutput(Number(process.exitCode ?? 0)),
    (error: unknown) => {
      process.stderr.write(`ottla: ${describeFailure(error)}\n`);
      exitAfterOutput(1);
    },
  );
