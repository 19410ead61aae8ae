/** The source of `dist/cli.cjs`, the `ottla` executable. It runs the bundle that is built from main.ts. */
import { join } from 'node:path';
import { compileBundle } from './code-cache.ts';

/** The build sets this name. It contains the bundle's hash, because V8 matches bytecode to a source only by length. */
declare const BUNDLE_NAME: string;

const bundlePath = join(__dirname, BUNDLE_NAME);
const main = compileBundle(bundlePath).runInThisContext() as (load: NodeJS.Require, path: string) => void;
main(require, bundlePath);
