/** Prints why no container engine can be used, or prints nothing if one answers. */
import { whyNoEngine } from './engine.ts';

process.stdout.write((await whyNoEngine()) ?? '');
