/** `npm run lint:clients`, for the Python and Go files. javac's lint and `go vet` need a build, and run with it. */
import { join } from 'node:path';
import { pipInstall, run } from './install.ts';

const ruff = join(await pipInstall('lint-requirements.txt'), 'bin', 'ruff');
const files = ['--no-cache', '--config', 'ruff.toml', '.', '../../examples'];
await run(ruff, ['check', ...files]);
await run(ruff, ['format', '--diff', ...files]);
const unformatted = await run('gofmt', ['-l', '.', '../../bench']);
if (unformatted) throw new Error(`gofmt would change:\n${unformatted}`);
