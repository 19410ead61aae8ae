import fs from 'node:fs';
import path from 'node:path';
import { root } from './build/root.ts';

/** The licences of bundled packages require that their text is distributed with their code. */
export function licences(metafiles: { inputs: object }[]): string {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const directories = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []),
  );
  const notices = [...directories].sort().map((directory) => {
    const name = directory.replace(/^.*node_modules\//, '');
    const file = fs.readdirSync(path.join(root, directory)).find((each) => /^licen[cs]e/i.test(each));
    if (file === undefined) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
    return `== ${name} ==\n\n${fs.readFileSync(path.join(root, directory, file), 'utf8').trim()}\n`;
  });
  return ['Ottla contains code from these packages.\n', ...notices].join('\n');
}
