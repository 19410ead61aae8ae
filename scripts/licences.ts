import fs from 'node:fs';
import path from 'node:path';
import { root } from './build/root.ts';

/** Returns the text of a package's licence file. Some packages have none, and name their licence in package.json. */
function licenceOf(name: string, directory: string): string {
  const read = (file: string): string => fs.readFileSync(path.join(directory, file), 'utf8');
  const file = fs.readdirSync(directory).find((each) => /^licen[cs]e/i.test(each));
  if (file !== undefined) return read(file).trim();
  const { license, repository } = JSON.parse(read('package.json')) as {
    license?: string;
    repository?: string | { url: string };
  };
  const source = typeof repository === 'object' ? repository.url : repository;
  if (!license || !source) throw new Error(`${name} states no licence and source, so it cannot be bundled.`);
  return `Licensed under ${license} by the authors of ${source}. The package contains no licence text.`;
}

/** The licences of bundled packages require that their text is distributed with their code. */
export function licences(metafiles: { inputs: object }[]): string {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const directories = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []),
  );
  const notices = [...directories].sort().map((directory) => {
    const name = directory.replace(/^.*node_modules\//, '');
    return `== ${name} ==\n\n${licenceOf(name, path.join(root, directory))}\n`;
  });
  return ['Ottla contains code from these packages.\n', ...notices].join('\n');
}
