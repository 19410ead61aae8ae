/** Keeps a run to its own topics and groups, and removes them at its end. */
import { setTimeout as pause } from 'node:timers/promises';
import { messageOf } from '../../src/host/errors.ts';
import { quote } from '../../src/host/wording.ts';
import { ListGroups } from '../../src/protocol/messages/list-groups.ts';
import { listGroups, listTopics, removeGroups, removeTopics } from '../harness/cleanup.ts';
import type { Guard } from '../harness/connection.ts';
import type { Context } from '../harness/context.ts';
import { changedGroups, changedTopics, ownNamesOnly } from '../harness/guard.ts';
import { CannotRunError, newRunPrefix, rangeOf } from '../harness/target.ts';

/** A request that was under way at an interruption may create its topic this much later. */
const SETTLE_MS = 500;

/**
 * The names of one run. Most start with its prefix. The others are names that Kafka refuses, such as the topic `..` or
 * the empty group id. A look-alike may accept those, so the run sends one only if the broker did not have it at the
 * start, and then counts it as its own.
 */
export class OwnNames {
  readonly prefix = newRunPrefix();
  readonly #existing = { topic: new Set<string>(), group: new Set<string>() };
  readonly #illegal = { topic: new Set<string>(), group: new Set<string>() };

  async noteExisting(t: Context): Promise<void> {
    const { apis } = t.target;
    this.#existing.topic = new Set(await listTopics(t, apis));
    if (rangeOf(apis, ListGroups)) this.#existing.group = new Set(await listGroups(t, apis));
  }

  guardFor(scenarioPrefix: string): Guard {
    const guard = ownNamesOnly(scenarioPrefix);
    return (api, request) => {
      guard(api, request);
      for (const name of changedTopics(api, request)) this.#claim('topic', name);
      for (const name of changedGroups(api, request)) this.#claim('group', name);
    };
  }

  #claim(kind: 'topic' | 'group', name: string | null | undefined): void {
    if (typeof name !== 'string' || name.startsWith(this.prefix)) return;
    if (this.#existing[kind].has(name))
      throw new CannotRunError(
        `It would send the illegal name ${quote(name)}, and the broker has such a ${kind}`,
      );
    this.#illegal[kind].add(name);
  }

  /** Returns a sentence for each kind of name that could not be removed. */
  async remove(t: Context): Promise<string[]> {
    const problems: string[] = [];
    await pause(SETTLE_MS);
    for (const [kind, removeAll] of [
      ['topic', removeTopics],
      ['group', removeGroups],
    ] as const) {
      const isOwn = (name: string): boolean => name.startsWith(this.prefix) || this.#illegal[kind].has(name);
      await removeAll(t, t.target.apis, isOwn).catch((error: unknown) =>
        problems.push(this.leftOver(`${kind}s`, error)),
      );
    }
    return problems;
  }

  leftOver(what: string, cause: unknown): string {
    return `The run's ${what} may remain, under names that start with ${this.prefix}: ${messageOf(cause).split('\n')[0]}`;
  }
}
