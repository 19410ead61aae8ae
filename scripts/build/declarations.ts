import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { root } from './root.ts';

/**
 * The package declares `Symbol.asyncDispose` itself, so that its types work with any `lib` and version of @types/node.
 */
const ASYNC_DISPOSE = `
declare global {
    interface SymbolConstructor {
        readonly asyncDispose: unique symbol;
    }
}
`;

/** Returns the type declarations of index.ts and of the test kit, joined into one file. */
export function declarations(): string {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'ottla-types-'));
  try {
    const tsc = path.join(root, 'node_modules/typescript/bin/tsc');
    const flags = ['--ignoreConfig', '--declaration', '--emitDeclarationOnly', '--noCheck', '--noResolve'];
    // Without this library, tsc silently leaves out a member named by Symbol.asyncDispose.
    flags.push('--lib', 'es2023,esnext.disposable');
    execFileSync(
      process.execPath,
      [tsc, ...flags, '--outDir', scratch, 'src/index.ts', 'src/testing/types.ts'],
      {
        cwd: root,
        stdio: 'inherit',
      },
    );
    const read = (name: string): string => fs.readFileSync(path.join(scratch, name), 'utf8');
    const own = read('index.d.ts').replaceAll(/^.* from '\.\/testing\/types\.ts';\r?\n/gm, '');
    return read('testing/types.d.ts') + own + ASYNC_DISPOSE;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
