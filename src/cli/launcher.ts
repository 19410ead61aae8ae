/** `dist/cli.cjs`, which runs the bundle of main.ts. */
import { join } from 'node:path';
import { compileBundle } from './code-cache.ts';

/** Set by the build. It holds the bundle's hash, since V8 checks only the length of a cache's source. */
declare const BUNDLE_NAME: string;

const bundlePath = join(__dirname, BUNDLE_NAME);
const main = compileBundle(bundlePath).runInThisContext() as (load: NodeJS.Require, path: string) => void;
main(require, bundlePath);
