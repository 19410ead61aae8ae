/**
 * The rules that objects and arrays share. Each names some of its properties or items, and has a content model for the
 * others: open if they may be anything, closed if there may be none, and partially open if a schema describes them.
 */
import type { Json } from '../../json/parse.ts';
import type { Comparison } from './comparison.ts';
import type { Shape } from './shape.ts';

export type ContentModel = 'open' | 'closed' | Shape;

/** A property or an item that only one of the two schemas names. */
export interface Member {
  readonly noun: 'property' | 'item';
  readonly path: string;
  readonly shape: Shape;
  /** What the other schema says of this member. */
  readonly others: ContentModel;
}

/** `additional` is the value of `additionalProperties` or `additionalItems` in `parent`. */
export function contentModel(comparison: Comparison, parent: Shape, additional: Json = true): ContentModel {
  if (additional instanceof Map) return comparison.child(parent, additional);
  return additional ? 'open' : 'closed';
}

export function compareContentModels(
  comparison: Comparison,
  nouns: 'properties' | 'items',
  was: ContentModel,
  is: ContentModel,
): void {
  const rule = `ADDITIONAL_${nouns.toUpperCase()}`;
  const path = nouns === 'items' ? '/additionalItems' : '/additionalProperties';
  if (was === 'closed' || is === 'open') return;
  if (is === 'closed') {
    comparison.report(
      `${rule}_REMOVED`,
      path,
      ({ reader, writer }) => `${reader} forbids additional ${nouns}, which ${writer} allows`,
    );
  } else if (was === 'open') {
    comparison.report(
      `${rule}_NARROWED`,
      path,
      ({ reader, writer }) => `${reader} restricts additional ${nouns}, which may be anything in ${writer}`,
    );
  } else comparison.descend(path, was, is);
}

/** Checks a member that only the writer names. */
export function compareRemoved(comparison: Comparison, { noun, path, shape, others }: Member): void {
  const rule = `${noun.toUpperCase()}_REMOVED`;
  if (others === 'open') return;
  if (others === 'closed') {
    if (shape.kind === 'nothing') return;
    comparison.report(
      `${rule}_FROM_CLOSED_CONTENT_MODEL`,
      path,
      ({ reader, writer }) =>
        `${writer} has this ${noun}, and ${reader} neither has it nor allows it as an additional one`,
    );
  } else if (!comparison.descend(path, shape, others)) {
    comparison.report(
      `${rule}_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL`,
      path,
      ({ reader, writer }) =>
        `only ${writer} has this ${noun}, and it does not fit what ${reader} allows for additional ones`,
    );
  }
}

/** Checks a member that only the reader names. `openRule` is the rule that it breaks if the writer is open. */
export function compareAdded(
  comparison: Comparison,
  { noun, path, shape, others }: Member,
  openRule: string,
): void {
  if (others === 'closed') return;
  if (others === 'open') {
    if (shape.kind === 'anything') return;
    comparison.report(
      openRule,
      path,
      ({ reader, writer }) =>
        `only ${reader} has this ${noun}, and ${writer} allows additional ones, so its records may hold any value there`,
    );
  } else if (!comparison.descend(path, others, shape)) {
    comparison.report(
      `${noun.toUpperCase()}_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL`,
      path,
      ({ reader, writer }) =>
        `only ${reader} has this ${noun}, and it does not accept all that ${writer} allows for additional ones`,
    );
  }
}
