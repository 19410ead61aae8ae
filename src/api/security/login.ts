import type { Handler } from '../handler.ts';

export const loginHandlers: Handler[] = [];
