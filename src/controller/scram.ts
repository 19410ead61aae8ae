import type { RequestHandler } from '../network/dispatch.ts';
import type { ControllerNode } from './decided.ts';

export const scramHandlers: RequestHandler<ControllerNode>[] = [];
