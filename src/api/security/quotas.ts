import type { Handler } from '../handler.ts';

export const quotaHandlers: Handler[] = [];
