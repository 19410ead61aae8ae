import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { build } from 'rolldown';
// Later versions than the one in package.json need Node 22, and installing from git runs this build.
import { dts } from 'rolldown-plugin-dts';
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

/**
 * Returns the type declarations of what src/index.ts exports, as one file. A published type may be in any file, but must
 * not refer to a type of Node or of another package. test/package.test.ts checks that.
 */
export async function declarations(): Promise<string> {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'ottla-types-'));
  try {
    const tsc = path.join(root, 'node_modules/typescript/bin/tsc');
    const flags = ['--ignoreConfig', '--declaration', '--emitDeclarationOnly', '--noCheck'];
    // Without this library, tsc silently leaves out a member named by Symbol.asyncDispose.
    flags.push('--lib', 'es2023,esnext.disposable', '--module', 'nodenext', '--types', 'node');
    execFileSync(process.execPath, [tsc, ...flags, '--rootDir', '.', '--outDir', scratch, 'src/index.ts'], {
      cwd: root,
      stdio: 'inherit',
    });
    const { output } = await build({
      cwd: scratch,
      input: 'src/index.d.ts',
      external: (id) => /^[\w@]/.test(id) && !id.startsWith('src/') && !path.isAbsolute(id),
      treeshake: { moduleSideEffects: false },
      plugins: [dts({ cwd: scratch, dtsInput: true, emitDtsOnly: true, tsconfig: false })],
      experimental: { attachDebugInfo: 'none' },
      write: false,
      checks: { bundlerTimings: false },
    });
    return output[0].code + ASYNC_DISPOSE;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
