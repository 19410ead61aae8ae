/** Follows the guides that use the command line, block by block. The broker takes free ports in place of 9092 and 8081. */
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { blocksOf, SHELL_GUIDES } from '../../compat/usage/blocks.ts';
import { ottla, ROOT, temporaryDirectory } from '../cli/support.ts';
import { createKafkaCopy } from './kafka-copy.ts';
import { windowsLacks } from '../support/platform.ts';

/** This `npx` runs the build, and sends every client command to the test's broker. The last `-b` wins. */
const PRELUDE = `
set -o pipefail
npx() {
  shift
  case $1 in dump|verify) ;; *) set -- "$@" -b "\${ADDRESS:?}" ;; esac
  "$NODE" "$ROOT/dist/cli.cjs" "$@"
}
`;

test.each(SHELL_GUIDES)('%s works', async (page) => {
  windowsLacks('a POSIX shell');
  const cwd = temporaryDirectory();
  await createKafkaCopy(cwd);
  const env = { PATH: process.env.PATH, NODE: process.execPath, ROOT, ADDRESS: '' };
  let output = '';
  for (const { language, code } of blocksOf(page)) {
    if (language === 'yaml' || language === 'proto') {
      // A file's block opens with its name, as a comment.
      writeFileSync(path.join(cwd, /^(?:#|\/\/) (\S+)/.exec(code)![1]), code);
    } else if (language === 'text') {
      expect(output).toBe(code);
    } else if (code.startsWith('npx ottla --')) {
      const flags = code.trim().replace('8081', '0').split(' ').slice(2);
      const broker = ottla([...flags, '--port', '0'], { cwd });
      env.ADDRESS = JSON.parse(await broker.line('is ready')).address;
    } else if (language === 'sh' && !code.startsWith('npm ')) {
      // compat/usage/shell-blocks.test.ts runs the npm commands, which need a registry.
      const script = PRELUDE + code.replaceAll('staging:9092', env.ADDRESS);
      output = (await promisify(execFile)('bash', ['-ec', script], { cwd, env })).stdout;
      expect(output, code).not.toBe('');
    }
  }
  expect(env.ADDRESS).not.toBe('');
});
