/** Builds the `ottla-compat` package into compat/dist/. `npm pack ./compat` runs this. */
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { licences } from '../../scripts/licences.ts';
import { fileOf, isPortable, loadScenarios } from '../harness/scenario.ts';
import { KAFKA_VERSION } from '../kafka/jars.ts';
import { readRecordings, recordedAnswers, requireRecorded } from './record.ts';

const COMPAT = fileURLToPath(new URL('..', import.meta.url));
const ROOT = join(COMPAT, '..');
const DIST = join(COMPAT, 'dist');

const scenarios = (await loadScenarios()).filter(isPortable);
requireRecorded(scenarios, recordedAnswers());
const files = [...new Set(scenarios.map(({ name }) => fileOf(name)))];
const { version } = JSON.parse(readFileSync(join(COMPAT, 'package.json'), 'utf8')) as { version: string };

/** The bundle cannot list a folder, so its entry point imports each file of scenarios by name. */
const entry = `#!/usr/bin/env node
import { runPackaged } from './checker/packaged.ts';
${files.map((file, index) => `import file${index} from './scenarios/${file}.ts';`).join('\n')}
runPackaged(${JSON.stringify(version)}, ${JSON.stringify(KAFKA_VERSION)}, {
  ${files.map((file, index) => `${JSON.stringify(file)}: file${index},`).join('\n')}
});`;

const { outputFiles, metafile } = await build({
  absWorkingDir: ROOT,
  stdin: { contents: entry, resolveDir: COMPAT },
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  define: { 'import.meta.url': '__filename' },
  metafile: true,
  write: false,
  logLevel: 'warning',
});

rmSync(DIST, { recursive: true, force: true });
mkdirSync(DIST);
writeFileSync(join(DIST, 'cli.cjs'), outputFiles[0]!.text, { mode: 0o755 });
writeFileSync(join(DIST, 'recordings.json'), JSON.stringify([...readRecordings().values()]));
writeFileSync(join(DIST, 'THIRD-PARTY-LICENSES.txt'), licences([metafile]));
copyFileSync(join(ROOT, 'LICENSE'), join(COMPAT, 'LICENSE'));
