import type { RequestHandler } from '../network/dispatch.ts';
import type { ControllerNode } from './decided.ts';

export const aclHandlers: RequestHandler<ControllerNode>[] = [];
