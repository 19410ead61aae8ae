/** Bundles the web console for the browser. */
import fs from 'node:fs';
import path from 'node:path';
import { build, type Metafile } from 'esbuild';
import { root } from './root.ts';

const SOURCE = path.join(root, 'src/console');

/** Returns the files of dist/console/ by name. A name other than index.html has a hash, so a browser may keep the file. */
export async function bundleConsole(): Promise<{ files: Map<string, string>; metafile: Metafile }> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['main.tsx', 'icon.svg'].map((name) => path.join(SOURCE, name)),
    entryNames: '[name]-[hash]',
    outdir: 'dist/console',
    loader: { '.svg': 'copy' },
    bundle: true,
    format: 'esm',
    target: 'es2023',
    minify: true,
    legalComments: 'none',
    metafile: true,
    write: false,
    logLevel: 'warning',
  });
  const files = new Map(outputFiles.map((file) => [path.basename(file.path), file.text]));
  let page = fs.readFileSync(path.join(SOURCE, 'index.html'), 'utf8');
  for (const name of files.keys())
    page = page.replace(`/assets/${name.replace(/-\w+/, '')}`, `/assets/${name}`);
  return { files: files.set('index.html', page), metafile };
}
