/** `npm run lint:package` runs publint and Are the Types Wrong on the packed files. */
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { installWorkspaces } from '../harness/workspaces.ts';

installWorkspaces();
const cwd = fileURLToPath(new URL('.', import.meta.url));
process.exitCode = spawnSync('npm run lint', { cwd, shell: true, stdio: 'inherit' }).status ?? 1;
