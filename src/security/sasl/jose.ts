import type * as Jose from 'jose';
import { once, requireAddon } from '../../host/addon.ts';

/** Loads jose at first use. Version 5 is the last with a CommonJS build, which Jest needs. */
export const jose: () => typeof Jose = once(() => requireAddon('jose') as typeof Jose);
