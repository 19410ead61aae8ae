import type { Node } from '../api/handler.ts';
import type { Random } from '../host/random.ts';
import type { Entrance } from '../network/connection.ts';
import type { Dispatch } from '../network/dispatch.ts';

export async function openEntrance(
  _node: Node,
  _random: Random,
  dispatch: Dispatch,
  _teardown: (() => void)[] | ((isSound: boolean) => void | Promise<void>)[],
): Promise<Entrance> {
  return () => dispatch;
}
