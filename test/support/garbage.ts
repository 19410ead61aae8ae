import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

setFlagsFromString('--expose-gc');
// Test files share a process. A collection that also dropped their idle bytecode would add megabytes to a measurement.
setFlagsFromString('--no-flush-bytecode');

export const collectGarbage = runInNewContext('gc');
